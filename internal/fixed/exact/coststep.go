package exact

import (
	"math"

	"mrfopt/internal/costs/memo"
	"mrfopt/internal/costs/scale"
	"mrfopt/internal/engine/work"
	"mrfopt/mrf"
)

// costStep says that any two energies differ by a whole number of steps, to within slop. Counts of broken constraints
// have one, also when they come as logarithms. A nil costStep, or one of size 0, says nothing.
type costStep struct{ size, slop float64 }

// tableStep is the common step of the distances of a table's finite costs from its first, and the largest distance.
// The step is 0 if there is none, or no distance.
type tableStep struct{ step, relativeError, largest float64 }

func stepOf(costs []float64) (t tableStep) {
	t.step, t.relativeError = scale.Step(func(yield func(float64) bool) { t.largest, _ = yieldDistances(costs, yield) })
	return t
}

// yieldDistances yields those of the finite costs from the first, and returns the largest.
func yieldDistances(costs []float64, yield func(float64) bool) (largest float64, more bool) {
	first, last := inf, inf
	for _, cost := range costs {
		if first == inf {
			first = cost
		}
		if cost == inf || cost == first || cost == last {
			continue
		}
		last, largest = cost, max(largest, math.Abs(cost-first))
		if !yield(math.Abs(cost - first)) {
			return largest, false
		}
	}
	return largest, true
}

// findCostStep looks for a step that all tables have in common. It reads a shared table once.
func findCostStep(p *mrf.Problem, meter *work.Meter) *costStep {
	var tables memo.ByTable[tableStep]
	// total sums each table's largest distance, and tableError is the largest relative error of a pair's own step.
	var total, tableError float64
	more := true
	size, relativeError := scale.Step(func(yield func(float64) bool) {
		scan := func(costs []float64) {
			var largest float64
			largest, more = yieldDistances(costs, yield)
			total += largest
			more = meter.Spend(work.Label*len(costs)) && more
		}
		total = 0
		for i := 0; i < len(p.Unary) && more; i++ {
			scan(p.Unary[i])
		}
		for f := 0; f < len(p.Factors) && more; f++ {
			potts := p.Factors[f].Potts
			if potts != nil {
				scan(append([]float64{potts.Mixed}, potts.Uniform...))
			} else {
				scan(p.Factors[f].Cost)
			}
		}
		for e := 0; e < len(p.Pairs) && more; e++ {
			t, weight := tables.Get(p.Pairs[e].Cost.Table.Cost, stepOf), math.Abs(p.Pairs[e].Cost.Weight)
			total, tableError = total+weight*t.largest, max(tableError, t.relativeError)
			more = meter.Spend(work.Link) && (t.step > 0 || t.largest == 0) && yield(weight*t.step)
		}
	})
	switch {
	case meter.Stopped:
		return nil
	case !more:
		return new(costStep)
	}
	return &costStep{size, 2 * (relativeError + tableError) * total}
}

// leastImprovement returns how much better than an incumbent of the given size any better labelling must be.
func (c *costStep) leastImprovement(size float64) float64 {
	if c == nil || c.slop > mrf.Tolerance/10*size {
		return 0
	}
	return max(0, 0.99*c.size-c.slop-harmlessShare*size)
}

// roundUp raises a lower bound to the next energy that can occur, given that upper does.
func (c *costStep) roundUp(lower, upper float64) float64 {
	if c == nil || c.size == 0 || upper == inf {
		return lower
	}
	steps := math.Floor((upper-lower+c.slop+harmlessShare/2*math.Abs(upper))/c.size + 0.001)
	return max(lower, upper-steps*c.size-c.slop)
}
