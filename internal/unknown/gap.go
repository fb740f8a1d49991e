package unknown

import (
	"math"

	"mrfopt/internal/engine"
	"mrfopt/internal/unknown/star"
)

// gap is the incumbent and the lower bound of one subproblem. It alone decides what may be pruned.
// Energies leave out the model's offset.
type gap struct {
	best  star.Solution
	lower float64
	// pruned is the least bound of any part of the search space that has been given up.
	pruned float64

	// goal returns the gap that is small enough for an incumbent of the given energy, and tolerance is its present value.
	goal      func(energy float64) float64
	tolerance float64
	// Every energy is a multiple of step, unless that is 0. Above ceiling there is no answer, or none that is wanted:
	// a query of package margin lowers it to its cutoff, and lower then holds only up to it.
	step, ceiling float64
	// stepKnown says that the step has been looked for.
	stepKnown bool

	// report, if not nil, is told of each improvement.
	report func(oldEnergy float64, best star.Solution, rise float64)
	// log credits improvements to the engine that is running.
	log    *engine.Log
	engine engine.Name
}

// setGoal changes the goal. What was pruned under the old one may have to be searched again, from a dual with no bans.
func (g *gap) setGoal(goal func(energy float64) float64) {
	g.goal, g.pruned = goal, inf
	g.setTolerance()
}

func (g *gap) setTolerance() {
	const rounding = 1e-13 // Smaller differences are ties, which a search must not try to tell apart.
	g.tolerance = 0
	if g.best.Energy < inf {
		g.tolerance = max(g.goal(g.best.Energy), rounding*math.Abs(g.best.Energy))
	}
}

// open reports whether the gap is still too wide.
func (g *gap) open() bool { return g.lower < g.best.Energy-g.tolerance }

// hasGainedSince reports whether the incumbent has closed a fair share of the gap since it had the given energy.
func (g *gap) hasGainedSince(energy float64) bool {
	return energy-g.best.Energy > idleShare*(energy-g.lower)
}

// lifted returns the least energy that can occur from bound on.
func (g *gap) lifted(bound float64) float64 {
	const stepError, relativeError = 1e-5, 1e-13
	switch {
	case bound > g.ceiling:
		return inf
	case g.step == 0 || !isFinite(bound):
		return bound
	}
	bound = max(bound, g.step*math.Ceil((bound-relativeError*math.Abs(bound))/g.step-stepError))
	if bound+stepError*g.step+relativeError*math.Abs(bound) >= g.best.Energy { // The two are the same multiple.
		return max(bound, g.best.Energy)
	}
	return bound
}

// cutoff returns about the least bound that prune accepts.
func (g *gap) cutoff() float64 {
	if g.best.Energy == inf {
		return g.ceiling
	}
	return g.best.Energy - max(0.999*g.step, 0.99*g.tolerance)
}

// prune reports whether a part of the search space with this bound can be given up, and if so records it.
func (g *gap) prune(bound float64) bool {
	bound = g.lifted(bound)
	if !(bound >= g.best.Energy-g.tolerance) {
		return false
	}
	g.pruned = min(g.pruned, bound)
	return true
}

// raise records a bound on all that has not been pruned. It is +Inf when nothing is left.
func (g *gap) raise(bound float64) {
	bound = min(g.lifted(bound), g.pruned, g.best.Energy)
	if bound > g.lower {
		g.log.Bound(g.engine)
		g.improve(g.best, bound)
	}
}

// close records that nothing beats the incumbent. If there is none, the subproblem is infeasible.
func (g *gap) close() { g.raise(inf) }

// offer keeps s if it is the best so far. Until there is an answer it keeps the best attempt, for regions to repair.
func (g *gap) offer(s star.Solution) {
	if !s.Beats(g.best) {
		return
	}
	if s.Energy < inf {
		g.log.Incumbent(g.engine)
	}
	g.improve(s, min(g.lower, s.Energy))
	g.setTolerance()
}

func (g *gap) improve(best star.Solution, lower float64) {
	if g.report != nil && (best.Energy < g.best.Energy || lower > g.lower) {
		g.report(g.best.Energy, best, lower-g.lower)
	}
	g.best, g.lower = best, lower
}

// private returns a copy for a goroutine to work on.
func (g *gap) private() gap {
	own := *g
	own.report, own.log = nil, nil
	return own
}
