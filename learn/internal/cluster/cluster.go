// Package cluster partitions a graph so that the edges inside the parts cost the least in total. This is correlation
// clustering, or the multicut problem, here with a limit on the size of a part.
package cluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"mrfopt/internal/base/disjoint"
)

// Edge costs Cost if its ends are in the same part.
type Edge struct {
	I, J int
	Cost float64
}

// improvement is the least gain of a move, which keeps rounding from causing a cycle.
const improvement = 1e-9

type arc struct {
	to   int
	cost float64
}

// search is a partition being improved. A part is named by a number below that of the nodes.
type search struct {
	arcs    [][]arc
	part    []int
	members [][]int
	// unused lists the empty parts, and maxSize limits the others.
	unused  []int
	maxSize int
}

// Partition returns each node's part, named by one of its nodes, and whether no other partition costs less. It joins
// parts greedily, and then moves single nodes. Branch and bound follows for up to maxSteps steps in each component.
func Partition(ctx context.Context, nodes int, edges []Edge, maxSize, maxSteps int) (part []int, optimal bool) {
	// No part gains by spanning two components of the negative edges.
	components := disjoint.New(nodes)
	for _, edge := range edges {
		if edge.Cost < 0 {
			components.Join(edge.I, edge.J)
		}
	}
	component, sizes := components.Roots()
	inside := func(e Edge) bool { return component[e.I] == component[e.J] }
	if nodes == 0 || slices.Max(sizes) <= maxSize && !slices.ContainsFunc(edges, func(e Edge) bool { return e.Cost > 0 && inside(e) }) {
		return component, true
	}
	edges = slices.DeleteFunc(slices.Clone(edges), func(e Edge) bool { return !inside(e) })
	slices.SortStableFunc(edges, func(e, f Edge) int { return cmp.Compare(e.Cost, f.Cost) })
	s := newSearch(nodes, edges, maxSize)
	s.descend(ctx, edges)
	if maxSteps == 0 {
		return s.part, false
	}
	optimal = true
	for _, list := range lo.PartitionBy(lo.Range(nodes), func(i int) int { return component[i] }) {
		if len(list) > 2 {
			optimal = ctx.Err() == nil && s.branchAndBound(list, maxSteps) && optimal
		}
	}
	return s.part, optimal && ctx.Err() == nil
}

// newSearch starts with every node alone.
func newSearch(nodes int, edges []Edge, maxSize int) *search {
	s := &search{arcs: make([][]arc, nodes), part: lo.Range(nodes), members: slices.Collect(slices.Chunk(lo.Range(nodes), 1)), maxSize: maxSize}
	for _, edge := range edges {
		s.arcs[edge.I] = append(s.arcs[edge.I], arc{edge.J, edge.Cost})
		s.arcs[edge.J] = append(s.arcs[edge.J], arc{edge.I, edge.Cost})
	}
	return s
}

// descend merges parts along the edges, in their order, and moves nodes, until neither lowers the cost.
func (s *search) descend(ctx context.Context, edges []Edge) {
	for improved := true; improved && ctx.Err() == nil; {
		improved = false
		for _, edge := range edges {
			improved = edge.Cost < 0 && s.merge(s.part[edge.I], s.part[edge.J]) || improved
		}
		for i := range s.part {
			improved = s.moveNode(i) || improved
		}
	}
	for _, members := range s.members { // From here on a part is named by one of its nodes.
		for _, i := range members {
			s.part[i] = members[0]
		}
	}
}

// cost returns the cost of the edges between node i and a part.
func (s *search) cost(i, part int) (sum float64) {
	for _, a := range s.arcs[i] {
		if s.part[a.to] == part {
			sum += a.cost
		}
	}
	return sum
}

// merge joins two parts if that lowers the cost.
func (s *search) merge(p, q int) bool {
	if p == q || len(s.members[p])+len(s.members[q]) > s.maxSize {
		return false
	}
	if len(s.members[p]) > len(s.members[q]) {
		p, q = q, p
	}
	if lo.SumBy(s.members[p], func(i int) float64 { return s.cost(i, q) }) > -improvement {
		return false
	}
	for _, i := range s.members[p] {
		s.part[i] = q
	}
	s.members[p], s.members[q], s.unused = nil, append(s.members[q], s.members[p]...), append(s.unused, p)
	return true
}

// moveNode puts node i in the neighbouring part where it costs least, or alone, if that lowers the cost.
func (s *search) moveNode(i int) bool {
	const alone = -1
	from, to, least := s.part[i], alone, 0.0
	for _, a := range s.arcs[i] {
		part := s.part[a.to]
		if a.cost >= 0 || part == from || part == to || len(s.members[part]) >= s.maxSize {
			continue
		}
		cost := s.cost(i, part)
		if cost < least {
			to, least = part, cost
		}
	}
	if least > s.cost(i, from)-improvement {
		return false
	}
	if to == alone {
		to, s.unused = s.unused[len(s.unused)-1], s.unused[:len(s.unused)-1]
	}
	s.members[from] = slices.DeleteFunc(s.members[from], func(j int) bool { return j == i })
	if len(s.members[from]) == 0 {
		s.unused = append(s.unused, from)
	}
	s.part[i], s.members[to] = to, append(s.members[to], i)
	return true
}
