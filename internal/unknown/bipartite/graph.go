// Package bipartite finds a bipartite b-matching of least cost, by shortest augmenting paths, and repairs it when costs change.
//
// Every edge joins an even vertex to an odd one. A set of edges costs Σ_e c_e + Σ_v φ_v(degree of v), and each φ_v is
// convex. Whatever prices p the vertices pay for their edges, that is at least
//
//	Σ_v min_k [φ_v(k) − k p_v] + Σ_{e = uv} min(0, c_e + p_u + p_v).
//
// The graph always holds a minimiser of each term: a quota k for each vertex, and a set of chosen edges. Once every
// degree equals its quota, those edges cost as much as the bound, and so are optimal.
package bipartite

import (
	"math"

	"mrfopt/internal/base/pages"
)

var inf = math.Inf(1)

// none stands for a missing index.
const none = -1

// Graph is a problem with its prices and chosen edges.
type Graph struct {
	// vertices ends with one more, which marks the end of the arcs and of the degree costs.
	vertices    []vertex
	arcs        []Arc
	degreeCosts []float64
	search      search
	trial       trial
}

type vertex struct {
	price float64
	// firstArc is the start of the vertex's arcs, of which the first degree are chosen. firstCost is that of its φ.
	firstArc, firstCost int32
	degree, quota       int32
	// label is the vertex's place among the labels of the running search, plus one, or 0.
	label int32
}

// Arc is an edge as seen from one end.
type Arc struct {
	To, Edge int32
	Cost     float64
}

// New returns a graph in which vertex v has room for edges[v] edges, and may have a degree of up to limits[v].
// AddEdge must then fill that room, and the caller must fill in DegreeCosts, before Solve.
func New(edges, limits []int32) *Graph {
	g := &Graph{vertices: pages.Make[vertex](len(edges) + 1)}
	var arcs, costs int32
	for v := range edges {
		arcs += edges[v]
		g.vertices[v] = vertex{firstArc: arcs, firstCost: costs} // AddEdge fills the arcs backward.
		costs += limits[v] + 1
	}
	g.vertices[len(edges)] = vertex{firstArc: arcs, firstCost: costs}
	g.arcs, g.degreeCosts = pages.Make[Arc](int(arcs)), pages.Make[float64](int(costs))
	return g
}

// AddEdge joins two vertices by the edge with the given number. A cost of +Inf forbids it.
func (g *Graph) AddEdge(u, v, edge int32, cost float64) {
	g.vertices[u].firstArc--
	g.arcs[g.vertices[u].firstArc] = Arc{v, edge, cost}
	g.vertices[v].firstArc--
	g.arcs[g.vertices[v].firstArc] = Arc{u, edge, cost}
}

// Vertices returns the number of vertices.
func (g *Graph) Vertices() int32 { return int32(len(g.vertices) - 1) }

// DegreeCosts returns φ_v. It is +Inf for the degrees that are forbidden, which lie at its two ends.
func (g *Graph) DegreeCosts(v int32) []float64 {
	return g.degreeCosts[g.vertices[v].firstCost:g.vertices[v+1].firstCost]
}

// Arcs returns the edges at a vertex. Their order changes with the chosen ones.
func (g *Graph) Arcs(v int32) []Arc { return g.arcs[g.vertices[v].firstArc:g.vertices[v+1].firstArc] }

// Chosen returns the chosen edges at a vertex.
func (g *Graph) Chosen(v int32) []Arc {
	return g.arcs[g.vertices[v].firstArc:][:g.vertices[v].degree]
}

// Price returns p_v.
func (g *Graph) Price(v int32) float64 { return g.vertices[v].price }

// reduced returns the reduced cost of an arc of vertex v.
func (g *Graph) reduced(v int32, arc Arc) float64 {
	return arc.Cost + g.vertices[v].price + g.vertices[arc.To].price
}

// find returns the place of an edge among the arcs of one of its ends.
func find(arcs []Arc, edge int32) (place int32) {
	for arcs[place].Edge != edge {
		place++
	}
	return place
}

// Flip chooses an edge of vertex v if it is not chosen, and drops it if it is.
func (g *Graph) Flip(v, edge int32) {
	g.flipArc(g.flipArc(v, edge), edge)
}

// flipArc moves one end of an edge into or out of its vertex's chosen arcs, and returns the other end.
func (g *Graph) flipArc(v, edge int32) int32 {
	arcs, own := g.Arcs(v), &g.vertices[v]
	place, border := find(arcs, edge), own.degree
	if place < border {
		border--
		own.degree--
	} else {
		own.degree++
	}
	arcs[place], arcs[border] = arcs[border], arcs[place]
	return arcs[border].To
}

// bestQuota returns the least k that minimises φ_v(k) − k p_v, and that minimum.
func (g *Graph) bestQuota(v int32) (quota int32, least float64) {
	least = inf
	price := g.vertices[v].price
	for k, cost := range g.DegreeCosts(v) {
		if value := cost - float64(k)*price; value < least {
			quota, least = int32(k), value
		}
	}
	return quota, least
}
