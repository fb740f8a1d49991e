package star

import (
	"slices"

	"mrfopt/internal/base/buffer"
)

// The second step of a focus copies what has been marked, and folds in the rest as constants.

// addFocusNode adds node i with its ports and ends, and returns the number of cells so far.
func (d *Dual) addFocusNode(i int32, cells int) int {
	f := &d.focus
	node := focusNode{node: i, firstLabel: int32(len(f.labels)), firstPort: int32(len(f.ports)), frozen: impossible}
	places := f.labelPlace[d.First[i]:d.First[i+1]]
	// A block needs a label. None may be marked if each demands an edge that has no multiplier.
	if !slices.Contains(places, marked) {
		cheapest, _ := Lead(d.OfNode(d.Cost, i))
		places[cheapest] = marked
	}
	for a, cost := range d.OfNode(d.Cost, i) {
		if places[a] == none || cost == inf {
			places[a], node.frozen = none, min(node.frozen, d.last.starValue[i]+d.OfNode(d.last.slack, i)[a])
			continue
		}
		places[a] = int32(len(f.labels)) - node.firstLabel
		f.labels, f.labelCosts = append(f.labels, int32(a)), append(f.labelCosts, cost)
	}
	node.lastLabel = int32(len(f.labels))
	for len(f.labels)%vectorWidth != 0 {
		f.labels, f.labelCosts = append(f.labels, none), append(f.labelCosts, impossible)
	}
	labels, costs := f.labels[node.firstLabel:node.lastLabel], f.labelCosts[node.firstLabel:]
	for q := d.FirstPort[i]; q < d.FirstPort[i+1]; q++ {
		cells = d.addFocusPort(q, labels, costs, cells)
	}
	node.lastPort = int32(len(f.ports))
	f.nodes = append(f.nodes, node)
	return cells
}

// addFocusPort adds port q with its ends in focus, and returns the number of cells so far. The other ends are frozen.
func (d *Dual) addFocusPort(q int32, labels []int32, costs []float64, cells int) int {
	f, work, active := &d.focus, &d.scratch[0], d.active(q)
	port := focusPort{firstEnd: int32(len(f.ends)), firstCell: cells, firstRow: len(f.rows)}
	width := padded(len(labels))
	work.rankings = buffer.Resized(work.rankings, 1)
	frozen := &work.rankings[0]
	frozen.reset(len(labels), int(d.Ports[q].Limit), len(active))
	multipliers := work.floats(len(labels))
	for _, h := range active {
		switch place := f.edgePlace[h.edge()]; {
		case place != none:
			f.edges[place].firstCell[h.side()], f.edges[place].width[h.side()] = cells, int32(width)
			f.ends = append(f.ends, half(2*place)+half(h.side()))
			cells += width
		case d.State[h.edge()] != Off:
			own := d.multipliers(h.edge(), h.side())
			for l, a := range labels {
				multipliers[l] = own[a]
			}
			frozen.offer(multipliers)
		}
	}
	port.lastEnd = int32(len(f.ends))
	ends := port.lastEnd - port.firstEnd
	port.depth = min(ends, d.Ports[q].Limit)
	port.unlimited = d.Ports[q].Plain() && int(d.Ports[q].Limit) >= int(ends)+frozen.offers
	if ends > 0 {
		f.ports = append(f.ports, port)
	}
	d.foldFrozenEnds(q, port, labels, costs, frozen)
	return cells
}

// foldFrozenEnds folds the ranked multipliers of a port's frozen ends into its rows. If they do not compete with any end in
// focus, their value joins the labels' costs instead.
func (d *Dual) foldFrozenEnds(q int32, port focusPort, labels []int32, costs []float64, frozen *ranking) {
	f, width := &d.focus, padded(len(labels))
	if port.depth == 0 || port.unlimited {
		for l, a := range labels {
			_, value := bestDegree(d.Row(q, int(a)), frozen.largest(l))
			costs[l] += min(value, impossible)
		}
		return
	}
	// This is an infimal convolution of two convex sequences, so the rows stay convex.
	f.rows = append(f.rows, make([]float64, (int(port.depth)+1)*width)...)
	for l, a := range labels {
		row, multipliers := d.Row(q, int(a)), frozen.largest(l)
		for inside := range int(port.depth) + 1 {
			_, cost := bestDegree(row[inside:], multipliers)
			f.rows[port.firstRow+inside*width+l] = min(cost, impossible)
		}
	}
}

// columnBudget is the most columns that the edge may have in focus, so that memory stays linear in the labels.
func (e *Edge) columnBudget() int {
	const columnsPerLabel = 16
	return columnsPerLabel * e.multiplierCount()
}

// addFocusColumns fills in the cells and columns of an edge. Of a large table it copies only the columns that are
// nearly the best under one of their labels. The others count at each end as if the far multiplier were frozen.
func (d *Dual) addFocusColumns(own *focusEdge) {
	f, e, edge := &d.focus, own.edge, &d.Edges[own.edge]
	own.firstColumn = len(f.columns)
	var multipliers, frozenNeeds [2][]float64
	var places [2][]int32
	for side := range multipliers {
		first := own.firstCell[side]
		multipliers[side], places[side], frozenNeeds[side] = d.multipliers(e, side), f.labelPlace[d.First[d.End(e, side)]:], f.frozenNeed[first:]
		for a, g := range multipliers[side] {
			if l := places[side][a]; l != none {
				f.multiplier[first+int(l)] = max(min(g, impossible), -impossible)
			}
		}
	}
	const nearShare = 1.0 / 8 // of the reach
	budget := edge.columnBudget()
	large := int(edge.useful) > budget
	if large {
		d.loadEdge(e)
	}
	for _, entry := range edge.Entries() {
		a, b, cost := entry.Label[0], entry.Label[1], edge.Weight*entry.Value
		row, col, reduced := places[0][a], places[1][b], cost+multipliers[0][a]+multipliers[1][b]
		leftOut := large && (len(f.columns)-own.firstColumn == budget || reduced > max(f.margins[0][a], f.margins[1][b])+nearShare*f.reach)
		switch {
		case multipliers[0][a] == inf || multipliers[1][b] == inf:
		case row != none && col != none && leftOut:
			frozenNeeds[0][row] = min(frozenNeeds[0][row], cost+multipliers[1][b])
			frozenNeeds[1][col] = min(frozenNeeds[1][col], cost+multipliers[0][a])
		case row != none && col != none:
			f.columns = append(f.columns, focusColumn{[2]uint16{uint16(row), uint16(col)}, cost})
		case row != none:
			frozenNeeds[0][row] = min(frozenNeeds[0][row], cost+multipliers[1][b])
		case col != none:
			frozenNeeds[1][col] = min(frozenNeeds[1][col], cost+multipliers[0][a])
		default:
			own.frozen = min(own.frozen, reduced)
		}
	}
	own.lastColumn = len(f.columns)
}
