package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/infer"
	"mrfopt/internal/base/disjoint"
	"mrfopt/learn/internal/cluster"
	"mrfopt/mrf"
)

// proofSteps limits the search for a proof in each component, to about ten milliseconds.
const proofSteps = 5_000_000

// solveGroups minimises a problem whose chosen pairs must form groups, as Shape.Groups describes. The method solves it
// without that constraint, which gives a lower bound and often the answer. Otherwise local search starts from there.
func solveGroups(ctx context.Context, p *mrf.Problem, settings infer.Settings) (answer, error) {
	relaxed, err := solve(ctx, p, settings)
	if err != nil || formsGroups(p, relaxed.Pairs) {
		return relaxed, err
	}
	found := searchGroups(ctx, p, relaxed.Labels)
	part, proved := bestGroups(ctx, p, found.Labels, proofSteps)
	found.Pairs = pairsWithin(p, part)
	found.energy, found.bound = energy(p, found.Solution), relaxed.bound
	if proved && !slices.ContainsFunc(p.Unary, hasChoice) {
		found.bound = found.energy
	}
	return found, ctx.Err()
}

// searchGroups is local search, from the given labels unless they are nil, and from those that minimise starBounds.
// It takes good groups for the labels and better labels for the groups in turn. It proves no bound.
func searchGroups(ctx context.Context, p *mrf.Problem, given []int) answer {
	incident := incidentPairs(p)
	stars, _ := starBounds(p, incident)
	cheapest := make([]int, len(p.Unary))
	for i, costs := range stars {
		floats.Add(costs, p.Unary[i])
		cheapest[i] = floats.MinIdx(costs)
	}
	starts := [][]int{cheapest}
	if given != nil && !slices.Equal(given, cheapest) {
		starts = append(starts, given)
	}
	best := answer{energy: math.Inf(1), bound: math.Inf(-1)}
	for _, labels := range starts {
		for previous := math.Inf(1); labels != nil; {
			part, _ := bestGroups(ctx, p, labels, 0)
			solution := mrf.Solution{Labels: slices.Clone(labels), Pairs: pairsWithin(p, part)}
			cost := energy(p, solution)
			if cost >= previous {
				break
			}
			if cost < best.energy {
				best.Solution, best.energy = solution, cost
			}
			previous, labels = cost, betterLabels(p, incident, solution, part)
		}
	}
	return best
}

// betterLabels proposes labels for a solution whose groups are part, or returns nil. Each group may take one label
// throughout. Then each node takes its best label, on the assumption that it can join whichever group suits that label.
func betterLabels(p *mrf.Problem, incident [][]int, s mrf.Solution, part []int) []int {
	n, c := len(p.Unary), len(p.Unary[0])
	labels, byGroup := slices.Clone(s.Labels), make([]float64, n*c)
	of := func(i int) []float64 { return byGroup[part[i]*c:][:c] }

	// What a group gains or loses by each uniform label.
	for i, costs := range p.Unary {
		floats.Add(of(i), costs)
		floats.AddConst(-costs[labels[i]], of(i))
	}
	for _, e := range s.Pairs {
		pair := &p.Pairs[e]
		change, present := of(pair.I), pair.Cost.At(labels[pair.I], labels[pair.J])
		for a := range change {
			change[a] += pair.Cost.At(a, a) - present
		}
	}
	for i := range labels {
		if floats.Min(of(i)) < 0 {
			labels[i] = floats.MinIdx(of(i))
		}
	}

	clear(byGroup)
	own, reward := make([]float64, c), make([]float64, c)
	for i, pairs := range incident {
		copy(own, p.Unary[i])
		for _, e := range pairs {
			pair := &p.Pairs[e]
			j, sum := pair.I+pair.J-i, own
			if !pair.Fixed {
				sum = of(j)
			}
			for a := range sum {
				sum[a] += costFrom(pair, i, a, labels[j])
			}
		}
		clear(reward)
		for _, e := range pairs {
			sum := of(p.Pairs[e].I + p.Pairs[e].J - i)
			for a := range sum {
				reward[a] = min(reward[a], sum[a])
			}
			clear(sum)
		}
		floats.Add(own, reward)
		labels[i] = floats.MinIdx(own)
	}
	if slices.Equal(labels, s.Labels) {
		return nil
	}
	return labels
}

// bestGroups returns each node's group under the labels, and whether the groups are proved best for those.
func bestGroups(ctx context.Context, p *mrf.Problem, labels []int, maxSteps int) (part []int, proved bool) {
	edges := make([]cluster.Edge, 0, len(p.Pairs))
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if !pair.Fixed {
			edges = append(edges, cluster.Edge{I: pair.I, J: pair.J, Cost: pair.Cost.At(labels[pair.I], labels[pair.J])})
		}
	}
	return cluster.Partition(ctx, len(labels), edges, min(p.Degree(0), len(labels))+1, maxSteps)
}

// pairsWithin returns the optional pairs whose ends are in the same part.
func pairsWithin(p *mrf.Problem, part []int) (pairs []int) {
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if !pair.Fixed && part[pair.I] == part[pair.J] {
			pairs = append(pairs, e)
		}
	}
	return pairs
}

func formsGroups(p *mrf.Problem, chosen []int) bool {
	components := disjoint.New(len(p.Unary))
	for _, e := range chosen {
		components.Join(p.Pairs[e].I, p.Pairs[e].J)
	}
	part, sizes := components.Roots()
	return len(chosen) == 0 || slices.Max(sizes)-1 <= p.Degree(0) && len(pairsWithin(p, part)) == len(chosen)
}

// hasChoice reports whether a node has two labels or more that are not forbidden.
func hasChoice(costs []float64) bool {
	return floats.Count(func(cost float64) bool { return !math.IsInf(cost, 1) }, costs) > 1
}
