package star

import (
	"mrfopt/internal/costs/soft"
)

const (
	// impossible stands for +Inf in sums that a smooth minimum compares. Many of them together stay below soft.Far.
	impossible = soft.Far / 1e12
	// nearlyImpossible is below every such sum, and above every sum of real costs.
	nearlyImpossible = impossible / 1e20
	// deepestTable is the largest degree for which a block tabulates every partial degree.
	deepestTable = 8
	// vectorWidth is the number of labels that one vector instruction handles.
	vectorWidth = 4
)

// padded returns the room that so many labels take in whole vectors. The spare places act as banned labels.
func padded(labels int) int { return (labels + vectorWidth - 1) / vectorWidth * vectorWidth }

// block updates the multipliers of one port in focus, edge after edge.
//
// Let n(a) be an edge's least cost under label a with its other end's multiplier, and m(a) what the star loses by taking the
// edge under label a for no multiplier. The best multiplier is g(a) = (m(a) − n(a))/2, which leaves the star and the edge the
// same margin. This is min-marginal averaging, with smoothed minima, since exact ones stall at corners.
//
// Its arrays hold rows of width values, of which the first stand for the labels in focus. They may be longer than needed.
type block struct {
	focus *focus
	port  *focusPort
	step  Step

	labels, width, edges, depth int

	// need and multiplier have a row of n and of g for each edge. Where an edge has no column under a label, or the label is
	// banned, they are impossible and −impossible.
	need, multiplier []float64
	// idle has each edge's least cost in the states that these multipliers do not touch: unchosen, or under a frozen label.
	idle []float64
	// value is the port's value under each label, and with is the star's when it takes the present edge for no multiplier.
	value, with []float64

	// In the tabulated form, after[e][k] is the row of the least cost of the edges from e on and of the degree, when k
	// earlier edges are taken. before[k] is the row of the least cost of taking k of the edges already updated.
	after, before []float64
	// In the priced form, price has the multiplier of the degree under each label.
	price []float64
}

// priced reports whether the port takes so many edges that its degree is priced, and not tabulated.
func (b *block) priced() bool { return b.port.unlimited || b.depth > deepestTable }

// load works out the needs, and the port's values at the present multipliers.
func (b *block) load(f *focus, port *focusPort, labels int, step Step) {
	b.focus, b.port, b.step = f, port, step
	b.labels, b.width, b.edges, b.depth = labels, padded(labels), int(port.lastEnd-port.firstEnd), int(port.depth)
	b.reserve()
	if vectorised {
		gatherVectors(b)
	} else {
		b.gather()
	}
	switch {
	case b.priced():
		b.priceDegree()
	case vectorised:
		tabulateVectors(b)
	default:
		b.tabulate()
	}
}

// reserve makes the arrays long enough.
func (b *block) reserve() {
	cells, layer := b.edges*b.width, (b.depth+1)*b.width
	if b.priced() {
		layer = b.width
	}
	if len(b.need) < cells {
		b.need, b.multiplier, b.idle = make([]float64, 2*cells), make([]float64, 2*cells), make([]float64, 2*cells/vectorWidth)
	}
	if len(b.before) < layer {
		b.before, b.value, b.with, b.price = make([]float64, layer), make([]float64, layer), make([]float64, layer), make([]float64, layer)
	}
	if len(b.after) < layer*(b.edges+1) {
		b.after = make([]float64, 2*layer*(b.edges+1))
	}
}

// row returns the labels' part of row k of an array.
func (b *block) row(values []float64, k int) []float64 { return values[k*b.width:][:b.labels] }

// gather sets need, multiplier and idle.
func (b *block) gather() {
	f, kernel := b.focus, b.step.Kernel
	for e, end := range f.ends[b.port.firstEnd:b.port.lastEnd] {
		edge, need, multiplier := &f.edges[end.edge()], b.row(b.need, e), b.row(b.multiplier, e)
		own, far := end.side()&1, end.opposite().side()&1
		copy(need, f.frozenNeed[edge.firstCell[own]:])
		copy(multiplier, f.multiplier[edge.firstCell[own]:])
		farMultiplier := f.multiplier[edge.firstCell[far]:][:edge.width[far]]
		for _, column := range f.columns[edge.firstColumn:edge.lastColumn] {
			need[column.Label[own]] = kernel.Min(need[column.Label[own]], column.Value+farMultiplier[column.Label[far]])
		}
		b.idle[e] = edge.frozen
		for l, frozenNeed := range f.frozenNeed[edge.firstCell[far]:][:len(farMultiplier)] {
			b.idle[e] = min(b.idle[e], frozenNeed+farMultiplier[l])
		}
		for l := range need {
			if need[l] >= nearlyImpossible || multiplier[l] >= nearlyImpossible {
				need[l], multiplier[l] = impossible, -impossible
			}
		}
	}
}

// ascend updates the edges one after another, and leaves the port's new values. rest is the row of the labels' costs
// apart from this port, and frozen is the star's value under the labels that are not in focus.
func (b *block) ascend(rest []float64, frozen float64) {
	if b.priced() {
		b.ascendPriced(rest, frozen)
		return
	}
	done := 0
	if vectorised {
		done = ascendVectors(b, &rest[0], frozen)
	}
	if done < b.edges {
		b.ascendTabulated(done, rest, frozen)
	}
}

// average moves the multipliers of edge e toward the best ones, given the star's value without the edge, and returns them.
// Where the star must take the edge, or cannot, the edge gets a margin of reach.
func (b *block) average(e int, without float64) []float64 {
	need, multiplier, idle := b.row(b.need, e), b.row(b.multiplier, e), b.idle[e]
	forced := without >= nearlyImpossible
	if forced {
		b.averageForced(need, multiplier, idle)
	}
	stored := b.row(b.focus.multiplier[b.port.firstCell:], e)
	for l, with := range b.row(b.with, 0) {
		best := (with - need[l] + idle - without) / 2
		switch {
		case need[l] >= nearlyImpossible || with >= nearlyImpossible:
			multiplier[l] = max(multiplier[l], idle+b.focus.reach-need[l])
		case forced:
		case multiplier[l] <= -nearlyImpossible:
			multiplier[l] = best
		default:
			multiplier[l] += b.step.Stride * (best - multiplier[l])
		}
		if stored[l] < nearlyImpossible {
			stored[l] = multiplier[l]
		}
	}
	return multiplier
}

// averageForced is average for the labels under which the star can take an edge that it must take.
func (b *block) averageForced(need, multiplier []float64, idle float64) {
	best := 0
	for l, with := range b.row(b.with, 0) {
		if with+need[l] < b.with[best]+need[best] {
			best = l
		}
	}
	if b.with[best]+need[best] >= nearlyImpossible {
		return
	}
	// The best label keeps its multiplier if the edge is already sure of it. The others stand beside it as usual.
	anchor := idle - b.focus.reach - need[best]
	if multiplier[best] > -nearlyImpossible {
		anchor = min(anchor, multiplier[best])
	}
	for l, with := range b.row(b.with, 0) {
		if with+need[l] < nearlyImpossible {
			multiplier[l] = anchor + (with-b.with[best]-need[l]+need[best])/2
		}
	}
}
