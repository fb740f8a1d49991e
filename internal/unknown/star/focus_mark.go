package star

import (
	"context"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/soft"
)

// The first step of a focus marks the labels, edges and nodes that are ambiguous.

// markTermLabels puts in focus the labels that are near the best in some term, and the nodes that then have several.
func (d *Dual) markTermLabels(reach float64) {
	f := &d.focus
	for t := range d.Terms {
		scope := d.Terms[t].Scope
		if !slices.ContainsFunc(scope, func(i int) bool { return f.changed[i] }) {
			continue
		}
		for k, i := range scope {
			at, marginal := member{int32(t), int32(k)}, d.scratch[0].floats(d.Labels(int32(i)))
			d.message(at, soft.Kernel{}, marginal)
			addTo(marginal, d.phi(at))
			d.markNear(int32(i), marginal, slices.Min(marginal)+reach)
			places := f.labelPlace[d.First[i]:d.First[i+1]]
			several := slices.Contains(places[slices.Index(places, marked)+1:], marked)
			f.ambiguous[i] = f.ambiguous[i] || several
		}
	}
}

// markNear puts in focus the labels of node i whose value is below limit, and returns their number.
func (d *Dual) markNear(i int32, values []float64, limit float64) (count int) {
	places := d.focus.labelPlace[d.First[i]:][:len(values)]
	for a, value := range values {
		if value < limit {
			places[a] = marked
			count++
		}
	}
	return count
}

// markEdges puts in focus each active edge at which more than one state is near the best, in the edge or in the star at
// one of its ends. A state is a label, or being unchosen. It estimates their columns, and reports false if ctx ends.
func (d *Dual) markEdges(ctx context.Context, reach float64) (columns int, finished bool) {
	f := &d.focus
	for e := range int32(len(d.Edges)) {
		f.edgePlace[e] = none
		if d.stoppedAtEdge(ctx, e) {
			return 0, false
		}
		if !d.IsActive(e) || d.State[e] == Off {
			continue
		}
		nodes := [2]int32{d.End(e, 0), d.End(e, 1)}
		if !f.changed[nodes[0]] && !f.changed[nodes[1]] {
			continue
		}
		least := d.loadEdge(e)
		ambiguous := false
		for side, margins := range f.margins {
			unchosen := min(-least, d.lowerByStar(e, side, least, margins))
			states := d.markNear(nodes[side], margins, reach)
			ambiguous = ambiguous || states > 1 || states == 1 && unchosen < reach
		}
		if ambiguous {
			f.edgePlace[e], f.edges = int32(len(f.edges)), append(f.edges, focusEdge{edge: e})
			f.ambiguous[nodes[0]], f.ambiguous[nodes[1]] = true, true
			columns += min(int(d.Edges[e].useful), d.Edges[e].columnBudget())
		}
	}
	return columns, true
}

// loadEdge makes an edge's multipliers explicit: −Inf becomes the price, and a banned label's becomes +Inf. It then
// sets focus.margins to the edge's least cost under each label of each side, and returns its least cost in any state.
func (d *Dual) loadEdge(e int32) (least float64) {
	f, edge := &d.focus, &d.Edges[e]
	multipliers := [2]lifted{d.liftedAt(e, 0), d.liftedAt(e, 1)}
	for side, own := range multipliers {
		margins := buffer.Resized(f.margins[side], len(own.own))
		for a, portPrice := range own.portPrice {
			margins[a] = inf
			if portPrice == inf || own.own[a] == -inf {
				own.own[a] = portPrice
			}
		}
		f.margins[side] = margins
	}
	rows, cols := f.margins[0], f.margins[1]
	for _, entry := range edge.Entries() {
		a, b := entry.Label[0], entry.Label[1]
		cost := edge.Weight*entry.Value + multipliers[0].own[a] + multipliers[1].own[b]
		rows[a], cols[b] = min(rows[a], cost), min(cols[b], cost)
	}
	for _, cost := range rows {
		least = min(least, cost)
	}
	return least
}

// lowerByStar turns the edge's least costs at one side into margins, and lowers each to what the star loses by taking
// the edge under that label. It returns what the star loses by leaving the edge. A label with no column loses its multiplier.
func (d *Dual) lowerByStar(e int32, side int, least float64, margins []float64) (unchosen float64) {
	port := &d.Ports[d.Edges[e].Port[side]]
	slacks, thresholds := d.OfNode(d.last.slack, port.Node), d.last.thresholds[port.Slot:]
	unchosen = inf
	multipliers := d.multipliers(e, side)
	for a, multiplier := range multipliers {
		margins[a] -= least
		if margins[a] == inf { // With no column, the label needs no multiplier.
			if multiplier < inf {
				multipliers[a] = -inf
			}
			unchosen = min(unchosen, slacks[a])
			continue
		}
		with, without := thresholds[a].losses(multiplier)
		margins[a], unchosen = min(margins[a], slacks[a]+with), min(unchosen, slacks[a]+without)
	}
	return unchosen
}
