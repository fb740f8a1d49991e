package condition

import (
	"math"
	"slices"
)

// shift subtracts from each term that is always paid its least cost, where that is far larger than the term's range.
// Close numbers subtract exactly. A weight may round differently afterwards, so the constants whose weights could
// count toward the rounding error.
func (c *Problem) shift() {
	const farLarger = 16
	var all tables
	// constant returns what to take from a table, and notes what that takes from the energy under each weight.
	constant := func(t *table, weights ...float64) float64 {
		low, high := t.extent(1)
		if math.Abs(low) <= farLarger*(high-low) {
			return 0
		}
		for _, weight := range weights {
			product := weight * low
			c.offset.Add(product)
			fraction, _ := math.Frexp(weight)
			if math.Abs(fraction) != 0.5 && high > low {
				c.inexact += math.Abs(product)
			}
		}
		return low
	}
	c.Problem = rewritten(c.Problem, func(t term) term {
		if t.optional() {
			return t
		}
		table := all.of(t.costs)
		low := constant(table, t.weight)
		if low != 0 {
			t.costs = table.variant([2]float64{}, func(cost float64) float64 { return cost - low })
		}
		return t
	})
	for k := range c.Ports {
		port := &c.Ports[k]
		costs, weights := slices.Concat(port.Cost...), port.Weight
		if len(costs) == 0 || slices.Contains(weights, inf) { // Under that weight, a cost of 0 is unlike any other.
			continue
		}
		if len(weights) == 0 {
			weights = slices.Repeat([]float64{1}, len(c.Unary))
		}
		low := constant(all.of(costs), weights...)
		port.Cost = withShapeOf(port.Cost, mapped(costs, func(cost float64) float64 { return cost - low }))
	}
}
