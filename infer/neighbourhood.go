package infer

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/mrf"
)

// neighbourhood is the problem of some nodes and of the terms among them, while the rest of an answer stays as it is.
type neighbourhood struct {
	mrf.Problem
	// nodes and pairs hold the numbers that its own have in the whole problem.
	nodes, pairs []int
	// kept has the answer's labels, and its pairs that lie outside the neighbourhood.
	kept mrf.Solution
}

// withNeighbours returns the marked nodes and all that share a pair or a factor with one.
func withNeighbours(p *mrf.Problem, marked []bool) []bool {
	near := slices.Clone(marked)
	for _, pair := range p.Pairs {
		if marked[pair.I] || marked[pair.J] {
			near[pair.I], near[pair.J] = true, true
		}
	}
	for _, f := range p.Factors {
		if slices.ContainsFunc(f.Scope, func(i int) bool { return marked[i] }) {
			for _, i := range f.Scope {
				near[i] = true
			}
		}
	}
	return near
}

// newNeighbourhood returns the neighbourhood of the near nodes, which must include the loose ones and their neighbours. Only the
// loose ones may leave their labels in s.
func newNeighbourhood(p *mrf.Problem, s mrf.Solution, loose, near []bool) *neighbourhood {
	x, place := &neighbourhood{kept: mrf.Solution{Labels: s.Labels}}, make([]int, len(near))
	for i, costs := range p.Unary {
		if !near[i] {
			continue
		}
		if a := s.Labels[i]; !loose[i] {
			costs = onlyLabel(costs, a)
			costs[a] = mrf.Weigh(0, costs[a]) // A huge constant would hide the edges' costs.
		}
		place[i], x.nodes, x.Unary = len(x.nodes), append(x.nodes, i), append(x.Unary, costs)
	}
	for _, f := range p.Factors {
		if !slices.ContainsFunc(f.Scope, func(i int) bool { return !near[i] }) {
			f.Scope = slices.Clone(f.Scope)
			for k, i := range f.Scope {
				f.Scope[k] = place[i]
			}
			x.Factors = append(x.Factors, f)
		}
	}
	uses := make([][]portUse, len(p.Ports)+1)
	for id := range uses {
		uses[id] = make([]portUse, len(x.nodes))
	}
	chosen := s.Pairs
	for e, pair := range p.Pairs {
		inside, isChosen := near[pair.I] && near[pair.J], len(chosen) > 0 && chosen[0] == e
		for side, i := range [2]int{pair.I, pair.J} {
			if inside && !pair.Fixed {
				uses[pair.Ports[side]][place[i]].open++
			} else if isChosen && near[i] {
				uses[pair.Ports[side]][place[i]].kept++
			}
		}
		if isChosen {
			chosen = chosen[1:]
		}
		if inside {
			pair.I, pair.J = place[pair.I], place[pair.J]
			x.pairs, x.Pairs = append(x.pairs, e), append(x.Pairs, pair)
		} else if isChosen {
			x.kept.Pairs = append(x.kept.Pairs, e)
		}
	}
	x.addConstraints(p, near, place)
	x.MaxDegree = x.remainder(p.Port(mrf.DefaultPort), uses[mrf.DefaultPort]).MaxDegree
	for k, port := range p.Ports {
		x.AddPort(x.remainder(port, uses[k+1]))
	}
	return x
}

// addConstraints adds the rows that have a term inside, with what the kept labels and pairs leave of their ranges.
func (x *neighbourhood) addConstraints(p *mrf.Problem, near []bool, place []int) {
	for _, c := range p.Constraints {
		var inside mrf.Constraint
		var kept []float64
		for _, term := range c.Labels {
			if near[term.Node] {
				term.Node = place[term.Node]
				inside.Labels = append(inside.Labels, term)
			} else if x.kept.Labels[term.Node] == term.Label {
				kept = append(kept, term.Coefficient)
			}
		}
		for _, term := range c.Edges {
			if e, isInside := slices.BinarySearch(x.pairs, term.Pair); isInside {
				inside.Edges = append(inside.Edges, mrf.EdgeTerm{Pair: e, Coefficient: term.Coefficient})
			} else if _, chosen := slices.BinarySearch(x.kept.Pairs, term.Pair); chosen {
				kept = append(kept, term.Coefficient)
			}
		}
		if low, high := c.Range(); len(inside.Labels)+len(inside.Edges) > 0 {
			sum, slack := floats.SumCompensated(kept), mrf.RowRounding*floats.Norm(kept, 1)
			inside.Min, inside.Max = new(low-sum-slack), new(high-sum+slack)
			x.Constraints = append(x.Constraints, inside)
		}
	}
}

// portUse counts a node's optional pairs at a port: the chosen ones outside the neighbourhood, and all inside it.
type portUse struct{ kept, open int }

// remainder returns what is left of a port once each node has its kept edges there.
func (x *neighbourhood) remainder(port mrf.Port, uses []portUse) mrf.Port {
	left := mrf.Port{Name: port.Name}
	for k, i := range x.nodes {
		room := max(0, min(port.Limit(i)-uses[k].kept, uses[k].open))
		left.MaxDegree = append(left.MaxDegree, room)
		if port.HasCosts() {
			costs := mrf.NewTable("", len(x.Unary[k]), room+1, func(a, degree int) float64 { return port.At(i, a, uses[k].kept+degree) })
			left.NodeCost = append(left.NodeCost, mrf.DegreeCosts{Degrees: room + 1, Cost: costs.Cost})
		}
	}
	return left
}

// restrict returns the part of an answer to the whole that lies in the neighbourhood.
func (x *neighbourhood) restrict(s mrf.Solution) (own mrf.Solution) {
	for _, i := range x.nodes {
		own.Labels = append(own.Labels, s.Labels[i])
	}
	for _, e := range s.Pairs {
		if k, inside := slices.BinarySearch(x.pairs, e); inside {
			own.Pairs = append(own.Pairs, k)
		}
	}
	return own
}

// splice returns the answer to the whole that an answer to the neighbourhood gives.
func (x *neighbourhood) splice(own mrf.Solution) mrf.Solution {
	s := mrf.Solution{Labels: slices.Clone(x.kept.Labels), Pairs: slices.Clone(x.kept.Pairs)}
	for k, a := range own.Labels {
		s.Labels[x.nodes[k]] = a
	}
	for _, e := range own.Pairs {
		s.Pairs = append(s.Pairs, x.pairs[e])
	}
	slices.Sort(s.Pairs)
	return s
}
