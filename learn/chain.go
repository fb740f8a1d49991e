package learn

import (
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
)

// Boundary stands in Sample.Forbidden for what is before the first node, or after the last.
const Boundary = -1

func (shape Shape) checkForbidden(s *Sample) error {
	for _, t := range s.Forbidden {
		if min(t[0], t[1]) < Boundary || max(t[0], t[1]) < 0 || max(t[0], t[1]) >= shape.Labels {
			return fmt.Errorf("the forbidden transition %v is not between two of the %d labels", t, shape.Labels)
		}
	}
	for e, pair := range s.Pairs {
		if len(s.Forbidden) > 0 && (pair.Optional || pair.I != e || pair.J != e+1) {
			return fmt.Errorf("forbidden transitions need a chain, but pair %d is not a fixed one from node %d to the next", e, e)
		}
	}
	return nil
}

// forbid gives the forbidden transitions an infinite cost, unless no labelling of the chain avoids them all.
func (f *field) forbid() {
	s, c := f.sample, f.shape.Labels
	if len(s.Forbidden) == 0 || !chainExists(len(s.Nodes), c, s.Forbidden) {
		return
	}
	for _, t := range s.Forbidden {
		switch {
		case t[0] == Boundary:
			f.Unary[0][t[1]] = math.Inf(1)
		case t[1] == Boundary:
			f.Unary[len(s.Nodes)-1][t[0]] = math.Inf(1)
		default:
			for _, e := range f.owners {
				f.Pairs[e].Cost.Table.Cost[t[0]*c+t[1]] = math.Inf(1)
			}
		}
	}
}

// chainExists reports whether some labelling of that many nodes has no forbidden transition.
func chainExists(nodes, labels int, forbidden [][2]int) bool {
	isForbidden, all, reached := lo.Keyify(forbidden), lo.Range(labels), []int{Boundary}
	mayFollow := func(b, _ int) bool {
		return slices.ContainsFunc(reached, func(a int) bool { return !lo.HasKey(isForbidden, [2]int{a, b}) })
	}
	for range nodes {
		before := reached
		if reached = lo.Filter(all, mayFollow); slices.Equal(reached, before) {
			break
		}
	}
	return nodes > 0 && mayFollow(Boundary, 0)
}
