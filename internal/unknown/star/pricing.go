package star

import (
	"context"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/soft"
)

// lifted has the multipliers of one end of an edge: its own, or its port's price where that is higher.
type lifted struct{ own, portPrice []float64 }

func (p *lifted) at(a uint16) float64 {
	return max(p.own[a], p.portPrice[a])
}

// liftedAt returns the multiplier of one side of edge e at the last Bound.
func (d *Dual) liftedAt(e int32, side int) lifted {
	edge := &d.Edges[e]
	portPrice := d.last.portPrice[d.Ports[edge.Port[side&1]].Slot:][:edge.labels[side&1]]
	if !d.IsActive(e) {
		return lifted{portPrice, portPrice}
	}
	return lifted{d.multipliers(e, side), portPrice}
}

// leastLifted returns at most the sum of an edge's two lifted multipliers.
func (d *Dual) leastLifted(edge *Edge) float64 {
	return d.last.lowPrice[edge.Port[0]] + d.last.lowPrice[edge.Port[1]]
}

// price returns the edges' part of the bound. Inactive edges may be violated by the thousand, but a port takes only a
// few of them. So each end is charged half of the sum of their violations, or of the worst one times the port's limit.
func (d *Dual) price(ctx context.Context, threshold float64, found func(Column)) float64 {
	violations := d.scratch[0].floats(2 * len(d.Ports))
	clear(violations)
	worst, sum := violations[:len(d.Ports)], violations[len(d.Ports):]
	bound := 0.0
	for e, state := range d.State {
		if d.stoppedAtEdge(ctx, int32(e)) {
			return -inf
		}
		edge, limit := &d.Edges[e], threshold
		if state == Forced {
			limit = inf
		}
		if state == Off || state == Open && edge.leastCost()+d.leastLifted(edge) >= limit {
			continue
		}
		best := d.bestColumn(int32(e), limit)
		if found != nil && best.Reduced < threshold {
			found(best)
		}
		if best.Reduced >= 0 && state != Forced {
			continue
		}
		for _, q := range edge.Port {
			i := d.Ports[q].Node
			if d.IsActive(int32(e)) {
				d.last.own[i] += best.Reduced
			} else {
				worst[q] = min(worst[q], best.Reduced)
				sum[q] += best.Reduced
			}
		}
		if d.IsActive(int32(e)) {
			bound += best.Reduced
		}
	}
	for q := range d.Ports {
		if sum[q] < 0 {
			bound += max(sum[q], float64(d.Ports[q].Limit)*worst[q]) / 2
		}
	}
	return bound
}

// bestColumn returns the edge's column of least reduced cost at the last Bound, or one whose Reduced is limit.
func (d *Dual) bestColumn(e int32, limit float64) Column {
	edge := &d.Edges[e]
	rows, cols, leastLifted := d.liftedAt(e, 0), d.liftedAt(e, 1), d.leastLifted(edge)
	best := Column{Edge: e, Reduced: limit}
	for _, entry := range edge.Entries() {
		cost := edge.Weight * entry.Value
		if cost+leastLifted >= best.Reduced {
			break
		}
		cost += rows.at(entry.Label[0]) + cols.at(entry.Label[1])
		if cost < best.Reduced && d.Cuts != nil {
			cost += d.Cuts.ColumnCost(e, entry.Label)
		}
		if cost < best.Reduced {
			best.Labels, best.Reduced = entry.Label, cost
		}
	}
	return best
}

// appendColumns appends the columns of edge e whose reduced cost at the last Bound, without cuts, is below threshold.
func (d *Dual) appendColumns(columns []Column, e int32, threshold float64) []Column {
	edge := &d.Edges[e]
	leastLifted := d.leastLifted(edge)
	if edge.leastCost()+leastLifted >= threshold {
		return columns
	}
	rows, cols, full := d.liftedAt(e, 0), d.liftedAt(e, 1), len(columns)+edge.columnBudget()
	for _, entry := range edge.Entries() {
		cost := edge.Weight * entry.Value
		if cost+leastLifted >= threshold || len(columns) == full {
			break
		}
		cost += rows.at(entry.Label[0]) + cols.at(entry.Label[1])
		if cost < threshold {
			columns = append(columns, Column{e, entry.Label, cost})
		}
	}
	return columns
}

