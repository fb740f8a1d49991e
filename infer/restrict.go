package infer

import (
	"math"
	"slices"

	"mrfopt/mrf"
)

// The functions here impose a decision on a problem. The copy has the same nodes, labels and pairs, and each of its
// answers has the same energy in the original.

// onlyLabel returns a node's costs with every label but a forbidden.
func onlyLabel(costs []float64, a int) []float64 {
	only := slices.Repeat([]float64{math.Inf(1)}, len(costs))
	only[a] = costs[a]
	return only
}

func withLabel(p *mrf.Problem, i, a int) *mrf.Problem {
	q := *p
	q.Unary = slices.Clone(p.Unary)
	q.Unary[i] = onlyLabel(p.Unary[i], a)
	return &q
}

func withPair(p *mrf.Problem, e int) *mrf.Problem {
	q := *p
	q.Pairs = slices.Clone(p.Pairs)
	q.Pairs[e].Required = true
	return &q
}

// withoutPair forbids an optional pair that is not required.
func withoutPair(p *mrf.Problem, e int) *mrf.Problem {
	q := *p
	q.Pairs = slices.Clone(p.Pairs)
	q.Pairs[e].Cost = p.Pairs[e].Cost.Table.Times(math.Inf(1))
	return &q
}
