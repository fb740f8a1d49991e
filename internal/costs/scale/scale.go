// Package scale brings costs of any magnitude into the range that backends' absolute tolerances assume.
package scale

import (
	"math"
	"slices"
)

const (
	// sampleSize bounds the costs that are sorted.
	sampleSize = 4096
	// spread is how far above the small costs a cost may be and still count as typical.
	spread = 1e5
	// ceiling is the largest scaled cost. Lowering a cost keeps every bound valid.
	ceiling = 1e8
)

// Unit is a power of two near the typical cost, so that scaling by it is exact.
type Unit float64

// Of returns the unit of the given costs. Huge positive costs, which users write in place of infinity, are ignored.
func Of(costs []float64) Unit {
	var sizes []float64
	nonzero, lowest := 0, 0.0
	for _, cost := range costs {
		if cost != 0 && !math.IsInf(cost, 1) {
			nonzero++
			lowest = min(lowest, cost)
		}
	}
	stride, seen := nonzero/sampleSize+1, 0
	for _, cost := range costs {
		if cost != 0 && !math.IsInf(cost, 1) {
			if seen%stride == 0 {
				sizes = append(sizes, math.Abs(cost))
			}
			seen++
		}
	}
	if len(sizes) == 0 {
		return 1
	}
	slices.Sort(sizes)
	typical, _ := slices.BinarySearch(sizes, spread*sizes[len(sizes)/50])
	_, exponent := math.Frexp(max(sizes[typical/2], -lowest/spread, 0x1p-1000))
	return Unit(math.Ldexp(0.5, exponent))
}

// Down returns cost in units, lowered to a size that backends bear.
func (u Unit) Down(cost float64) float64 { return min(cost/float64(u), ceiling) }

// Up converts a value in units back.
func (u Unit) Up(value float64) float64 { return value * float64(u) }
