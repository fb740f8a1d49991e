package star

import (
	"cmp"
	"math"
	"slices"

	"mrfopt/internal/costs/scale"
)

// sampled is about the number of edges or terms that an estimate looks at.
const sampled = 256

// Constrained reports whether the model has terms or demands an edge somewhere. If not, every labelling has an answer.
func (m *Model) Constrained() bool {
	return len(m.Terms) > 0 || slices.ContainsFunc(m.Ports, func(port Port) bool { return port.Saving == inf })
}

// HasDegreeCosts reports whether some port is not plain.
func (m *Model) HasDegreeCosts() bool { return len(m.degreeCosts) > 0 }

// IsPlain reports whether the model has neither terms nor degree costs.
func (m *Model) IsPlain() bool { return len(m.Terms) == 0 && !m.HasDegreeCosts() }

// HasLargeTerm reports whether a term has so many nodes that work near each of them must not visit them all.
func (m *Model) HasLargeTerm() bool {
	return slices.ContainsFunc(m.Terms, func(t Term) bool { return t.Potts != nil && len(t.Scope) > largeScope })
}

// EnergyRange returns a floor and a ceiling between which every finite energy lies, if the answer uses only the
// model's columns. A lower bound above the ceiling therefore proves that there is no answer.
func (m *Model) EnergyRange() (floor, ceiling float64) {
	m.energyRange.Do(func() { m.energyRange.floor, m.energyRange.ceiling = m.sumExtremes() })
	return m.energyRange.floor, m.energyRange.ceiling
}

func (m *Model) sumExtremes() (floor, ceiling float64) {
	include := func(costs []float64) {
		least, greatest := 0.0, 0.0
		for _, cost := range costs {
			if cost < inf {
				least, greatest = min(least, cost), max(greatest, cost)
			}
		}
		floor, ceiling = floor+least, ceiling+greatest
	}
	for i := range int32(m.Nodes()) {
		include(m.OfNode(m.Unary, i))
	}
	for _, port := range m.Ports {
		if !port.Plain() {
			include(m.degreeCosts[port.rows:][:m.Labels(port.Node)*int(port.Limit+1)])
		}
	}
	for e := range m.Edges {
		edge := &m.Edges[e]
		include([]float64{edge.leastCost(), edge.Weight * edge.Entries()[edge.useful-1].Value})
	}
	for t := range m.Terms {
		least, greatest := m.Terms[t].extent()
		include([]float64{least, max(least, greatest)})
	}
	return floor, ceiling
}

// Step returns a number of which every energy is a whole multiple, or 0 if there is no useful one.
// It does not look if that would take over a few tenths of a second.
func (m *Model) Step() float64 {
	const rounding, mostColumns = 1e-13, 1 << 25
	columns := int64(0)
	for e := range m.Edges {
		columns += int64(m.Edges[e].useful)
	}
	if columns > mostColumns {
		return 0
	}
	step, relativeError := scale.Step(m.costs)
	if relativeError > rounding {
		return 0
	}
	return step
}

// costs yields every finite cost that an answer may pay.
func (m *Model) costs(yield func(float64) bool) {
	for _, costs := range [][]float64{m.Unary, m.degreeCosts} {
		for _, cost := range costs {
			if cost < inf && !yield(cost) {
				return
			}
		}
	}
	for e := range m.Edges {
		edge, previous := &m.Edges[e], inf
		for _, entry := range edge.Entries() {
			if entry.Value != previous && !yield(edge.Weight*entry.Value) {
				return
			}
			previous = entry.Value
		}
	}
	for t := range m.Terms {
		for cost := range m.Terms[t].Costs {
			if cost < inf && !yield(cost) {
				return
			}
		}
	}
}

// Unit returns the scale for the model's linear programs.
func (m *Model) Unit() scale.Unit {
	cheapest := make([]float64, len(m.Ports))
	for e := range m.Edges {
		edge := &m.Edges[e]
		for _, q := range edge.Port {
			if cheapest[q] == 0 || edge.leastCost() < cheapest[q] {
				cheapest[q] = edge.leastCost()
			}
		}
	}
	costs := slices.Concat(m.Unary, cheapest, m.degreeCosts)
	for t := 0; t < len(m.Terms); t += len(m.Terms)/sampled + 1 {
		costs = slices.AppendSeq(costs, m.Terms[t].Costs)
	}
	return scale.Of(costs)
}

// Scale returns the typical size of the costs that couple nodes, which is where annealing starts. It is the mean of what an
// edge can gain or a term can cost. Where births and deaths make that huge, the other costs still decide the answer.
func (m *Model) Scale() float64 {
	var room [2 * (sampled + 1)]float64
	sizes := room[:0]
	for e := 0; e < len(m.Edges); e += len(m.Edges)/sampled + 1 {
		edge := &m.Edges[e]
		sizes = append(sizes, math.Abs(m.typicalSaving(edge.Port[0])+m.typicalSaving(edge.Port[1])-edge.leastCost()))
	}
	mean := cappedMean(m.appendTermRanges(sizes))
	if m.HasDegreeCosts() {
		mean = min(mean, cmp.Or(m.spread(), mean))
	}
	if mean > 0 {
		return mean
	}
	return float64(m.Unit())
}

// appendTermRanges appends the range of the costs of a sample of the terms.
func (m *Model) appendTermRanges(sizes []float64) []float64 {
	for t := 0; t < len(m.Terms); t += len(m.Terms)/sampled + 1 {
		least, greatest := m.Terms[t].extent()
		sizes = append(sizes, greatest-least)
	}
	return sizes
}

// spread returns the typical size of the differences that remain once the ports have their best degrees: the sum of
// the mean range of a node's costs, that of a term's, and the mean size of an edge's least cost.
func (m *Model) spread() float64 {
	var spreads, costs []float64
	for i := 0; i < m.Nodes(); i += m.Nodes()/sampled + 1 {
		best := slices.Clone(m.OfNode(m.Unary, int32(i)))
		for q := m.FirstPort[i]; q < m.FirstPort[i+1]; q++ {
			for a := range best {
				best[a] += slices.Min(m.Row(q, a))
			}
		}
		best = slices.DeleteFunc(best, func(cost float64) bool { return cost == inf })
		if len(best) > 0 {
			spreads = append(spreads, slices.Max(best)-slices.Min(best))
		}
	}
	for e := 0; e < len(m.Edges); e += len(m.Edges)/sampled + 1 {
		costs = append(costs, math.Abs(m.Edges[e].leastCost()))
	}
	return cappedMean(spreads) + cappedMean(m.appendTermRanges(nil)) + cappedMean(costs)
}

// cappedMean returns the mean of the positive sizes, or 0. None counts as more than a few times the upper quartile.
func cappedMean(sizes []float64) float64 {
	const outlier = 4
	sizes = slices.DeleteFunc(sizes, func(size float64) bool { return !(size > 0) })
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	total, most := 0.0, outlier*sizes[(len(sizes)-1)*3/4]
	for _, size := range sizes {
		total += min(size, most)
	}
	return total / float64(len(sizes))
}

// typicalSaving is a port's Saving. Where a label demands an edge, it is what the node loses if it gets none.
func (m *Model) typicalSaving(q int32) float64 {
	port := &m.Ports[q]
	if port.Saving < inf {
		return port.Saving
	}
	edgeless := inf
	for a, cost := range m.OfNode(m.Unary, port.Node) {
		edgeless = min(edgeless, cost+m.Row(q, a)[0])
	}
	if edgeless == inf {
		return 0
	}
	return edgeless / float64(port.Limit)
}
