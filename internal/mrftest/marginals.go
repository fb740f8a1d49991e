package mrftest

import (
	"cmp"
	"math"
	"slices"

	"mrfopt/mrf"
)

// Ranked returns every labelling of p that is not forbidden, with its best graph, in rising order of exact energy.
func Ranked(p *mrf.Problem) []mrf.Solution {
	var all []scored
	for labels := range Labellings(p) {
		if solution, energy := BestGraph(p, labels); !math.IsInf(energy, 1) {
			all = append(all, scored{solution, energy})
		}
	}
	slices.SortStableFunc(all, func(x, y scored) int {
		if x.energy != y.energy {
			return cmp.Compare(x.energy, y.energy)
		}
		return cmp.Compare(Difference(p, x.Solution, y.Solution), 0)
	})
	ranked := make([]mrf.Solution, len(all))
	for k := range all {
		ranked[k] = all[k].Solution
	}
	return ranked
}

// MinMarginals returns the least energy with each label at each node, by enumeration.
func MinMarginals(p *mrf.Problem) [][]float64 {
	least := make([][]float64, len(p.Unary))
	for i, costs := range p.Unary {
		least[i] = slices.Repeat([]float64{math.Inf(1)}, len(costs))
	}
	for labels := range Labellings(p) {
		_, energy := BestGraph(p, labels)
		for i, a := range labels {
			least[i][a] = min(least[i][a], energy)
		}
	}
	return least
}

// EdgeMarginals returns for each optional pair the least energy without it and the least with it, by enumeration.
func EdgeMarginals(p *mrf.Problem) (least [][2]float64) {
	for e, pair := range p.Pairs {
		if pair.Fixed {
			continue
		}
		without, with := *p, *p
		without.Pairs, with.Pairs = slices.Clone(p.Pairs), slices.Clone(p.Pairs)
		without.Pairs[e].Cost = pair.Cost.Table.Times(math.Inf(1))
		with.Pairs[e].Required = true
		both := [2]float64{math.Inf(1), Optimum(&with)}
		if !pair.Required {
			both[0] = Optimum(&without)
		}
		least = append(least, both)
	}
	return least
}
