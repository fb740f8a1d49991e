package exact

import (
	"math/rand/v2"

	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/work"
)

// bucketEngine solves by bucket elimination (Dechter, 1999) where that is cheap, and otherwise by AND/OR search under
// the bounds of mini-buckets. Each turn starts afresh, with a better order, larger mini-buckets and a longer search.
type bucketEngine struct {
	order         *eliminationOrder
	orders, turns int
	// budget is the work of this turn's tables. Ordering and search get shares of it.
	budget float64
	// bound is the engine's best, and rise what the last turn added to it.
	bound, rise float64
	// onePass says that backward passes have gained too little to be tried again.
	onePass bool
}

func (e *bucketEngine) turn(p *subproblem, _ int64) turnResult {
	s, nodes := p.solver, int64(len(p.dual.Unary))
	orderBytes := nodes * nodes / 8
	if nodes > mostOrderedNodes || 4*orderBytes > s.room(engineMemory) {
		return retire
	}
	e.turns++
	e.budget = min(bucketWorkGrowth*e.budget, mostBucketWork)
	if e.order == nil {
		e.budget, e.bound, e.rise = s.firstBucketWork*float64(p.dual.LinkCount()), -inf, inf
	}
	e.improveOrder(p, s.meter.Spent+int64(orderingShare*e.budget))
	if s.meter.Stopped {
		return retire
	}
	// Mini-buckets bound a wide and dense model poorly, so the other engines go first.
	dense := e.order.visits > hopelessVisits && p.dual.LinkCount() > denseLinksPerNode*int(nodes)
	p.portfolio.searchMayEnd = dense || e.order.visits <= hopelessVisits
	priority := 1.0
	if dense {
		priority = densePriority
	}
	if dense && e.turns == 1 {
		return turnResult{bound: -inf, priority: priority, bytes: orderBytes, idled: int64(e.budget)}
	}
	b := e.plan(p)
	if b == nil {
		return retire
	}
	before := e.bound
	bound := e.computeTables(p, b)
	p.solved = p.solved || !b.split && !s.meter.Stopped
	if !p.closed() {
		e.search(p, newAndOrSearch(b), bound)
	}
	e.rise = e.bound - before
	return turnResult{bound: e.bound, priority: priority, bytes: orderBytes}
}

// improveOrder tries orders until the work is reached, or elimination has become cheaper than trying on.
func (e *bucketEngine) improveOrder(p *subproblem, until int64) {
	s, m := p.solver, p.dual.Model
	for start := s.meter.Spent; !s.meter.Stopped; {
		if e.order != nil && (e.orders >= mostOrders || s.meter.Spent >= until || e.order.visits <= visitsPerOrderingWork*float64(s.meter.Spent-start)) {
			return
		}
		if e.orders%levelOrderPeriod == 0 {
			e.consider(newEliminationOrder(m, &s.meter, levelOrder(m, p.portfolio.random.IntN(len(m.Unary)))))
		}
		if e.orders == 0 && e.order.visits <= float64(until-start) {
			e.orders++
			continue
		}
		count := 1
		if until-start >= ordersAtOnce*shortestForkTurn && e.orders > 0 && e.orders%ordersAtOnce == 0 {
			count = ordersAtOnce
		}
		orders, seed := make([]*eliminationOrder, count), p.portfolio.random.Uint64()
		s.meter.For(s.options.Workers, count, func(k int, meter *work.Meter) {
			nodes := minFillOrder(m, meter, rand.New(rand.NewPCG(seed, uint64(k))), minFillNoise[(e.orders+k)%len(minFillNoise)])
			if !meter.Stopped {
				orders[k] = newEliminationOrder(m, meter, nodes)
			}
		})
		for _, order := range orders {
			e.consider(order)
		}
		e.orders += count
	}
}

// consider keeps an order, which may be nil, if it is the best so far.
func (e *bucketEngine) consider(order *eliminationOrder) {
	if order != nil && (e.order == nil || order.visits < e.order.visits) {
		e.order = order
	}
}

// plan returns mini-buckets that take about the budget and fit in memory, or nil if none fit.
func (e *bucketEngine) plan(p *subproblem) *miniBuckets {
	room, modelEntries := float64(p.solver.turnRoom(engineMemory)/8), 0.0
	for f := range p.dual.Terms {
		modelEntries += float64(len(p.dual.Terms[f].Table))
	}
	if modelEntries >= room {
		return nil
	}
	affordable := eliminationShare * e.budget
	if e.rise < p.cutoff-e.bound { // the search will not end within this turn
		affordable *= bucketWorkGrowth
	}
	if e.order.visits <= affordable {
		b := planMiniBuckets(p, e.order, inf)
		if b.entries <= room {
			return b
		}
	}
	for limit := min(e.budget/workPerBucketEntry, 4*room) / float64(len(p.dual.Unary)); ; limit /= 2 {
		b := planMiniBuckets(p, e.order, limit)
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
func (e *bucketEngine) computeTables(p *subproblem, b *miniBuckets) (bound float64) {
	// A backward pass costs several forward ones, so it is not worth making if exact elimination costs no more.
	passes := b.split && e.turns >= firstTurnWithPasses && e.order.visits > bucketWorkGrowth*e.budget
	b.allocate()
	bound = b.forward(false)
	for pass, gain := 0, inf; !p.solver.meter.Stopped; pass++ {
		p.offer(b.complete(passing.Unlabelled(len(b.buckets))))
		e.raise(p, bound)
		slow := gain < leastPassGain*(p.cutoff-bound)
		e.onePass = e.onePass || slow && pass == 1
		if !passes || slow || e.onePass || pass == mostPasses || p.cutoff == inf || p.closed() {
			break
		}
		b.backward(p.cutoff - bound)
		next := b.forward(true)
		bound, gain = next, next-bound
	}
	return bound
}

func (e *bucketEngine) raise(p *subproblem, bound float64) {
	e.bound = max(e.bound, bound)
	p.raise(bound)
}

// search first looks for a better incumbent. It then deepens iteratively (Korf, 1985): it proves ever higher bounds,
// each for a few times the work of the last.
func (e *bucketEngine) search(p *subproblem, search *andOrSearch, bound float64) {
	meter, budget := &p.solver.meter, searchShare*e.budget
	searchBelow := func(cutoff float64, until int64) {
		whole := cutoff >= p.cutoff
		labels, value := search.run(bound, cutoff, until)
		if meter.Stopped && labels != nil { // A longer search would pass through them too, so they may be kept as they are.
			p.keep(labels, p.dual.Energy(labels))
		}
		p.offer(labels)
		if !search.aborted {
			e.raise(p, value)
			p.solved = p.solved || whole || labels != nil
		}
	}
	until := meter.Spent + int64(budget)
	if p.cutoff == inf {
		searchBelow(inf, until)
		return
	}
	searchBelow(p.cutoff, meter.Spent+int64(incumbentShare*budget))
	rise, last := firstRiseShare*(p.cutoff-p.lower), int64(0)
	for !p.closed() && meter.Before(until) {
		start := meter.Spent
		searchBelow(min(p.cutoff, p.lower+rise+2*p.solver.tolerance), until)
		spent := meter.Spent - start
		switch {
		case search.aborted:
			return
		case spent < leastDeepening*last || float64(spent) < negligibleSearch*budget:
			rise *= 2
		case spent > mostDeepening*last && last > 0:
			rise /= 2
		}
		last = spent
	}
}
