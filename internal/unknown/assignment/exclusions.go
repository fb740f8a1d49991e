package assignment

import (
	"slices"

	"mrfopt/internal/unknown/bipartite"
	"mrfopt/mrf"
)

// Of a problem's constraints, the search knows those that allow at most one of a few links. Two such links that are both
// chosen clash. That makes a violation of the node at which one starts, and its two branches each forbid one of them.

// mostExcluded is the most links of such a row.
const mostExcluded = 16

// IsExclusion reports whether the search knows a constraint. It ignores the others, so its answer may break them.
func IsExclusion(c mrf.Constraint) bool {
	_, high := c.Range()
	return high == 1 && len(c.Labels) == 0 && len(c.Edges) <= mostExcluded &&
		!slices.ContainsFunc(c.Edges, func(term mrf.EdgeTerm) bool { return term.Coefficient != 1 })
}

// exclusions has for each link the links that it excludes, each at its even vertex.
type exclusions map[int32][]bipartite.End

func (m *model) findExclusions() exclusions {
	found := exclusions{}
	for _, c := range m.problem.Constraints {
		var links []bipartite.End
		for t := 0; t < len(c.Edges) && IsExclusion(c); t++ {
			pair := &m.problem.Pairs[c.Edges[t].Pair]
			if !m.isLink(pair) || pair.Required || pair.Cost.Forbidden() {
				continue
			}
			from, to := m.sides.ends(pair)
			link := bipartite.End{Vertex: [2]int32{from, to}[from&1], Edge: int32(c.Edges[t].Pair)}
			for _, other := range links {
				if other != link {
					found[link.Edge], found[other.Edge] = append(found[link.Edge], other), append(found[other.Edge], link)
				}
			}
			links = append(links, link)
		}
	}
	return found
}

// clash returns a chosen link at node i's even vertex and a chosen one that it excludes, or nil.
func (m *model) clash(i int32) []bipartite.End {
	if len(m.excluded) == 0 {
		return nil
	}
	for _, arc := range m.graph.Chosen(2 * i) {
		for _, other := range m.excluded[arc.Edge] {
			if slices.ContainsFunc(m.graph.Chosen(other.Vertex), func(a bipartite.Arc) bool { return a.Edge == other.Edge }) {
				return []bipartite.End{{Vertex: 2 * i, Edge: arc.Edge}, other}
			}
		}
	}
	return nil
}

// claimExcluded adds to the running footprint the links that those chosen at v exclude, so that no other tree chooses one.
func (b *brancher) claimExcluded(v int32, p *path) {
	for _, arc := range b.graph.Chosen(v) {
		for _, other := range b.excluded[arc.Edge] {
			p.met = b.footprints.add(other.Vertex, p.met)
		}
	}
}
