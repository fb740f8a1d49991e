package scale

import (
	"iter"
	"math"
)

// As shares of the largest cost: the finest step worth knowing, and the remainder that counts as zero.
const finestStep, stepTolerance = 1e-6, 1e-10

// Step returns the largest step of which every cost is a whole multiple, or 0 if there is no useful one. Each cost c
// lies within relativeError·|c| of its multiple. The costs must be finite, and are read twice.
func Step(costs iter.Seq[float64]) (step, relativeError float64) {
	largest := 0.0
	for cost := range costs {
		cost = math.Abs(cost)
		largest = max(largest, cost)
		if cost == 0 || step > 0 && distanceToMultiple(cost, step) <= stepTolerance*cost && step >= finestStep*largest {
			continue
		}
		step = commonDivisor(step, cost, stepTolerance*largest)
		if step < finestStep*largest {
			return 0, 0
		}
		step = largest / math.RoundToEven(largest/step) // undoes the error that the remainders gathered
	}
	for cost := range costs {
		if cost != 0 && step > 0 {
			relativeError = max(relativeError, distanceToMultiple(cost, step)/math.Abs(cost))
		}
	}
	return step, relativeError
}

func distanceToMultiple(x, step float64) float64 { return math.Abs(x - step*math.RoundToEven(x/step)) }

// commonDivisor is Euclid's algorithm on numbers that are not negative. Remainders up to tolerance count as zero.
func commonDivisor(x, y, tolerance float64) float64 {
	for x > tolerance {
		if distanceToMultiple(y, x) <= tolerance {
			return x
		}
		x, y = math.Abs(math.Remainder(y, x)), x
	}
	return y
}
