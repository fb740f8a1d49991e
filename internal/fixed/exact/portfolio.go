package exact

import (
	"math"
	"math/rand/v2"

	"mrfopt/internal/engine"
)

// searchEngine is one way to improve the incumbent or the lower bound of a subproblem.
type searchEngine interface {
	// turn works for about the given budget.
	turn(p *subproblem, budget int64) turnResult
}

type turnResult struct {
	// bound is the engine's own lower bound.
	bound float64
	// priority scales the engine's share of the work. 1 is usual, and 0 retires the engine.
	priority float64
	// bytes is the memory that it holds until its next turn.
	bytes int64
	// idled is work that counts against the engine although it was not done, so that it passes its turn.
	idled int64
}

var retire = turnResult{bound: -inf}

// failures counts an engine's tries since it last improved the incumbent.
type failures int

// count ends a try, which began with an incumbent of the given energy.
func (f *failures) count(p *subproblem, before float64) {
	*f++
	if p.upper < before-p.solver.tolerance {
		*f = 0
	}
}

// engineKind is a row of allEngines.
type engineKind struct {
	name   engine.Name
	create func() searchEngine
	// share is its weight in the division of the work.
	share float64
	// optimism scales the doublings of work that the trend of its bound needs to close the gap, since a search often
	// ends sooner than that. It is 0 for an engine that does not aim at a proof.
	optimism float64
	// outer says that it does not run on windows and tiles: it would start such subproblems itself, or gain too little.
	outer bool
	// findsFirst says that it helps to find a first labelling.
	findsFirst bool
	// companion names an engine that works beside its long turns.
	companion engine.Name
}

// portfolio divides the work on a subproblem among engines. None wins on every family of models, so each gets some, and
// the one whose bound promises to close the gap first gets more. An engine's turns grow with the work it has done.
type portfolio struct {
	members []member
	random  *rand.Rand
	// patience is the work that an engine may do before it can count as hopeless.
	patience int64
	// searchMayEnd says that the bucket engine has found the model narrow or dense, as those are that searches prove.
	searchMayEnd bool
	// Penalties up to unavoidablePenalty have been proved unavoidable.
	unavoidablePenalty float64
}

// member is an engine with its history.
type member struct {
	kind   *engineKind
	engine searchEngine
	latest turnResult
	// spent is the work of all its turns, and lastSpent that of the latest.
	spent, lastSpent int64
	// trend is the rise of its bound for each doubling of the work, up to the checkpoint.
	trend, checkpointBound float64
	checkpointSpent        int64
}

func newPortfolio(p *subproblem) *portfolio {
	links := p.dual.LinkCount()
	f := &portfolio{random: rand.New(rand.NewPCG(1, uint64(links))), patience: leastPatience + patiencePerLink*int64(links)}
	for k := range p.solver.engines {
		kind := &p.solver.engines[k]
		if (p.allowed == everyEngine || !kind.outer) && (kind.findsFirst || !p.solver.options.FirstFeasible) {
			firstTurn := shortestTurn + sweepsPerFirstTurn*p.sweepWork
			f.members = append(f.members, member{kind: kind, engine: kind.create(), latest: turnResult{priority: 1}, lastSpent: firstTurn})
		}
	}
	return f
}

// step gives one engine a turn.
func (f *portfolio) step(p *subproblem) {
	s, m := p.solver, f.next(p)
	if m == nil {
		s.meter.Stopped, s.outOfMemory = true, true
		return
	}
	companion := f.companionOf(p, m)
	if companion != nil {
		f.turnTogether(p, m, companion)
	} else {
		f.turn(p, m)
	}
}

func (f *portfolio) turn(p *subproblem, m *member) {
	s, before := p.solver, p.solver.meter.Spent
	var result turnResult
	s.account(m.kind.name, &p.bounds, func() { result = m.engine.turn(p, max(shortestTurn, m.spent/2)) })
	f.settle(p, m, s.meter.Spent-before, result)
}

// settle records an engine's turn, and retires it if it then holds too much memory, alone or with all the others.
func (f *portfolio) settle(p *subproblem, m *member, work int64, result turnResult) {
	s := p.solver
	growth := result.bytes - m.latest.bytes
	if result.bytes > s.room(engineMemory) || growth > 0 && !s.inTurn && s.bytes+growth > s.room(allEnginesMemory) {
		result = retire
	}
	if result.priority == 0 {
		m.engine, result.bytes = nil, 0
	}
	if !s.inTurn {
		s.bytes += result.bytes - m.latest.bytes
	}
	m.record(work+result.idled+1, result)
	p.bytes = 0
	for k := range f.members {
		p.bytes += f.members[k].latest.bytes
	}
}

// next returns the engine that is furthest behind its share. It returns nil if all have stalled or retired, which those
// that can prove do only for want of memory.
func (f *portfolio) next(p *subproblem) (next *member) {
	cutoff, soonest, hope := p.cutoff, inf, false
	for k := range f.members {
		if !f.members[k].lags(p, favouriteLag) {
			soonest = min(soonest, f.members[k].forecast(cutoff))
		}
		hope = hope || f.members[k].latest.priority > stalledPriority
	}
	least := inf
	for k := 0; k < len(f.members) && hope; k++ {
		m := &f.members[k]
		share := m.kind.share * m.latest.priority
		if f.isHopeless(p, m) {
			share *= hopelessShare
		} else if soonest < inf && m.forecast(cutoff) == soonest {
			share *= favouriteBoost
		}
		due := float64(m.spent+m.lastSpent) / share
		if due < least {
			next, least = m, due
		}
	}
	return next
}

// spent returns the work of all finished turns.
func (f *portfolio) spent() (total int64) {
	for k := range f.members {
		total += f.members[k].spent
	}
	return total
}

func (m *member) record(work int64, result turnResult) {
	m.spent, m.lastSpent, m.latest = m.spent+work, work, result
	if float64(m.spent) <= checkpointGrowth*float64(m.checkpointSpent) {
		return
	}
	m.trend = 0
	if m.checkpointSpent > 0 && m.checkpointBound > -inf && result.bound > m.checkpointBound {
		m.trend = (result.bound - m.checkpointBound) / math.Log2(float64(m.spent)/float64(m.checkpointSpent))
	}
	m.checkpointSpent, m.checkpointBound = m.spent, result.bound
}

// isHopeless reports whether an engine that aims at a proof has fallen far behind the others, and will not catch up.
func (f *portfolio) isHopeless(p *subproblem, m *member) bool {
	return m.kind.optimism > 0 && m.spent > f.patience && m.lags(p, hopelessLag) &&
		m.forecast(p.cutoff) > math.Log2(float64(m.spent))+hopelessDoublings
}

// lags reports whether the engine's own gap is more than so many times the subproblem's.
func (m *member) lags(p *subproblem, times float64) bool {
	return p.cutoff-m.latest.bound > times*(p.cutoff-p.lower)
}

// forecast returns the logarithm of the work at which the engine's bound should reach the cutoff.
func (m *member) forecast(cutoff float64) float64 {
	if m.kind.optimism == 0 || m.latest.priority == 0 || m.trend == 0 {
		return inf
	}
	return math.Log2(float64(m.spent)) + m.kind.optimism*(cutoff-m.latest.bound)/m.trend
}
