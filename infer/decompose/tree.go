package decompose

import (
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/soft"
	"mrfopt/internal/fixed/minsum"
)

// tree is a factor tree with node 0 as its root. Parents come before their children.
type tree struct {
	branches []branch
	// first[v] is where the prices of node v start.
	first []int
	*scratch
}

// branch is a term, whose node at the position is parent. Its other nodes are numbered in order from child.
type branch struct {
	*factor.Term
	position, parent, child int
}

type scratch struct {
	message, gathered []float64
	choice            []int
}

func newTree(rootLabels int, s *scratch) *tree { return &tree{first: []int{0, rootLabels}, scratch: s} }

// attach hangs a term from a node of the tree, and adds its other nodes.
func (t *tree) attach(term *factor.Term, position, parent int) {
	t.branches = append(t.branches, branch{term, position, parent, len(t.first) - 1})
	for k, size := range term.Sizes {
		if k != position {
			t.first = append(t.first, t.first[len(t.first)-1]+size)
		}
	}
	t.message, t.choice = atLeast(t.message, term.Sizes[position]), atLeast(t.choice, len(term.Scope))
	t.gathered = atLeast(t.gathered, term.Offset(len(term.Scope)))
}

// atLeast returns scratch space of n entries or more.
func atLeast[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:max(n, len(s))] }

// of returns the prices of node v.
func (t *tree) of(price []float64, v int) []float64 { return price[t.first[v]:t.first[v+1]] }

// minimise is min-sum dynamic programming: a pass to the root, and one back.
func (t *tree) minimise(price []float64, labels []int) float64 {
	least, label := minsum.Least(t.collect(price))
	labels[0] = label
	t.trace(price, labels)
	return least
}

// collect adds to each node's prices the least cost of all below it, and returns the root's.
func (t *tree) collect(price []float64) []float64 {
	for k := len(t.branches) - 1; k >= 0; k-- {
		b := &t.branches[k]
		if b.IsPair() {
			b.PairMarginal(b.position, t.of(price, b.child), t.message)
		} else {
			b.Marginal(b.position, t.gather(b, price, 0), soft.Kernel{}, t.message)
		}
		minsum.Add(t.of(price, b.parent), 1, t.message)
	}
	return t.of(price, 0)
}

// gather returns the prices of a branch in the order of its scope, with the parent held at a label.
func (t *tree) gather(b *branch, price []float64, label int) []float64 {
	children := price[t.first[b.child]:t.first[b.child+len(b.Scope)-1]]
	start, end := b.Offset(b.position), b.Offset(b.position+1)
	copy(t.gathered, children[:start])
	minsum.Clamp(t.gathered[start:end], label)
	copy(t.gathered[end:], children[start:])
	return t.gathered
}

// trace extends the root's label to the best labelling, after collect.
func (t *tree) trace(price []float64, labels []int) {
	for k := range t.branches {
		b := &t.branches[k]
		if !b.IsPair() {
			b.Minimise(t.gather(b, price, labels[b.parent]), t.choice)
			copy(labels[b.child:], t.choice[:b.position])
			copy(labels[b.child+b.position:], t.choice[b.position+1:len(b.Scope)])
			continue
		}
		start, step := labels[b.parent]*b.Sizes[1], 1
		if b.position == 1 {
			start, step = labels[b.parent], b.Sizes[1]
		}
		least, best := math.Inf(1), 0
		for a, paid := range t.of(price, b.child) {
			total := b.Weight*b.Table[start+a*step] + paid
			if total < least {
				least, best = total, a
			}
		}
		labels[b.child] = best
	}
}
