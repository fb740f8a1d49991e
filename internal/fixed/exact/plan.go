package exact

import (
	"context"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/tune"
)

// plan is the engines that take turns on a component that TRW-S has left open, each with its share of the work.
// An engine retires when it has nothing to give. CONTRIBUTING.md says how to measure a change.
var plan = engine.NewPlan("fixed", []row{
	// While there is no answer, or the answer pays a cost that stands for a hard constraint:
	newRow[cdcl]("cdcl", 20), // clause learning; it also proves infeasibility
	newRow[walk]("walk", 20), // local search, for large random constraints
	// For the proof:
	newRow[bucketEngine]("buckets", 6),  // elimination or AND/OR search, for narrow models
	newRow[piecesEngine](piecesName, 3), // solves only where the local LP is not exact
	newRow[hbfs]("hbfs", 2),             // branch and bound, for dense models and constraints
	newRow[ascent](ascentName, 3),       // more TRW-S, while its bound rises
	// For better answers:
	newRow[beliefPropagation]("bp", 5),    // early ones, where the local LP is weak
	newRow[recombination]("recombine", 2), // anneals several labellings, and mixes their parts
})

// innerPlan solves the small models that recombine makes.
var innerPlan = engine.NewPlan("fixed.inner", []row{
	newRow[bucketEngine]("buckets", 6),
	newRow[hbfs]("hbfs", 2),
	newRow[ascent](ascentName, 3),
})

// feasibilityPlan seeks any labelling that is not forbidden.
var feasibilityPlan = engine.NewPlan("fixed.feasibility", []row{
	newRow[cdcl]("cdcl", 20),
	newRow[walk]("walk", 20),
	newRow[bucketEngine]("buckets", 6),
	newRow[hbfs]("hbfs", 2),
})

var (
	// Short turns find the right engine sooner, and long ones waste less on starting. The longest lets progress be reported.
	shortestTurn = tune.Value[int64]("fixed.shortestTurn", 100_000)
	longestTurn  = tune.Value[int64]("fixed.longestTurn", 200_000_000)
	// idlePriority is that of an engine that is unlikely to gain for now.
	idlePriority = tune.Value("fixed.idlePriority", 0.1)
	// seed changes every random choice, which shows how much of a difference is chance.
	seed = uint64(tune.Value("fixed.seed", 1))
)

type row = engine.Row[*subproblem]

// newRow returns the row of an engine whose state is an E, at first zero. Its turn is engine.Engine on the meter: what
// that counts is added to the reported work, so the turn itself reports only the work that it claims for waiting.
func newRow[E any, P interface {
	*E
	turn(p *subproblem, budget int64) engine.Report
}](name engine.Name, share float64) row {
	return row{Name: name, Share: share, New: func(p *subproblem) engine.Engine {
		state, s := P(new(E)), p.solver
		return func(_ context.Context, budget int64) (report engine.Report, _ error) {
			before := s.meter.Spent
			s.account(name, &p.bounds, func() { report = state.turn(p, budget) })
			report.Work += s.meter.Spent - before
			if p.outOfMemory && report.Priority <= idlePriority {
				report.Priority = 0
			}
			return report, nil
		}
	}}
}

// endOfTurn returns the work at which an engine that can pause ends a turn that starts now.
func (s *solver) endOfTurn(budget int64) int64 { return s.meter.Spent + min(budget, longestTurn) }

// failures counts an engine's tries since it last improved the incumbent.
type failures float64

// count ends a try, which began with an incumbent of the given energy.
func (f *failures) count(p *subproblem, before float64) {
	*f++
	if p.upper < before-p.solver.tolerance {
		*f = 0
	}
}

// priority falls with each failure.
func (f failures) priority() float64 { return 1 / float64(1+f) }
