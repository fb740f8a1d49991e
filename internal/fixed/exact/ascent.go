package exact

import (
	"math/rand/v2"
	"slices"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/tune"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/passing"
)

const ascentName = "ascent"

var (
	// The plan starts after mostFirstSweeps. More give the engines a better dual, and delay them.
	mostFirstSweeps = tune.Value("fixed.mostFirstSweeps", 64)
	// Sweeps have stalled when they close less than stallShare of the gap.
	stallShare = tune.Value("fixed.stallShare", 0.01)
	// A model is presolved again once at most presolveAgainShare of its entries have no pruned label.
	presolveAgainShare = tune.Value("fixed.presolveAgainShare", 0.6)
)

// firstAscent makes one sweep. It starts the plan when the sweeps stall, or soon if they suggest only forbidden labellings.
func (p *subproblem) firstAscent() {
	p.sweep()
	gain := (p.dual.Bound - p.recentBounds[0]) / 2
	p.recentBounds = [2]float64{p.recentBounds[1], p.dual.Bound}
	if p.closed() {
		return
	}
	stalled := p.sweeps > 1 && (gain <= stallShare*p.dualGap() || p.solver.options.FirstFeasible)
	enough := stalled || p.sweeps >= mostFirstSweeps || p.incumbent == nil && p.sweeps >= fixed.PlainSweeps
	small := p.worthPresolving()
	powerOfTwo := p.sweeps&(p.sweeps-1) == 0
	if enough || small || powerOfTwo {
		p.decode()
	}
	switch {
	case p.closed():
	case small:
		p.presolveAgain()
	case enough:
		p.random = rand.New(rand.NewPCG(seed, uint64(p.dual.LinkCount())))
		p.schedule = p.plan.Start(p, shortestTurn+p.sweepWork)
	}
}

// sweep is a pass of TRW-S, with momentum once plain passes have had their chance.
func (p *subproblem) sweep() {
	if 2*p.sweeps >= fixed.PlainSweeps && p.sweeps%2 == 0 {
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
	p.solver.meter.Spend(work.Visit * len(p.dual.Terms))
	return float64(unpruned) < presolveAgainShare*float64(total) && copied <= mostCopiedEntries
}

// presolveAgain hands over to the model of the labels that are left, which inherits the multipliers.
func (p *subproblem) presolveAgain() {
	p.reduced = newComponentSum(p.solver, p.dual.Model, p.dual.Domains, p.plan, p.incumbent)
	p.dual, p.momentum, p.schedule = nil, passing.Momentum{}, nil
	p.adopt(&p.reduced.bounds)
}

// ascent is the engine that goes on with the sweeps.
type ascent struct{ began int64 }

func (e *ascent) turn(p *subproblem, budget int64) engine.Report {
	meter, before := &p.solver.meter, p.dual.Bound
	start, until := meter.Spent, p.solver.endOfTurn(budget)
	if e.began == 0 {
		e.began = start
	}
	for !p.closed() && meter.Before(until) {
		p.sweep()
	}
	if !p.closed() {
		p.decode()
	}
	// A poor incumbent makes one turn's gain look small. So the sweeps are judged by where this pace would take them in
	// the work that all engines have had.
	pace := (p.dual.Bound - before) / float64(meter.Spent-start+1)
	report := engine.Report{Bound: p.dual.Bound, Priority: idlePriority}
	if p.dual.Bound+pace*float64(meter.Spent-e.began)-p.lower > stallShare*p.dualGap() {
		report.Priority = 1
	}
	if !p.closed() && p.worthPresolving() {
		p.presolveAgain()
	}
	return report
}
