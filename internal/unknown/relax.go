package unknown

import (
	"context"
	"errors"

	"mrfopt/backend"
	"mrfopt/internal/engine/memory"
	"mrfopt/internal/unknown/master"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// Relax solves the star LP of p by column generation. Its answer is the LP's likeliest labels with their best edges.
// Of the options it uses the workers, the memory limit and the log. It may fail with star.ErrNotConvex.
func Relax(ctx context.Context, p *mrf.Problem, solver backend.Backend, options Options) (Outcome, error) {
	_ = options.takeMemory(p) // The refusal comes once the LP's need is known too.
	compiled, err := star.CompileUntightened(ctx, p)
	if err != nil {
		return Outcome{}, err
	}
	if compiled.Offset == inf {
		return Outcome{Bound: inf}, nil
	}
	shares, err := compiled.RemoveDominatedLabels(ctx)
	if err != nil {
		return Outcome{}, err
	}
	bound := compiled.LeastTermCosts()
	for _, share := range shares {
		bound += share
	}
	// With no incumbent, nothing is pruned.
	s := newSubproblem(compiled.Model, nil, star.Solution{Energy: inf}, bound)
	s.workers, s.log = options.Workers, options.Log
	if _, err := memory.Take(options.MemoryLimit, s.lpBytes(), "the star LP"); err != nil {
		return Outcome{}, err
	}
	s.newDual(ctx)
	s.anneal(ctx, unrounded(shortSchedule))
	labels := compiled.Cheapest(s.dual.Belief)
	var outcome Outcome
	if s.gap.open() && !ended(ctx) && compiled.Nodes() > 0 {
		end := s.begin(relaxationEngine)
		lp, err := master.Open(ctx, solver, s.dual, s.promisingColumns(ctx), nil)
		if err != nil {
			return Outcome{}, err
		}
		bounds, err := lp.Solve(ctx, inf, 0)
		if err = errors.Join(err, lp.Close()); err != nil {
			return Outcome{}, err
		}
		s.gap.raise(bounds.Best)
		end()
		if lp.X != nil {
			labels = compiled.Likeliest(lp.X)
		}
		outcome.Program = lp.Size()
	}
	outcome.Solution, outcome.Bound = compiled.Answer(compiled.MatchOrRepair(ctx, labels)), compiled.Offset+s.gap.lower
	return outcome, nil
}
