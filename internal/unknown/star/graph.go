package star

import (
	"slices"

	"mrfopt/internal/base/buffer"
)

// A half is one end of an edge: twice the edge's index, plus its side.
type half int32

func (h half) edge() int32 { return int32(h >> 1) }
func (h half) side() int   { return int(h & 1) }

// opposite returns the other end of the edge.
func (h half) opposite() half { return h ^ 1 }

// portOf returns the port at which h attaches.
func (m *Model) portOf(h half) int32 { return m.Edges[h.edge()].Port[h.side()] }

// across returns the node at the other end of h.
func (m *Model) across(h half) int32 { return m.End(h.edge(), h.opposite().side()) }

// member is a node's place in a term.
type member struct{ term, position int32 }

// buckets holds a list of items for each of a range of keys.
type buckets[T any] struct {
	// The items of key k are items[start[k]:start[k+1]].
	start []int32
	items []T
}

func (b *buckets[T]) at(key int32) []T { return b.items[b.start[key]:b.start[key+1]] }

// fill sorts items into buckets by counting, in the memory that b has. It calls each twice.
func (b *buckets[T]) fill(keys int, each func(put func(key int32, item T))) {
	start := buffer.Resized(b.start, keys+2)
	clear(start)
	each(func(key int32, _ T) { start[key+2]++ })
	for k := 2; k < len(start); k++ {
		start[k] += start[k-1]
	}
	items := buffer.Resized(b.items, int(start[keys+1]))
	each(func(key int32, item T) {
		items[start[key+1]] = item
		start[key+1]++
	})
	b.start, b.items = start, items
}

// graph lists the edge ends at each port, and the terms at each node.
type graph struct {
	halves  buckets[half]
	members buckets[member]
}

func (m *Model) graph() graph {
	var g graph
	g.halves.fill(len(m.Ports), func(put func(int32, half)) {
		for h := range half(2 * len(m.Edges)) {
			put(m.portOf(h), h)
		}
	})
	g.members.fill(m.Nodes(), func(put func(int32, member)) {
		for t := range m.Terms {
			for k, i := range m.Terms[t].Scope {
				put(int32(i), member{int32(t), int32(k)})
			}
		}
	})
	return g
}

// halvesAt returns the edge ends at all ports of node i.
func (g *graph) halvesAt(m *Model, i int32) []half {
	return g.halves.items[g.halves.start[m.FirstPort[i]]:g.halves.start[m.FirstPort[i+1]]]
}

// within returns the edges and the terms that lie among some nodes, which are those with one number in piece.
func (g *graph) within(m *Model, nodes, piece []int32) (edges, terms []int32) {
	for _, i := range nodes {
		for _, h := range g.halvesAt(m, i) {
			if h.side() == 0 && piece[m.across(h)] == piece[i] {
				edges = append(edges, h.edge())
			}
		}
		for _, at := range g.members.at(i) {
			if at.position == 0 && !slices.ContainsFunc(m.Terms[at.term].Scope, func(j int) bool { return piece[j] != piece[i] }) {
				terms = append(terms, at.term)
			}
		}
	}
	return edges, terms
}
