package mrf

import (
	"math"
	"slices"

	"mrfopt/internal/costs/memo"
)

// Costs dominate when a wide gap in size parts them from ordinary ones. A problem with costs near 1 and near 1e9 has
// the same shape as one with costs near 1e-9 and near 1, but there the small ones are usually noise, such as the
// weights of far pairs. So the costs below a gap count as ordinary only if they are alike and most of the problem, or if
// both sides have the sizes that people write.
const (
	// gapOctaves is the width of a gap: a factor of about 1,000.
	gapOctaves = 10
	// Costs are alike if they lie within alikeOctaves, and above noise. Weights that decay with distance are not.
	alikeOctaves, noise = 30, 1e-100
	// People write no dominating cost below leastDominating, and no ordinary costs that are all below leastOrdinary.
	leastDominating, leastOrdinary = 1e4, 1e-6
)

// octave returns the exponent field of x, which grows by one when the size of x doubles.
func octave(x float64) int { return int(math.Float64bits(x) >> 52 & 0x7ff) }

// octaveTop returns a size above all in the octave.
func octaveTop(k int) float64 { return math.Float64frombits(uint64(k+1) << 52) }

// roughMedian returns the lower median of the positive values, or 0. It works on a sample of a long list.
func roughMedian(values []float64) float64 {
	const most = 256
	var room [most]float64
	sample, positive := room[:0], 0
	for _, x := range values {
		if x > 0 {
			positive++
		}
	}
	stride, seen := positive/most+1, 0
	for _, x := range values {
		if x > 0 {
			if seen%stride == 0 {
				sample = append(sample, x)
			}
			seen++
		}
	}
	if len(sample) == 0 {
		return 0
	}
	slices.Sort(sample)
	return sample[(len(sample)-1)/2]
}

// ceilingOf returns a size above the ordinary costs and far below the dominating ones, or +Inf.
func ceilingOf(p terms, s survey) float64 {
	if s.largest < leastDominating && s.largest < s.typical*(1<<gapOctaves) {
		return math.Inf(1)
	}
	counts, total := octaveCounts(p)
	previous := -1
	for k, count := range counts {
		if count == 0 {
			continue
		}
		if previous >= 0 && k-previous >= gapOctaves {
			top, alike := octaveTop(previous), 0
			for _, count := range counts[max(previous-alikeOctaves, 0):k] {
				alike += count
			}
			most := 2*alike > total && s.typical <= top && top > noise
			if most || top >= leastOrdinary && octaveTop(k) > leastDominating {
				return 2 * top // the difference of two ordinary costs is ordinary too
			}
		}
		previous = k
	}
	return math.Inf(1)
}

// sizeCount is the number of a table's costs that are near a size.
type sizeCount struct {
	size  float64
	count int
}

// octaveCounts returns the number of non-zero finite costs in each octave of size, and in all. Each table's margin
// counts as one more cost, since a constant may hide the table's real scale.
func octaveCounts(p terms) (counts []int, total int) {
	counts = make([]int, octave(math.Inf(1))+1)
	var tables memo.ByTable[[]sizeCount]
	p.eachTable(func(costs []float64, weight float64) {
		for _, group := range tables.Get(costs, sizeCounts) {
			size := weight * group.size
			if size != 0 {
				counts[octave(size)] += group.count
				total += group.count
			}
		}
	})
	return counts, total
}

func sizeCounts(costs []float64) []sizeCount {
	var groups []sizeCount
	var groupOf [64]uint16 // a guess at the group of each octave, modulo 64
	add := func(size float64) {
		if size == 0 || size > math.MaxFloat64 {
			return
		}
		guess := &groupOf[octave(size)%len(groupOf)]
		if int(*guess) >= len(groups) || octave(groups[*guess].size) != octave(size) {
			k := slices.IndexFunc(groups, func(group sizeCount) bool { return octave(group.size) == octave(size) })
			if k < 0 {
				k, groups = len(groups), append(groups, sizeCount{size: size})
			}
			*guess = uint16(k)
		}
		group := &groups[*guess]
		group.count++
		if size > group.size {
			group.size = size
		}
	}
	for _, cost := range costs {
		add(math.Abs(cost))
	}
	add(margin(costs, extentOf(costs).low))
	return groups
}
