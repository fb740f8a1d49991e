package unknown

import (
	"context"
	"slices"

	"mrfopt/internal/costs/soft"
	"mrfopt/internal/unknown/star"
)

// round turns the dual's beliefs into an answer, by decimation and local search.
func (s *subproblem) round(ctx context.Context, seed int32) {
	defer s.begin(roundingEngine)()
	if s.startsFromAssignment() {
		s.relink(ctx, star.Solution{Labels: s.model.Cheapest(s.dual.Belief), Energy: inf})
		return
	}
	step, reach := star.Step{Kernel: soft.New(s.width), Stride: 1}, 2*s.reach() // Fixing a label moves its neighbours far.
	if s.slabs == nil {
		s.dual.Focus(ctx, reach)
		s.polish(ctx, s.dual.Decimate(ctx, step, shortSchedule.sweeps, seed), s.dual.Ambiguous())
		return
	}
	labels := make([]int, s.model.Nodes())
	for _, slab := range s.slabs {
		s.dual.FocusOn(ctx, reach, slab)
		decimated := s.dual.Decimate(ctx, step, shortSchedule.sweeps, seed)
		for _, i := range slab {
			labels[i] = decimated[i]
		}
	}
	s.dual.ReleaseFocus()
	s.polish(ctx, labels, nil)
}

// roundAgain rounds with other seeds while the gap is only a few steps of the costs. Such costs have many ties, which
// make the bound exact and an LP slow, and which leave a rounding to luck.
func (s *subproblem) roundAgain(ctx context.Context) {
	s.findStep()
	for seed := 1; seed <= fewSteps && s.gap.open() && !ended(ctx); seed++ {
		if s.gap.best.Energy-s.gap.lower > float64(fewSteps)*s.gap.step || !isFinite(s.price(ctx, 0)) {
			return
		}
		s.round(ctx, int32(seed))
	}
}

// relink lays the tracks of a solution anew, and returns the result.
func (s *subproblem) relink(ctx context.Context, solution star.Solution) star.Solution {
	defer s.begin(relinkingEngine)()
	relinked := s.dual.Relink(ctx, solution)
	if solution.Energy < inf {
		relinked = s.model.Recombine(solution, relinked)
	}
	solution = relinked
	s.offer(solution)
	return solution
}

// offer improves the incumbent by a solution, or by the parts of it that are better.
func (s *subproblem) offer(solution star.Solution) {
	if s.model.Nodes() > smallNodes && s.gap.best.Labels != nil {
		solution = s.model.Recombine(s.gap.best, solution)
	}
	s.gap.offer(solution)
}

// tryLabels offers the labels with their best active edges. It returns that solution, and false if they were just tried.
func (s *subproblem) tryLabels(ctx context.Context, labels []int) (star.Solution, bool) {
	if slices.Equal(labels, s.matched.Labels) {
		return s.matched, false
	}
	s.matched = s.model.Match(ctx, labels, s.dual.IsActive)
	s.offer(s.matched)
	return s.matched, true
}

// polish offers the labels, then alternates local search on the labels with matching, while that changes them.
// The local search starts at the nodes marked as ambiguous, or at all if that is nil.
func (s *subproblem) polish(ctx context.Context, labels []int, ambiguous []bool) {
	solution, fresh := s.tryLabels(ctx, labels)
	if fresh && ambiguous == nil {
		ambiguous = slices.Repeat([]bool{true}, len(labels))
	}
	for round := 0; fresh && round < patience && s.gap.open() && !ended(ctx); round++ {
		improved := s.dual.ImproveLocally(ctx, solution, ambiguous)
		if ended(ctx) {
			s.offer(improved)
			return
		}
		solution, fresh = s.tryLabels(ctx, improved.Labels)
		ambiguous = s.model.Rewired(improved, solution)
	}
}

// solveLeaf solves the part of the search space in which every node has only the given label left, which is a
// b-matching. It reports false if ctx ended first.
func (s *subproblem) solveLeaf(ctx context.Context, labels []int) bool {
	solution := s.model.Match(ctx, labels, nil)
	s.gap.offer(solution)
	return !ended(ctx) && s.gap.prune(solution.Energy)
}
