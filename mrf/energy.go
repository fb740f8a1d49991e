package mrf

import (
	"fmt"
	"math"
	"slices"

	"mrfopt/internal/costs/exactsum"
)

// Solution is a labelling and a graph.
type Solution struct {
	Labels []int
	// Pairs holds the chosen optional pairs, the required ones among them, as increasing indices into Problem.Pairs.
	Pairs []int
}

// SolutionOf returns the answer in a result as a Solution, which Energy scores. The edges may stand in any order,
// with their ends either way round. It is an error for an edge to be repeated, or to be no optional pair of p.
func (p *Problem) SolutionOf(result Result) (Solution, error) {
	pairs := p.OptionalPairs(result.Edges)
	if k := slices.Index(pairs, -1); k >= 0 {
		return Solution{}, fmt.Errorf("the edge %v is not an optional pair of the problem", result.Edges[k])
	}
	sorted := slices.Sorted(slices.Values(pairs))
	for k := 1; k < len(sorted); k++ {
		if sorted[k] == sorted[k-1] {
			return Solution{}, fmt.Errorf("the edge %v is listed twice", result.Edges[slices.Index(pairs, sorted[k])])
		}
	}
	return Solution{Labels: result.Labels, Pairs: sorted}, nil
}

// OptionalPairs returns for each two nodes, either way round, the place in Pairs of their optional or required pair, or −1.
func (p *Problem) OptionalPairs(edges [][2]int) []int {
	ordered := func(i, j int) [2]int { return [2]int{min(i, j), max(i, j)} }
	found, places := make(map[[2]int]int, len(edges)), make([]int, len(edges))
	for _, edge := range edges {
		found[ordered(edge[0], edge[1])] = -1
	}
	for e := 0; e < len(p.Pairs) && len(edges) > 0; e++ {
		key := ordered(p.Pairs[e].I, p.Pairs[e].J)
		if found[key] < 0 && !p.Pairs[e].Fixed {
			found[key] = e
		}
	}
	for k, edge := range edges {
		places[k] = found[ordered(edge[0], edge[1])]
	}
	return places
}

// SetAnswer is the reverse of SolutionOf: it sets the labels, the edges and the chosen pairs of a result to those of s.
func (p *Problem) SetAnswer(result *Result, s Solution) {
	result.Labels, result.Chosen = append([]int{}, s.Labels...), append([]int{}, s.Pairs...)
	result.Edges = make([][2]int, len(s.Pairs))
	for k, e := range s.Pairs {
		result.Edges[k] = [2]int{p.Pairs[e].I, p.Pairs[e].J}
		if len(p.PairRows) == len(p.Pairs) {
			result.Chosen[k] = p.PairRows[e]
		}
	}
}

// Energy returns the total cost of s, which is +Inf if s uses anything forbidden or breaks a constraint. The sum is exact
// until it is rounded at the end. It is an error for s to pass a MaxDegree, to leave out a required pair, or to name a label
// or an optional pair that p lacks. The problem must be valid.
func (p *Problem) Energy(s Solution) (float64, error) {
	var energy exactsum.Sum
	if err := p.addEnergy(&energy, s); err != nil {
		return 0, err
	}
	return energy.Value(), nil
}

// Difference returns the energy of x less that of y, also where both are too huge for a float64 to tell apart.
// It is NaN unless both are valid and y's is finite.
func (p *Problem) Difference(x, y Solution) float64 {
	var first, second exactsum.Sum
	if p.addEnergy(&first, x) != nil || p.addEnergy(&second, y) != nil || math.IsInf(second.Value(), 1) {
		return math.NaN()
	}
	first.Subtract(&second)
	return first.Value()
}

func (p *Problem) addEnergy(energy *exactsum.Sum, s Solution) error {
	if len(s.Labels) != len(p.Unary) {
		return fmt.Errorf("%d labels for %d nodes", len(s.Labels), len(p.Unary))
	}
	for i, a := range s.Labels {
		if a < 0 || a >= len(p.Unary[i]) {
			return fmt.Errorf("node %d has no label %d", i, a)
		}
		energy.Add(p.Unary[i][a])
	}
	if err := p.addPairs(energy, s); err != nil {
		return err
	}
	if err := p.addDegrees(energy, s); err != nil {
		return err
	}
	for f := range p.Factors {
		energy.Add(p.FactorCost(&p.Factors[f], s.Labels))
	}
	for range p.Broken(s) {
		energy.Add(math.Inf(1))
	}
	return nil
}

// addPairs adds the costs of the fixed and the chosen pairs.
func (p *Problem) addPairs(energy *exactsum.Sum, s Solution) error {
	previous := -1
	for _, e := range s.Pairs {
		if e <= previous || e >= len(p.Pairs) || p.Pairs[e].Fixed {
			return fmt.Errorf("pair %d is out of order or is not an optional pair", e)
		}
		previous = e
	}
	rest := s.Pairs
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		chosen := len(rest) > 0 && rest[0] == e
		if chosen {
			rest = rest[1:]
		}
		if chosen || pair.Fixed {
			energy.Add(pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J]))
		} else if pair.Required {
			return fmt.Errorf("the required pair of nodes %d and %d is not chosen", pair.I, pair.J)
		}
	}
	return nil
}

// addDegrees adds what the nodes pay at their ports.
func (p *Problem) addDegrees(energy *exactsum.Sum, s Solution) error {
	if len(s.Pairs) == 0 && len(p.Ports) == 0 {
		return nil
	}
	degree := make([]int32, len(p.Unary))
	for id := range len(p.Ports) + 1 {
		clear(degree)
		for _, e := range s.Pairs {
			pair := &p.Pairs[e]
			for side, i := range [2]int{pair.I, pair.J} {
				if pair.Ports[side] == PortID(id) {
					degree[i]++
				}
			}
		}
		port, where := p.Port(PortID(id)), ""
		if port.Name != "" {
			where = " at port " + port.Name
		}
		for i, d := range degree {
			if int(d) > port.maxDegree(i) {
				return fmt.Errorf("node %d has more than %d edges%s", i, port.maxDegree(i), where)
			}
			if port.HasCosts() {
				energy.Add(port.At(i, s.Labels[i], int(d)))
			}
		}
	}
	return nil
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
