// Package expansion is move-making by graph cuts (Boykov, Veksler and Zabih, 2001). In a move, any set of nodes may
// switch to one label, and the best set is a minimum cut.
package expansion

import (
	"math"
	"unsafe"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

const (
	// movesAtOnce moves start from the same labelling. More use more cores and memory, and spoil each other more often.
	movesAtOnce = 4
	// A sum may be off by roundingShare of the size of its costs. A move must gain more, so that moves cannot circle.
	roundingShare = 1e-14
)

// Search improves labellings of a valid problem with no optional pair.
type Search struct {
	problem *mrf.Problem
	graph   *fixed.Graph
	// factorsAt lists the factors at each node, if there are any.
	factorsAt [][]int32
	meter     *work.Meter
	workers   int
	movers    [movesAtOnce]*mover

	labels []int
	// forbidden is the cost of a forbidden entry. It is finite while the labels use one, so that moves can repair them.
	forbidden float64
	// pending marks the nodes of a move that have not been tried yet, and factorSeen the factors of the part being tried.
	pending, factorSeen []bool
	// Scratch space for the nodes of that part, its factors and its old labels.
	part, factors []int32
	old           []int
}

// Bytes estimates the memory of a search, with a network for each move that it finds at once.
func Bytes(p *mrf.Problem) int64 {
	const perNode = 20 // in the graph and the labellings, and about as much in the lists of each move
	perPair, perVertex, perArcs := 2*int(unsafe.Sizeof(fixed.End{})), perNode+int(unsafe.Sizeof(vertex{})), 2*int(unsafe.Sizeof(arc{}))
	labels, pairs := 0, len(p.Pairs)
	for _, costs := range p.Unary {
		labels = max(labels, len(costs))
	}
	for _, f := range p.Factors {
		pairs += 2 * len(f.Scope)
	}
	moves := min((labels+1)/2, movesAtOnce)
	return int64((perNode+moves*perVertex)*len(p.Unary) + (perPair+moves*perArcs)*pairs)
}

// NewSearch returns a search on p.
func NewSearch(p *mrf.Problem, meter *work.Meter, workers int) *Search {
	s := &Search{
		problem: p, graph: fixed.NewGraph(p), meter: meter, workers: workers,
		pending: make([]bool, len(p.Unary)), factorSeen: make([]bool, len(p.Factors)),
	}
	if len(p.Factors) > 0 {
		s.factorsAt = make([][]int32, len(p.Unary))
	}
	for f := range p.Factors {
		for _, i := range p.Factors[f].Scope {
			s.factorsAt[i] = append(s.factorsAt[i], int32(f))
		}
	}
	return s
}

// Graph returns that of the problem.
func (s *Search) Graph() *fixed.Graph { return s.graph }

// try applies the move that a mover has found, and reports whether it gained. An inexact cut can miss even what one node
// gains alone, so then each is tried too.
func (s *Search) try(m *mover) (changed bool) {
	proposal := func(int32) int { return m.label }
	changed = s.apply(m.switched, proposal)
	for k := 0; k < len(m.free) && m.inexact && s.meter.Spend(work.Link); k++ {
		changed = s.apply(m.free[k:k+1], proposal) || changed
	}
	return changed
}

// penalty returns more than the finite costs can differ by.
func (s *Search) penalty() float64 {
	s.meter.Spend(work.Link * len(s.problem.Unary))
	return 4*s.problem.Stakes().Magnitude + math.SmallestNonzeroFloat64
}

// Fuse gives each connected part of the nodes where labels differ from others those other labels, if that lowers the
// energy. The labels must not be forbidden.
func (s *Search) Fuse(labels, others []int) {
	var differing []int32
	for i := 0; i < len(labels) && !s.meter.Stopped; i++ {
		if labels[i] != others[i] {
			differing = append(differing, int32(i))
		}
	}
	s.labels, s.forbidden = labels, inf
	s.apply(differing, func(i int32) int { return others[i] })
}

// apply gives each connected part of the nodes its proposed labels if that lowers the energy, and reports whether any did.
func (s *Search) apply(nodes []int32, proposal func(i int32) int) (changed bool) {
	for _, i := range nodes {
		s.pending[i] = true
	}
	part, factors, old := s.part, s.factors, s.old
	for _, start := range nodes {
		if !s.pending[start] {
			continue
		}
		part, factors = s.takePart(start, part[:0], factors[:0])
		old = old[:0]
		for _, i := range part {
			old = append(old, s.labels[i])
		}
		change, size := s.switchPart(proposal, part, factors)
		if change < -roundingShare*size {
			changed = true
			continue
		}
		for k, i := range part {
			s.labels[i] = old[k]
		}
	}
	s.part, s.factors, s.old = part, factors, old
	return changed
}

// takePart appends the pending nodes that are connected to start, and their factors. They are then no longer pending.
func (s *Search) takePart(start int32, part, factors []int32) (_, _ []int32) {
	take := func(i int32) {
		if s.pending[i] {
			s.pending[i], part = false, append(part, i)
		}
	}
	take(start)
	for next := 0; next < len(part); next++ { //nolint:intrange // The list grows in the loop.
		for _, end := range s.graph.At(int(part[next])) {
			take(end.Neighbour)
		}
		for k := 0; s.factorsAt != nil && k < len(s.factorsAt[part[next]]); k++ {
			f := s.factorsAt[part[next]][k]
			if !s.factorSeen[f] {
				s.factorSeen[f], factors = true, append(factors, f)
				for _, j := range s.problem.Factors[f].Scope {
					take(int32(j))
				}
			}
		}
	}
	for _, f := range factors {
		s.factorSeen[f] = false
	}
	return part, factors
}

// switchPart gives the nodes their proposed labels. It returns the change in energy, and the total size of the costs in that sum.
func (s *Search) switchPart(proposal func(i int32) int, part, factors []int32) (change, size float64) {
	count := func(before, after float64) {
		if before != after {
			change, size = change+after-before, size+math.Abs(before)+math.Abs(after)
		}
	}
	before := make([]float64, len(factors))
	for k, f := range factors {
		before[k] = s.factorCost(int(f), s.labels)
	}
	// The marks tell the pairs within the part, which count at their higher node.
	for _, i := range part {
		s.pending[i] = true
	}
	for _, i := range part {
		label := proposal(i)
		count(min(s.problem.Unary[i][s.labels[i]], s.forbidden), s.problem.Unary[i][label])
		for _, end := range s.graph.At(int(i)) {
			costs, other := s.pairFrom(int(i), end.Pair), s.labels[end.Neighbour]
			switch {
			case !s.pending[end.Neighbour]:
				count(costs.at(s.labels[i], other), costs.at(label, other))
			case end.Neighbour < i:
				count(costs.at(s.labels[i], other), costs.at(label, proposal(end.Neighbour)))
			}
		}
		s.meter.Spent += int64(work.Link + work.Visit*len(s.graph.At(int(i))))
	}
	for _, i := range part {
		s.labels[i], s.pending[i] = proposal(i), false
	}
	for k, f := range factors {
		count(before[k], s.factorCost(int(f), s.labels))
	}
	return change, size
}

// pairCosts is a pair's table as one of its nodes sees it.
type pairCosts struct {
	table               []float64
	weight, forbidden   float64
	stride, otherStride int
}

func (s *Search) pairFrom(i int, e int32) pairCosts {
	pair := &s.problem.Pairs[e]
	costs := pairCosts{pair.Cost.Table.Cost, pair.Cost.Weight, s.forbidden, pair.Cost.Table.Cols, 1}
	if pair.I != i {
		costs.stride, costs.otherStride = 1, costs.stride
	}
	return costs
}

func (c *pairCosts) at(own, other int) float64 {
	cost := c.table[own*c.stride+other*c.otherStride]
	if cost == inf {
		return c.forbidden
	}
	return c.weight * cost
}

func (s *Search) factorCost(f int, labels []int) float64 {
	return min(s.problem.FactorCost(&s.problem.Factors[f], labels), s.forbidden)
}
