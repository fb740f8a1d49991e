package unknown

import (
	"slices"

	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// Guess returns an answer at once: each node has its best label with no edges, nodes that forbid each other give way in
// one pass of iterated conditional modes, and edges are greedy. With other hard constraints it may be forbidden.
func Guess(p *mrf.Problem) mrf.Solution {
	labels, costs := make([]int, len(p.Unary)), undemandingCosts(p)
	for i := range labels {
		labels[i], _ = star.Lead(costs[i])
	}
	for i, pairs := range pairsAtConflicts(p, labels) {
		if len(pairs) == 0 {
			continue
		}
		total := slices.Clone(costs[i])
		own := labels[i]
		for a := range total {
			labels[i] = a
			for _, pair := range pairs {
				total[a] += pair.Cost.At(labels[pair.I], labels[pair.J])
			}
		}
		labels[i] = own
		if best, _ := star.Lead(total); total[best] < inf {
			labels[i] = best
		}
	}
	return WithGreedyEdges(p, labels)
}

// pairsAtConflicts lists, for each node at which a fixed or required pair forbids the labels, all such pairs that it has.
func pairsAtConflicts(p *mrf.Problem, labels []int) [][]*mrf.Pair {
	inConflict := make([]bool, len(labels))
	for e := range p.Pairs {
		if pair := &p.Pairs[e]; (pair.Fixed || pair.Required) && pair.Cost.At(labels[pair.I], labels[pair.J]) == inf {
			inConflict[pair.I], inConflict[pair.J] = true, true
		}
	}
	if !slices.Contains(inConflict, true) {
		return nil
	}
	pairs := make([][]*mrf.Pair, len(labels))
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		for _, i := range [2]int{pair.I, pair.J} {
			if (pair.Fixed || pair.Required) && inConflict[i] {
				pairs[i] = append(pairs[i], pair)
			}
		}
	}
	return pairs
}

// WithGreedyEdges returns the labels with the required pairs, and with the other pairs that have no ports taken in
// their order while they gain and fit.
func WithGreedyEdges(p *mrf.Problem, labels []int) mrf.Solution {
	solution, degree := mrf.Solution{Labels: labels}, make([]int, len(labels))
	for _, required := range []bool{true, false} {
		for e := range p.Pairs {
			pair := &p.Pairs[e]
			if pair.Fixed || pair.Required != required {
				continue
			}
			plain := pair.Ports[0] == mrf.DefaultPort
			fits := plain && degree[pair.I] < p.Degree(pair.I) && degree[pair.J] < p.Degree(pair.J)
			if required || fits && pair.Cost.At(labels[pair.I], labels[pair.J]) < 0 {
				solution.Pairs = append(solution.Pairs, e)
				if plain {
					degree[pair.I]++
					degree[pair.J]++
				}
			}
		}
	}
	slices.Sort(solution.Pairs)
	return solution
}
