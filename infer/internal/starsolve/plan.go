package starsolve

import (
	"context"

	"mrfopt/backend"
	"mrfopt/internal/star"
)

const (
	// searchNodes is the size up to which a search in Go is quicker than setting up an LP.
	searchNodes = 16
	// proofNodes is the size beyond which the simplex method is slower than block ascent at closing the gap.
	proofNodes = 5000
)

// start gives the task a good answer and bound in time near linear in its size. That settles most small tasks.
func (t *task) start(ctx context.Context) {
	switch {
	case !t.open():
	case t.IsMatching():
		s, bound := t.SolveMatching(ctx)
		t.offer(s)
		if ctx.Err() == nil {
			bound = s.Energy
		}
		t.raise(bound)
	case t.Nodes() <= searchNodes && !t.AlwaysLP:
		t.newDual()
		t.search(ctx, tune("SB", 300))
	default:
		t.newDual()
		t.anneal(ctx, quickSchedule)
	}
	if !t.open() {
		t.dual = nil
	}
}

func (t *task) newDual() {
	t.dual, t.width = star.NewDual(t.Model, t.workers), t.Contrast()
	const sparse = 10 // edges a node
	if len(t.Edges) <= sparse*t.Nodes() {
		t.dual.ActivateAll()
	}
}

// finish works on an open task until it is closed or exhausted, or ctx ends.
func (t *task) finish(ctx context.Context) error {
	if lp := t.backend(); lp != nil && t.Nodes() <= proofNodes && tune("NOLP", 0) == 0 {
		return t.branchAndPrice(ctx, lp)
	}
	t.anneal(ctx, slowSchedule)
	t.improve(ctx)
	if t.Prove && t.open() {
		t.search(ctx, 1<<62)
	}
	t.exhausted = ctx.Err() == nil
	return nil
}

func (t *task) backend() backend.Backend {
	if t.Backend == nil {
		return nil
	}
	return t.Backend()
}

func (t *task) improve(ctx context.Context) {}
