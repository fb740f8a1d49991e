package unknown

import (
	"context"
	"errors"
	"slices"

	"mrfopt/internal/base/heap"
	"mrfopt/internal/base/parallel"
	"mrfopt/internal/engine"
	"mrfopt/internal/unknown/star"
)

// tree is the branch and bound that the sweep search and the LP search share. They differ in how they expand a node.
//
// It takes the node of least bound, and plunges from there while the bound stays low. A long search runs in rounds, in
// which several explorers solve a few nodes each. Their number grows with the tree and not with the cores, so the result
// does not depend on those.
type tree struct {
	*subproblem
	name      engine.Name
	symmetry  star.Symmetry
	queue     heap.Min[*treeNode]
	explorers []*explorer
	solved    int
	// turn is the number of nodes that an explorer solves in a round. Longer turns wait less, but stray further from the best bound.
	turn int
	// explorerBytes and nodeBytes estimate the memory of an explorer and of an open node.
	explorerBytes, nodeBytes int64
	// addExplorer appends to explorers. afterRound, unless it is nil, lets them share what they have learnt.
	addExplorer func(context.Context) error
	afterRound  func()
}

// treeNode is a part of the search space.
type treeNode struct {
	bound float64
	depth int
	// used has the labels that the path has given to a node, which are no longer interchangeable.
	used star.LabelSet
	// The sweep search states the part by the dual from which its ascent starts, and the LP search by a restriction.
	dual *star.Snapshot
	*restriction
}

func (n *treeNode) Before(other *treeNode) bool {
	return n.bound < other.bound || n.bound == other.bound && n.depth > other.depth
}

// explorer solves nodes on a fork of the subproblem. During a round it changes only its own state.
type explorer struct {
	*subproblem
	// expand bounds a node and returns its children, the more promising first. It has none if it is settled.
	expand func(context.Context, *treeNode) ([]*treeNode, error)
	// stack has the nodes of its plunge, the next one last, and queue its other nodes for this round.
	stack  []*treeNode
	queue  heap.Min[*treeNode]
	solved int
}

// solveNodes solves about count more nodes, and reports whether there is more to do.
func (t *tree) solveNodes(ctx context.Context, count int) (more bool, err error) {
	defer t.begin(t.name)()
	for before := t.solved; t.gap.open() && t.leastBound() < inf && !ended(ctx); {
		if t.solved-before >= count {
			return true, nil
		}
		if t.solved > 0 && t.bytes() > t.memory {
			t.outOfMemory = true
			break
		}
		if err := t.widen(ctx); err != nil {
			return false, err
		}
		if err := t.solveRound(ctx); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (t *tree) bytes() int64 {
	total := int64(len(t.queue)) * t.nodeBytes
	for _, e := range t.explorers {
		total += t.explorerBytes + int64(len(e.stack))*t.nodeBytes
	}
	return total
}

// widen doubles the explorers when the tree has grown enough to repay their start.
func (t *tree) widen(ctx context.Context) error {
	count, turns := len(t.explorers), 2
	if count > 1 {
		turns = turnsPerExplorer * count * count
	}
	if t.solved < turns*t.turn || len(t.queue) < count || t.bytes()+int64(count)*t.explorerBytes > t.memory/2 {
		return nil
	}
	for range count {
		if err := t.addExplorer(ctx); err != nil {
			return err
		}
	}
	return nil
}

// solveRound deals the open nodes of least bound to the explorers, lets each solve a few, and merges what they found.
func (t *tree) solveRound(ctx context.Context) error {
	count, least := len(t.explorers), t.leastBound()
	// Depth first, the open nodes do not multiply.
	depthFirst := t.bytes() > t.memory/2 || len(t.queue) > mostOpenNodes
	turn := 1
	t.explorers[0].gap = t.gap // If nothing runs beside it, its improvements are reported at once.
	if count > 1 {
		turn = t.turn
		for _, e := range t.explorers {
			e.gap = new(t.gap.private())
		}
	}
	for k := 0; k < turn*count && len(t.queue) > 0; k++ {
		t.explorers[k%count].queue.Add(t.queue.Take())
	}
	failures, energyBefore := make([]error, count), t.gap.best.Energy
	parallel.For(t.workers, count, func(_, k int) { failures[k] = t.explorers[k].solveTurn(ctx, turn, least, depthFirst) })
	for _, e := range t.explorers {
		t.gap.pruned = min(t.gap.pruned, e.gap.pruned)
		if count > 1 && e.gap.best.Energy < energyBefore {
			t.offer(e.gap.best)
		}
		for _, node := range e.queue {
			t.queue.Add(node)
		}
		t.solved += e.solved
		e.queue, e.solved = e.queue[:0], 0
	}
	if t.afterRound != nil {
		t.afterRound()
	}
	t.gap.raise(t.leastBound())
	return errors.Join(failures...)
}

// leastBound returns the least bound of an unsolved node, or +Inf.
func (t *tree) leastBound() float64 {
	least := inf
	if len(t.queue) > 0 {
		least = t.queue[0].bound
	}
	for _, e := range t.explorers {
		for _, node := range e.stack {
			least = min(least, node.bound)
		}
	}
	return least
}

// solveTurn solves up to count nodes. It plunges into a child, while its state is warm, if that child's bound is not far
// above least, which is the tree's.
func (e *explorer) solveTurn(ctx context.Context, count int, least float64, depthFirst bool) error {
	for e.solved < count && len(e.stack)+len(e.queue) > 0 {
		if len(e.stack) == 0 {
			e.stack = append(e.stack, e.queue.Take())
		}
		last := len(e.stack) - 1
		if e.gap.prune(e.stack[last].bound) {
			e.stack = e.stack[:last]
			continue
		}
		e.solved++
		children, err := e.expand(ctx, e.stack[last])
		if err != nil || ended(ctx) {
			return err
		}
		plunges := len(children) > 0 && children[0].bound-least <= plungeShare*(e.gap.cutoff()-least)
		slices.Reverse(children)
		e.stack = append(e.stack[:last], children...)
		if depthFirst || e.gap.best.Energy == inf {
			continue
		}
		waiting := len(e.stack)
		if plunges || len(children) > 0 && children[0].depth == 1 {
			waiting--
		}
		for _, node := range e.stack[:waiting] {
			e.queue.Add(node)
		}
		e.stack = slices.Delete(e.stack, 0, waiting)
	}
	return nil
}
