package condition

import (
	"math"
)

// shift subtracts from each term that is always paid its least cost, where that is far larger than the term's range.
// Close numbers subtract exactly. A weight may round differently afterwards, so the constants whose weights could
// count toward the rounding error.
func (c *Problem) shift() {
	const farLarger = 16
	var all tables
	c.Problem = rewritten(c.Problem, func(t term) term {
		table := all.of(t.costs)
		low, high := table.extent(1)
		if t.optional() || math.Abs(low) <= farLarger*(high-low) {
			return t
		}
		constant := t.weight * low
		c.offset.Add(constant)
		fraction, _ := math.Frexp(t.weight)
		if math.Abs(fraction) != 0.5 && high > low {
			c.inexact += math.Abs(constant)
		}
		t.costs = table.variant([2]float64{}, func(cost float64) float64 { return cost - low })
		return t
	})
}
