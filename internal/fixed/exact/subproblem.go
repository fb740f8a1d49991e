package exact

import (
	"math/rand/v2"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/passing"
)

// bounds is what is known about the optimum of a model.
type bounds struct {
	// incumbent has the energy upper, and is nil if that is +Inf. It is replaced, never changed.
	incumbent    []int
	upper, lower float64
	// solved says that no labelling is below both upper and the cutoffs given so far.
	solved bool
}

var noBounds = bounds{upper: inf, lower: -inf}

// subproblem solves a connected model, a step at a time. It starts with sweeps of TRW-S, and then follows its plan. Either
// hands over to reduced once many labels are pruned.
type subproblem struct {
	bounds
	solver *solver
	plan   engine.Plan[*subproblem]
	// cutoff is the least of upper and the cutoffs given. Only labellings below it are sought.
	cutoff float64
	// terms is its size, by which it gets memoryShare of the solver's room.
	terms       int
	memoryShare float64

	dual     *passing.Dual
	momentum passing.Momentum
	sweeps   int
	// sweepWork is that of the latest sweep.
	sweepWork int64
	// recentBounds has the dual's bounds after the last two sweeps, the older first.
	recentBounds [2]float64
	// decoded is the dual's latest decoding.
	decoded []int

	reduced  *componentSum
	schedule *engine.Schedule[*subproblem]
	random   *rand.Rand
	// wide says that the bucket engine has found the model sparse but wide, so that no search is likely to end soon.
	wide bool
	// outOfMemory says that the bucket engine had no room, so that a proof is out of reach. The others then retire when idle.
	outOfMemory bool
	// Penalties up to unavoidablePenalty have been proved unavoidable.
	unavoidablePenalty float64
}

func newSubproblem(s *solver, m *passing.Model, plan engine.Plan[*subproblem]) *subproblem {
	p := &subproblem{bounds: noBounds, solver: s, plan: plan, cutoff: inf, terms: len(m.Terms), dual: passing.NewDual(m, &s.meter, &s.scratch)}
	p.dual.Bound = p.dual.Evaluate()
	p.lower, p.recentBounds[1] = p.dual.Bound, p.dual.Bound
	return p
}

// step does some work toward the optimum, if that is below the cutoff.
func (p *subproblem) step(cutoff float64) {
	s := p.solver
	p.cutoff = min(p.cutoff, cutoff)
	switch {
	case p.closed():
	case p.reduced != nil:
		p.reduced.step(p.cutoff, p.memoryShare)
		p.adopt(&p.reduced.bounds)
	case p.schedule != nil:
		took, _ := p.schedule.Step(s.meter.Context()) // These engines return no error.
		if !took {
			s.meter.Stopped, s.outOfMemory = true, true
		}
	default:
		s.account(ascentName, &p.bounds, p.firstAscent)
	}
	if p.solved || p.lower >= p.searchLimit() {
		*p = subproblem{bounds: p.bounds, solver: s, cutoff: p.cutoff} // frees the search
		p.solved = true
	}
}

// room returns the bytes that one of its engines may hold between turns.
func (p *subproblem) room() int64 { return int64(p.memoryShare * float64(p.solver.room())) }

// cutOff reports whether it is proved that no labelling is below a cutoff that was given.
func (p *subproblem) cutOff() bool { return p.solved && p.cutoff < p.upper }

// searchLimit returns the lower bound at which a part of the search can be given up.
func (p *subproblem) searchLimit() float64 { return p.cutoff - p.solver.tolerance }

// closed reports whether there is no more to do, because the subproblem is solved or the solve is stopped.
func (p *subproblem) closed() bool {
	return p.solved || p.lower >= p.searchLimit() || p.solver.meter.Stopped
}

// raise takes in a lower bound on the labels that are not pruned. Pruned ones may hide energies from the cutoff upward.
func (p *subproblem) raise(bound float64) { p.lower = max(p.lower, min(bound, p.cutoff)) }

// offer improves labels, unless they are nil, by local search, and keeps them if they beat the incumbent.
// Those of a step that was cut short are dropped, unless there is no incumbent.
func (p *subproblem) offer(labels []int) {
	if labels != nil && (!p.solver.meter.Stopped || p.incumbent == nil) {
		p.dual.Improve(labels)
		p.keep(labels, p.dual.Energy(labels))
		p.solver.meter.Spend(work.Visit * p.dual.LinkCount())
	}
}

func (p *subproblem) keep(labels []int, energy float64) {
	if energy < p.upper {
		p.incumbent, p.upper, p.cutoff = labels, energy, min(p.cutoff, energy)
	}
}

// adopt takes in the bounds of another search of the same model.
func (p *subproblem) adopt(other *bounds) {
	p.keep(other.incumbent, other.upper)
	p.raise(other.lower)
	p.solved = p.solved || other.solved
}
