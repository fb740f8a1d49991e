package star

import (
	"context"
	"math"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/soft"
)

// focus is a compact copy of the part of the dual that sweeps work on: the multipliers of the labels and edges that are
// still ambiguous. All others are frozen, and appear in it as constants, so a sweep is still an ascent on the whole
// bound, except where a large table has columns left out.
// As annealing goes on, the focus shrinks to a few columns at some of the nodes.
// In it, the finite constant impossible stands for +Inf.
type focus struct {
	// reach is the margin below which a choice is in focus. It stands in for the infinite margin of a forced choice.
	reach float64
	nodes []focusNode
	// labels has each node's labels in focus, and labelCosts their costs with those of the ports that are all frozen.
	// Here and below, the values for a node's labels are padded to whole vectors.
	labels     []int32
	labelCosts []float64
	ports      []focusPort
	// rows has each port's degree costs, degree after degree, with its frozen edges folded in.
	rows []float64
	// ends has each port's ends in focus, as halves of the edges below.
	ends []half
	// A cell is a label in focus at an end in focus. multiplier has its g, and frozenNeed the least cost of its
	// columns whose far label is frozen, with the far multiplier; it is soft.Far if there is none.
	multiplier, frozenNeed []float64
	edges                  []focusEdge
	columns                []focusColumn
	// colours is nil if the nodes are visited in their order.
	colours [][]nodeRun

	// While the focus is built: the place of each slot among its node's labels in focus, and of each edge.
	// Both are none outside the focus. A label that is to be in it is marked until it has its place.
	labelPlace, edgePlace []int32
	margins               [2][]float64
	// changed marks the nodes whose multipliers may have changed, and ambiguous those that belong in the focus.
	changed, ambiguous []bool
}

// marked is the place of a label that is to be in focus.
const marked = 0

// clear empties the focus, and keeps its memory.
func (f *focus) clear() {
	f.nodes, f.labels, f.labelCosts, f.ports, f.rows = f.nodes[:0], f.labels[:0], f.labelCosts[:0], f.ports[:0], f.rows[:0]
	f.ends, f.multiplier, f.edges, f.columns, f.ambiguous, f.colours = f.ends[:0], f.multiplier[:0], f.edges[:0], f.columns[:0], f.ambiguous[:0], nil
}

type focusNode struct {
	node                  int32
	firstLabel, lastLabel int32
	firstPort, lastPort   int32
	// frozen is the star's best value under the labels that are not in focus.
	frozen float64
}

type focusPort struct {
	firstEnd, lastEnd int32
	// depth is the most edges in focus that the port can take. If unlimited, it can take them all, at no cost.
	depth               int32
	unlimited           bool
	firstCell, firstRow int
}

type focusEdge struct {
	// The edge's columns stand from firstColumn up to lastColumn.
	firstColumn, lastColumn int
	// Each side has width cells from firstCell on.
	firstCell [2]int
	width     [2]int32
	edge      int32
	// frozen is the edge's least cost if it is not chosen or both its labels are frozen.
	frozen float64
}

// focusColumn is a column whose labels are both in focus. It knows them by their places among those.
type focusColumn = Entry

// Focus chooses what sweeps work on: the labels and active edges with a choice whose margin, at the last Bound, is
// below reach in its star, edge or term. That bound and reach are finite. If ctx ends, the focus is empty.
func (d *Dual) Focus(ctx context.Context, reach float64) {
	d.focus.changed = buffer.Resized(d.focus.changed, d.Nodes())
	for i := range d.focus.changed {
		d.focus.changed[i] = true
	}
	d.refocus(ctx, reach)
}

// FocusOn is Focus on only some nodes and their edges. It comes after a Bound or after Reassess.
func (d *Dual) FocusOn(ctx context.Context, reach float64, nodes []int32) {
	d.focus.changed = buffer.Resized(d.focus.changed, d.Nodes())
	clear(d.focus.changed)
	for _, i := range nodes {
		d.focus.changed[i] = true
	}
	d.refocus(ctx, reach)
}

