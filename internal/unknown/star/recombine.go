package star

import (
	"slices"

	"mrfopt/internal/base/disjoint"
)

// Recombine returns a solution at least as good as both x and y. The nodes at which they differ fall into groups that
// share no cost, and each group takes the better of the two. This is partition crossover (Whitley et al. 2009). In a
// large problem it keeps the gains of an answer that is worse as a whole.
func (m *Model) Recombine(x, y Solution) Solution {
	parents := [2]Solution{x, y}
	groups := m.differences(x, y)
	// advantage has for each group what y saves over x, in violations and then in energy.
	type saving struct {
		violations int
		energy     float64
	}
	advantage := make([]saving, m.Nodes())
	for k, parent := range parents {
		sign := 1 - 2*k
		m.eachCost(parent, func(nodes []int, cost float64) {
			own := &advantage[groups.Find(owner(nodes, x, y))]
			if cost == inf {
				own.violations += sign
			} else {
				own.energy += float64(sign) * cost
			}
		})
	}
	parentOf := func(i int) int {
		if own := advantage[groups.Find(i)]; own.violations > 0 || own.violations == 0 && own.energy > 0 {
			return 1
		}
		return 0
	}
	labels := make([]int, m.Nodes())
	for i := range labels {
		labels[i] = parents[parentOf(i)].Labels[i]
	}
	var edges []int32
	for k, parent := range parents {
		for _, e := range parent.Edges {
			if parentOf(int(m.End(e, 0))) == k {
				edges = append(edges, e)
			}
		}
	}
	return m.Evaluate(labels, edges)
}

// owner returns the node to whose group a cost belongs: one whose label differs, if there is any.
func owner(nodes []int, x, y Solution) int {
	return nodes[max(slices.IndexFunc(nodes, func(i int) bool { return x.Labels[i] != y.Labels[i] }), 0)]
}

// differences joins the two ends of each edge that only one solution has, and the relabelled nodes of each other cost.
func (m *Model) differences(x, y Solution) disjoint.Sets {
	groups := disjoint.New(m.Nodes())
	relabelled := func(i int) bool { return x.Labels[i] != y.Labels[i] }
	for _, pair := range [2][2]Solution{{x, y}, {y, x}} {
		shared := m.Chosen(pair[1].Edges)
		for _, e := range pair[0].Edges {
			if i, j := int(m.End(e, 0)), int(m.End(e, 1)); !shared[e] || relabelled(i) && relabelled(j) {
				groups.Join(i, j)
			}
		}
	}
	for t := range m.Terms {
		first := owner(m.Terms[t].Scope, x, y)
		for _, i := range m.Terms[t].Scope {
			if relabelled(i) {
				groups.Join(first, i)
			}
		}
	}
	return groups
}
