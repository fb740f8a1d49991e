package unknown

import (
	"context"
	"slices"

	"mrfopt/internal/unknown/master"
	"mrfopt/internal/unknown/star"
)

// lpExplorer expands nodes on one warm LP. Only at the root does it change the search's state.
type lpExplorer struct {
	*subproblem
	tree *lpSearch
	lp   *master.LP
	// decided lists the edges that the present node's path has forced or turned off.
	decided []int32
	// failures counts the LP solves that ended in an error.
	failures int
	// observations has those of this round.
	observations []observation
}

// enter sets the dual's labels and edge states to those of a node, or of the root if it is nil.
func (l *lpExplorer) enter(node *restriction) {
	d := l.dual
	copy(d.Cost, l.tree.rootCost)
	for _, e := range l.decided {
		d.State[e] = star.Open
	}
	l.decided = l.decided[:0]
	for ; node != nil; node = node.parent {
		for _, slot := range node.banned {
			d.Cost[slot] = inf
		}
		if node.state != star.Open {
			d.State[node.edge] = node.state
			l.decided = append(l.decided, node.edge)
		}
	}
}

// expand bounds a node by cutting and pricing, and branches on a label, an edge or a count.
func (l *lpExplorer) expand(ctx context.Context, node *treeNode) ([]*treeNode, error) {
	l.enter(node.restriction)
	for _, row := range node.countRows {
		if !l.lp.CanMeet(row) { // The LP would have no point, and so no multipliers that prove it.
			return nil, nil
		}
	}
	if err := l.lp.Impose(node.countRows); err != nil {
		return nil, err
	}
	last, err := l.cutAndPrice(ctx, node)
	if err := l.tolerate(err); err != nil {
		return nil, err
	}
	if node.parent == nil {
		l.tree.rootCuts = l.lp.Cuts(patience)
	}
	if ended(ctx) || l.gap.prune(node.bound) {
		return nil, nil
	}
	if l.lp.X == nil { // The backend failed or claims that there is no point. Branching goes on without it.
		node.countRows = nil // Together they may be the cause, and would then leave every descendant without an LP.
		l.dual.Reset()
		last = l.dual.Bound(ctx, 0, nil)
		node.bound = max(node.bound, last)
	}
	if ended(ctx) || l.gap.prune(node.bound) || !l.banByReducedCost(ctx, node, last) {
		return nil, nil
	}
	children := l.branch(ctx, node)
	if len(children) == 0 || !l.mayBranchOnCount(node) {
		return children, nil
	}
	better, err := l.branchOnCount(ctx, node)
	if better == nil {
		return children, l.tolerate(err)
	}
	return better, nil
}

// tolerate counts the failure of an LP solve, and returns it only once there have been too many.
func (l *lpExplorer) tolerate(failure error) error {
	if failure == nil {
		return nil
	}
	l.failures++
	if l.failures > toleratedFailures {
		return failure
	}
	return nil
}

// cutAndPrice solves the node's LP, with rounds of cuts while they gain, and offers its rounded points.
// It returns the bound at the dual's final multipliers.
func (l *lpExplorer) cutAndPrice(ctx context.Context, node *treeNode) (float64, error) {
	root := node.parent == nil
	// reached is the best bound of these rounds, and rise what the last one added to it.
	reached, rise, stalls := -inf, inf, 0
	for round := 0; ; round++ {
		open := min(l.gap.cutoff()-node.bound, l.scale*float64(l.model.Nodes()))
		bounds, err := l.lp.Solve(ctx, l.gap.cutoff(), min(stallShare*open, rise))
		if round == 0 {
			l.observations = append(l.observations, observation{node.origin, min(bounds.Best, l.gap.cutoff()) - node.bound})
		}
		rise, reached = max(bounds.Best-reached, 0), max(reached, bounds.Best)
		node.bound = max(node.bound, reached)
		if root {
			l.gap.raise(node.bound)
		}
		if err != nil || l.lp.X == nil {
			return bounds.Last, err
		}
		ambiguous := l.lp.FractionalNodes()
		l.polish(ctx, l.model.Likeliest(l.lp.X), ambiguous)
		if l.gap.prune(node.bound) {
			return bounds.Last, nil
		}
		if rise < stallShare*open {
			stalls++
		}
		// With whole labels, cuts are better than branching on edges.
		labelsWhole := !slices.ContainsFunc(l.lp.X[:len(l.model.Unary)], master.Fractional)
		added, effort := false, cutEffortFor(ambiguous, root)
		if stalls < effort.stalls && (round < effort.rounds || labelsWhole) {
			added, err = l.lp.Separate(ctx, leastCuts+l.model.Nodes()/nodesPerCut, effort.rank, patience)
		}
		if err != nil || !added && (bounds.Complete || !root && !labelsWhole) {
			return bounds.Last, err
		}
	}
}

// cutEffort limits the cutting at a tree node.
type cutEffort struct {
	// Cutting ends after this many rounds, or after this many that have stalled.
	rounds, stalls int
	// Cuts may be made from cuts of a rank below this.
	rank int
}

// cutEffortFor returns the effort for a point with these fractional nodes. Where they are few, they lie in clusters that
// branching would multiply, and cuts from cuts close them all at once. Where they are many, those make the LP dense.
func cutEffortFor(fractional []bool, root bool) cutEffort {
	ambiguous := 0
	for _, marked := range fractional {
		if marked {
			ambiguous++
		}
	}
	effort := wideCutEffort
	if 2*ambiguous < len(fractional) {
		effort = localCutEffort
	}
	if !root {
		effort.rounds, effort.stalls = 1, 1
	}
	return effort
}

// banByReducedCost bans in the node what the dual's last bound rules out, and reports whether every node of the model
// has a label left. The root also bans edges, and keeps the labels' bounds for when the incumbent improves.
func (l *lpExplorer) banByReducedCost(ctx context.Context, node *treeNode, bound float64) bool {
	d, root, possible := l.dual, node.parent == nil, true
	before := slices.Clone(d.Cost)
	if root {
		l.tree.rootBounds = slices.Repeat([]float64{bound}, len(d.Cost))
	}
	l.banLabels(ctx, bound, func(i int32, bounds []float64) {
		possible = possible && slices.Min(bounds) < inf
		if root {
			copy(d.OfNode(l.tree.rootBounds, i), bounds)
		}
	})
	for slot, cost := range d.Cost {
		if cost != before[slot] {
			node.banned = append(node.banned, int32(slot))
		}
	}
	if root {
		l.banEdges(ctx, bound)
		d.Compact()
	}
	return possible
}
