package matching

import "mrfopt/internal/base/buffer"

// none stands for a missing arc or node.
const none = -1

// arc is one direction of an edge.
type arc struct {
	weight int64 // negated while the edge is matched
	to     int32
	twin   int32 // the opposite direction
}

func (a *arc) matched() bool { return a.weight < 0 }

// side is +1 for an unmatched edge and -1 for a matched one.
func (a *arc) side() int64 { return a.weight>>63 | 1 }

// node is a vertex or, from index n on, a blossom. A node in no blossom is a top, and a top vertex is an atom.
//
// A blossom's radius is z/2. A vertex has the depth r, the sum of the radii around it, and the potential
// p = y + r. A dual step moves only the potentials of atoms and the radii of top blossoms.
type node struct {
	dual   int64 // potential + label*now for a vertex; radius - label*now for a blossom
	offset int64 // r(v) = v.offset + top.offset + the top's radius
	need   int32 // a vertex's capacity less its matched edges
	group  int32 // leads to the top blossom through links[group].top; 0 for an atom
	tree   int32 // of a labelled top
	label  int8  // outer, inner or 0
	marked bool  // scratch for commonAncestor
}

// graph is the core with its matching, duals and blossoms.
type graph struct {
	first []int32 // the arcs of v are first[v] up to first[v+1]
	arcs  []arc
	nodes []node
	links []link  // for each node
	spare []int32 // blossom indices free for reuse
	n     int32

	stack, members []int32 // scratch for vertices
}

// reset makes n atoms with zero potentials.
func (g *graph) reset(n int) {
	g.n = int32(n)
	g.nodes = zeroed(g.nodes, n)
	g.links = buffer.Resized(g.links, n)
	g.spare = g.spare[:0]
}

// dropBlossoms makes every vertex an atom again and keeps its potential.
func (g *graph) dropBlossoms() {
	g.nodes, g.links, g.spare = g.nodes[:g.n], g.links[:g.n], g.spare[:0]
	for v := range g.nodes {
		g.nodes[v] = node{dual: g.nodes[v].dual}
	}
}

// top returns the outermost node that holds vertex v.
func (g *graph) top(v int32) int32 {
	if group := g.nodes[v].group; group != 0 {
		return g.links[group].top
	}
	return v
}

// tail returns the vertex that arc a leaves.
func (g *graph) tail(a int32) int32 { return g.arcs[g.arcs[a].twin].to }

// flip moves the edge of arc a into or out of the matching.
func (g *graph) flip(a int32) {
	forward := &g.arcs[a]
	backward := &g.arcs[forward.twin]
	change := int32(forward.side())
	g.nodes[forward.to].need -= change
	g.nodes[backward.to].need -= change
	forward.weight, backward.weight = -forward.weight, -backward.weight
}

// build lays out the arcs of the core, all unmatched. It reports whether it finished.
func (s *Solver) build() bool {
	// Counting two places up leaves next[v] at the start of v, and filling moves it to the start of v+1.
	s.first = zeroed(s.first, int(s.n)+2)
	next := s.first[1:]
	for _, k := range s.core {
		e := &s.edges[k]
		next[e.I+1]++
		next[e.J+1]++
	}
	for v := range s.n {
		next[v+1] += next[v]
		s.nodes[v].need = max(s.capacity[v], 0)
	}
	s.arcs, s.slot = buffer.Resized(s.arcs, 2*len(s.core)), buffer.Resized(s.slot, len(s.core))
	arcs, slot := s.arcs, s.slot
	for c, k := range s.core {
		if c%pollInterval == pollInterval-1 && s.expired(pollInterval) {
			return false
		}
		e := &s.edges[k]
		a, b, weight := next[e.I], next[e.J], s.integer(e.Weight)
		next[e.I], next[e.J] = a+1, b+1
		arcs[a], arcs[b] = arc{weight, e.J, b}, arc{weight, e.I, a}
		slot[c] = a
	}
	return true
}