// ActiveColumns returns the columns of active edges whose reduced cost at the last Bound, without cuts, is below threshold.
// Of a large table it takes only the cheapest, and it stops if ctx ends.
func (d *Dual) ActiveColumns(ctx context.Context, threshold float64) (columns []Column) {
	for e := int32(0); int(e) < len(d.Edges) && !d.stoppedAtEdge(ctx, e); e++ {
		if d.IsActive(e) && d.State[e] != Off {
			columns = d.appendColumns(columns, e, threshold)
		}
	}
	return columns
}

// EdgeExcess returns how far, up to limit, choosing an open edge would raise the last Bound.
func (d *Dual) EdgeExcess(e int32, limit float64) float64 {
	if edge := &d.Edges[e]; edge.leastCost()+d.leastLifted(edge) >= limit {
		return limit
	}
	return max(d.bestColumn(e, limit).Reduced, 0)
}

// LabelExcess returns for each label of node i how far fixing it would raise the last Bound, which was finite.
// The node takes over its edges and terms, and picks its best edges at the multiplier of their other ends.
// The result is valid until the next call on d.
func (d *Dual) LabelExcess(i int32) []float64 {
	work, labels := &d.scratch[0], d.Labels(i)
	values := work.floats(2 * labels)
	excess, gains := values[:labels], values[labels:]
	d.labelCosts(i, excess)
	for _, at := range d.graph.members.at(i) {
		d.message(at, soft.Kernel{}, gains)
		for a := range excess {
			excess[a] += gains[a]
		}
	}
	work.rankings = buffer.Resized(work.rankings, 1)
	ranked := &work.rankings[0]
	for q := d.FirstPort[i]; q < d.FirstPort[i+1]; q++ {
		live := d.live(q)
		ranked.reset(labels, int(d.Ports[q].Limit), len(live))
		for _, h := range live {
			if d.State[h.edge()] != Off && d.edgeGains(h, gains) {
				ranked.offer(gains)
			}
		}
		for a := range excess {
			_, value := bestDegree(d.Row(q, a), ranked.largest(a))
			excess[a] += value
		}
	}
	for a := range excess {
		excess[a] -= d.last.own[i]
	}
	return excess
}

// edgeGains sets gains[a] to the most that the edge gains under label a of this end, less the other end's multiplier.
// Gains too low for the port to want the edge may be left at −Inf. It reports false if all are.
func (d *Dual) edgeGains(h half, gains []float64) bool {
	e, side, far := h.edge(), h.side(), h.opposite().side()
	edge := &d.Edges[e]
	useless := d.last.lowPrice[edge.Port[far]] - d.Ports[edge.Port[side]].Saving
	if -edge.leastCost() <= useless {
		return false
	}
	for a := range gains {
		gains[a] = -inf
	}
	farMultiplier := d.liftedAt(e, far)
	for _, entry := range edge.Entries() {
		gain := -edge.Weight * entry.Value
		if gain <= useless {
			break
		}
		a := entry.Label[side&1]
		gain -= farMultiplier.at(entry.Label[far&1])
		if gain > gains[a] && d.Cuts != nil {
			gain -= d.Cuts.ColumnCost(e, entry.Label)
		}
		if gain > gains[a] {
			gains[a] = gain
		}
	}
	return true
}

// Reliance returns by how much node i's multipliers exceed its ports' prices, under its labels other than a. It measures how much
// the bound relies on those labels, and so how much fixing label a may raise it. With a = −1 all labels count.
func (d *Dual) Reliance(i int32, a int) float64 {
	reliance := 0.0
	for q := d.FirstPort[i]; q < d.FirstPort[i+1]; q++ {
		portPrices, costs := d.ofPort(d.last.portPrice, q), d.OfNode(d.Cost, i)
		for _, h := range d.active(q) {
			if d.State[h.edge()] == Off {
				continue
			}
			for b, g := range d.multipliers(h.edge(), h.side()) {
				if g > portPrices[b] && b != a && costs[b] < inf {
					reliance += g - portPrices[b]
				}
			}
		}
	}
	return reliance
}

// Column is an edge under two labels, with its reduced cost.
type Column struct {
	Edge    int32
	Labels  [2]uint16
	Reduced float64
}

// SortColumns orders columns by reduced cost, and ties in a scattered but fixed way.
func SortColumns(columns []Column) {
	key := func(c Column) uint32 { return Hash(c.Edge, int32(c.Labels[0])<<16|int32(c.Labels[1])) }
	slices.SortFunc(columns, func(x, y Column) int {
		switch {
		case x.Reduced < y.Reduced || x.Reduced == y.Reduced && key(x) < key(y):
			return -1
		case x == y:
			return 0
		}
		return 1
	})
}
