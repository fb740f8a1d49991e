package starsolve

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/star"
	"mrfopt/mrf"
)

// task is one connected model with its best answer and bound. Energies leave out the model's offset.
type task struct {
	*star.Part
	*Options
	// owner is told of progress. It is nil for a neighbourhood.
	owner   *solver
	workers int

	best  star.Solution
	bound float64
	// discarded is the least bound of any part of the search space that has been given up.
	discarded float64
	// Every energy is a multiple of grain, unless that is 0.
	offset, grain float64
	// A bound within slack of the best energy is good enough. It is at least leastSlack, and at most mostSlack.
	slack, leastSlack, mostSlack float64
	// exhausted means that more time would not help, and cramped that the memory limit is why.
	exhausted, cramped bool

	// dual holds the labels and edges that a better answer may use.
	dual *star.Dual
	// width is where annealing stands.
	width float64
	// matched has the labels that were last given their best edges.
	matched []int
}

func newTask(part *star.Part, options *Options, best star.Solution, bound float64) *task {
	t := &task{
		Part: part, Options: options, workers: 1, best: best, bound: bound, discarded: inf,
		offset: part.Offset(), grain: part.Grain(), leastSlack: 1e-9 * part.SmallestCost(), mostSlack: inf,
	}
	t.setSlack()
	return t
}

// setSlack takes the tolerance relative to the smallest size that the optimum can have. Proofs also measure it without
// the offset, so that a large constant in the costs does not hide real differences.
func (t *task) setSlack() {
	size := func(shift float64) float64 { return max(t.bound+shift, -(t.best.Energy + shift), 0) }
	proof := 0.9 * mrf.Tolerance * min(size(0), size(t.offset))
	if t.Nodes() <= searchNodes {
		proof /= 1000
	}
	t.slack = min(max(proof, 0.99*t.Gap*size(t.offset), t.leastSlack), t.mostSlack)
}

// tighten reopens a task so that its gap ends at most slack.
func (t *task) tighten(slack float64) {
	t.mostSlack, t.discarded, t.dual = slack, inf, nil
	t.setSlack()
}

func (t *task) open() bool { return t.bound < t.best.Energy-t.slack }

// rounded lifts a bound to the next energy that can occur, and to the best energy if only rounding error parts them.
func (t *task) rounded(bound float64) float64 {
	const grainError, relativeError = 1e-5, 1e-13
	if bound == inf {
		return bound
	}
	if t.grain > 0 {
		bound = max(bound, t.grain*math.Ceil((bound-relativeError*math.Abs(bound))/t.grain-grainError))
	}
	if bound+max(relativeError*math.Abs(bound), t.grain/2) >= t.best.Energy {
		return max(bound, t.best.Energy)
	}
	return bound
}

// cutoff returns about the least bound that discard accepts.
func (t *task) cutoff() float64 {
	if t.grain > t.slack {
		return t.best.Energy - 0.999*t.grain
	}
	return t.best.Energy - 0.99*t.slack
}

// discard reports whether a part of the search space with this bound can be given up, and if so records it.
func (t *task) discard(bound float64) bool {
	if bound = t.rounded(bound); !(bound >= t.best.Energy-t.slack) {
		return false
	}
	t.discarded = min(t.discarded, bound)
	return true
}

// raise records a bound on all that has not been discarded: +Inf when nothing is left.
func (t *task) raise(bound float64) {
	if bound = min(t.rounded(bound), t.discarded, t.best.Energy); bound > t.bound {
		t.improved(t.best, bound)
	}
}

// offer keeps s if it is the best so far.
func (t *task) offer(s star.Solution) {
	if s.Energy < t.best.Energy {
		t.improved(s, min(t.bound, s.Energy))
	}
}

func (t *task) improved(best star.Solution, bound float64) {
	if t.owner != nil {
		t.owner.note(t.best.Energy, best.Energy, bound-t.bound)
	}
	t.best, t.bound = best, bound
	t.setSlack()
}

// tryLabels offers the labels with their best active edges. It returns that solution, or false if it was just tried.
func (t *task) tryLabels(ctx context.Context, labels []int) (star.Solution, bool) {
	if slices.Equal(labels, t.matched) {
		return star.Solution{}, false
	}
	t.matched = labels
	s, _ := t.Match(ctx, labels, func(e int) bool { return t.dual.Slot[e] >= 0 })
	t.offer(s)
	return s, true
}

// polish offers the labels, then alternates local search and matching while that pays.
func (t *task) polish(ctx context.Context, labels []int) {
	const rounds = 3
	s, fresh := t.tryLabels(ctx, labels)
	for round := 0; fresh && round < rounds && t.open() && ctx.Err() == nil; round++ {
		s, fresh = t.tryLabels(ctx, t.dual.Rewire(ctx, s))
	}
}

// settle solves the part of the search space in which every node has one label left. It returns false if ctx ended.
func (t *task) settle(ctx context.Context) bool {
	s, bound := t.Match(ctx, t.Cheapest(t.dual.Cost), nil)
	t.offer(s)
	if ctx.Err() == nil {
		bound = s.Energy
	}
	return t.discard(bound)
}

// banLabels bans the labels that cannot be in a better answer, given the dual's last bound, and returns their number.
// It calls seen, unless that is nil, with the bound under each label of each node that had a choice.
func (t *task) banLabels(ctx context.Context, bound float64, seen func(i int32, bounds []float64)) (banned int) {
	d := t.dual
	for i := range int32(d.Nodes()) {
		if i%64 == 63 && ctx.Err() != nil {
			break
		}
		if d.Choices(i) < 2 {
			continue
		}
		costs, bounds := d.Of(d.Cost, i), d.LabelExcess(i)
		for a := range bounds {
			if bounds[a] += bound; costs[a] < inf && t.discard(bounds[a]) {
				costs[a], bounds[a] = inf, inf
				banned++
			}
		}
		if seen != nil {
			seen(i, bounds)
		}
	}
	return banned
}

// banEdges turns off for good the edges that cannot be in a better answer, given the dual's last bound at the root.
func (t *task) banEdges(bound float64) {
	d, limit := t.dual, 2*(t.best.Energy-bound)
	for e, state := range d.State {
		if state == star.Open && t.discard(bound+max(d.EdgeExcess(int32(e), limit), 0)) {
			d.State[e] = star.Off
		}
	}
	d.Compact()
}