// Reassess does the work of a Bound on just the stars that the sweeps have changed, straight after Unfocus.
// It returns their nodes.
func (d *Dual) Reassess(ctx context.Context) []int32 {
	nodes := make([]int32, len(d.focus.nodes))
	d.resetPottsSweeps()
	for k, node := range d.focus.nodes {
		nodes[k], d.last.starValue[node.node] = node.node, d.evaluateStar(ctx, node.node)
	}
	return nodes
}

// refocus builds the focus from the nodes marked as changed, and from their edges and terms.
func (d *Dual) refocus(ctx context.Context, reach float64) {
	f := &d.focus
	f.clear()
	f.reach = reach
	f.labelPlace, f.edgePlace = buffer.Resized(f.labelPlace, len(d.Cost)), buffer.Resized(f.edgePlace, len(d.Edges))
	f.ambiguous = buffer.Resized(f.ambiguous, d.Nodes())
	clear(f.ambiguous)
	for slot, slack := range d.last.slack {
		f.labelPlace[slot], d.Belief[slot] = none, slack
		if slack < reach {
			f.labelPlace[slot] = marked
		}
	}
	d.markTermLabels(reach)
	columns, finished := d.markEdges(ctx, reach)
	finished = finished && ctx.Err() == nil // Reassess may have left a star half done.
	cells := 0
	for i := int32(0); int(i) < d.Nodes() && finished; i++ {
		if f.ambiguous[i] {
			cells = d.addFocusNode(i, cells)
		}
	}
	f.multiplier, f.frozenNeed = buffer.Resized(f.multiplier, cells), buffer.Resized(f.frozenNeed, cells)
	for c := range cells {
		f.multiplier[c], f.frozenNeed[c] = impossible, soft.Far
	}
	f.columns = buffer.Resized(f.columns, columns)[:0]
	for k := range f.edges {
		if !finished || d.stoppedAtEdge(ctx, f.edges[k].edge) {
			f.nodes = f.nodes[:0]
			break
		}
		d.addFocusColumns(&f.edges[k])
	}
	f.colours = d.colour()
	d.Work.Add(int64(len(d.Edges) + 4*len(f.columns)))
}

// Unfocus writes the multipliers of the focus back. It comes after the sweeps, and before the next Bound.
func (d *Dual) Unfocus() {
	f := &d.focus
	for _, node := range f.nodes {
		labels := f.labels[node.firstLabel:node.lastLabel]
		for _, port := range f.ports[node.firstPort:node.lastPort] {
			for k, end := range f.ends[port.firstEnd:port.lastEnd] {
				multipliers, own := f.multiplier[port.firstCell+k*padded(len(labels)):], d.multipliers(f.edges[end.edge()].edge, end.side())
				for l, a := range labels {
					own[a] = multipliers[l]
					if !(math.Abs(multipliers[l]) < nearlyImpossible) {
						own[a] = -inf
					}
				}
			}
		}
	}
}

// SweepWork estimates what a sweep over the present focus adds to Work.
func (d *Dual) SweepWork() int {
	return 2*len(d.focus.columns) + 3*len(d.focus.multiplier) + 4*len(d.Phi)
}

// FullSweepWork is SweepWork for a focus on every column of the active edges.
func (d *Dual) FullSweepWork() int {
	work := 4 * (len(d.G) + len(d.Phi))
	for e := range int32(len(d.Edges)) {
		if d.IsActive(e) {
			work += 2 * int(d.Edges[e].useful)
		}
	}
	for t := range d.Terms {
		work += min(len(d.Terms[t].Scope), largeScope) * len(d.Terms[t].Table)
	}
	return work
}

// ReleaseFocus frees the memory of the focus, which is several times that of the multipliers.
func (d *Dual) ReleaseFocus() { d.focus = focus{} }

// Ambiguous marks the nodes of the last focus.
func (d *Dual) Ambiguous() []bool { return d.focus.ambiguous }

// FocusShare returns the share of the nodes that are in focus.
func (d *Dual) FocusShare() float64 { return float64(len(d.focus.nodes)) / float64(d.Nodes()) }
