package mrf

import "math"

// Gap returns (energy − bound) / |energy|, or +Inf if either is infinite. An energy nearer to zero than the problem's
// smallest non-zero cost is replaced by that cost in the denominator, so the gap does not depend on the costs' unit.
func (p *Problem) Gap(energy, bound float64) float64 {
	switch {
	case math.IsInf(energy, 0) || math.IsInf(bound, 0):
		return math.Inf(1)
	case bound >= energy:
		return 0
	}
	return (energy - bound) / p.atLeastSmallestCost(math.Abs(energy))
}

func (p *Problem) atLeastSmallestCost(size float64) float64 {
	smallest := MaxCost * MaxCost
	reaches := func(weight float64, costs ...float64) bool {
		for _, cost := range costs {
			if cost = math.Abs(Weigh(weight, cost)); cost != 0 {
				smallest = min(smallest, cost)
			}
		}
		return smallest <= size
	}
	for _, costs := range p.Unary {
		if reaches(1, costs...) {
			return size
		}
	}
	for _, pair := range p.Pairs {
		if reaches(pair.Cost.Weight, pair.Cost.Table.Cost...) {
			return size
		}
	}
	for _, f := range p.Factors {
		if reaches(1, f.Cost...) || f.Potts != nil && (reaches(1, f.Potts.Uniform...) || reaches(1, f.Potts.Mixed)) {
			return size
		}
	}
	return max(smallest, size)
}
