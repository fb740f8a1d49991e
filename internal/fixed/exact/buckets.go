package exact

import (
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/tune"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/passing"
)

var (
	// firstBucketWork is the first turn's work on tables, for each link. The search gets searchShare times that of any turn.
	firstBucketWork = tune.Value("fixed.firstBucketWork", 1000.0)
	searchShare     = tune.Value("fixed.searchShare", 2.0)
	// Mini-buckets bound a model poorly if elimination would make wideVisits and its nodes have denseLinks each.
	wideVisits = tune.Value("fixed.wideVisits", 1e18)
	denseLinks = tune.Value("fixed.denseLinks", 12)
	// Backward passes go on while each closes leastPassGain of the gap.
	leastPassGain = tune.Value("fixed.leastPassGain", 0.3)
)

// bucketEngine solves by bucket elimination (Dechter, 1999) where that is cheap, and otherwise by AND/OR search under
// the bounds of mini-buckets. Each turn starts afresh, with a better order, larger mini-buckets and a longer search.
type bucketEngine struct {
	orders orderSearch
	turns  int
	// onePass says that backward passes have gained too little to be tried again.
	onePass bool
}

func (e *bucketEngine) turn(p *subproblem, budget int64) engine.Report {
	s, nodes := p.solver, len(p.dual.Unary)
	if nodes > mostOrderedNodes {
		return engine.Retired
	}
	if int64(nodes*nodes/2) > s.room() { // the bits of a few orders
		p.outOfMemory = true
		return engine.Retired
	}
	e.turns++
	tableWork := max(s.firstBucketWork*float64(p.dual.LinkCount()), 2*float64(budget))
	e.orders.improve(p.dual.Model, &s.meter, p.random, tableWork)
	if s.meter.Stopped {
		return engine.Retired
	}
	report := engine.Report{Bound: -inf, Priority: 1}
	p.wide = e.orders.best.visits > wideVisits
	if p.wide && p.dual.LinkCount() > denseLinks*nodes {
		p.wide, report.Priority = false, idlePriority
		if e.turns == 1 {
			report.Work = int64(tableWork)
			return report
		}
	}
	b := e.plan(p, tableWork)
	if b == nil {
		p.outOfMemory = true
		return engine.Retired
	}
	report.Bound = e.computeTables(p, b, tableWork)
	p.solved = p.solved || !b.split && !s.meter.Stopped
	if !p.closed() {
		newAndOrSearch(b).run(p, report.Bound, s.meter.Spent+int64(searchShare*tableWork))
	}
	return report
}

// plan returns mini-buckets that take about the given work and fit in memory, or nil if none fit.
func (e *bucketEngine) plan(p *subproblem, tableWork float64) *miniBuckets {
	order, room := e.orders.best, float64(p.solver.turnRoom()/8)
	limit := min(tableWork/work.Label, 4*room) / float64(len(p.dual.Unary))
	if order.visits <= tableWork {
		b := planMiniBuckets(p.solver, p.dual, order, inf)
		if b.entries <= room {
			return b
		}
	}
	for ; ; limit /= 2 {
		b := planMiniBuckets(p.solver, p.dual, order, limit)
		if b.entries <= room {
			return b
		}
		if limit < 1 {
			return nil
		}
	}
}

// computeTables fills the mini-buckets, and passes backward and forward over them while that closes much of the gap.
// It returns their bound.
func (e *bucketEngine) computeTables(p *subproblem, b *miniBuckets, tableWork float64) (bound float64) {
	// A backward pass costs several forward ones. Most searches end in two turns, and exact elimination may come next.
	passes := b.split && e.turns > 2 && b.order.visits > 4*tableWork && p.cutoff < inf && !e.onePass
	b.allocate()
	bound = b.forward(false)
	for pass, gain := 0, inf; !p.solver.meter.Stopped; pass++ {
		p.offer(b.complete(passing.Unlabelled(len(b.buckets))))
		p.raise(bound)
		slow := gain < leastPassGain*(p.cutoff-bound)
		e.onePass = e.onePass || slow && pass == 1
		if !passes || slow || p.closed() {
			break
		}
		b.backward(p.cutoff - bound)
		next := b.forward(true)
		bound, gain = next, next-bound
	}
	return bound
}
