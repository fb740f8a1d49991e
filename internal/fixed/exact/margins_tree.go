package exact

import (
	"math/rand/v2"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/fixed/passing"
)

// bucketTree returns the exact buckets of a connected model, or nil if they would make more than mostVisits or not fit.
func bucketTree(s *solver, m *passing.Model, mostVisits float64) *miniBuckets {
	d, nodes := passing.NewDual(m, &s.meter, &s.scratch), len(m.Unary)
	var orders orderSearch
	switch {
	case s.meter.Stopped:
		return nil
	case m.LinkCount() < nodes+len(m.Terms): // a tree, which may have any size
		fromRoot := breadthFirst(m, 0)
		slices.Reverse(fromRoot)
		orders.best = newRanking(fromRoot)
		for f := range m.Terms {
			orders.best.visits += m.Terms[f].Labellings()
		}
	case nodes > mostOrderedNodes:
		return nil
	default:
		orders.improve(m, &s.meter, rand.New(rand.NewPCG(seed, 1)), mostVisits)
	}
	if orders.best.visits > mostVisits {
		return nil
	}
	b := planMiniBuckets(s, d, orders.best, inf)
	if b.entries > float64(s.room()/4) { // twice an engine's room, since none runs meanwhile
		return nil
	}
	return b
}

// minMarginals returns those of all labels, by two passes of bucket-tree elimination (Kask et al., 2005). first says where
// each node's start. No bucket may be split. They are incomplete if the meter stops.
func (b *miniBuckets) minMarginals(first []int32) []float64 {
	b.allocate()
	b.forward(false)
	marginals, combiner := make([]float64, first[len(b.buckets)]), &b.solver.presolver.combiner
	belief := []*factor.Term{{Weight: 1}}
	for v := len(b.buckets) - 1; v >= 0 && !b.solver.meter.Stopped; v-- {
		// Below the root, the bucket's message has been replaced by that of its parent.
		whole, i := &b.buckets[v].minis[0], b.order.nodes[v]
		belief[0].Scope, belief[0].Table = whole.scope, buffer.Resized(belief[0].Table, int(labellings(whole.scope, b.unary)))
		b.minMarginal(belief[0].Table, whole.scope, whole, len(whole.scope) > 1)
		combiner.minimiseSum(marginals[first[i]:first[i+1]], whole.scope[len(whole.scope)-1:], belief, whole.scope, b.unary)
		for _, t := range b.buckets[v].tables {
			if t.origin != nil {
				continue
			}
			b.marginals = buffer.Resized(b.marginals, len(t.Table))
			combiner.minimiseSum(b.marginals, t.Scope, belief, whole.scope, b.unary)
			for k, sent := range t.Table {
				if sent < inf {
					t.Table[k] = b.marginals[k] - sent
				}
			}
		}
	}
	return marginals
}
