// Package fixed has what the solvers for problems with no optional pair have in common. The solvers are below it.
package fixed

import (
	"math"

	"mrfopt/internal/engine"
	"mrfopt/mrf"
)

// SampleSize is the number of nodes or terms from which a typical cost is estimated.
const SampleSize = 1000

// Goal says what a solve must beat, when it may stop, and who hears of its progress.
type Goal struct {
	// Start, if not nil, is a labelling to improve on.
	Start []int
	// An answer is good enough once energy − bound is at most Gap × Size(energy).
	Gap  float64
	Size func(energy float64) float64
	// Report, if not nil, receives each improvement.
	Report func(energy, bound float64)
	// Found, if not nil, sees each better labelling before its report. It must not keep the slice.
	Found func(labels []int)
	// Log may be nil.
	Log *engine.Log
}

// Record is the incumbent and the best lower bound of an iterative method.
type Record struct {
	// Labels is nil, and Energy +Inf, until a labelling that is not forbidden is offered.
	Labels        []int
	Energy, Bound float64

	problem *mrf.Problem
	goal    Goal
}

// NewRecord returns a record that holds only the goal's start.
func NewRecord(p *mrf.Problem, goal Goal) *Record {
	r := &Record{Energy: math.Inf(1), Bound: math.Inf(-1), problem: p, goal: goal}
	if goal.Start != nil {
		r.Offer("start", goal.Start)
	}
	return r
}

// Account starts a run of an engine in the log. The result ends it, with the rise in the counter as its work.
func (r *Record) Account(name engine.Name, counter *int64) (stop func()) {
	run, before := r.goal.Log.Start(name), *counter
	return func() { run.Stop(*counter - before) }
}

// Offer keeps a copy of labels, which may be nil, if they are the best so far.
func (r *Record) Offer(by engine.Name, labels []int) {
	energy, err := r.problem.Energy(mrf.Solution{Labels: labels})
	if err == nil && energy < r.Energy {
		r.Labels, r.Energy = append(r.Labels[:0], labels...), energy
		r.goal.Log.Incumbent(by)
		if r.goal.Found != nil {
			r.goal.Found(labels)
		}
		r.report()
	}
}

// Raise keeps a lower bound if it is the best so far.
func (r *Record) Raise(by engine.Name, bound float64) {
	if bound > r.Bound {
		r.Bound = bound
		r.goal.Log.Bound(by)
		r.report()
	}
}

func (r *Record) report() {
	if r.goal.Report != nil {
		r.goal.Report(r.Energy, min(r.Bound, r.Energy))
	}
}

// Done reports whether the goal is reached, or the problem proved infeasible.
func (r *Record) Done() bool {
	if math.IsInf(r.Energy, 1) {
		return math.IsInf(r.Bound, 1)
	}
	return r.Within(max(r.goal.Gap, mrf.Tolerance/10))
}

// Size returns what the gap of the incumbent is relative to.
func (r *Record) Size() float64 { return r.goal.Size(r.Energy) }

// Within reports whether there is an incumbent, with at most the given relative gap.
func (r *Record) Within(gap float64) bool {
	return !math.IsInf(r.Energy, 1) && r.Energy-r.Bound <= gap*r.Size()
}

// Stalled reports whether the bound has risen from earlier by next to nothing, or by less than a share of the gap.
func (r *Record) Stalled(earlier, shareOfGap float64) bool {
	rise, size, gap := r.Bound-earlier, r.goal.Size(r.Bound), r.Energy-r.Bound
	return rise <= mrf.Tolerance/10*size || !math.IsInf(gap, 1) && rise <= shareOfGap*min(gap, size)
}
