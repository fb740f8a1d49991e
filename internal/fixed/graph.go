package fixed

import (
	"iter"

	"mrfopt/internal/base/pages"
	"mrfopt/mrf"
)

// Graph lists the pairs at each node of a problem, in 16 bytes a pair.
type Graph struct {
	// ends[first[i]:first[i+1]] are those of node i.
	first []int32
	ends  []End
}

// End is a pair as one of its nodes sees it.
type End struct{ Neighbour, Pair int32 }

// NewGraph indexes the pairs of a valid problem.
func NewGraph(p *mrf.Problem) *Graph {
	first := make([]int32, len(p.Unary)+2)
	for e := range p.Pairs {
		first[p.Pairs[e].I+2]++
		first[p.Pairs[e].J+2]++
	}
	for i := range p.Unary {
		first[i+2] += first[i+1]
	}
	ends := pages.Make[End](2 * len(p.Pairs))
	for e := range p.Pairs {
		i, j := p.Pairs[e].I, p.Pairs[e].J
		ends[first[i+1]], ends[first[j+1]] = End{int32(j), int32(e)}, End{int32(i), int32(e)}
		first[i+1]++
		first[j+1]++
	}
	return &Graph{first[:len(p.Unary)+1], ends}
}

// Nodes returns the number of nodes.
func (g *Graph) Nodes() int { return len(g.first) - 1 }

// At returns the ends at node i, in the order of the pairs.
func (g *Graph) At(i int) []End { return g.ends[g.first[i]:g.first[i+1]] }

// Neighbours yields those of node i.
func (g *Graph) Neighbours(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, end := range g.At(i) {
			if !yield(int(end.Neighbour)) {
				return
			}
		}
	}
}

// Reach marks the last of the nodes as seen, and appends those not yet seen that it reaches, breadth first.
func Reach[T int | int32](nodes []T, seen []bool, neighbours func(i int) iter.Seq[int]) []T {
	seen[nodes[len(nodes)-1]] = true
	for next := len(nodes) - 1; next < len(nodes); next++ {
		for j := range neighbours(int(nodes[next])) {
			if !seen[j] {
				nodes, seen[j] = append(nodes, T(j)), true
			}
		}
	}
	return nodes
}
