// Package spanning finds minimum spanning forests.
package spanning

import (
	"cmp"
	"math"
	"slices"

	"mrfopt/internal/base/disjoint"
)

// Edge joins two nodes.
type Edge struct {
	I, J   int
	Length float64
}

// Forest marks the edges of a minimum spanning forest, by Kruskal's method. Among equals the earlier edge wins.
func Forest(nodes int, edges []Edge) []bool {
	order := make([]int, len(edges))
	for e := range order {
		order[e] = e
	}
	slices.SortFunc(order, func(e, f int) int { return cmp.Or(cmp.Compare(edges[e].Length, edges[f].Length), e-f) })
	chosen, trees := make([]bool, len(edges)), disjoint.New(nodes)
	for _, e := range order {
		chosen[e] = !math.IsInf(edges[e].Length, 1) && trees.Join(edges[e].I, edges[e].J)
	}
	return chosen
}
