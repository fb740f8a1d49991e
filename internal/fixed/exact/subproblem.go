package exact

import "mrfopt/internal/fixed/passing"

// bounds is what is known about the optimum of a model.
type bounds struct {
	// incumbent has the energy upper, and is nil if that is +Inf. It is replaced, never changed.
	incumbent    []int
	upper, lower float64
	// solved says that no labelling is below both upper and the cutoffs given so far.
	solved bool
	// bytes estimates the memory that the search holds between its steps.
	bytes int64
}

var noBounds = bounds{upper: inf, lower: -inf}

// engineSet limits the engines that a subproblem and those below it may use.
type engineSet int8

const (
	everyEngine   engineSet = iota
	innerEngines            // the subproblem is a window or a tile, on which the outer engines do not run
	branchingOnly           // the subproblem is a node of the branching engine's tree
)

// subproblem solves a connected model, a step at a time. It starts with dual ascent, and then hands over to one of
// reduced, branches and portfolio.
type subproblem struct {
	bounds
	solver  *solver
	allowed engineSet
	// cutoff is the least of upper and the cutoffs given. Only labellings below it are sought.
	cutoff float64

	dual     *passing.Dual
	momentum passing.Momentum
	sweeps   int
	// sweepWork is that of the latest sweep.
	sweepWork int64
	// recentBounds has the dual's bounds after the last two sweeps, the older first.
	recentBounds [2]float64
	// decoded is the dual's latest decoding.
	decoded []int

	reduced   *componentSum
	branches  *branchPoint
	portfolio *portfolio
}

func newSubproblem(s *solver, m *passing.Model, allowed engineSet) *subproblem {
	p := &subproblem{bounds: noBounds, solver: s, allowed: allowed, cutoff: inf, dual: passing.NewDual(m, &s.meter, &s.scratch)}
	p.dual.Bound = p.dual.Evaluate()
	p.lower, p.recentBounds[1] = p.dual.Bound, p.dual.Bound
	return p
}

// step does some work toward the optimum, if that is below the cutoff.
func (p *subproblem) step(cutoff float64) {
	p.cutoff = min(p.cutoff, cutoff)
	switch {
	case p.closed():
	case p.reduced != nil:
		p.reduced.step(p.cutoff)
		p.adopt(&p.reduced.bounds)
	case p.branches != nil:
		p.branches.step(p)
		p.adopt(&p.branches.bounds)
	case p.portfolio != nil:
		p.portfolio.step(p)
	default:
		p.solver.account(ascentName, &p.bounds, p.firstAscent)
	}
	if p.solved || p.lower >= p.searchLimit() {
		*p = subproblem{bounds: p.bounds, solver: p.solver, cutoff: p.cutoff} // frees the search
		p.solved, p.bytes = true, 0
	}
}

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
		p.solver.meter.Spend(workPerScan * p.dual.LinkCount())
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
	p.solved, p.bytes = p.solved || other.solved, other.bytes
}
