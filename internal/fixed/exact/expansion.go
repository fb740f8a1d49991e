package exact

import (
	"slices"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/expansion"
)

// descent is the method expansion as an engine. Messages take many sweeps to cross a region with no unary costs, as between
// the scribbles of a segmentation, and their decodings are poor until then. A graph cut crosses it at once.
//
// It works on the problem itself, since presolve renumbers labels and mixes tables. It takes its turns between those of
// whichever stage is running, and gets a share of the work that grows with the gap.
type descent struct {
	// allowed says that the problem is one on which it may gain, and that it has not converged.
	allowed bool
	moves   *expansion.Descent
	// spent is the work of all its steps.
	spent int64
}

// descend makes the steps that are due.
func (r *root) descend() {
	d := &r.descent
	for r.descentIsDue() {
		r.guessIfPoor(poorGap)
		d.spent += r.turn(expansion.Name, func() {
			switch {
			case d.moves == nil && r.best.incumbent == nil:
				d.moves = r.cuts().Descend(fixed.Guess(r.problem))
			case d.moves == nil:
				d.moves = r.cuts().Descend(slices.Clone(r.best.incumbent[:len(r.problem.Unary)]))
			case r.best.incumbent != nil:
				d.moves.Replace(r.best.incumbent)
			}
			if d.moves.Step() {
				r.offer(d.moves.Labels)
			}
		})
		if d.moves.Converged() {
			*d = descent{}
		}
	}
}

// descentIsDue reports whether one more move would leave the descent within its share of the work.
func (r *root) descentIsDue() bool {
	if !r.descent.allowed || r.solver.meter.Stopped || r.reachedGoal() {
		return false
	}
	const largestShare = 0.8 // More gives answers sooner, and bounds later.
	share := min(r.relativeGap(), largestShare)
	if r.descent.moves != nil { // the first cycle gains most
		share /= float64(1 + r.descent.moves.Cycles)
	}
	move := work.Term * float64(len(r.problem.Unary)+len(r.problem.Pairs))
	return float64(r.descent.spent)+move <= share*(float64(r.solver.meter.Spent)+move)
}

// guessIfPoor tries fixed.Guess once, if there is no incumbent or its relative gap is at least wide.
func (r *root) guessIfPoor(wide float64) {
	if !r.guessed && r.best.lower < inf && r.relativeGap() >= wide {
		r.guessed = true
		r.turn("guess", func() { r.offer(fixed.Guess(r.problem)) })
	}
}

// cuts returns the search for graph cuts on the problem, which is made when first needed.
func (r *root) cuts() *expansion.Search {
	if r.cutSearch == nil {
		s := r.solver
		r.cutSearch = expansion.NewSearch(r.problem, &s.meter, s.options.Workers)
		s.meter.Spend(work.Link * len(r.problem.Pairs))
	}
	return r.cutSearch
}
