package assignment

import (
	"slices"

	"mrfopt/internal/unknown/bipartite"
)

// footprints knows which nodes each tree has touched, and how far it has moved their prices from the root's.
//
// Two sets of moves are independent if, made together, they raise every term of the bound by at least the sum of what
// each does alone. A term that only one of them changes is safe, so they may share no node. That leaves the term
// min(0, r) of an edge from one to the other. Being concave, it is safe under moves in opposite directions.
// Under moves in one direction it is safe unless they together carry the reduced cost r across 0.
type footprints struct {
	graph      *bipartite.Graph
	rootPrices []float64
	// traces has the footprints one after another. The running tree's starts at firstRunning.
	traces       []trace
	running      int32
	firstRunning int
	// latest has each node's last trace, or 0.
	latest []int32
}

// trace is how far a tree has raised and lowered the prices of a node's two vertices.
type trace struct {
	// previous is the node's trace in an earlier tree, or 0.
	node, tree, previous int32
	up, down             [2]float64
}

func newFootprints(g *bipartite.Graph) *footprints {
	f := &footprints{
		graph: g, rootPrices: make([]float64, g.Vertices()), traces: []trace{{tree: none}}, firstRunning: 1, latest: make([]int32, g.Vertices()/2),
	}
	for v := range g.Vertices() {
		f.rootPrices[v] = g.Price(v)
	}
	return f
}

// add puts vertex v, at its present price, in the running footprint. It appends to met the earlier trees that are not
// independent of that, and are not there yet.
func (f *footprints) add(v int32, met []int32) []int32 {
	i, side, move := v/2, v&1, f.graph.Price(v)-f.rootPrices[v]
	if f.traces[f.latest[i]].tree != f.running {
		f.traces = append(f.traces, trace{node: i, tree: f.running, previous: f.latest[i]})
		f.latest[i] = int32(len(f.traces) - 1)
	}
	own := &f.traces[f.latest[i]]
	own.up[side], own.down[side] = max(own.up[side], move), max(own.down[side], -move)
	meet := func(tree int32) {
		if tree != f.running && !slices.Contains(met, tree) {
			met = append(met, tree)
		}
	}
	for t := own.previous; t != 0; t = f.traces[t].previous {
		meet(f.traces[t].tree)
	}
	for _, arc := range f.graph.Arcs(v) {
		for t := f.latest[arc.To/2]; t != 0; t = f.traces[t].previous {
			other, reduced := &f.traces[t], arc.Cost+f.rootPrices[v]+f.rootPrices[arc.To]
			if crosses(reduced, -move, other.down[1-side]) || crosses(-reduced, move, other.up[1-side]) {
				meet(other.tree)
			}
		}
	}
	return met
}

// crosses reports whether two moves both use up a slack, and together pass it.
func crosses(slack, first, second float64) bool {
	return slack > 0 && first > 0 && second > 0 && first+second > slack
}

// keep ends the running footprint, and starts that of the next tree.
func (f *footprints) keep() { f.running, f.firstRunning = f.running+1, len(f.traces) }

// drop forgets the running footprint.
func (f *footprints) drop() {
	for _, t := range f.traces[f.firstRunning:] {
		f.latest[t.node] = t.previous
	}
	f.traces = f.traces[:f.firstRunning]
}
