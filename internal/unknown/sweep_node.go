package unknown

import (
	"context"

	"mrfopt/internal/costs/soft"
	"mrfopt/internal/unknown/star"
)

// examine bounds a tree node, offers an answer and bans what it can. It returns where to branch, unless nothing is left
// or ctx ends.
func (e *sweepExplorer) examine(ctx context.Context, node *treeNode) (choice labelChoice, settled bool) {
	if node.depth > 1 { // Most searches end sooner.
		e.findStep()
	}
	bound := e.tighten(ctx, node.depth == 0)
	node.bound = max(node.bound, bound)
	if e.gap.prune(bound) || bound == -inf {
		return choice, bound > -inf
	}
	e.tryLabels(ctx, e.model.Cheapest(e.dual.Belief))
	if e.gap.prune(node.bound) {
		return choice, true
	}
	choice, possible := e.choose(ctx, bound)
	switch {
	case !possible || ended(ctx):
		return choice, !possible
	case choice.node < 0:
		return choice, e.solveLeaf(ctx, e.model.Cheapest(e.dual.Cost))
	}
	e.banEdges(ctx, bound)
	return choice, false
}

// tighten sweeps with falling smoothing, and returns the bound. Smoothing lowers the bound by a multiple of its width,
// so the width follows the gap that is left to close.
func (e *sweepExplorer) tighten(ctx context.Context, root bool) float64 {
	bound := e.price(ctx, 0)
	if !isFinite(bound) || e.gap.lifted(bound) >= e.gap.best.Energy-e.gap.tolerance {
		return bound
	}
	left, plan := e.gap.best.Energy-bound, nodeSchedule
	width := min(max(nodeWidthPerGap*left, plan.lastWidth*e.scale), plan.firstWidth*e.scale)
	if root && e.width >= e.scale { // Nothing has been annealed yet.
		plan = coldSchedule
		width = plan.firstWidth * e.scale
	}
	e.dual.Focus(ctx, min(nodeFocus*e.scale, left+width))
	for range plan.sweeps {
		e.dual.Sweep(ctx, star.Step{Kernel: soft.New(width), Stride: plan.stride})
		width *= plan.cooling
	}
	e.dual.Unfocus()
	return e.price(ctx, 0)
}

// labelChoice is a node to branch on, with its best label.
type labelChoice struct {
	node  int32
	label int
	// taking bounds the answers in which the node has that label, and refusing the others.
	taking, refusing float64
}

// choose bans the labels that the last bound rules out. Of the nodes that still have a choice, it picks the one on whose
// other labels the bound relies most. It returns node −1 if there is none, and false if a node has no label left.
func (e *sweepExplorer) choose(ctx context.Context, bound float64) (choice labelChoice, possible bool) {
	choice.node, possible = -1, true
	most := -inf
	e.banLabels(ctx, bound, func(i int32, bounds []float64) {
		label, margin := star.Lead(bounds)
		possible = possible && bounds[label] < inf
		if margin == inf {
			return
		}
		if merit := e.dual.Reliance(i, label) - marginWeight*margin; merit > most || choice.node < 0 {
			choice, most = labelChoice{i, label, bounds[label], bounds[label] + margin}, merit
		}
	})
	return choice, possible
}
