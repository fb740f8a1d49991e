package star

import (
	"slices"

	"mrfopt/internal/base/buffer"
)

// insertionDepth is the most values that a ranking keeps in order as they come. Beyond it, sorting once is faster.
const insertionDepth = 8

// ranking keeps for each label the largest few of the values that the edges at a port offer.
type ranking struct {
	// values has a list of the given width for each label.
	values       []float64
	depth, width int
	// offers counts the edges so far.
	offers int
}

// reset prepares to keep the depth largest values from at most the given number of edges.
func (r *ranking) reset(labels, depth, edges int) {
	r.depth, r.width, r.offers = depth, depth, 0
	if depth > insertionDepth {
		r.width = max(depth, edges)
	}
	r.values = buffer.Resized(r.values, labels*r.width)
	for k := range r.values {
		r.values[k] = -inf
	}
}

// offer takes one edge's value for each label.
func (r *ranking) offer(values []float64) {
	r.offers++
	if r.depth > insertionDepth {
		for a, value := range values {
			r.values[a*r.width+r.offers-1] = value
		}
		return
	}
	for a, value := range values {
		keepLargest(r.values[a*r.width:][:r.width], value)
	}
}

// largest returns up to depth values for label a, in falling order. It has no more than there were offers.
func (r *ranking) largest(a int) []float64 {
	values := r.values[a*r.width:][:min(r.width, r.offers)]
	if r.depth > insertionDepth {
		sortFalling(values)
	}
	return values[:min(len(values), r.depth)]
}

func sortFalling(values []float64) {
	slices.Sort(values)
	slices.Reverse(values)
}

// keepLargest inserts value into top, which is in falling order, if it beats the last.
func keepLargest(top []float64, value float64) {
	k := len(top) - 1
	if !(value > top[k]) {
		return
	}
	for ; k > 0 && top[k-1] < value; k-- {
		top[k] = top[k-1]
	}
	top[k] = value
}

// bestDegree returns the degree d that minimises row[d] less the sum of the first d multipliers, and that least value.
// The multipliers are in falling order.
func bestDegree(row, multipliers []float64) (degree int, value float64) {
	value = row[0]
	sum := 0.0
	for k, multiplier := range multipliers[:min(len(multipliers), len(row)-1)] {
		sum += multiplier
		if cost := row[k+1] - sum; cost < value { // false for NaN, when a forbidden degree earns +Inf
			degree, value = k+1, cost
		}
	}
	return degree, value
}

// highestPrice returns the largest L for which a port's value stays at least target when every multiplier is at least
// L. The multipliers are in falling order, and there are enough further edges to fill the row.
//
// With S_k the sum of the first k multipliers, L is the least of (row[d] − S_k − target)/(d − k) over k < d. Dinkelbach's
// iteration finds it: each step takes the k and d that are worst at the present L.
func highestPrice(row, multipliers []float64, target float64) float64 {
	_, most := Degrees(row)
	if most <= 0 {
		return inf
	}
	portPrice := (row[most] - target) / float64(most)
	for most > 1 {
		k, sum := 0, 0.0
		for k < min(len(multipliers), most) && multipliers[k] > portPrice {
			sum += multipliers[k]
			k++
		}
		next := portPrice
		for d := k + 1; d <= most; d++ {
			next = min(next, (row[d]-sum-target)/float64(d-k))
		}
		if !(next < portPrice) {
			break
		}
		portPrice = next
	}
	return portPrice
}

// threshold is the multiplier above which a port takes one more edge, and that below which it gives up one that it has.
type threshold struct{ enter, leave float64 }

// thresholdAt returns the thresholds of a port that takes the given number of the multipliers, which are in falling order.
func thresholdAt(row, multipliers []float64, degree int) threshold {
	t := threshold{enter: inf, leave: -inf}
	if row[degree] == inf {
		return t
	}
	if degree > 0 {
		t.enter, t.leave = multipliers[degree-1], row[degree]-row[degree-1]
	}
	if degree+1 < len(row) {
		t.enter = min(t.enter, row[degree+1]-row[degree])
	}
	if degree < len(multipliers) {
		t.leave = max(t.leave, multipliers[degree])
	}
	return t
}

// losses returns what the port loses by taking an edge with this multiplier, and by leaving it. One of the two is 0.
func (t threshold) losses(multiplier float64) (taking, leaving float64) {
	if multiplier < t.enter {
		return t.enter - multiplier, 0
	}
	if multiplier > t.leave {
		return 0, multiplier - t.leave
	}
	return 0, 0
}
