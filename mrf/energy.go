package mrf

import (
	"fmt"
	"math"
)

// Solution is a labelling and a graph.
type Solution struct {
	Labels []int
	// Pairs holds the chosen optional pairs, as increasing indices into Problem.Pairs.
	Pairs []int
}

// Energy returns the total cost of s, which is +Inf if s uses anything forbidden. It is an error for s to break a
// degree limit or to name a label or an optional pair that p lacks. The problem must be valid.
func (p *Problem) Energy(s Solution) (float64, error) {
	if len(s.Labels) != len(p.Unary) {
		return 0, fmt.Errorf("%d labels for %d nodes", len(s.Labels), len(p.Unary))
	}
	var energy sum
	for i, a := range s.Labels {
		if a < 0 || a >= len(p.Unary[i]) {
			return 0, fmt.Errorf("node %d has no label %d", i, a)
		}
		energy.add(p.Unary[i][a])
	}
	degree := make([]int32, len(p.Unary))
	previous := -1
	for _, e := range s.Pairs {
		if e <= previous || e >= len(p.Pairs) || p.Pairs[e].Fixed {
			return 0, fmt.Errorf("pair %d is out of order or is not an optional pair", e)
		}
		previous = e
		pair := &p.Pairs[e]
		for _, i := range [2]int{pair.I, pair.J} {
			if degree[i]++; int(degree[i]) > p.Degree(i) {
				return 0, fmt.Errorf("node %d has more than %d edges", i, p.Degree(i))
			}
		}
		energy.add(pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J]))
	}
	for e := range p.Pairs {
		if pair := &p.Pairs[e]; pair.Fixed {
			energy.add(pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J]))
		}
	}
	for f := range p.Factors {
		energy.add(p.FactorCost(&p.Factors[f], s.Labels))
	}
	return energy.value(), nil
}

// FactorCost returns the cost of f under labels, which has an entry for every node of p.
func (p *Problem) FactorCost(f *Factor, labels []int) float64 {
	if f.Potts != nil {
		return f.Potts.At(f.Scope, labels)
	}
	index := 0
	for _, i := range f.Scope {
		index = index*len(p.Unary[i]) + labels[i]
	}
	return f.Cost[index]
}

// sum is a compensated sum (Knuth's two-sum), so that large costs which cancel do not swallow small ones.
type sum struct{ total, lost float64 }

func (s *sum) add(x float64) {
	total := s.total + x
	taken := total - s.total
	s.lost += (s.total - (total - taken)) + (x - taken)
	s.total = total
}

func (s *sum) value() float64 {
	if math.IsInf(s.total, 1) {
		return s.total
	}
	return s.total + s.lost
}
