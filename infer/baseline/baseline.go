// Package baseline turns a problem with an unknown graph into the fixed-graph problems that it is compared with.
// The results share the original's costs. Its fixed pairs and factors stay, and degree limits no longer apply.
package baseline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mrfopt/internal/disjoint"
	"mrfopt/mrf"
)

// FullGraph returns p with every optional pair fixed.
func FullGraph(p *mrf.Problem) *mrf.Problem {
	full := *p
	full.MaxDegree, full.Pairs = nil, slices.Clone(p.Pairs)
	for e := range full.Pairs {
		full.Pairs[e].Fixed = true
	}
	return &full
}

// SpanningTree returns p with a minimum spanning forest of its optional pairs fixed, and the others dropped.
// A pair at infinite distance is never chosen.
func SpanningTree(p *mrf.Problem, distance func(i, j int) float64) (*mrf.Problem, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	edges := make([]Edge, len(p.Pairs))
	for e, pair := range p.Pairs {
		edges[e] = Edge{pair.I, pair.J, math.Inf(1)}
		if !pair.Fixed {
			edges[e].Length = distance(pair.I, pair.J)
		}
		if math.IsNaN(edges[e].Length) {
			return nil, fmt.Errorf("the distance between nodes %d and %d is not a number", pair.I, pair.J)
		}
	}
	tree := *p
	tree.MaxDegree, tree.Pairs = nil, nil
	for e, chosen := range Spanning(len(p.Unary), edges) {
		if pair := p.Pairs[e]; chosen || pair.Fixed {
			pair.Fixed = true
			tree.Pairs = append(tree.Pairs, pair)
		}
	}
	return &tree, nil
}

// Edge joins two nodes.
type Edge struct {
	I, J   int
	Length float64
}

// Spanning marks the edges of a minimum spanning forest, by Kruskal's method. Among equals the earlier edge wins.
func Spanning(nodes int, edges []Edge) []bool {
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
