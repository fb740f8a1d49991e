package packed

import (
	"math"

	"mrfopt/internal/buffer"
	"mrfopt/internal/exactsum"
	"mrfopt/internal/factor"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/pages"
	"mrfopt/internal/work"
	"mrfopt/mrf"
)

// Point is a dual point of the problem itself: its multipliers come from the messages, and all else is computed in
// float64 from the problem's costs. It does not change, and may be read on several cores, each through a View.
type Point struct {
	// Bound is the sum of the minima of all beliefs and reparametrised pairs, less its rounding.
	Bound float64

	problem *mrf.Problem
	graph   *fixed.Graph
	// sources and sourceOf are the Dual's, and each source has its kernel or nil.
	sources  []source
	sourceOf []int32
	kernels  []passing.Kernel
	// multipliers has a row for each slot, at the pair's earlier node and at its later one. They are in units.
	multipliers      [2][]int32
	slotOf, position []int32
	width            int
	unit             float64
	// minima has that of each reparametrised pair.
	minima []float64
}

// Centre makes a round trip, and returns the mean of the dual points of its two sweeps, or nil if the meter stops. One
// sweep leaves each node's preference in the pairs ahead of it, and the mean spreads it over all of them.
func (d *Dual) Centre(graph *fixed.Graph) *Point {
	p := &Point{
		problem: d.problem, graph: graph, sources: d.sources, sourceOf: d.sourceOf, kernels: make([]passing.Kernel, len(d.sources)),
		slotOf: d.slotOf, position: d.schedule.position, width: d.width, unit: d.unit,
	}
	for k := 0; k < len(d.sources) && d.meter.Spend(len(d.sources[k].Cost)); k++ {
		p.kernels[k] = passing.KernelOf(d.sources[k].Times(d.sources[k].sign))
	}
	p.multipliers[earlier], d.previous, d.momentum = d.previous, nil, fixed.Momentum{}
	clear(p.multipliers[earlier])
	for side := range p.multipliers {
		if p.multipliers[side] == nil {
			p.multipliers[side] = pages.Make[int32](len(d.messages))
		}
	}
	for range 2 {
		sender, receiver := p.multipliers[1-d.ahead], p.multipliers[d.ahead]
		d.sweep(nil, func(w *worker) {
			for k, l := range w.outgoing {
				start, prices := int(l.slot)*d.width, w.row(w.prices, k)
				for a, message := range w.message(l) {
					sender[start+a] += prices[a] >> 1
					receiver[start+a] -= message >> 1
				}
			}
		})
	}
	p.evaluate(d.meter, d.workers)
	if d.meter.Stopped {
		return nil
	}
	return p
}

// evaluate sets the bound and the minima of the pairs.
func (p *Point) evaluate(meter *work.Meter, workers int) {
	p.minima = make([]float64, len(p.problem.Pairs))
	sums := make([]float64, (p.graph.Nodes()+smallestStrip-1)/smallestStrip)
	meter.For(workers, len(sums), func(k int, meter *work.Meter) {
		view := p.View(meter)
		var sum exactsum.Sum
		for i := k * smallestStrip; i < min((k+1)*smallestStrip, p.graph.Nodes()) && !meter.Stopped; i++ {
			_, least := view.Belief(i)
			sum.Add(least)
			for _, end := range p.graph.At(i) {
				if int(end.Neighbour) > i {
					view.Load(i, end)
					p.minima[end.Pair], _ = minsum.Least(view.MinMarginal(0))
					sum.Add(p.minima[end.Pair])
				}
			}
		}
		sums[k] = sum.Value()
	})
	// A multiplier is below 2³¹ units, and a minimum takes a few additions of that size.
	const roundingInUnits = 0x1p-19
	p.Bound = -roundingInUnits * p.unit * float64(len(p.problem.Pairs))
	for _, sum := range sums {
		p.Bound += sum
	}
}

// row returns the multipliers at node i of a pair.
func (p *Point) row(i int, end fixed.End) []int32 {
	at := earlier
	if p.position[i] > p.position[end.Neighbour] {
		at = later
	}
	return p.multipliers[at][int(p.slotOf[end.Pair])*p.width:][:len(p.problem.Unary[i])]
}

// LargestMultiplier returns a size that none exceeds.
func (p *Point) LargestMultiplier() float64 { return p.unit * math.MaxInt32 }

