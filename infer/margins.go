package infer

import (
	"context"
	"errors"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/exact"
	"mrfopt/internal/unknown"
	"mrfopt/mrf"
)

// marginShare is the part of the tolerance that the search for margins may use, once for the answer and twice for each
// margin. The answer's own gap takes the rest.
const marginShare = 0.03

// marginGoal returns the goal of all margins, to the job's gap.
func (j *job) marginGoal() margin.Goal {
	tolerance := max(marginShare*mrf.Tolerance, j.Gap) * j.conditioned.Size(j.best.energy)
	return margin.Goal{Tolerance: tolerance, Gap: j.best.energy - j.bound, Workers: j.Workers}
}

// margins bounds how much each label, and the other decision on each of some pairs, raises the energy of the job's
// answer, in the terms of the conditioned problem. If ctx ends, it returns the bounds so far. The table is nil if there
// are none, or if there are constraints or huge costs, which the solvers' margins do not allow for.
func (j *job) margins(ctx context.Context, pairs []int, goal margin.Goal) (*margin.Table, error) {
	if _, forgiven := j.rounding(); !forgiven || len(j.problem.Constraints) > 0 {
		return nil, nil
	}
	table, err := j.solverMargins(ctx, pairs, goal)
	if errors.Is(err, ErrTooLarge) { // The answer may have come from a solver that needs less.
		return nil, nil
	}
	return table, unlessStopped(ctx, err)
}

func (j *job) solverMargins(ctx context.Context, pairs []int, goal margin.Goal) (*margin.Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if p := j.asFixedGraph(); p != nil && len(pairs) == 0 {
		options := exact.Options{Goal: fixed.Goal{Start: j.best.solution.Labels}, MemoryLimit: j.MemoryLimit, Workers: j.Workers}
		return exact.Margins(ctx, p, options, j.work, goal)
	}
	options := unknown.Options{Backend: j.optionalLP(), Prove: j.prove, Start: &j.best.solution, Workers: j.Workers, MemoryLimit: j.MemoryLimit}
	return unknown.Margins(ctx, j.problem, pairs, options, goal)
}

// asFixedGraph returns a problem with a fixed graph in which every labelling has the same least energy as in the job's,
// or nil. Its margins are from the job's answer only if that has the best edges, which a closed gap ensures.
func (j *job) asFixedGraph() *mrf.Problem {
	if j.hasFixedGraph() {
		return j.problem
	}
	if !isMostlyFixed(j.problem) || j.bound < j.best.energy {
		return nil
	}
	relaxed, binding := withoutLimits(j.problem), limitedPairs(j.problem) > 0
	if binding || !exact.Accepts(relaxed) {
		return nil
	}
	return relaxed
}

// unlessStopped returns err, or nil if it only says that ctx has ended.
func unlessStopped(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}
