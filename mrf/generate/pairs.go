package generate

import (
	"math/rand/v2"
	"slices"

	"mrfopt/mrf"
)

func allPairs(nodes int) int { return nodes * (nodes - 1) / 2 }

// samplePairs returns count distinct pairs, drawn uniformly, in increasing order and without costs.
func samplePairs(rng *rand.Rand, nodes, count int) []mrf.Pair {
	pairs := make([]mrf.Pair, 0, count)
	i, rowStart := 0, 0
	for _, rank := range sample(rng, allPairs(nodes), count) {
		for rank >= rowStart+nodes-1-i {
			rowStart += nodes - 1 - i
			i++
		}
		pairs = append(pairs, mrf.Pair{I: i, J: i + 1 + rank - rowStart})
	}
	return pairs
}

// sample returns count distinct numbers below total, in increasing order, in time near linear in count.
func sample(rng *rand.Rand, total, count int) []int {
	chosen := make([]int, 0, count)
	if count > total/8 { // selection sampling visits every number
		for k := range total {
			if count == total || rng.IntN(total-k) < count-len(chosen) {
				chosen = append(chosen, k)
			}
		}
	}
	for len(chosen) < count {
		for len(chosen) < count {
			chosen = append(chosen, rng.IntN(total))
		}
		slices.Sort(chosen)
		chosen = slices.Compact(chosen)
	}
	return chosen
}
