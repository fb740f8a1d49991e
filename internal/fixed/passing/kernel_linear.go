package passing

import (
	"math"
	"slices"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// truncatedLinear is a square table base + min(slope·|a − b|, limit), which covers Potts and linear tables too.
// The slope and the limit have the same sign; where that is negative, min stands for the one nearer to zero.
type truncatedLinear struct{ base, slope, limit float64 }

func (t *truncatedLinear) PairMarginal(_ int, weight float64, other, out []float64) int {
	weighted := truncatedLinear{weight * t.base, weight * t.slope, weight * t.limit}
	if weighted.slope < 0 {
		weighted.repel(other, out[:len(other)])
	} else {
		weighted.attract(other, out[:len(other)])
	}
	return work.Visit + 2*work.Label*len(other)
}

// attract is the distance transform of Felzenszwalb and Huttenlocher (2006): the lower envelope of cones, cut off at
// the limit.
func (t truncatedLinear) attract(other, out []float64) {
	least, _ := minsum.Least(other)
	for a, price := range other {
		out[a] = t.base + min(price, least+t.limit)
	}
	if t.slope >= t.limit { // Potts
		return
	}
	// The two directions share a loop, so that neither waits for its own last step.
	left, right := inf, inf
	for a, price := range other {
		b := len(other) - 1 - a
		left, right = min(left+t.slope, t.base+price), min(right+t.slope, t.base+other[b])
		out[a] = min(out[a], left)
		out[b] = min(out[b], right)
	}
}

// repel serves a table that falls with distance. It scans the labels from each side. Those within reach of the slope
// compete in a sliding-window minimum, and those beyond it at the limit.
func (t truncatedLinear) repel(other, out []float64) {
	size := len(other)
	reach := int(min(math.Ceil(t.limit/t.slope), float64(size)))
	var small [64]int32
	queue := slices.Grow(small[:0], size)[:size]
	minsum.Fill(out, inf)
	for _, side := range [2]struct{ start, step int }{{0, 1}, {size - 1, -1}} {
		price := func(k int) float64 { return other[side.start+k*side.step] }
		beyond, head, tail := inf, 0, 0
		for k := range size {
			costFrom := func(slot int) float64 { return price(int(queue[slot])) + t.slope*float64(k-int(queue[slot])) }
			for tail > head && costFrom(tail-1) >= price(k) {
				tail--
			}
			queue[tail] = int32(k)
			tail++
			if k >= reach {
				beyond = min(beyond, price(k-reach)+t.limit)
				if int(queue[head]) == k-reach {
					head++
				}
			}
			a := side.start + k*side.step
			out[a] = min(out[a], t.base+beyond)
			if head < tail {
				out[a] = min(out[a], t.base+costFrom(head))
			}
		}
	}
}
