// Package exactsum adds floats without rounding, so that huge costs which cancel do not swallow small ones.
package exactsum

import (
	"math"
	"slices"
)

// Sum is an exact sum. The zero value is 0. Terms are finite or +Inf, and their sum does not overflow.
type Sum struct {
	// The value is total + lost + the sum of rest. Each part holds what rounding took from the one before.
	total, lost float64
	rest        []float64
}

// TwoSum returns the rounded sum of x and y, and its exact error (Knuth).
func TwoSum(x, y float64) (sum, err float64) {
	sum = x + y
	taken := sum - x
	return sum, (x - (sum - taken)) + (y - taken)
}

// Add adds x.
func (s *Sum) Add(x float64) {
	s.total, x = TwoSum(s.total, x)
	if math.IsInf(s.total, 1) {
		return
	}
	s.lost, x = TwoSum(s.lost, x)
	for k := 0; x != 0; k++ {
		if k == len(s.rest) {
			s.rest = append(s.rest, 0)
		}
		s.rest[k], x = TwoSum(s.rest[k], x)
	}
}

// Subtract subtracts a finite sum.
func (s *Sum) Subtract(other *Sum) {
	s.Add(-other.total)
	s.Add(-other.lost)
	for _, x := range other.rest {
		s.Add(-x)
	}
}

// Clone returns an independent copy.
func (s *Sum) Clone() Sum { return Sum{s.total, s.lost, slices.Clone(s.rest)} }

// Value returns the sum, to within one unit in its last place.
func (s *Sum) Value() float64 {
	if math.IsInf(s.total, 1) {
		return s.total
	}
	if len(s.rest) == 0 {
		return s.total + s.lost
	}
	// The parts may cancel. Growing them into an expansion whose terms do not overlap removes that (Shewchuk 1997).
	var expansion []float64
	for _, x := range append([]float64{s.total, s.lost}, s.rest...) {
		for k := range expansion {
			x, expansion[k] = TwoSum(x, expansion[k])
		}
		expansion = append(expansion, x)
	}
	value := 0.0
	for _, term := range expansion {
		value += term
	}
	return value
}
