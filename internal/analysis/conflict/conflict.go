// Package conflict explains an infeasible problem by a small part that is infeasible by itself.
//
// A part is a set of items, which are nodes and constraints. It keeps what its nodes forbid, what the pairs and factors
// among them forbid, and its constraints. Every other node may take any label and any degree.
package conflict

import (
	"context"
	"slices"
	"sort"

	"mrfopt/mrf"
)

// Find returns a conflict of an infeasible problem. No item can be left out of it, unless ctx ends or proves fails to
// prove a part infeasible that is.
//
// The shortest infeasible prefix of the candidates ends with an item that is needed. The items before it are then sorted
// by their distance from those found, so that later prefixes are short (Marques-Silva, Janota and Belov 2013).
func Find(ctx context.Context, p *mrf.Problem, proves func(*mrf.Problem) bool) *mrf.Conflict {
	s, n := newSearch(p), len(p.Unary)
	var needed, candidates []int
	infeasible := func(items []int) bool { return ctx.Err() == nil && proves(s.part(slices.Concat(needed, items))) }
	for item := range s.neighbours {
		candidates = append(candidates, item)
	}
	candidates = s.byDistance(candidates[n:], candidates)
	if near := s.nearRows(infeasible); near != nil {
		candidates = near
	}
	for length := len(candidates) * 3 / 5; length > 0; length = length * 3 / 5 { // Two windows overlap, and one often has it all.
		if first := candidates[:length]; infeasible(first) {
			candidates = first
		} else if last := candidates[len(candidates)-length:]; infeasible(last) {
			candidates = last
		} else {
			break
		}
	}
	for len(candidates) > 0 && ctx.Err() == nil {
		low, high := 0, 0
		for high < len(candidates) && !infeasible(candidates[:high]) {
			low, high = high+1, min(2*high+1, len(candidates))
		}
		candidates = candidates[:low+sort.Search(high-low, func(k int) bool { return infeasible(candidates[:low+k]) })]
		if last := len(candidates) - 1; last >= 0 {
			needed = append(needed, candidates[last])
			candidates = s.byDistance(needed, candidates[:last])
		}
	}
	found := new(mrf.Conflict)
	for _, item := range slices.Sorted(slices.Values(append(needed, candidates...))) {
		if item < n {
			found.Nodes = append(found.Nodes, item)
		} else {
			found.Constraints = append(found.Constraints, item-n)
		}
	}
	found.Reason = s.reason(found)
	return found
}

// LiesNearRows reports whether a small part around the problem's short constraints proves it infeasible.
func LiesNearRows(p *mrf.Problem, proves func(*mrf.Problem) bool) bool {
	s := newSearch(p)
	return s.nearRows(func(items []int) bool { return proves(s.part(items)) }) != nil
}

// nearRows returns the short constraints with some nodes around them, if those are infeasible and few.
func (s *search) nearRows(infeasible func([]int) bool) []int {
	const shortRow, growth = 64, 8
	var rows, items []int
	length := 0
	for item, neighbours := range s.neighbours {
		if item < len(s.Unary) {
			items = append(items, item)
		} else if len(neighbours) <= shortRow {
			rows, length = append(rows, item), length+1+len(neighbours)
		}
	}
	items = s.byDistance(rows, append(items, rows...))
	for length *= growth; length > 0 && growth*length <= len(items); length *= growth {
		if infeasible(items[:length]) {
			return items[:length]
		}
	}
	return nil
}

// byDistance returns the items in the order in which a breadth-first search through them meets them, and then the rest.
func (s *search) byDistance(from, items []int) (sorted []int) {
	waiting := make([]bool, len(s.neighbours))
	for _, item := range items {
		waiting[item] = true
	}
	visit := func(next []int) {
		for _, item := range next {
			if waiting[item] {
				waiting[item], sorted = false, append(sorted, item)
			}
		}
	}
	visit(from)
	for _, item := range from {
		visit(s.neighbours[item])
	}
	for k := 0; k < len(sorted); k++ { //nolint:intrange // The list grows.
		visit(s.neighbours[sorted[k]])
	}
	visit(items)
	return sorted
}
