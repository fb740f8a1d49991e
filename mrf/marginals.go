package mrf

import "slices"

// Interval holds an energy that may not be known exactly. Lower equals Upper if it is known, to within Tolerance.
// Both are +Inf if there is no such answer.
type Interval struct{ Lower, Upper float64 }

// Exact reports whether the energy is known.
func (v Interval) Exact() bool { return v.Lower == v.Upper }

// EdgeMarginal has the least energy without an optional pair, and the least with it.
type EdgeMarginal struct {
	// Edge is the pair's {I, J}.
	Edge          [2]int
	Without, With Interval
}

// Alternative is one of the best labellings, with its best edges. Its fields are as in Result.
type Alternative struct {
	Labels []int
	Edges  [][2]int
	Energy float64
}

// MarginalsExact reports whether all the result's min-marginals are known, so that none is a mere pair of bounds.
func (r *Result) MarginalsExact() bool {
	open := func(v Interval) bool { return !v.Exact() }
	return !slices.ContainsFunc(r.MinMarginals, func(row []Interval) bool { return slices.ContainsFunc(row, open) }) &&
		!slices.ContainsFunc(r.EdgeMarginals, func(edge EdgeMarginal) bool { return open(edge.Without) || open(edge.With) })
}
