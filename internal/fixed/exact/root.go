package exact

import (
	"math"

	"mrfopt/internal/costs/memo"
	"mrfopt/internal/engine/memory"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

// Rounding, as shares of an energy's size. Smaller ones prove more digits, and search more ties.
const (
	tieShare        = 1e-12 // differences below it are ties
	harmlessShare   = 1e-9  // errors below it do not matter
	multiplierError = 1e-15 // as a share of the largest multiplier, or of any other float64
)

// root drives a solve: it sets the cutoff, allows for rounding, and decides when to stop.
type root struct {
	solver  *solver
	problem *mrf.Problem
	// model is that of the search of the whole. The opening may leave one, with its multipliers.
	model *passing.Model
	// best is what is known, and reported what the listener has been told.
	best, reported bounds
	// size is what the incumbent's gap is relative to, or 0 if there is no incumbent.
	size float64
	// magnitude is what rounding errors are relative to: size, unless the energy itself is far larger.
	magnitude float64
	// step is nil until the costs have been searched for one.
	step *costStep
	// stopAt is the work at which to stop, once the gap is within mrf.Tolerance.
	stopAt int64

	descent descent
	// cutSearch is nil until cuts has made it.
	cutSearch *expansion.Search
	// guessed says that fixed.Guess has been tried.
	guessed bool
	// memory is the solve's limit, and refusal is as in Outcome.
	memory  int64
	refusal error
}

// fits reports whether a stage has room for the bytes that it needs in all, and otherwise stops the solve.
// The engines share what is left.
func (r *root) fits(need int64) bool {
	s := r.solver
	left, err := memory.Take(r.memory, need, "the solver for fixed graphs")
	if err == nil {
		s.options.MemoryLimit = left
		return true
	}
	s.meter.Stopped, s.outOfMemory = true, true
	if r.best.lower == -inf {
		r.refusal, r.guessed = err, true
	}
	return false
}

func (s *solver) solve(p *mrf.Problem) Outcome {
	s.use(s.workspace)
	r := root{solver: s, problem: p, best: noBounds, reported: noBounds, memory: s.options.MemoryLimit}
	if s.options.Start != nil {
		r.turn("start", func() { r.offer(s.options.Start) })
	}
	if s.options.FirstFeasible || !r.open() {
		r.solveWhole()
	}
	if s.meter.Stopped { // The guess is the answer under the shortest limit, so no longer one may end above it.
		r.guessIfPoor(0)
	}
	outcome := Outcome{Bound: r.best.lower, Work: s.meter.Spent, Refusal: r.refusal}
	if r.best.incumbent != nil {
		outcome.Labels = r.best.incumbent[:len(p.Unary)]
	}
	if s.outOfMemory {
		outcome.Stop = mrf.MemoryLimit
	}
	return outcome
}

// wholeModelBytes estimates the memory of a search on the whole problem, with its presolved copy.
func wholeModelBytes(p *mrf.Problem) int64 { return 2 * passing.Bytes(p) }

// solveWhole presolves and searches the whole model.
func (r *root) solveWhole() {
	s := r.solver
	if !r.fits(wholeModelBytes(r.problem)) {
		return
	}
	if r.model == nil {
		r.model = passing.NewModel(r.problem, &s.meter)
	}
	r.model = withoutPotts(r.model, &s.meter)
	s.largestCost = largestCost(r.model, &s.meter)
	for again := !s.meter.Stopped; again; {
		again = r.attempt()
	}
}

// attempt solves the model from the incumbent so far, and reports whether to start again.
//
// Multipliers can be as large as the gap was when they were set, and carry that much rounding error. So if an incumbent
// that paid a huge cost gives way to one that does not, they must go. The next attempt prunes such costs at once.
func (r *root) attempt() (again bool) {
	const restartGain = 100 // the factor by which a restart must lower the rounding error
	s, first := r.solver, noBounds
	if r.best.incumbent != nil {
		r.best.incumbent = withAuxiliaryLabels(r.model, r.best.incumbent)
	}
	var whole *componentSum
	s.account("presolve", &first, func() {
		whole = newComponentSum(s, r.model, r.model.Unary, s.plan, r.best.incumbent)
		first = whole.bounds
	})
	if !whole.solved && r.best.incumbent == nil && !s.meter.Stopped {
		labels := minsum.Cheapest(r.model.Unary)
		r.accept(&bounds{incumbent: labels, upper: r.model.Energy(labels), lower: -inf}, 0)
	}
	r.accept(&whole.bounds, 0)
	r.report(r.best.upper, r.best.lower)
	rounding := r.rounding(first.lower)
	for !whole.solved && !s.meter.Stopped && !r.reachedGoal() {
		s.tolerance = tieShare * r.magnitude
		rounding = max(rounding, s.tolerance)
		whole.step(r.cutoff(), 1)
		r.accept(&whole.bounds, rounding)
		r.report(r.best.upper, r.best.lower)
		if !whole.solved {
			r.descend()
		}
		if r.roundingMatters(rounding) && rounding > restartGain*r.rounding(first.lower) {
			return !s.meter.Stopped
		}
	}
	return false
}

// rounding returns the error in the bounds of an attempt that starts now, from the given lower bound.
func (r *root) rounding(lower float64) float64 {
	return max(tieShare*r.magnitude, multiplierError*min(r.solver.largestCost, r.best.upper-lower))
}

func (r *root) roundingMatters(rounding float64) bool {
	return r.size > 0 && rounding > harmlessShare*r.magnitude
}

// cutoff returns the energy that a labelling must be below to be of interest.
func (r *root) cutoff() float64 {
	const margin = 0.999 // so that the gap reached is within the one asked for
	s := r.solver
	if s.meter.Spent > shortestTurn+int64(firstBucketWork)*int64(2*len(r.model.Terms)) { // Easy models do not repay the look.
		r.lookForCostStep()
	}
	return r.best.upper - max(margin*min(s.options.Gap, 1)*r.size, r.step.leastImprovement(r.magnitude))
}

func (r *root) lookForCostStep() {
	if r.step == nil {
		r.step = findCostStep(r.problem, &r.solver.meter)
	}
}

func (r *root) gap() float64 { return r.best.upper - r.best.lower }

// relativeGap is +Inf if there is no incumbent.
func (r *root) relativeGap() float64 {
	if r.gap() == 0 { // also at a size of 0
		return 0
	}
	return r.gap() / r.size
}

// sizeOf returns what the gap of an answer with this energy is relative to.
func (r *root) sizeOf(energy float64) float64 {
	if r.solver.options.Size == nil {
		return math.Abs(energy)
	}
	return r.solver.options.Size(energy)
}

// reachedGoal reports whether to stop. A gap within mrf.Tolerance is a proof, but a little more work often closes it.
func (r *root) reachedGoal() bool {
	s, gap := r.solver, r.relativeGap()
	proved := gap <= mrf.Tolerance/2
	if proved && r.stopAt == 0 {
		r.stopAt = s.meter.Spent + s.meter.Spent/8 + longestTurn/4
	}
	return r.best.lower == inf || gap <= max(s.options.Gap, tieShare) || proved && s.meter.Spent > r.stopAt ||
		s.options.FirstFeasible && r.best.incumbent != nil
}

// accept takes in the bounds of an attempt, whose lower bound may be too high by rounding.
func (r *root) accept(found *bounds, rounding float64) {
	if found.upper < r.best.upper {
		r.best.incumbent, r.best.upper, r.size = found.incumbent, found.upper, r.sizeOf(found.upper)
		r.magnitude = max(r.size, multiplierError/tieShare*math.Abs(found.upper)) // so that a tie is never below the rounding
	}
	lower := min(found.lower, r.best.upper)
	if !found.solved || r.roundingMatters(rounding) {
		lower -= rounding
	}
	r.best.lower = min(r.step.roundUp(max(r.best.lower, lower), r.best.upper), r.best.upper)
}

// report passes on an energy and a lower bound, if either is the best so far.
func (r *root) report(upper, lower float64) {
	listener, found, last := r.solver.options.Report, r.solver.options.Found, &r.reported
	if found != nil && upper < last.upper && upper == r.best.upper {
		found(r.best.incumbent[:len(r.problem.Unary)])
	}
	if listener != nil && (upper < last.upper || lower > last.lower) {
		last.upper, last.lower = min(last.upper, upper), max(last.lower, lower)
		listener(last.upper, min(last.lower, last.upper))
	}
}

// largestCost returns the largest size of a finite cost, and is never 0.
func largestCost(m *passing.Model, meter *work.Meter) float64 {
	largestIn := func(costs []float64) (largest float64) {
		for _, cost := range costs {
			size := math.Abs(cost)
			if size > largest && size <= math.MaxFloat64 {
				largest = size
			}
		}
		meter.Spend(len(costs))
		return largest
	}
	var tables memo.ByTable[float64]
	largest := math.SmallestNonzeroFloat64
	for _, costs := range m.Unary {
		largest = max(largest, largestIn(costs))
	}
	for f := 0; f < len(m.Terms) && !meter.Stopped; f++ {
		t := &m.Terms[f]
		if t.Potts != nil {
			largest = max(largest, largestIn(t.Potts.Uniform), largestIn([]float64{t.Potts.Mixed}))
		} else {
			largest = max(largest, math.Abs(t.Weight)*tables.Get(t.Table, largestIn))
		}
	}
	return largest
}
