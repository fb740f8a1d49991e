package exact

import (
	"slices"

	"mrfopt/internal/fixed/passing"
)

const ascentName = "ascent"

// firstAscent makes one sweep. When sweeps no longer pay, or have pruned many labels, it chooses how to go on.
func (p *subproblem) firstAscent() {
	p.sweep()
	gain := (p.dual.Bound - p.recentBounds[0]) / 2
	p.recentBounds = [2]float64{p.recentBounds[1], p.dual.Bound}
	if p.closed() {
		return
	}
	rule := firstAscents[p.allowed]
	slow := p.sweeps >= rule.mostSweeps || p.sweeps > 1 && gain <= rule.leastGain*p.dualGap()
	if p.allowed == everyEngine && p.incumbent == nil {
		slow = slow || p.sweeps >= mostSweepsWithoutAnswer || p.sweeps > 1 && p.solver.options.FirstFeasible
	}
	small := p.worthPresolving()
	powerOfTwo := p.sweeps&(p.sweeps-1) == 0
	if slow || p.allowed != branchingOnly && (small || powerOfTwo) {
		p.decode()
	}
	switch {
	case p.closed():
	case small:
		p.presolveAgain()
	case !slow:
	case p.allowed == branchingOnly:
		p.branches = newBranchPoint(p)
	default:
		p.portfolio = newPortfolio(p)
	}
}

// sweep is a pass of TRW-S, with momentum once plain passes have had their chance.
func (p *subproblem) sweep() {
	if p.sweeps >= plainSweeps && p.sweeps%2 == 0 {
		p.momentum.Extrapolate(p.dual)
	}
	before := p.solver.meter.Spent
	p.dual.Sweep(p.searchLimit())
	p.sweeps, p.sweepWork = p.sweeps+1, p.solver.meter.Spent-before
	p.raise(p.dual.Bound)
}

func (p *subproblem) dualGap() float64 { return min(p.cutoff-p.dual.Bound, p.solver.largestCost) }

func (p *subproblem) decode() {
	p.decoded = p.dual.Decode(nil)
	p.offer(slices.Clone(p.decoded))
}

// worthPresolving reports whether many labels are pruned, and dropping them would not copy too many shared tables.
func (p *subproblem) worthPresolving() bool {
	unpruned, copied, total := unprunedEntries(p.dual.Model, p.dual.Domains)
	p.solver.meter.Spend(workPerScan * p.dual.LinkCount())
	return float64(unpruned) < presolveAgainShare*float64(total) && copied <= mostCopiedEntries
}

// presolveAgain hands over to the model of the labels that are left, which inherits the multipliers.
func (p *subproblem) presolveAgain() {
	p.reduced = newComponentSum(p.solver, p.dual.Model, p.dual.Domains, p.allowed, p.incumbent)
	p.dual, p.momentum, p.portfolio = nil, passing.Momentum{}, nil
	p.adopt(&p.reduced.bounds)
}

// ascent is the engine that goes on with the sweeps.
type ascent struct{}

func (ascent) turn(p *subproblem, budget int64) turnResult {
	meter, before := &p.solver.meter, p.dual.Bound
	start := meter.Spent
	until := start + min(budget, longestTurn)
	for more := true; more; more = !p.closed() && meter.Before(until) {
		p.sweep()
	}
	if !p.closed() {
		p.decode()
	}
	result := turnResult{bound: p.dual.Bound, priority: idlePriority}
	if p.dual.Bound-before > ascentGain*p.dualGap() {
		result.priority = gainingPriority
	}
	// A poor incumbent makes a short turn look idle. So sweeps also go on if, at this pace, the work of all engines would
	// have taken them well past the best bound. The tighter the bound has proved, the more they get.
	pace := (p.dual.Bound - before) / float64(meter.Spent-start+1)
	if p.dual.Bound+pace*float64(p.portfolio.spent())-p.lower > ascentGain*p.dualGap() {
		result.priority = max(result.priority, min(p.solver.tightness, favouriteBoost*gainingPriority))
	}
	if !p.closed() && p.worthPresolving() {
		p.presolveAgain()
	}
	return result
}