// Model returns the problem in the general form, with the point's multipliers. It is incomplete if the meter stops.
func (p *Point) Model(meter *work.Meter) *passing.Model {
	m := passing.NewModel(p.problem, meter)
	var storage buffer.Arena[float64]
	terms := m.Terms
	for e := 0; e < len(p.problem.Pairs) && len(terms) > 0 && meter.Spend(workToLoadPair+p.width); e++ {
		i, j, t := p.problem.Pairs[e].I, p.problem.Pairs[e].J, &terms[0]
		if t.Scope[0] != i || t.Scope[1] != j { // the model leaves out pairs that cost nothing
			continue
		}
		t.Multipliers, terms = storage.Take(t.Offset(2)), terms[1:]
		for k, node := range t.Scope {
			for a, multiplier := range p.row(node, fixed.End{Neighbour: int32(i + j - node), Pair: int32(e)}) {
				t.MultipliersAt(k)[a] = p.unit * float64(multiplier)
			}
		}
	}
	return m
}

// ReducedCost returns that of a pair of node i under a labelling that is not forbidden.
func (p *Point) ReducedCost(i int, end fixed.End, labels []int) float64 {
	pair, j := &p.problem.Pairs[end.Pair], int(end.Neighbour)
	prices := float64(p.row(i, end)[labels[i]]) + float64(p.row(j, fixed.End{Neighbour: int32(i), Pair: end.Pair})[labels[j]])
	return pair.Cost.At(labels[pair.I], labels[pair.J]) + p.unit*prices - p.minima[end.Pair]
}

// View reads the reduced costs of a point. A belief lasts until the next belief, and a min-marginal until the next.
type View struct {
	point *Point
	meter *work.Meter
	term  passing.Term
	// flipped is 1 if the pair was loaded from the node of its columns, and otherwise 0.
	flipped int
	minimum float64
	sizes   [2]int
	// prices has the pair's multipliers, at the node from which it was loaded and at the neighbour.
	// A forbidden label has +Inf.
	prices                   [2][]float64
	belief, marginal, masked []float64
}

// View returns a view that charges the meter.
func (p *Point) View(meter *work.Meter) *View { return &View{point: p, meter: meter} }

// Belief returns the reduced costs of node i, and the minimum that they are above.
func (v *View) Belief(i int) (reduced []float64, least float64) {
	p := v.point
	v.belief = append(v.belief[:0], p.problem.Unary[i]...)
	for _, end := range p.graph.At(i) {
		for a, multiplier := range p.row(i, end) {
			v.belief[a] -= p.unit * float64(multiplier)
		}
	}
	least, _ = minsum.Least(v.belief)
	minsum.Shift(v.belief, -least)
	v.meter.Spend((2 + len(p.graph.At(i))) * (workPerLink + len(v.belief)))
	return v.belief, least
}

// Load makes a pair of node i the one that the other methods read.
func (v *View) Load(i int, end fixed.End) {
	p, pair := v.point, &v.point.problem.Pairs[end.Pair]
	v.flipped, v.minimum, v.sizes = 0, p.minima[end.Pair], [2]int{pair.Cost.Table.Rows, pair.Cost.Table.Cols}
	if pair.I != i {
		v.flipped = 1
	}
	v.term.Term = factor.Term{Sizes: v.sizes[:], Table: pair.Cost.Table.Cost, Weight: pair.Cost.Weight}
	v.term.Kernel = p.kernels[p.sourceOf[end.Pair]]
	if pair.Cost.Weight == 0 && p.sources[p.sourceOf[end.Pair]].forbids {
		v.term.Kernel = nil
	}
	for k, node := range [2]int{i, int(end.Neighbour)} {
		v.prices[k] = buffer.Resized(v.prices[k], len(p.problem.Unary[node]))
		for a, multiplier := range p.row(node, end) {
			v.prices[k][a] = p.unit * float64(multiplier)
			if p.problem.Unary[node][a] == inf {
				v.prices[k][a] = inf
			}
		}
		end.Neighbour = int32(i)
	}
	v.meter.Spend(workToLoadPair + v.sizes[0] + v.sizes[1])
}

// At returns the reduced cost of the loaded pair, with label a at its node and b at the neighbour.
func (v *View) At(a, b int) float64 {
	index := a*v.sizes[1] + b
	if v.flipped == 1 {
		index = b*v.sizes[1] + a
	}
	return v.term.Entry(index) + v.prices[0][a] + v.prices[1][b] - v.minimum
}

// MinMarginal returns the least reduced cost of the loaded pair under each label of its node (k = 0) or the neighbour.
func (v *View) MinMarginal(k int) []float64 { return v.MinMarginalWithout(k, nil) }

// MinMarginalWithout is MinMarginal, with some labels of the other node left out.
func (v *View) MinMarginalWithout(k int, labels []int) []float64 {
	v.masked = append(v.masked[:0], v.prices[1-k]...)
	for _, b := range labels {
		v.masked[b] = inf
	}
	v.marginal = buffer.Resized(v.marginal, len(v.prices[k]))
	v.meter.Spend(v.term.PairMinMarginal(k^v.flipped, v.masked, v.marginal) + 2*len(v.marginal))
	for a, price := range v.prices[k] {
		v.marginal[a] += price - v.minimum
	}
	return v.marginal
}
