package star

import (
	"context"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/soft"
)

// evaluation is what the last Bound found out.
type evaluation struct {
	// portPrice has for each label of each port the multiplier that every edge can have with no loss to the bound.
	// It is +Inf where the label takes no edge. lowPrice has the least of each port.
	portPrice, lowPrice []float64
	// slack is how far each label lies above the best one of its star.
	slack []float64
	// thresholds says at which multipliers each port would change its edges under each label. starValue has each star's value.
	thresholds []threshold
	starValue  []float64
	// own is the part of the bound that comes from a node's star, active edges and terms.
	own []float64
	// penalty exceeds the range of all energies. It is 0 until it is needed.
	penalty float64
}

func newEvaluation(m *Model) evaluation {
	all := make([]float64, m.portSlots+len(m.Ports)+len(m.Unary)+2*m.Nodes())
	take := func(n int) []float64 {
		taken := all[:n:n]
		all = all[n:]
		return taken
	}
	return evaluation{
		portPrice: take(m.portSlots), lowPrice: take(len(m.Ports)), slack: take(len(m.Unary)),
		own: take(m.Nodes()), starValue: take(m.Nodes()), thresholds: make([]threshold, m.portSlots),
	}
}

// scratch is the working memory of one goroutine.
type scratch struct {
	values []float64
	// rankings and blocks have an entry for each port of the present node.
	rankings []ranking
	blocks   []block
	// costs has an entry for each label in focus of the present node.
	costs []float64
}

// floats returns n values with arbitrary contents.
func (s *scratch) floats(n int) []float64 {
	s.values = buffer.Resized(s.values, n)
	return s.values
}

// Bound returns the lower bound at the current point, which is +Inf if a node or a term has no labelling left, and
// −Inf if ctx ends. It bans the labels that demand more edges than are left.
// It calls found, unless that is nil, with the best column of each edge whose reduced cost is below threshold ≥ 0.
func (d *Dual) Bound(ctx context.Context, threshold float64, found func(Column)) float64 {
	bound := 0.0
	if d.Cuts != nil {
		bound = d.Cuts.Constant()
	}
	d.resetPottsSweeps()
	for i := range int32(d.Nodes()) {
		value := d.evaluateStar(ctx, i)
		if value == -inf || stopped(ctx, int(i)) {
			return -inf
		}
		d.last.own[i], d.last.starValue[i] = value, value
		bound += value
	}
	for t := range int32(len(d.Terms)) {
		least := d.termValue(t)
		for _, i := range d.Terms[t].Scope {
			d.last.own[i] += least
		}
		bound += least
	}
	d.Work.Add(int64(len(d.G) + len(d.Phi) + len(d.Edges) + d.portSlots))
	if bound == inf {
		return bound
	}
	return bound + d.price(ctx, threshold, found)
}

// labelCosts sets out to node i's label costs with those of the cuts.
func (d *Dual) labelCosts(i int32, out []float64) {
	copy(out, d.OfNode(d.Cost, i))
	if d.Cuts != nil {
		for a, extra := range d.OfNode(d.Cuts.LabelCosts(), i) {
			out[a] += extra
		}
	}
}

// rankMultipliers ranks the multipliers of the active edges at port q. It returns the most edges that the port can still have.
func (d *Dual) rankMultipliers(q int32, multipliers *ranking) (room int) {
	port, active := &d.Ports[q], d.active(q)
	multipliers.reset(d.Labels(port.Node), int(port.Limit)+1, len(active)) // one more, for the thresholds
	for _, h := range active {
		if d.State[h.edge()] != Off {
			multipliers.offer(d.multipliers(h.edge(), h.side()))
		}
	}
	room = multipliers.offers
	for _, h := range d.live(q)[len(active):] {
		if room >= int(port.Limit) {
			break
		}
		if d.State[h.edge()] != Off {
			room++
		}
	}
	return min(room, int(port.Limit))
}

