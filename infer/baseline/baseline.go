// Package baseline turns a problem with an unknown graph into the fixed-graph problems that it is compared with.
// The results share the original's costs. Its fixed pairs and factors stay, and degree limits, ports and constraints no longer apply.
package baseline

import (
	"fmt"
	"math"

	"mrfopt/internal/base/spanning"
	"mrfopt/mrf"
)

// FullGraph returns p with every optional pair fixed, except those that an infinite weight forbids.
func FullGraph(p *mrf.Problem) *mrf.Problem {
	full := *p
	full.MaxDegree, full.Ports, full.Constraints, full.Pairs = nil, nil, nil, make([]mrf.Pair, 0, len(p.Pairs))
	for _, pair := range p.Pairs {
		if !pair.Cost.Forbidden() {
			full.Pairs = append(full.Pairs, asFixed(pair))
		}
	}
	return &full
}

func asFixed(pair mrf.Pair) mrf.Pair {
	return mrf.Pair{I: pair.I, J: pair.J, Cost: pair.Cost, Fixed: true}
}

// SpanningTree returns p with a minimum spanning forest of its optional pairs fixed, and the others dropped.
// A pair at infinite distance or of infinite weight is never chosen.
func SpanningTree(p *mrf.Problem, distance func(i, j int) float64) (*mrf.Problem, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	edges := make([]spanning.Edge, len(p.Pairs))
	for e, pair := range p.Pairs {
		edges[e] = spanning.Edge{I: pair.I, J: pair.J, Length: math.Inf(1)}
		if !pair.Fixed && !pair.Cost.Forbidden() {
			edges[e].Length = distance(pair.I, pair.J)
		}
		if math.IsNaN(edges[e].Length) {
			return nil, fmt.Errorf("the distance between nodes %d and %d is not a number", pair.I, pair.J)
		}
	}
	tree := *p
	tree.MaxDegree, tree.Ports, tree.Constraints, tree.Pairs = nil, nil, nil, nil
	for e, chosen := range spanning.Forest(len(p.Unary), edges) {
		pair := p.Pairs[e]
		if chosen || pair.Fixed {
			tree.Pairs = append(tree.Pairs, asFixed(pair))
		}
	}
	return &tree, nil
}
