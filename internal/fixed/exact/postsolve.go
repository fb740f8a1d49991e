package exact

import (
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/fixed/minsum"
)

// reduction is the record of a presolve, which translates labellings between the model and its components.
type reduction struct {
	// constant is the cost of what is gone. It is +Inf if every labelling is forbidden.
	constant float64
	// keptLabels lists the labels that each node keeps, and is nil for a node that keeps them all.
	keptLabels [][]int
	eliminated []elimination
	// components lists the nodes of each component.
	components [][]int
}

// elimination is what is needed to give a node its best label, once the nodes that outlasted it have theirs.
type elimination struct {
	node  int
	unary []float64
	terms []factor.Term
}

// originalLabel returns the label of the model for which a kept label of node i stands.
func (r *reduction) originalLabel(i, a int) int {
	if r.keptLabels[i] == nil {
		return a
	}
	return r.keptLabels[i][a]
}

// postsolve returns the best labelling of the model, given that of each component.
func (r *reduction) postsolve(componentLabels func(k int) []int) []int {
	labels := make([]int, len(r.keptLabels))
	for k, nodes := range r.components {
		for v, a := range componentLabels(k) {
			labels[nodes[v]] = a
		}
	}
	costs := make([]float64, 0, 64)
	for _, step := range slices.Backward(r.eliminated) {
		costs = append(costs[:0], step.unary...)
		for k := range step.terms {
			step.terms[k].AddConditional(step.node, labels, costs)
		}
		_, labels[step.node] = minsum.Least(costs)
	}
	for i, a := range labels {
		labels[i] = r.originalLabel(i, a)
	}
	return labels
}

// project returns the labelling of component k that stands for one of the model. A node whose label was not kept is
// factor.Unlabelled.
func (r *reduction) project(k int, labels []int) []int {
	projected := make([]int, len(r.components[k]))
	for v, i := range r.components[k] {
		projected[v] = labels[i]
		if r.keptLabels[i] != nil {
			projected[v] = slices.Index(r.keptLabels[i], labels[i])
		}
	}
	return projected
}
