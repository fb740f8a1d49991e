package score

import (
	"fmt"
	"iter"
	"math"

	"mrfopt/mrf"
)

// Faults returns s with the required pairs and without the fixed ones, and marks the nodes of all that is then
// forbidden or passes a limit. It is an error for s to name a node, a label or a pair that p lacks.
func Faults(p *mrf.Problem, s mrf.Solution) (completed mrf.Solution, faulty []bool, err error) {
	if _, err := (&mrf.Problem{Unary: p.Unary}).Energy(mrf.Solution{Labels: s.Labels}); err != nil {
		return s, nil, err
	}
	chosen := make([]bool, len(p.Pairs))
	for _, e := range s.Pairs {
		if e < 0 || e >= len(p.Pairs) {
			return s, nil, fmt.Errorf("pair %d is not an optional pair: there are %d pairs", e, len(p.Pairs))
		}
		chosen[e] = true
	}
	completed, faulty = mrf.Solution{Labels: s.Labels}, make([]bool, len(p.Unary))
	for e := range p.Pairs {
		if p.Pairs[e].Required || chosen[e] && !p.Pairs[e].Fixed {
			completed.Pairs = append(completed.Pairs, e)
		}
	}
	for nodes := range forbidden(p, completed) {
		for _, i := range nodes {
			faulty[i] = true
		}
	}
	return completed, faulty, nil
}

// firstForbidden names an infinite cost that the answer pays.
func firstForbidden(p *mrf.Problem, s mrf.Solution) string {
	for _, name := range forbidden(p, s) {
		return name
	}
	return ""
}

// forbidden yields the nodes and the name of each infinite cost that the answer pays, and of each limit that it passes.
func forbidden(p *mrf.Problem, s mrf.Solution) iter.Seq2[[]int, string] {
	return func(yield func([]int, string) bool) {
		for i, a := range s.Labels {
			if math.IsInf(p.Unary[i][a], 1) && !yield([]int{i}, fmt.Sprintf("label %d at node %d", a, i)) {
				return
			}
		}
		n := len(s.Labels)
		degrees := make([]int32, (len(p.Ports)+1)*n)
		for pair, cost := range PaidPairs(p, s) {
			i, j := pair.I, pair.J
			if math.IsInf(cost, 1) && !yield([]int{i, j}, fmt.Sprintf("labels %d and %d on the pair of nodes %d and %d", s.Labels[i], s.Labels[j], i, j)) {
				return
			}
			if !pair.Fixed {
				degrees[int(pair.Ports[0])*n+i]++
				degrees[int(pair.Ports[1])*n+j]++
			}
		}
		for id := range len(p.Ports) + 1 {
			port := p.Port(mrf.PortID(id))
			for i, a := range s.Labels {
				d := int(degrees[id*n+i])
				if math.IsInf(port.At(i, a, d), 1) && !yield([]int{i}, fmt.Sprintf("degree %d at port %s of node %d, which has label %d", d, port.Name, i, a)) {
					return
				}
			}
		}
		for k := range p.Factors {
			f := &p.Factors[k]
			if math.IsInf(p.FactorCost(f, s.Labels), 1) && !yield(f.Scope, fmt.Sprintf("the labels of factors[%d]", k)) {
				return
			}
		}
		for k, sum := range p.Broken(s) {
			low, high := p.Constraints[k].Range()
			if !yield(p.NodesOf(&p.Constraints[k]), fmt.Sprintf("the sum %.15g in %s, whose range is %g to %g", sum, p.ConstraintName(k), low, high)) {
				return
			}
		}
	}
}