// evaluateStar returns the value π of node i's star, and sets its slacks and prices. It may be −Inf if ctx ends.
func (d *Dual) evaluateStar(ctx context.Context, i int32) float64 {
	work := &d.scratch[0]
	labels, first, ports := d.Labels(i), d.FirstPort[i], int(d.FirstPort[i+1]-d.FirstPort[i])
	values := work.floats(labels*(ports+1) + ports)
	costs, portValues, rooms := values[:labels], values[labels:][:labels*ports], values[labels*(ports+1):]
	work.rankings = buffer.Resized(work.rankings, ports)
	d.labelCosts(i, costs)
	for k := range ports {
		q, multipliers := first+int32(k), &work.rankings[k]
		room := d.rankMultipliers(q, multipliers)
		rooms[k] = float64(room)
		for a, cost := range costs {
			if cost == inf {
				continue
			}
			if room > hubDegree && ctx.Err() != nil {
				return -inf
			}
			row := d.Row(q, a)[:room+1]
			largest := multipliers.largest(a)
			degree, value := bestDegree(row, largest)
			portValues[a*ports+k], d.last.thresholds[d.Ports[q].Slot+a] = value, thresholdAt(row, largest, degree)
			if row[0] == inf && row[room] == inf && !slices.ContainsFunc(row, isFinite) {
				costs[a], d.OfNode(d.Cost, i)[a] = inf, inf
			}
		}
	}
	d.chargeTerms(i, costs)

	slacks, value := d.OfNode(d.last.slack, i), inf
	for a, cost := range costs {
		for k := 0; k < ports && cost < inf; k++ {
			cost += portValues[a*ports+k]
		}
		slacks[a] = cost
		if cost < value {
			value = cost
		}
	}
	if value == inf { // Every label demands an edge that has no multiplier. Any value is valid, with low enough prices.
		value = slices.Min(costs) + d.penalty()
	}
	for k := range ports {
		d.last.lowPrice[first+int32(k)] = inf
	}
	for a, cost := range costs {
		slacks[a] -= value
		d.setPortPrices(i, a, cost-value, portValues[a*ports:][:ports], rooms)
	}
	return value
}

func isFinite(cost float64) bool { return cost < inf }

func (d *Dual) penalty() float64 {
	if d.last.penalty == 0 {
		floor, ceiling := d.EnergyRange()
		d.last.penalty = 2*(ceiling-floor) + float64(d.Unit())
	}
	return d.last.penalty
}

// setPortPrices shares the slack of label a among node i's ports, and sets their prices. base is the label's cost without
// its ports, less the star's value. Ports whose value is +Inf, for want of edges with multipliers, take all the slack.
func (d *Dual) setPortPrices(i int32, a int, base float64, portValues, rooms []float64) {
	first := d.FirstPort[i]
	if !(base < inf) {
		for k := range portValues {
			d.last.portPrice[d.Ports[first+int32(k)].Slot+a] = inf
		}
		return
	}
	slack, wanting := base, 0
	for _, value := range portValues {
		if value < inf {
			slack += value
		} else {
			wanting++
		}
	}
	for k, target := range portValues {
		switch {
		case target == inf:
			target = -slack / float64(wanting)
		case wanting == 0:
			target -= slack / float64(len(portValues))
		}
		q := first + int32(k)
		portPrice := highestPrice(d.Row(q, a)[:int(rooms[k])+1], d.scratch[0].rankings[k].largest(a), target)
		d.last.portPrice[d.Ports[q].Slot+a] = portPrice
		if portPrice < d.last.lowPrice[q] {
			d.last.lowPrice[q] = portPrice
		}
	}
}

// termValue returns the least of term t's costs with its φ.
func (d *Dual) termValue(t int32) float64 {
	first := member{term: t}
	out := d.scratch[0].floats(d.Terms[t].Sizes[0])
	d.message(first, soft.Kernel{}, out)
	least := inf
	for a, phi := range d.phi(first) {
		least = min(least, out[a]+phi)
	}
	return least
}
