// Package exact finds and proves the optimum of a problem with no optional pair, in Go alone.
//
// The opening works on the problem as it is given, and has good answers at once; see opening.go. One cut solves a binary
// submodular model. A large model of pairs, such as an image, goes to packed TRW-S, graph cuts and pieces; see large.go.
// What follows solves those pieces, and all other models.
//
// Presolve shrinks the model and splits it into connected components. Each is a subproblem, on which TRW-S raises a
// lower bound and prunes labels; if many go, it is presolved again. On a subproblem that stays open, the engines of
// plan.go take turns. They share its incumbent and its lower bound, and seek only labellings below its cutoff.
//
// Each engine's files start with its name. All budgets are counted in work and not in time, so a solve that ends by
// itself gives the same answer every time, on any number of cores. A step that is cut short gives no answer that the whole
// step might miss, so a longer limit never ends with a worse one.
package exact

import (
	"context"
	"math"
	"slices"
	"sync"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/packed"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

// none stands for a missing node or index.
const none = factor.Unlabelled

// Options controls a solve.
type Options struct {
	// A nil Size is the absolute value.
	fixed.Goal
	MemoryLimit int64
	// Workers is the number of cores to use. Results do not depend on it.
	Workers int
	// FirstFeasible stops the solve at the first labelling that is not forbidden, or at a proof that there is none.
	FirstFeasible bool
}

// Outcome is the best that a solve found.
type Outcome struct {
	// Labels is nil if no answer was found.
	Labels []int
	// Bound is valid up to the rounding of the costs. It is +Inf if the problem is infeasible.
	Bound float64
	// Stop is set if the memory limit ended the search.
	Stop mrf.Stop
	// Refusal is set if the limit left no room even to start.
	Refusal error
	// Work is what the meter counted.
	Work int64
}

// solver is what all subproblems of a solve share.
type solver struct {
	settings
	options Options
	meter   work.Meter
	scratch passing.Scratch
	*workspace
	// spares are the workspaces of its forks, and forked says that it is one itself.
	spares []workspace
	forked bool

	// tolerance is the difference of energies that is put down to rounding.
	tolerance float64
	// largestCost stands in for the gap of a subproblem that has no incumbent.
	largestCost float64
	// inTurn says that an engine is running, so that any other that runs now works for it.
	inTurn      bool
	outOfMemory bool
}

// settings are what tests change, to reach the later engines on small problems.
type settings struct {
	plan              engine.Plan[*subproblem]
	rules             []eliminationRule
	firstBucketWork   float64
	isLarge           func(*mrf.Problem) bool
	leastOpeningTerms int
}

// Accepts reports whether Solve takes p: it has no optional pair, and no Pⁿ Potts cost with very many labels.
func Accepts(p *mrf.Problem) bool {
	const mostPottsLabels = 1024 // The auxiliary tables grow with its square.
	return !slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed }) &&
		!slices.ContainsFunc(p.Factors, func(f mrf.Factor) bool { return f.Potts != nil && len(f.Potts.Uniform) > mostPottsLabels })
}

// idleSolvers holds solvers whose storage is small. Training solves millions of tiny problems, and would else spend
// much of its time in the garbage collector.
var idleSolvers = sync.Pool{New: func() any { return &solver{workspace: new(workspace)} }}

// Solve returns the best answer and bound that it reaches before ctx ends. The problem must be valid and accepted.
func Solve(ctx context.Context, p *mrf.Problem, options Options) Outcome {
	const mostPooledWork = 1_000_000
	s := newSolver(ctx, options)
	outcome := s.solve(p)
	if s.meter.Spent < mostPooledWork {
		*s = solver{workspace: s.workspace, scratch: s.scratch}
		s.tables = nil
		s.presolver.rewind()
		idleSolvers.Put(s)
	}
	return outcome
}

func newSolver(ctx context.Context, options Options) *solver {
	s := idleSolvers.Get().(*solver)
	s.options, s.meter = options, work.NewMeter(ctx)
	s.settings = settings{plan, eliminationRules, firstBucketWork, packed.Suits, leastOpeningTerms}
	if options.FirstFeasible {
		s.plan = feasibilityPlan
	}
	return s
}

// room returns the bytes that one engine may use now. That leaves enough for the others, the model and the garbage
// collector. Larger tables gain nothing in a short solve, so the course of one does not depend on a high limit.
func (s *solver) room() int64 {
	const shares, leastRoom, firstLimit, workPerByte = 8, 1 << 20, 4 << 30, 16
	return max(min(s.options.MemoryLimit, max(firstLimit, s.meter.Spent/workPerByte))/shares, leastRoom)
}

// account runs one turn of an engine, and logs its work and what it gains in the given bounds.
// The turns within a turn count for the outer engine.
func (s *solver) account(name engine.Name, of *bounds, turn func()) {
	if s.inTurn {
		turn()
		return
	}
	log := s.options.Log
	run, spent, upper, lower := log.Start(name), s.meter.Spent, of.upper, of.lower
	s.inTurn = true
	turn()
	s.inTurn = false
	run.Stop(s.meter.Spent - spent)
	if of.upper < upper {
		log.Incumbent(name)
	}
	if of.lower > lower {
		log.Bound(name)
	}
}
