package packed

import (
	"iter"
	"math"
	"slices"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/costs/exactsum"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/memo"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

// Point is a dual point of the problem itself: its multipliers come from the messages, and all else is computed in
// float64 from the problem's costs. It does not change.
type Point struct {
	// Bound is the sum of the minima of all beliefs and reparametrised pairs, less its rounding.
	Bound float64

	problem *mrf.Problem
	*fixed.Graph
	// sources and sourceOf are the Dual's, and each source has its kernel or nil.
	sources  []source
	sourceOf []int32
	kernels  []passing.Kernel
	// multipliers has a row for each slot, at the pair's earlier node and at its later one. They are in units.
	multipliers      [2][]int32
	slotOf, position []int32
	width            int
	unit             float64
	// These have the minimum of each belief, and of each reparametrised pair.
	nodeMinima, pairMinima []float64

	meter *work.Meter
	// unweighted has what remains of a table under a weight of zero.
	unweighted memo.ByTable[[]float64]
}

// Centre makes a round trip, and returns the mean of the dual points of its two sweeps, or nil if the meter stops. One
// sweep leaves each node's preference in the pairs ahead of it, and the mean spreads it over all of them.
func (d *Dual) Centre(graph *fixed.Graph) *Point {
	p := &Point{
		problem: d.problem, Graph: graph, sources: d.sources, sourceOf: d.sourceOf, kernels: make([]passing.Kernel, len(d.sources)),
		slotOf: d.slotOf, position: d.schedule.position, width: d.width, unit: d.unit, meter: d.meter,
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
	p.evaluate(d.workers)
	if d.meter.Stopped {
		return nil
	}
	return p
}

// evaluate sets the bound and the minima.
func (p *Point) evaluate(workers int) {
	p.nodeMinima, p.pairMinima = make([]float64, p.Nodes()), make([]float64, len(p.problem.Pairs))
	sums := make([]float64, (p.Nodes()+smallestStrip-1)/smallestStrip)
	p.meter.For(workers, len(sums), func(k int, meter *work.Meter) {
		var sum exactsum.Sum
		var shape [4]int
		costs, multipliers := make([]float64, p.width), make([]float64, 2*p.width)
		for i := k * smallestStrip; i < min((k+1)*smallestStrip, p.Nodes()) && !meter.Stopped; i++ {
			p.nodeMinima[i] = inf
			for a := range p.problem.Unary[i] {
				p.nodeMinima[i] = min(p.nodeMinima[i], p.belief(i, a))
			}
			sum.Add(p.nodeMinima[i])
			for _, end := range p.At(i) {
				if int(end.Neighbour) > i {
					t := p.term(end.Pair, &shape, multipliers)
					meter.Spend(work.Term + 2*work.Label*len(t.Multipliers) + t.MinMarginal(0, t.Multipliers, costs))
					minsum.Add(costs[:t.Sizes[0]], 1, t.Multipliers)
					p.pairMinima[end.Pair], _ = minsum.Least(costs[:t.Sizes[0]])
					sum.Add(p.pairMinima[end.Pair])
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

// row returns the multipliers of pair e at its node i, whose other node is j. They are in units.
func (p *Point) row(e int32, i, j int) []int32 {
	at := earlier
	if p.position[i] > p.position[j] {
		at = later
	}
	return p.multipliers[at][int(p.slotOf[e])*p.width:][:len(p.problem.Unary[i])]
}

// belief returns the reparametrised cost of label a at node i.
func (p *Point) belief(i, a int) float64 {
	units := int64(0)
	for _, end := range p.At(i) {
		units += int64(p.row(end.Pair, i, int(end.Neighbour))[a])
	}
	return p.problem.Unary[i][a] - p.unit*float64(units)
}

// term returns pair e in the general form, in the given storage. A forbidden label has the multiplier +Inf.
func (p *Point) term(e int32, shape *[4]int, multipliers []float64) passing.Term {
	pair := &p.problem.Pairs[e]
	t := passing.Term{Term: factor.OfPair(pair, shape), Multipliers: multipliers[:0], Shared: 2*len(p.sources) <= len(p.problem.Pairs)}
	if t.Weight != 0 || !p.sources[p.sourceOf[e]].forbids {
		t.Kernel = p.kernels[p.sourceOf[e]]
	}
	for k, i := range t.Scope {
		for a, units := range p.row(e, i, t.Scope[1-k]) {
			multiplier := p.unit * float64(units)
			if p.problem.Unary[i][a] == inf {
				multiplier = inf
			}
			t.Multipliers = append(t.Multipliers, multiplier)
		}
	}
	return t
}

// LargestMultiplier returns a size that none exceeds.
func (p *Point) LargestMultiplier() float64 { return p.unit * math.MaxInt32 }

// TermsAt is that of passing.Model.
func (p *Point) TermsAt(i int, skip func(j int) bool) iter.Seq[passing.Term] {
	return func(yield func(passing.Term) bool) {
		for _, end := range p.At(i) {
			if skip(int(end.Neighbour)) {
				continue
			}
			t := p.term(end.Pair, new([4]int), make([]float64, len(p.problem.Unary[i])+len(p.problem.Unary[end.Neighbour])))
			if t.Weight == 0 {
				t.Table = p.unweighted.Get(t.Table, func([]float64) []float64 { return slices.Collect(t.Costs) })
				t.Weight, t.Kernel = 1, nil
			}
			if !yield(t) {
				return
			}
		}
	}
}

// ReducedCostAt is that of passing.Dual, for a labelling that is not forbidden.
func (p *Point) ReducedCostAt(i int, labels []int) float64 {
	cost := p.belief(i, labels[i]) - p.nodeMinima[i]
	for _, end := range p.At(i) {
		pair, j := &p.problem.Pairs[end.Pair], int(end.Neighbour)
		units := float64(p.row(end.Pair, i, j)[labels[i]]) + float64(p.row(end.Pair, j, i)[labels[j]])
		cost += (pair.Cost.At(labels[pair.I], labels[pair.J]) + p.unit*units - p.pairMinima[end.Pair]) / 2
	}
	p.meter.Spend(work.Link * len(p.At(i)))
	return cost
}
