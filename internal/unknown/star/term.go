package star

import (
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/soft"
)

// Term is a cost that is always paid: a table, a Pⁿ Potts cost, or a clique of rivals.
type Term struct {
	factor.Term
	// Rivals is nil unless the term is a clique. Then it has a set of labels, as bits, for each node of the scope, and
	// at most one node may take a label of its set. A clique has no table and no costs.
	Rivals []uint64
}

// IsRival reports whether label a of the node at position k is in its set.
func (t *Term) IsRival(k, a int) bool { return t.Rivals[k]>>a&1 == 1 }

// At returns the cost under labels, which has an entry for every node.
func (t *Term) At(labels []int) float64 {
	if t.Rivals == nil {
		return t.Term.At(labels)
	}
	taken := false
	for k, i := range t.Scope {
		if t.IsRival(k, labels[i]) {
			if taken {
				return inf
			}
			taken = true
		}
	}
	return 0
}

// extent returns the least and the greatest finite cost. The least is +Inf if there is none.
func (t *Term) extent() (least, greatest float64) {
	if t.Rivals != nil {
		return 0, 0
	}
	least, greatest = inf, -inf
	for cost := range t.Costs {
		if cost < inf {
			least, greatest = min(least, cost), max(greatest, cost)
		}
	}
	return least, greatest
}

// marginal is factor.Term.Marginal for every kind of term.
func (t *Term) marginal(k int, price []float64, kernel soft.Kernel, out []float64) {
	if t.Rivals == nil {
		t.Marginal(k, price, kernel, out)
		return
	}
	// Over the other nodes, noRival is the least price with none in its set, and oneRival that with exactly one.
	noRival, oneRival := 0.0, inf
	for l, size := range t.Sizes {
		if l != k {
			outside, inside := inf, inf
			for a, cost := range price[:size] {
				if t.IsRival(l, a) {
					inside = min(inside, cost)
				} else {
					outside = min(outside, cost)
				}
			}
			noRival, oneRival = noRival+outside, smoothMin(kernel, oneRival+outside, noRival+inside)
		}
		price = price[size:]
	}
	atMostOne := smoothMin(kernel, noRival, oneRival)
	for a := range t.Sizes[k] {
		if t.IsRival(k, a) {
			out[a] = noRival
		} else {
			out[a] = atMostOne
		}
	}
}

// smoothMin is the kernel's minimum of values that may both be +Inf.
func smoothMin(kernel soft.Kernel, x, y float64) float64 {
	if x == inf {
		return y
	}
	return kernel.Min(x, y)
}
