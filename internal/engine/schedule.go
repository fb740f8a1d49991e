package engine

import (
	"context"
	"math"

	"mrfopt/internal/engine/tune"
)

// leaderBoost multiplies the share of the engine with the highest bound, which is the likeliest to finish the proof.
var leaderBoost = tune.Value("engine.leaderBoost", 4.0)

// Schedule is a plan at work on one subproblem. After the opening, each turn goes to the engine that is furthest behind
// its share. An engine's budget is half of its work so far: short turns soon show which engine suits, and long ones waste
// little on starting.
type Schedule[P any] struct {
	subproblem  P
	leastBudget int64
	members     []member[P]
}

// member is a row with its engine, which is nil before its first turn and after its last.
type member[P any] struct {
	Row[P]
	engine Engine
	latest Report
	spent  int64
}

// Start returns a schedule that has taken no turn. Each engine's first turn gets leastBudget.
func (plan Plan[P]) Start(subproblem P, leastBudget int64) *Schedule[P] {
	s := &Schedule[P]{subproblem: subproblem, leastBudget: leastBudget, members: make([]member[P], 0, len(plan))}
	for _, row := range plan {
		if row.Share != 0 {
			s.members = append(s.members, member[P]{Row: row, latest: Report{Work: leastBudget, Bound: math.Inf(-1), Priority: 1}})
		}
	}
	return s
}

// Run takes turns while the subproblem is open, ctx has not ended, and some engine has not retired.
func (s *Schedule[P]) Run(ctx context.Context, open func() bool) error {
	for open() && ctx.Err() == nil {
		took, err := s.Step(ctx)
		if err != nil || !took {
			return err
		}
	}
	return nil
}

// Step gives one engine a turn. It takes none if all have retired.
func (s *Schedule[P]) Step(ctx context.Context) (took bool, err error) {
	for m := s.next(); m != nil; m = s.next() {
		if m.engine == nil {
			m.engine = m.New(s.subproblem)
		}
		if m.engine == nil {
			m.latest = Report{}
			continue
		}
		m.latest, err = m.engine(ctx, max(s.leastBudget, m.spent/2))
		m.spent += max(m.latest.Work, 1)
		if m.latest.Priority == 0 {
			m.engine = nil // frees its memory
		}
		return true, err
	}
	return false, nil
}

// next returns the member whose turn it is, or nil. It expects a turn to cost as much as that member's last.
func (s *Schedule[P]) next() (next *member[P]) {
	leader, soonest := s.leader(), math.Inf(1)
	for k := range s.members {
		m := &s.members[k]
		if m.latest.Priority == 0 {
			continue
		}
		if m.Share == Opening {
			return m
		}
		share := m.Share * m.latest.Priority
		if m == leader {
			share *= leaderBoost
		}
		due := float64(m.spent+m.latest.Work) / share
		if due < soonest {
			next, soonest = m, due
		}
	}
	return next
}

// leader returns the member with the highest bound among those that have not retired, or nil if none has a bound.
func (s *Schedule[P]) leader() (leader *member[P]) {
	highest := math.Inf(-1)
	for k := range s.members {
		m := &s.members[k]
		if m.latest.Priority > 0 && m.latest.Bound > highest {
			leader, highest = m, m.latest.Bound
		}
	}
	return leader
}
