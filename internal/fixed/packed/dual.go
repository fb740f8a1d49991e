// Package packed is TRW-S for large models of pairs, such as images: in compact arrays, with vector instructions and on
// all cores. Package passing explains the terms, and has the general form: that takes factors, prunes labels and keeps
// float64 multipliers at both ends of a pair, as searches need. Here a pair has one row of int32, and nothing is pruned.
//
// Costs are whole multiples of a unit, held as int32, and each is rounded down. A sweep then adds and compares without
// error, so its bound is exact for an energy that is nowhere above the problem's. It loses about 10⁻⁷ of the energy.
package packed

import (
	"math"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/base/pages"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/distance"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

// MostRoundingGap is a relative gap that the rounding of the costs to units may account for.
const MostRoundingGap = 1e-4

// Dual is a packed model with its messages. It must not be used once its meter has stopped.
type Dual struct {
	// Bound is that of the last sweep.
	Bound float64

	arrays
	problem  *mrf.Problem
	schedule *schedule
	// sources lists the distinct tables. Each pair has its index there in sourceOf, and its slot in slotOf.
	sources          []source
	sourceOf, slotOf []int32
	// A cost is constant + unit × the packed one.
	unit, constant float64

	meter   *work.Meter
	kernels kernels
	// There is a state for each of the workers.
	workers int
	states  []*worker

	sweeps int
	// ahead is the side to which the next sweep sends.
	ahead side
	// previous has the messages before the last round trip, for momentum.
	previous []int32
	momentum fixed.Momentum
	decoded  []int
}

// TRWS is the method trws, in the general form unless the problem Suits. Where only the rounding of packed costs keeps it
// from a proof, it ends by evaluating the bound in float64.
func TRWS(p *mrf.Problem, record *fixed.Record, meter *work.Meter, workers int) mrf.Stop {
	if !Suits(p) {
		return record.TRWS(passing.DualOf(p, meter), meter, fixed.MostSweeps)
	}
	d := New(p, meter, workers)
	if d == nil {
		return mrf.Converged
	}
	stop := record.TRWS(d, meter, fixed.MostSweeps)
	if !record.Done() && record.Within(MostRoundingGap) {
		point := d.Centre(fixed.NewGraph(p))
		if point != nil {
			record.Raise("trws", point.Bound)
		}
	}
	return stop
}

// TRWSBytes estimates the memory of TRWS.
func TRWSBytes(p *mrf.Problem) int64 {
	if !Suits(p) {
		return passing.Bytes(p)
	}
	dual, point := Bytes(p)
	return dual + point/2 // The point takes over the memory of the momentum.
}

// worker is the state of one goroutine.
type worker struct {
	frame
	// bound is the worker's part of the sweep's.
	bound int64
	_     [64]byte // keeps it off the cache line of the next
}

// makeFrames gives each worker room for the largest batch.
func (d *Dual) makeFrames() {
	d.workers = min(d.workers, len(d.schedule.strips))
	rows, stride := d.schedule.mostLinks, d.width+d.guardWidth
	d.states = nil
	for range d.workers {
		d.states = append(d.states, &worker{
			frame: frame{
				arrays: d.arrays, outgoing: make([]link, 0, rows), rowStride: stride, costs: make([]int32, d.width),
				prices: minsum.Fill(make([]int32, d.guardWidth+rows*stride), guard), marginals: make([]int32, d.guardWidth+rows*stride),
			},
		})
	}
}

// pass visits the batches in the direction of the next sweep, and reports whether the meter let it finish.
func (d *Dual) pass(workPerLink int, visit func(w *worker, from, to int)) bool {
	complete := !d.meter.Stopped && d.schedule.pass(d.ahead, d.workers, d.meter.Ended, func(index int, b batch) {
		visit(d.states[index], int(b.from), int(b.to))
	})
	d.meter.Spend(workPerLink * len(d.links))
	d.meter.Stopped = d.meter.Stopped || !complete
	return complete
}

// Ascend makes a sweep, with momentum once plain sweeps have had their chance, and returns the bound.
func (d *Dual) Ascend() float64 {
	if d.ahead == earlier || d.sweeps < fixed.PlainSweeps {
		d.sweep(nil, nil)
		return d.Bound
	}
	if d.previous == nil {
		d.previous = pages.Make[int32](len(d.messages))
	}
	strength := float32(d.momentum.Strength(d.Bound))
	d.sweep(func(_ *worker, from, to int) {
		first, end := d.laterSlots(from, to)
		d.kernels.extrapolate(d.messages[first*d.width:end*d.width], d.previous[first*d.width:], strength)
	}, nil)
	return d.Bound
}

// sweep is a pass of TRW-S, forwards and backwards in turn, and sets Bound. Each node sums its belief, and sends a share
// of it to each neighbour ahead. The minima of the beliefs and of the messages sum to a lower bound, whatever the
// messages from ahead were, so momentum may change those freely. The functions, if not nil, run around each batch.
func (d *Dual) sweep(before func(w *worker, from, to int), after func(w *worker)) {
	complete := d.pass(d.workPerLink(), func(w *worker, from, to int) {
		if before != nil {
			before(w, from, to)
		}
		w.bound += d.kernels.share(&w.frame, from, to, d.ahead)
		w.bound += d.kernels.send(&w.frame, d.minMarginals(w))
		if after != nil {
			after(w)
		}
	})
	sum := int64(0)
	for _, w := range d.states {
		sum, w.bound = sum+w.bound, 0
	}
	if complete {
		d.Bound, d.ahead = d.constant+d.unit*float64(sum), 1-d.ahead
		d.sweeps++
	}
}

// laterSlots returns the range of the slots of the links from some nodes to later ones.
func (d *Dual) laterSlots(from, to int) (first, end int) {
	for _, n := range d.nodes[from:to] {
		if n.middle < n.end && end == 0 {
			first = int(d.links[n.middle].slot)
			end = first
		}
		end += int(n.end - n.middle)
	}
	return first, end
}

// minMarginals returns those of the outgoing links under their prices, but for the truncation that send makes.
func (d *Dual) minMarginals(w *worker) []int32 {
	switch d.form {
	case pottsForm:
		return w.prices
	case bandForm:
		d.kernels.band(&w.frame)
	case linearForm:
		d.kernels.band(&w.frame)
		d.kernels.extend(&w.frame)
	case quadraticForm:
		for k, l := range w.outgoing {
			slope := min(l.weight*d.tableRow(l.table, 0)[1], d.ceiling)
			distance.Quadratic(w.row(w.prices, k), w.row(w.marginals, k), float64(slope))
		}
	case denseForm:
		d.kernels.dense(&w.frame)
	}
	return w.marginals
}

// workPerLink is the work of a sweep at each end of a pair. An operation on a vector of lanes costs takes 1.
func (d *Dual) workPerLink() int {
	perVector := 1 + d.reach/2
	switch d.form {
	case quadraticForm:
		perVector += lanes * work.Label
	case denseForm:
		perVector += lanes + d.mostLabels/lanes
	default:
	}
	return work.Label + perVector*d.width/lanes
}

// Labelling labels each node in turn, given the labels so far and the messages of the other neighbours. A pass of iterated
// conditional modes follows. The result lasts until the next call, and is nil if the meter stops.
func (d *Dual) Labelling() []int {
	behind, perLink := 1-d.ahead, work.Label+d.width/lanes
	if !d.pass(perLink, func(w *worker, from, to int) { d.kernels.choose(&w.frame, from, to, behind, behind) }) ||
		!d.pass(perLink, func(w *worker, from, to int) { d.kernels.choose(&w.frame, from, to, earlier, later) }) {
		return nil
	}
	d.decoded = buffer.Resized(d.decoded, len(d.labels))
	for i, v := range d.schedule.position {
		d.decoded[i] = int(d.labels[v])
	}
	return d.decoded
}
