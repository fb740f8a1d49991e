package mrftest

import (
	"math"

	"mrfopt/internal/costs/exactsum"
	"mrfopt/mrf"
)

// Difference returns the energy of x less that of y, which are valid and finite. It is exact, also where the energies
// themselves are too large for float64 to tell apart.
func Difference(p *mrf.Problem, x, y mrf.Solution) float64 {
	var sum exactsum.Sum
	for sign, s := range map[float64]mrf.Solution{1: x, -1: y} {
		degree := map[[2]int]int{}
		for _, e := range s.Pairs {
			pair := p.Pairs[e]
			sum.Add(sign * pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J]))
			degree[[2]int{pair.I, int(pair.Ports[0])}]++
			degree[[2]int{pair.J, int(pair.Ports[1])}]++
		}
		for _, pair := range p.Pairs {
			if pair.Fixed {
				sum.Add(sign * pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J]))
			}
		}
		for k := range p.Factors {
			sum.Add(sign * p.FactorCost(&p.Factors[k], s.Labels))
		}
		for i, a := range s.Labels {
			sum.Add(sign * p.Unary[i][a])
			for k := range p.Ports {
				sum.Add(sign * p.Ports[k].At(i, a, degree[[2]int{i, k + 1}]))
			}
		}
	}
	return sum.Value()
}

// scored is a solution with its energy.
type scored struct {
	mrf.Solution
	energy float64
}

// beats reports whether x has less energy than y.
func (x scored) beats(p *mrf.Problem, y scored) bool {
	const rounding = 0x1p-50
	if math.IsInf(x.energy, 1) || math.IsInf(y.energy, 1) || math.Abs(x.energy-y.energy) > rounding*math.Abs(y.energy) {
		return x.energy < y.energy
	}
	if math.Abs(x.energy) < 1/mrf.Tolerance {
		return x.energy < y.energy
	}
	return Difference(p, x.Solution, y.Solution) < 0
}
