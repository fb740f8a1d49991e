package unknown

import (
	"context"
	"sync"

	"mrfopt/internal/unknown/star"
)

// sweepExplorer expands the nodes of the sweep search: branch and bound on labels, with a few sweeps of block ascent at each node.
type sweepExplorer struct {
	*subproblem
	symmetry star.Symmetry
	// current is the open node in whose state the dual is, or nil.
	current *treeNode
}

// snapshots has those of solved nodes, for their memory.
var snapshots = sync.Pool{New: func() any { return new(star.Snapshot) }}

// newSweepTree starts a sweep search on the given dual, in which it leaves bans.
func (s *subproblem) newSweepTree(dual *star.Dual) *tree {
	t := &tree{subproblem: s, name: sweepSearchEngine, symmetry: s.model.Symmetry(), turn: sweepTurn, nodeBytes: 2 * dual.SnapshotBytes()}
	add := func(own *subproblem) *sweepExplorer {
		e := &sweepExplorer{subproblem: own, symmetry: t.symmetry}
		t.explorers = append(t.explorers, &explorer{subproblem: own, expand: e.expand})
		return e
	}
	first := add(s.fork(dual))
	t.queue.Add(first.saved(treeNode{bound: s.gap.lower}))
	t.addExplorer = func(context.Context) error {
		add(s.fork(dual.Clone()))
		return nil
	}
	return t
}

// search solves about count nodes of a new sweep search, which leaves bans in the subproblem's dual.
func (s *subproblem) search(ctx context.Context, count int) {
	_, _ = s.newSweepTree(s.dual).solveNodes(ctx, count) // Only a backend can fail.
}

// searchWhile runs a sweep search on a dual of its own, for as long as goOn says so, given the nodes solved.
func (s *subproblem) searchWhile(ctx context.Context, goOn func(solved int) bool) {
	if !s.gap.open() {
		return
	}
	dual := s.dual.Clone()
	defer dual.Release()
	t := s.newSweepTree(dual)
	for more := true; more && goOn(t.solved); {
		more, _ = t.solveNodes(ctx, 1)
	}
}

// expand makes two children: one in which the chosen node takes its label, and one in which it refuses that label and its twins.
func (e *sweepExplorer) expand(ctx context.Context, node *treeNode) ([]*treeNode, error) {
	if node != e.current {
		e.dual.Restore(node.dual)
	}
	e.current = nil
	choice, settled := e.examine(ctx, node)
	if ended(ctx) {
		return nil, nil
	}
	snapshots.Put(node.dual)
	if settled {
		return nil, nil
	}
	costs, depth := e.dual.OfNode(e.dual.Cost, choice.node), node.depth+1
	own := costs[choice.label]
	for a := range e.symmetry.Twins(choice.label, node.used) {
		costs[a] = inf
	}
	refusing := e.saved(treeNode{bound: max(node.bound, choice.refusing), depth: depth, used: node.used})
	costs[choice.label] = own
	e.dual.Fix(choice.node, choice.label)
	taking := e.saved(treeNode{bound: max(node.bound, choice.taking), depth: depth, used: node.used.With(choice.label)})
	return []*treeNode{taking, refusing}, nil
}

// saved returns the node with the dual's present state.
func (e *sweepExplorer) saved(node treeNode) *treeNode {
	node.dual, _ = snapshots.Get().(*star.Snapshot)
	e.dual.Save(node.dual)
	e.current = &node
	return &node
}
