package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/internal/analysis/score"
	"mrfopt/mrf"
)

// energy is Problem.Energy without its checks and its exact summation, for the inner loop of training.
func energy(p *mrf.Problem, s mrf.Solution) (sum float64) {
	for i, label := range s.Labels {
		sum += p.Unary[i][label]
	}
	for _, cost := range score.PaidPairs(p, s) {
		sum += cost
	}
	for q := range p.Factors {
		sum += p.FactorCost(&p.Factors[q], s.Labels)
	}
	return sum
}

// incidentPairs lists the pairs at each node.
func incidentPairs(p *mrf.Problem) [][]int {
	incident := make([][]int, len(p.Unary))
	for e := range p.Pairs {
		i, j := p.Pairs[e].I, p.Pairs[e].J
		incident[i], incident[j] = append(incident[i], e), append(incident[j], e)
	}
	return incident
}

// costFrom returns the cost of a pair when its node i has label a, and its other node label b.
func costFrom(pair *mrf.Pair, i, a, b int) float64 {
	if pair.I == i {
		return pair.Cost.At(a, b)
	}
	return pair.Cost.At(b, a)
}

// starBounds bounds the costs of the pairs and cliques from below, by a constant plus stars[i][a] for each node i with
// label a. A node takes half of the least that a pair can cost under its label: for every fixed pair, and for as many
// of the cheapest optional ones as its degree allows. All nodes must have the same labels.
func starBounds(p *mrf.Problem, incident [][]int) (stars [][]float64, constant float64) {
	stars = make([][]float64, len(p.Unary))
	var rewards []float64
	for i, pairs := range incident {
		stars[i] = make([]float64, len(p.Unary[i]))
		for a := range stars[i] {
			rewards = rewards[:0]
			for _, e := range pairs {
				half := leastCost(&p.Pairs[e], i, a) / 2
				if p.Pairs[e].Fixed {
					stars[i][a] += half
				} else if half < 0 {
					rewards = append(rewards, half)
				}
			}
			if len(rewards) > 0 && len(rewards) > p.Degree(i) {
				slices.Sort(rewards)
				rewards = rewards[:p.Degree(i)]
			}
			stars[i][a] += floats.Sum(rewards)
		}
	}
	for _, clique := range p.Factors {
		constant += min(floats.Min(clique.Potts.Uniform), clique.Potts.Mixed)
	}
	return stars, constant
}

// leastCost returns the least cost of a pair, whose weight is not negative, when its node i has label a.
func leastCost(pair *mrf.Pair, i, a int) float64 {
	table := pair.Cost.Table
	first, stride := a*table.Cols, 1
	if pair.I != i {
		first, stride = a, table.Cols
	}
	least := math.Inf(1)
	for b := range table.Cols {
		cost := table.Cost[first+b*stride]
		if cost < least {
			least = cost
		}
	}
	return mrf.Weigh(pair.Cost.Weight, least)
}
