package infer

import (
	"context"
	"time"

	"mrfopt/internal/analysis/conflict"
	"mrfopt/mrf"
)

const (
	// The search for a conflict gets conflictTime and conflictEffort times what the proof took, within the time limit.
	conflictTime, conflictEffort = 2 * time.Second, 3
	// One solve of a part gets partShare of what is left.
	partShare = 0.25
)

// findConflict explains why p, as the user gave it, is infeasible.
func (j *job) findConflict(ctx context.Context, p *mrf.Problem) *mrf.Conflict {
	defer j.log.Start("conflict").Stop(int64(len(p.Unary)))
	ctx, cancel := j.withTimeLimit(ctx)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, conflictTime+conflictEffort*time.Since(j.began))
	defer cancel()
	return conflict.Find(ctx, p, j.provesInfeasible(ctx))
}

// provesInfeasible returns the test for the parts of a problem.
func (j *job) provesInfeasible(ctx context.Context) func(*mrf.Problem) bool {
	return func(part *mrf.Problem) bool {
		turn, cancel := withShareOfTime(ctx, partShare)
		defer cancel()
		inner := j.helper(part)
		if j.Method == MILP { // It also proves what follows from parity.
			inner.Method, inner.Backend, inner.BackendOptions = MILP, j.Backend, j.BackendOptions
		}
		found, _ := inner.optimum(turn) // A solve that failed proves nothing.
		return found.Status == mrf.Infeasible
	}
}
