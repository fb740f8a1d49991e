package infer

import (
	"context"
	"errors"
	"sync"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/unknown"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// solveAuto is exact where an LP is at hand and small enough, and dual elsewhere. It reports itself as the one it was.
func solveAuto(ctx context.Context, j *job) (outcome, error) {
	if j.hasFixedGraph() {
		j.Method = Exact
		return j.solveFixed(ctx)
	}
	found, err := j.solveStars(ctx, unknown.Options{Backend: j.optionalLP()})
	j.Method, found.unproved = Exact, Exact
	if j.used == nil && !isMostlyFixed(j.problem) {
		found.unproved = Dual
	}
	return found, err
}

func solveExact(ctx context.Context, j *job) (outcome, error) {
	if j.hasFixedGraph() {
		return j.solveFixed(ctx)
	}
	return j.solveStars(ctx, unknown.Options{Backend: j.optionalLP(), Prove: true})
}

func solveDual(ctx context.Context, j *job) (outcome, error) {
	return j.solveStars(ctx, unknown.Options{})
}

// optionalLP returns a function that loads an LP backend when first called, or gives nil if there is none.
func (j *job) optionalLP() func() backend.Backend {
	return sync.OnceValue(func() backend.Backend {
		if lp, err := j.backend(backend.LP); err == nil {
			return lp
		}
		return nil
	})
}

func (j *job) solveStars(ctx context.Context, options unknown.Options) (outcome, error) {
	if options.Backend != nil && isMostlyFixed(j.problem) {
		relaxed, done := j.solveWithoutLimits(ctx)
		if done {
			return relaxed, nil
		}
		j.floor = relaxed.bound
	}
	options.Gap, options.Size, options.Start = j.conditioned.Aim(j.Gap), j.conditioned.Size, j.incumbent.start()
	options.Workers, options.MemoryLimit, options.Log, options.Assigned = j.Workers, j.MemoryLimit, j.log, j.assigned
	if j.watched() {
		options.Report = j.report
		options.Watch = func(best func() mrf.Solution) { j.shown = best }
	}
	found, err := fromStars(unknown.Solve(ctx, j.problem, options))
	found.bound = max(found.bound, j.floor)
	return found, err
}

func solveLPStar(ctx context.Context, j *job) (outcome, error) {
	if len(j.problem.Constraints) > 0 {
		return j.solveOnce(ctx, formulation.Star)
	}
	lp, err := j.backend(backend.LP)
	if err != nil {
		return outcome{}, err
	}
	found, err := unknown.Relax(ctx, j.problem, lp, unknown.Options{Workers: j.Workers, MemoryLimit: j.MemoryLimit, Log: j.log})
	if errors.Is(err, star.ErrNotConvex) {
		return j.solveOnce(ctx, formulation.Star)
	}
	return fromStars(found, err)
}

func fromStars(found unknown.Outcome, err error) (outcome, error) {
	return outcome{solution: found.Solution, bound: found.Bound, stop: found.Stop, program: found.Program}, err
}
