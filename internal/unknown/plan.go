package unknown

import (
	"context"
	"errors"

	"mrfopt/internal/engine"
)

// Solve first tries the assignment on the whole problem. The plans below are for the components that it leaves open.

// opening gives a component an answer and a bound, in time near linear in its size. That settles most small ones.
// Every component has its opening before any has more.
var opening = engine.NewPlan("unknown", []engine.Row[*subproblem]{
	// Exact, if the edges decide the labels or no label is in question.
	{Name: matchingEngine, New: newMatching, Share: engine.Opening},
	// An answer at once, if the ascent will take long and the assignment has given none.
	{Name: greedyEngine, New: newGreedy, Share: engine.Opening},
	// A short annealing of the multipliers, rounded to an answer. A tiny component gets a brief search instead.
	{Name: ascentEngine, New: newAscent, Share: engine.Opening},
	// More roundings, if costs have so many ties that the bound is likely to be exact.
	{Name: roundingEngine, New: newRounding, Share: engine.Opening},
})

// proof closes the gap that the opening has left. The first four engines raise the bound, and of the two searches the one with
// the better bound gets more work. The others improve the answer, and get less as the gap narrows and as they fail.
var proof = engine.NewPlan("unknown", []engine.Row[*subproblem]{
	// Branch and bound on labels, with bounds from a few sweeps of ascent. For small components.
	{Name: sweepSearchEngine, New: newSweepSearch, Share: 1},
	// A long annealing, and then exact solves of only the ambiguous pieces. For large sparse components.
	{Name: coreEngine, New: newCore, Share: 1},
	// The long annealing alone, for the bound of a component that has no search, no core and no backend.
	{Name: longAscentEngine, New: newLongAscent, Share: 1},
	// Branch, cut and price on the whole component, once the core has retired. It needs a backend.
	{Name: lpSearchEngine, New: newLPSearch, Share: 1},
	// Belief propagation, which relabels whole tracks. For large components with two-sided ports and no fixed terms.
	{Name: propagationEngine, New: newPropagation, Share: 0.6},
	// An assignment that lays and removes whole tracks. For components whose ports split into two sides.
	{Name: relinkingEngine, New: newRelinking, Share: 0.1},
	// Searches of small regions, with the rest of the answer held still. For large sparse components.
	{Name: regionEngine, New: newRegions, Share: 0.3},
	// Searches with half of the labels held still. Once the core has retired, and not after an assignment.
	{Name: mutationEngine, New: newMutations, Share: 0.25},
})

// open runs the opening.
func (s *subproblem) open(ctx context.Context) error {
	err := opening.Start(s, shortestTurn).Run(ctx, s.gap.open)
	s.releaseIfClosed()
	return err
}

// prove works on an open subproblem until it is closed or exhausted, it has done about the given work, or ctx ends.
func (s *subproblem) prove(ctx context.Context, budget int64) error {
	if s.dual == nil {
		s.newDual(ctx)
	}
	s.provers, s.inCore = 0, false
	before := s.work()
	goOn := func() bool { return s.gap.open() && s.work()-before < budget }
	err := errors.Join(proof.Start(s, shortestTurn).Run(ctx, goOn), s.closeLPSearch())
	if err == nil && goOn() && s.mustSearch() { // The last resort, where no LP can be used.
		s.searchWhile(ctx, func(int) bool { return goOn() && s.mustSearch() })
	}
	s.exhausted = goOn() && !ended(ctx)
	s.releaseIfClosed()
	return err
}

// mustSearch reports whether a search must go on however long it takes: for a proof that is asked for, or for any answer.
func (s *subproblem) mustSearch() bool { return s.needsProof || s.gap.best.Energy == inf }

// startsFromAssignment reports whether the assignment has left its multipliers and an answer.
func (s *subproblem) startsFromAssignment() bool { return s.prices != nil }

// isDense reports whether a good share of all pairs of nodes have an edge.
func (s *subproblem) isDense() bool {
	return denseShare*len(s.model.Edges) >= s.model.Nodes()*s.model.Nodes()
}

// isSmall reports whether the sweep search can beat the LP. It can on more nodes if one choice settles many others.
func (s *subproblem) isSmall() bool {
	nodes := s.model.Nodes()
	return (nodes <= smallNodes || nodes <= 2*smallNodes && s.isDense()) && s.dual.FullSweepWork() <= smallSweepWork
}

// hasCore reports whether the ascent is likely to settle most nodes.
func (s *subproblem) hasCore() bool {
	return s.model.Nodes() >= coreNodes && len(s.model.Edges) <= coreEdgesPerNode*s.model.Nodes()
}

// gapPerNode is in units of the scale of the costs.
func (s *subproblem) gapPerNode() float64 {
	return (s.gap.best.Energy - s.gap.lower) / s.scale / float64(s.model.Nodes())
}
