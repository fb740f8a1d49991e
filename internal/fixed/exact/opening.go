package exact

import (
	"slices"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/packed"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

const (
	// A model of at most leastOpeningTerms goes straight to presolve.
	leastOpeningTerms = 200
	// An incumbent with the relative gap poorGap is poor, as decodings are where few nodes have unary costs.
	poorGap = 0.5
)

// open runs the stages that work on the problem as it is given. They come before presolve, so that answers and bounds
// come about as soon as the methods trws and expansion would have them. It reports whether the solve is over.
func (r *root) open() (over bool) {
	s, p := r.solver, r.problem
	terms, large := len(p.Pairs)+len(p.Factors), s.isLarge(p)
	if !large && terms <= max(len(p.Unary), s.leastOpeningTerms) { // presolve is as fast, and may leave nothing
		return false
	}
	submodular := expansion.IsExact(p)
	r.descent.allowed = !submodular && expansion.Suits(p)
	if large && (!submodular || s.options.Gap > 0) {
		r.solveLarge(submodular)
	}
	if submodular && !r.over() && r.fits(expansion.Bytes(p)) {
		r.solveSubmodular()
	}
	if !r.over() && !large && terms > passing.ManyTerms && r.fits(wholeModelBytes(p)) {
		r.sweepWhole()
	}
	return r.over()
}

// over reports whether to stop in the opening. Closing a gap that is already within the tolerance would take too long there.
func (r *root) over() bool {
	const proofShare = 0.9 // The rounding of packed costs alone can leave half of the tolerance.
	return r.solver.meter.Stopped || r.reachedGoal() || r.relativeGap() <= proofShare*mrf.Tolerance
}

// turn runs an engine that works on the problem itself, and returns its work.
func (r *root) turn(name engine.Name, run func()) (spent int64) {
	before := r.solver.meter.Spent
	r.solver.account(name, &r.best, run)
	r.solver.tolerance = tieShare * r.magnitude
	if r.gap() < packed.MostRoundingGap*r.size {
		r.lookForCostStep()
		r.raise(-inf, 0) // rounds the bound up to the step
	}
	r.report(r.best.upper, r.best.lower)
	return r.solver.meter.Spent - before
}

// offer keeps a copy of a labelling of the problem, which may be nil, if it beats the incumbent. It reuses the old
// incumbent's storage, which no search reads again.
func (r *root) offer(labels []int) {
	p := r.problem
	energy, err := p.Energy(mrf.Solution{Labels: labels})
	if err == nil && energy < r.best.upper {
		r.accept(&bounds{incumbent: append(r.best.incumbent[:0], labels...), upper: energy, lower: -inf}, 0)
	}
	r.solver.meter.Spend(work.Visit * (len(p.Unary) + len(p.Pairs)))
}

// raise takes in a lower bound that may be too high by rounding.
func (r *root) raise(bound, rounding float64) {
	r.accept(&bounds{upper: inf, lower: bound}, max(rounding, tieShare*r.magnitude))
}

// solveSubmodular proves the optimum of a binary submodular problem by graph cuts, unless they find only forbidden labellings.
func (r *root) solveSubmodular() {
	s := r.solver
	cuts := fixed.NewRecord(r.problem, fixed.Goal{Start: r.best.incumbent, Size: r.sizeOf, Log: s.options.Log})
	expansion.Run(r.problem, cuts, &s.meter, 1)
	r.guessed = true
	r.accept(&bounds{incumbent: cuts.Labels, upper: cuts.Energy, lower: cuts.Bound}, 0)
	r.report(r.best.upper, r.best.lower)
}

// sweepWhole makes round trips of general TRW-S while each closes much of the gap. It leaves its multipliers to the search.
func (r *root) sweepWhole() {
	s := r.solver
	dual := passing.DualOf(r.problem, &s.meter)
	rounding := multiplierError * largestCost(dual.Model, &s.meter)
	for gaining := true; gaining && !r.over(); {
		before := r.best.lower
		r.sweepAndDecode(dual, 2, rounding)
		gaining = r.best.lower-before > r.gap()/2
	}
	if r.best.incumbent != nil && rounding <= s.tolerance { // otherwise the multipliers may carry the rounding of huge costs
		r.model = dual.Model
		r.model.Unary = slices.Clip(dual.Domains)
	}
}

// sweepAndDecode makes some sweeps, each with a decoding. The dual's bound has the given error.
func (r *root) sweepAndDecode(dual fixed.Sweeper, sweeps int, rounding float64) {
	for sweep := 0; sweep < sweeps && !r.over(); sweep++ {
		r.turn(ascentName, func() {
			bound := dual.Ascend()
			if !r.solver.meter.Stopped {
				r.offer(dual.Labelling())
				r.raise(bound, rounding)
			}
		})
		r.descend()
	}
}
