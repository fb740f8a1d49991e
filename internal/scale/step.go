package scale

import "math"

// CommonStep returns the largest step that divides x and y, which are not negative, by Euclid's algorithm.
// Remainders up to tolerance count as zero.
func CommonStep(x, y, tolerance float64) float64 {
	for x > tolerance {
		if math.Abs(y-x*math.Round(y/x)) <= tolerance {
			return x
		}
		x, y = math.Abs(math.Remainder(y, x)), x
	}
	return y
}
