package unknown

import (
	"slices"

	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// Guess returns an answer at once: each node has its best label with no edges, of two that forbid each other one gives
// way, and edges are greedy. With other hard constraints it may be forbidden.
func Guess(p *mrf.Problem) mrf.Solution {
	labels, costs := make([]int, len(p.Unary)), undemandingCosts(p)
	for i := range labels {
		labels[i], _ = star.Lead(costs[i])
	}
	for e := range p.Pairs {
		if pair := &p.Pairs[e]; (pair.Fixed || pair.Required) && pair.Cost.At(labels[pair.I], labels[pair.J]) == inf {
			giveWay(pair, labels, costs)
		}
	}
	return WithGreedyEdges(p, labels)
}

// giveWay changes the one label of a pair that makes it allowed at the least cost, if there is one.
func giveWay(pair *mrf.Pair, labels []int, costs [][]float64) {
	node, label, least := pair.I, labels[pair.I], inf
	for _, i := range [2]int{pair.I, pair.J} {
		own := labels[i]
		for a, cost := range costs[i] {
			labels[i] = a
			if loss := cost - costs[i][own] + pair.Cost.At(labels[pair.I], labels[pair.J]); loss < least {
				node, label, least = i, a, loss
			}
		}
		labels[i] = own
	}
	labels[node] = label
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
