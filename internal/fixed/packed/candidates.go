package packed

import (
	"math/bits"
	"slices"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
)

// Candidates makes a round trip, and lists for each label the nodes at which its belief is nearly the least. A node is in
// the list of its best label, and on average in perNode more. The lists are sorted, or nil if the meter stops.
func (d *Dual) Candidates(perNode float64) [][]int32 {
	// eachBelief makes a sweep, and shows the beliefs of every so many nodes, with their best labels.
	eachBelief := func(period int, see func(v int, belief []int32, best int32)) {
		d.sweep(func(w *worker, from, to int) {
			for v := (from + period - 1) / period * period; v < to; v += period {
				d.kernels.choose(&w.frame, v, v+1, later, earlier) // an empty range of sides, so the costs are the belief
				see(v, w.costs[:d.mostLabels], d.labels[v])
			}
		}, nil)
		d.meter.Spend(len(d.nodes) / period * (work.Link + d.width))
	}

	period := 1 + len(d.nodes)/fixed.SampleSize
	sampled := (len(d.nodes) + period - 1) / period
	margins := make([]int32, sampled*d.mostLabels)
	eachBelief(period, func(v int, belief []int32, best int32) {
		for a, cost := range belief {
			margins[v/period*d.mostLabels+a] = cost - belief[best]
		}
	})
	slices.Sort(margins)
	widest := margins[int(min((1+perNode)*float64(sampled), float64(len(margins)-1)))]

	words := (d.mostLabels + 63) / 64
	near := make([]uint64, len(d.nodes)*words)
	eachBelief(1, func(v int, belief []int32, best int32) {
		for a, cost := range belief {
			if cost-belief[best] < widest || a == int(best) {
				near[v*words+a/64] |= 1 << (a % 64)
			}
		}
	})
	if d.meter.Stopped {
		return nil
	}
	lists := make([][]int32, d.mostLabels)
	for i, v := range d.schedule.position {
		for w, word := range near[int(v)*words:][:words] {
			for ; word != 0; word &= word - 1 {
				a := 64*w + bits.TrailingZeros64(word)
				lists[a] = append(lists[a], int32(i))
			}
		}
	}
	return lists
}
