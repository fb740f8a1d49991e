package factor

import (
	"math"
	"math/bits"
	"slices"

	"mrfopt/internal/costs/soft"
	"mrfopt/mrf"
)

// pottsSummary is all that a Pⁿ Potts term needs to know about the prices of some of its nodes.
type pottsSummary struct {
	// uniform[a] is the price of giving label a to all the nodes.
	uniform []float64
	// least is the price of giving each node its cheapest label.
	least float64
	// common is the cheapest label of every node, or one of the two values below.
	common int
	// regret is the least that it costs to move one node from its cheapest label to another.
	regret float64
}

const (
	nodesDisagree = -1 - iota
	noNodes
)

// summariseNode returns the summary of one node, which shares the node's prices.
func summariseNode(price []float64) pottsSummary {
	s := pottsSummary{uniform: price, least: math.Inf(1), regret: math.Inf(1)}
	second := math.Inf(1)
	for a, cost := range price {
		if cost < s.least {
			s.least, second, s.common = cost, s.least, a
		} else if cost < second {
			second = cost
		}
	}
	if second < soft.Far {
		s.regret = second - s.least
	}
	return s
}

// summariseNothing returns the summary of no nodes, in the given storage.
func summariseNothing(storage []float64) pottsSummary {
	clear(storage)
	return pottsSummary{uniform: storage, common: noNodes, regret: math.Inf(1)}
}

// setUnion makes s the summary of two disjoint sets of nodes, of which y is not empty. x may be s.
func (s *pottsSummary) setUnion(x, y *pottsSummary) {
	for a, price := range y.uniform {
		s.uniform[a] = x.uniform[a] + price
	}
	common := y.common
	if x.common != noNodes && x.common != common {
		common = nodesDisagree
	}
	s.least, s.regret, s.common = x.least+y.least, min(x.regret, y.regret), common
}

// marginal sets out to the min-marginal of the one node that s leaves out. For each label it compares the uniform
// labelling with the best mixed one, which pays the regret if all the other nodes prefer that label.
func (s *pottsSummary) marginal(potts *mrf.Potts, out []float64) {
	for a, cost := range potts.Uniform {
		mixed := potts.Mixed + s.least
		if s.common == a || s.common == noNodes {
			mixed += s.regret
		}
		out[a] = min(cost+s.uniform[a], mixed)
	}
}

func (t *Term) pottsMarginal(k int, price, out []float64) {
	others := summariseNothing(out)
	for l := range t.Scope {
		if l != k {
			node := summariseNode(price[l*len(out):][:len(out)])
			others.setUnion(&others, &node)
		}
	}
	others.marginal(t.Potts, out)
}

// PottsSweep gives the min-marginals of a Pⁿ Potts term one node at a time, while that node's prices change.
// For n nodes and c labels, a sweep in rising or falling order of the nodes takes time O(nc) in all, and a visit in any
// other order takes O(c log n). Term.Marginal takes O(nc) for each node.
//
// It is a segment tree of summaries, so it never subtracts, and huge or infinite prices leave no rounding behind.
// Its memory is about that of the prices. It is not safe for concurrent use.
type PottsSweep struct {
	potts *mrf.Potts
	// The tree's root is vertex 1, and the children of v are 2v and 2v + 1. leaf[k] is the vertex of position k.
	leaf []int32
	// below[v] summarises the leaves below v. It is out of date on the path from the root to the visited vertex.
	below []pottsSummary
	// beside[d] summarises the leaves that are not below that path's vertex at depth d.
	beside  []pottsSummary
	visited int
}

// NewPottsSweep returns the sweep of a Pⁿ Potts term. Reset must come before any other use.
func NewPottsSweep(t *Term) *PottsSweep {
	n, labels := len(t.Scope), len(t.Potts.Uniform)
	depths := bits.Len(uint(2 * n))
	s := &PottsSweep{potts: t.Potts, leaf: make([]int32, n), below: make([]pottsSummary, 2*n), beside: make([]pottsSummary, depths)}
	byNode := make([]int, n)
	for k := range byNode {
		byNode[k] = k
	}
	slices.SortFunc(byNode, func(k, l int) int { return t.Scope[k] - t.Scope[l] })
	for rank, k := range byNode {
		s.leaf[k] = int32(n + rank)
	}
	storage := make([]float64, (n+depths)*labels)
	for v := range n {
		s.below[v].uniform = storage[v*labels:][:labels]
	}
	for d := range s.beside {
		s.beside[d] = summariseNothing(storage[(n+d)*labels:][:labels])
	}
	return s
}

// Reset reads all the prices, which stand node after node, in time O(nc). The sweep keeps the slice. Until the next
// Reset, only the prices of the node that was visited last may change.
func (s *PottsSweep) Reset(price []float64) {
	labels := len(s.potts.Uniform)
	for k, v := range s.leaf {
		s.below[v] = summariseNode(price[k*labels:][:labels])
	}
	for v := len(s.leaf) - 1; v > 1; v-- {
		s.refresh(v)
	}
	s.visited = 1
}

func (s *PottsSweep) refresh(v int) {
	if v >= len(s.leaf) {
		s.below[v] = summariseNode(s.below[v].uniform)
	} else {
		s.below[v].setUnion(&s.below[2*v], &s.below[2*v+1])
	}
}

// Visit takes in the prices of the node that was visited last, and lets those of the node at position k change.
func (s *PottsSweep) Visit(k int) {
	leaf := int(s.leaf[k])
	v := s.visited
	for depth(v) > depth(leaf) || v != leaf>>(depth(leaf)-depth(v)) {
		s.refresh(v)
		v /= 2
	}
	for d := depth(v) + 1; d <= depth(leaf); d++ {
		sibling := leaf>>(depth(leaf)-d) ^ 1
		s.beside[d].setUnion(&s.beside[d-1], &s.below[sibling])
	}
	s.visited = leaf
}

func depth(vertex int) int { return bits.Len(uint(vertex)) - 1 }

// Marginal visits the node at position k, and sets out as Term.Marginal does.
func (s *PottsSweep) Marginal(k int, out []float64) {
	s.Visit(k)
	s.beside[depth(s.visited)].marginal(s.potts, out)
}

// Marginals resets the sweep, and sets out to the min-marginals of all nodes, which stand as the prices do.
func (s *PottsSweep) Marginals(price, out []float64) {
	s.Reset(price)
	for k := range s.leaf {
		s.Marginal(k, out[k*len(s.potts.Uniform):])
	}
}
