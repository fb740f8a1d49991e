package unknown

import (
	"context"
	"errors"
	"slices"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/unknown/master"
	"mrfopt/internal/unknown/star"
)

// lpSearch is branch, cut and price. Each of its explorers has an LP of its own.
type lpSearch struct {
	tree
	solver backend.Backend
	lps    []*lpExplorer
	// rootCost has the labels that a better answer may use, and rootBounds the root's bound under each.
	rootCost, rootBounds []float64
	history              pseudoCosts
}

// restriction is what a node of the LP search adds to its parent's: it bans some labels, and may decide an edge.
type restriction struct {
	parent *restriction
	banned []int32
	edge   int32
	state  star.EdgeState
	// countRows has the limits that the path has set on the number of nodes with a label.
	countRows []*master.Cut
	// origin is the branching that made it, for pseudo-costs.
	origin branching
}

// lpBytes estimates the memory that an LP of the subproblem takes.
func (s *subproblem) lpBytes() int64 {
	return formulation.Memory(master.EstimateSize(s.model, s.firstColumns()))
}

// searchByLP solves about count more nodes of the LP search, and reports whether that has more to do. closeLPSearch must follow.
func (s *subproblem) searchByLP(ctx context.Context, count int) (more bool, err error) {
	if !s.gap.open() || ended(ctx) {
		return false, nil
	}
	if s.lpSearch == nil {
		s.lpSearch, err = s.startLPSearch(ctx)
	}
	if s.lpSearch == nil {
		return false, err
	}
	return s.lpSearch.solveNodes(ctx, count)
}

// startLPSearch returns nil if there is no backend, or too little memory.
func (s *subproblem) startLPSearch(ctx context.Context) (*lpSearch, error) {
	t := &lpSearch{solver: s.shared.lpSolver()}
	if t.solver == nil {
		return nil, nil
	}
	if s.lpBytes() > s.memory {
		s.outOfMemory = true
		return nil, nil
	}
	s.findStep()
	t.tree = tree{
		subproblem: s, name: lpSearchEngine, symmetry: s.model.Symmetry(), turn: lpTurn, addExplorer: t.copyFirstLP, afterRound: t.learn,
		explorerBytes: s.lpBytes(), nodeBytes: int64(len(s.model.Unary)), // A path bans many labels, and shares most of them.
	}
	first := s.fork(s.dual.Clone())
	bound := first.dual.Bound(ctx, 0, nil)
	if isFinite(bound) {
		first.banLabels(ctx, bound, nil)
		first.banEdges(ctx, bound)
		first.dual.Compact()
	}
	if err := t.addLP(ctx, first, first.promisingColumns(ctx), s.rootCuts); err != nil {
		return nil, err
	}
	t.rootCost, t.history = slices.Clone(first.dual.Cost), newPseudoCosts(len(s.model.Unary))
	t.queue.Add(&treeNode{bound: s.gap.lower, restriction: new(restriction)})
	return t, nil
}

// promisingColumns returns the columns for a first LP: those that block ascent finds nearly tight, and the incumbent's.
func (s *subproblem) promisingColumns(ctx context.Context) []star.Column {
	var columns []star.Column
	if isFinite(s.dual.Bound(ctx, 0, nil)) {
		columns = s.dual.ActiveColumns(ctx, s.reach())
	}
	star.SortColumns(columns)
	columns = columns[:min(len(columns), s.firstColumns())]
	best := s.gap.best
	for _, e := range best.Edges {
		a, b := best.Labels[s.model.End(e, 0)], best.Labels[s.model.End(e, 1)]
		columns = append(columns, star.Column{Edge: e, Labels: [2]uint16{uint16(a), uint16(b)}})
	}
	return columns
}

// addLP adds an explorer on a fork of the subproblem.
func (t *lpSearch) addLP(ctx context.Context, fork *subproblem, columns []star.Column, cuts []*master.Cut) error {
	lp, err := master.Open(ctx, t.solver, fork.dual, columns, cuts)
	if err != nil {
		return err
	}
	l := &lpExplorer{subproblem: fork, tree: t, lp: lp}
	t.lps, t.explorers = append(t.lps, l), append(t.explorers, &explorer{subproblem: fork, expand: l.expand})
	return nil
}

// copyFirstLP adds an explorer that starts with the first one's columns and cuts.
func (t *lpSearch) copyFirstLP(ctx context.Context) error {
	first := t.lps[0]
	first.enter(nil)
	return t.addLP(ctx, first.fork(first.dual.Clone()), first.lp.Columns(), first.lp.Cuts(patience))
}

// learn takes in the explorers' pseudo-costs, and bans the labels that the root's bounds now rule out.
func (t *lpSearch) learn() {
	for _, l := range t.lps {
		for _, seen := range l.observations {
			t.history.observe(seen)
		}
		l.observations = l.observations[:0]
	}
	for slot, bound := range t.rootBounds {
		if t.rootCost[slot] < inf && t.gap.prune(bound) {
			t.rootCost[slot] = inf
		}
	}
}

// closeLPSearch frees the LPs, if there are any.
func (s *subproblem) closeLPSearch() error {
	if s.lpSearch == nil {
		return nil
	}
	var failures []error
	for _, l := range s.lpSearch.lps {
		s.shared.noteProgram(l.lp.Size())
		failures = append(failures, l.lp.Close())
	}
	s.lpSearch = nil
	return errors.Join(failures...)
}
