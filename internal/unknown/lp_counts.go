package unknown

import (
	"context"
	"slices"

	"mrfopt/internal/unknown/master"
)

// mayBranchOnCount reports whether counts are worth trying: in a dense model, from the root down for as long as they gain.
func (l *lpExplorer) mayBranchOnCount(node *treeNode) bool {
	return l.isDense() && node.depth == len(node.countRows) && l.lp.X != nil && l.gap.best.Energy < inf
}

// branchOnCount splits a node on the number of nodes that have some label, if trial solves show that both sides gain
// much. Otherwise it returns nil. The trials use up the LP's point.
//
// In a dense graph the LP may want two labels to be equally common among an odd number of nodes. Branching on one node
// then only moves the fraction to another.
func (l *lpExplorer) branchOnCount(ctx context.Context, node *treeNode) ([]*treeNode, error) {
	enough := node.bound + leastCountRise*(l.gap.cutoff()-node.bound)
	for label, count := range l.lp.LabelCounts() {
		if !master.Fractional(count - float64(int(count))) {
			continue
		}
		var children []*treeNode
		for _, row := range l.lp.CountRows(label, int(count)) {
			child := node.child()
			child.countRows, child.used = append(slices.Clip(node.countRows), row), node.used.With(label)
			if err := l.lp.Impose(child.countRows); err != nil {
				return nil, err
			}
			bounds, err := l.lp.Solve(ctx, l.gap.cutoff(), 0)
			if err != nil {
				return nil, err
			}
			if bounds.Best < enough {
				break
			}
			child.bound = bounds.Best
			children = append(children, child)
		}
		if len(children) == 2 {
			return children, nil
		}
	}
	return nil, nil
}
