package arrayform

import (
	"cmp"
	"math"
	"slices"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// optionalFields are those that a result has only on request, or if it is infeasible.
var optionalFields = []Field{
	{Name: "marginals_exact", Has: hasMarginals, Flag: func(r *mrf.Result) bool { return hasMarginals(r) && r.MarginalsExact() }},
	{Name: "min_marginals", Has: hasLabelMarginals, Array: labelMarginals("min_marginals", lower)},
	{Name: "min_marginals_upper", Has: hasLabelMarginals, Array: labelMarginals("min_marginals_upper", upper)},
	{Name: "edge_marginals", Has: hasEdgeMarginals, Array: edgeMarginals("edge_marginals", lower)},
	{Name: "edge_marginals_upper", Has: hasEdgeMarginals, Array: edgeMarginals("edge_marginals_upper", upper)},
	{Name: "optional_pairs", Has: hasEdgeMarginals, Array: optionalPairs},
	{Name: "alternatives_exact", Has: hasAlternatives, Flag: func(r *mrf.Result) bool { return r.AlternativesExact }},
	{Name: "alternative_labels", Has: hasAlternatives, Array: alternativeLabels},
	{Name: "alternative_edges", Has: hasAlternatives, Array: alternativeEdges},
	{Name: "alternative_energies", Has: hasAlternatives, Array: alternativeEnergies},
	{Name: "conflict_nodes", Has: hasConflict, Array: func(r *mrf.Result) ndarray.Array { return list("conflict_nodes", conflictOf(r).Nodes) }},
	{Name: "conflict_constraints", Has: hasConflict, Array: func(r *mrf.Result) ndarray.Array { return list("conflict_constraints", conflictOf(r).Constraints) }},
	{Name: "conflict_reason", Has: hasConflict, Text: func(r *mrf.Result) string { return conflictOf(r).Reason }},
}

func list(name string, values []int) ndarray.Array { return ndarray.OfInts(name, values, len(values)) }

func conflictOf(r *mrf.Result) *mrf.Conflict { return cmp.Or(r.Conflict, &mrf.Conflict{}) }

func hasLabelMarginals(r *mrf.Result) bool { return r.MinMarginals != nil }
func hasEdgeMarginals(r *mrf.Result) bool  { return r.EdgeMarginals != nil }
func hasMarginals(r *mrf.Result) bool      { return hasLabelMarginals(r) || hasEdgeMarginals(r) }
func hasConflict(r *mrf.Result) bool       { return r.Conflict != nil }
func hasAlternatives(r *mrf.Result) bool   { return r.Alternatives != nil }

func lower(v mrf.Interval) float64 { return v.Lower }
func upper(v mrf.Interval) float64 { return v.Upper }

// nodeAxes returns the shape of the result's labels.
func nodeAxes(r *mrf.Result) []int {
	if len(r.Shape) > 0 && ndarray.Len(r.Shape) == len(r.Labels) {
		return slices.Clip(r.Shape)
	}
	return []int{len(r.Labels)}
}

// labelMarginals gives an array with a last axis for the labels. One that a node lacks has +Inf.
func labelMarginals(name string, of func(mrf.Interval) float64) func(*mrf.Result) ndarray.Array {
	return func(r *mrf.Result) ndarray.Array {
		labels := longest(r.MinMarginals)
		values := collect(padded(r.MinMarginals, labels, mrf.Interval{Lower: math.Inf(1), Upper: math.Inf(1)}), of)
		if len(r.MinMarginals) != len(r.Labels) {
			return ndarray.Of(name, values, len(r.MinMarginals), labels)
		}
		return ndarray.Of(name, values, append(nodeAxes(r), labels)...)
	}
}

func edgeMarginals(name string, of func(mrf.Interval) float64) func(*mrf.Result) ndarray.Array {
	return func(r *mrf.Result) ndarray.Array {
		values := make([]float64, 0, 2*len(r.EdgeMarginals))
		for _, edge := range r.EdgeMarginals {
			values = append(values, of(edge.Without), of(edge.With))
		}
		return ndarray.Of(name, values, len(r.EdgeMarginals), 2)
	}
}

func optionalPairs(r *mrf.Result) ndarray.Array {
	return nodePairs("optional_pairs", collect(r.EdgeMarginals, func(m mrf.EdgeMarginal) [2]int { return m.Edge }), len(r.EdgeMarginals))
}

func alternativeLabels(r *mrf.Result) ndarray.Array {
	labels := collect(r.Alternatives, func(a mrf.Alternative) []int { return a.Labels })
	return ndarray.OfInts("alternative_labels", padded(labels, len(r.Labels), 0), slices.Insert(nodeAxes(r), 0, len(labels))...)
}

func alternativeEdges(r *mrf.Result) ndarray.Array {
	edges := collect(r.Alternatives, func(a mrf.Alternative) [][2]int { return a.Edges })
	return nodePairs("alternative_edges", padded(edges, longest(edges), [2]int{-1, -1}), len(edges), longest(edges))
}

func alternativeEnergies(r *mrf.Result) ndarray.Array {
	return ndarray.Of("alternative_energies", collect(r.Alternatives, func(a mrf.Alternative) float64 { return a.Energy }), len(r.Alternatives))
}
