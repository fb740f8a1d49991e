package fixedsolve

import (
	"math"

	"mrfopt/infer/internal/minsum"
	"mrfopt/mrf"
)

// Shares of an energy's size: differences below tieShare are rounding, and errors below harmless do not matter.
// An error of roundingShare of the largest message is allowed for.
const (
	tieShare      = 1e-12
	harmless      = 1e-9
	roundingShare = 1e-15
)

// run drives the root of a solve.
type run struct {
	*solver
	problem *mrf.Problem
	model   *model
	best    answer
	// size is what the gap of the best answer is relative to, or 0 if there is none.
	size  float64
	grain grain
}

// attempt solves the model from the best answer so far, and reports whether to start again.
//
// Messages can be as large as the gap was when they were sent, and carry that much rounding. If an answer that paid a
// huge cost gives way to one that does not, they must go. The next attempt kills such labels before any message.
func (r *run) attempt() (again bool) {
	root := newSplit(r.solver, r.model, r.model.unary, mainRole, r.best.labels)
	if root.done {
		r.accept(&root.answer, 0)
		return false
	}
	if r.spread == 0 {
		r.spread = r.model.largestCost()
		r.accept(r.model.cheapest(), 0)
	}
	floor := root.lower
	r.accept(&root.answer, 0)
	noise := r.noise(floor)
	for !root.done && !r.stopped && !r.closeEnough() {
		r.tie = tieShare * r.size
		noise = max(noise, r.tie)
		root.step(r.ceiling())
		r.held = root.held
		r.accept(&root.answer, noise)
		if r.size > 0 && noise > harmless*r.size && noise > 100*r.noise(floor) {
			return !r.stopped
		}
	}
	return false
}

// noise returns the rounding error of an attempt that starts now, from the bound floor.
func (r *run) noise(floor float64) float64 {
	return max(tieShare*r.size, roundingShare*min(r.spread, r.best.upper-floor))
}

// ceiling returns the energy that an answer must be below to be of interest.
func (r *run) ceiling() float64 {
	const margin = 0.999 // so that the gap reached is within the one asked for
	if r.grain == (grain{}) && r.work > grainAfter*int64(len(r.model.terms)) {
		r.grain = grainOf(r.model, &r.meter)
	}
	return r.best.upper - max(margin*min(r.Gap, 1)*r.size, r.grain.leap(r.size))
}

func (r *run) closeEnough() bool {
	return r.best.lower == inf || r.size > 0 && r.best.upper-r.best.lower <= max(r.Gap, tieShare)*r.size
}

// accept takes in the root's answer, whose bound may be too high by noise, and reports any improvement.
func (r *run) accept(found *answer, noise float64) {
	before := r.best
	if found.upper < r.best.upper {
		r.best.labels, r.best.upper = found.labels, found.upper
		if !found.done || noise > 0 {
			step := max(math.Abs(found.upper), 1)
			r.size = step / r.problem.Gap(found.upper, found.upper-step)
		}
	}
	lower := min(found.lower, r.best.upper)
	if !found.done || r.size > 0 && noise > harmless*r.size {
		lower -= noise
	}
	r.best.lower = min(max(r.best.lower, r.grain.round(lower, r.best.upper)), r.best.upper)
	if r.Report != nil && (r.best.upper < before.upper || r.best.lower > before.lower) {
		r.Report(r.best.upper, r.best.lower)
	}
}

// cheapest returns the answer in which each node has its cheapest label.
func (m *model) cheapest() *answer {
	labels := make([]int, len(m.unary))
	for i, costs := range m.unary {
		_, labels[i] = minsum.Least(costs)
	}
	return &answer{labels: labels, upper: m.energy(labels), lower: -inf}
}

// largestCost returns the size of the largest finite cost, and is never 0.
func (m *model) largestCost() float64 {
	of := func(costs []float64) (largest float64) {
		for _, cost := range costs {
			if cost < inf {
				largest = max(largest, math.Abs(cost))
			}
		}
		return largest
	}
	largest, known := math.SmallestNonzeroFloat64, map[*sharedTable]float64{}
	for _, costs := range m.unary {
		largest = max(largest, of(costs))
	}
	for f := range m.terms {
		t := &m.terms[f]
		size, seen := known[t.shared]
		if !seen {
			if size = of(t.Table); t.shared != nil {
				known[t.shared] = size
			}
		}
		largest = max(largest, size*math.Abs(t.Weight))
	}
	return largest
}
