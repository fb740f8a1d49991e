package starsolve

import (
	"context"

	"mrfopt/internal/soft"
	"mrfopt/internal/star"
)

// stackShare is how many times the search's stack fits in the memory limit.
const stackShare = 16

// searcher is depth-first branch and bound on labels, with a few sweeps of block ascent at each step.
type searcher struct {
	*task
	// budget is the number of steps left.
	budget int
	// stack holds the dual's state at each level.
	stack    []float64
	contrast float64
}

// search closes the task unless that takes more than budget steps.
func (t *task) search(ctx context.Context, budget int) {
	s := &searcher{task: t, budget: budget, contrast: t.Contrast()}
	if s.explore(ctx, true) {
		t.raise(inf)
	}
	t.logf("search steps %d", budget-s.budget)
}

// explore reports whether it has settled all that the dual's labels allow.
func (s *searcher) explore(ctx context.Context, root bool) bool {
	d := s.dual
	if s.budget--; s.budget < 0 || ctx.Err() != nil && !root {
		return false
	}
	var choice branching
	for round := 0; ; round++ {
		bound := s.ascend(ctx, root, round)
		if root {
			s.raise(bound)
		}
		if s.discard(bound) {
			return true
		}
		if round == 0 {
			if s.tryLabels(ctx, d.Cheapest(d.Belief)); s.discard(bound) {
				return true
			}
		}
		choice = branching{node: -1, merit: -inf}
		if banned := s.banLabels(ctx, bound, choice.consider); choice.empty {
			return true
		} else if ctx.Err() != nil {
			return false
		} else if choice.node < 0 {
			return s.settle(ctx)
		} else if banned == 0 || round >= tune("R", 1) {
			break
		}
	}
	// Either the node takes its best label, or it does not.
	level := len(s.stack)
	if 8*int64(level) > s.MemoryLimit/stackShare {
		s.cramped = true
		return false
	}
	s.stack = d.Save(s.stack)
	end := len(s.stack)
	d.Fix(choice.node, choice.label)
	settled := s.explore(ctx, false)
	d.Restore(s.stack[level:end])
	if settled {
		d.Of(d.Cost, choice.node)[choice.label] = inf
		s.stack = s.stack[:level]
		return s.explore(ctx, root)
	}
	s.stack = s.stack[:level]
	return false
}

// ascend sweeps with falling width and returns the bound.
func (s *searcher) ascend(ctx context.Context, root bool, round int) float64 {
	width := s.contrast * tunef("AW", 0.1)
	if s.matched == nil {
		width = s.contrast * tunef("AR", 0.3)
	}
	for range tune("AS", 2) {
		s.dual.Sweep(ctx, star.Step{Kernel: soft.New(width), Stride: tunef("AO", 1.4)})
		width *= tunef("AC", 0.3)
	}
	return s.dual.Bound(0, nil)
}

// branching picks the node to branch on.
type branching struct {
	node  int32
	label int
	merit float64
	// empty means that some node has no label left.
	empty bool
}

func (b *branching) consider(i int32, bounds []float64) {
	label, margin := star.Lead(bounds)
	b.empty = b.empty || bounds[label] == inf
	if merit := tunef("BM", -1) * margin; margin < inf && merit > b.merit {
		b.node, b.label, b.merit = i, label, merit
	}
}
