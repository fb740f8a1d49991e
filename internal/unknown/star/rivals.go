package star

import (
	"math/bits"
	"slices"

	"mrfopt/internal/costs/factor"
)

// rivalGraph gathers the fixed pairs that only say "not both": those that cost nothing, and forbid exactly the labels
// of one set with the labels of another. Its vertices are such sets. At most one vertex of a clique can hold, which is
// a far tighter constraint for the LP than its pairs are.
type rivalGraph struct {
	index    map[labelSet]int32
	vertices []labelSet
	// neighbours has the rivals of each vertex. appendCliques sorts them.
	neighbours [][]int32
}

// labelSet is some labels of a node, as bits.
type labelSet struct {
	node   int
	labels uint64
}

// add takes the term if it is a rival pair, and reports whether it is one.
func (g *rivalGraph) add(term *factor.Term) bool {
	const mostLabels = 64
	if len(term.Scope) != 2 || term.Potts != nil || max(term.Sizes[0], term.Sizes[1]) > mostLabels {
		return false
	}
	var rows, cols uint64
	forbidden := 0
	for index := range term.Table {
		switch term.Entry(index) {
		case 0:
		case inf:
			rows |= 1 << (index / term.Sizes[1])
			cols |= 1 << (index % term.Sizes[1])
			forbidden++
		default:
			return false
		}
	}
	if forbidden != bits.OnesCount64(rows)*bits.OnesCount64(cols) {
		return false
	}
	if forbidden > 0 {
		u, v := g.vertex(labelSet{term.Scope[0], rows}), g.vertex(labelSet{term.Scope[1], cols})
		g.neighbours[u], g.neighbours[v] = append(g.neighbours[u], v), append(g.neighbours[v], u)
	}
	return true
}

func (g *rivalGraph) vertex(set labelSet) int32 {
	v, known := g.index[set]
	if !known {
		if g.index == nil {
			g.index = map[labelSet]int32{}
		}
		v = int32(len(g.vertices))
		g.index[set], g.vertices, g.neighbours = v, append(g.vertices, set), append(g.neighbours, nil)
	}
	return v
}

// appendCliques appends maximal cliques that together cover every rival pair. It grows each greedily from a pair that
// is not covered yet.
func (g *rivalGraph) appendCliques(terms []Term, m *Model) []Term {
	covered := make([][]bool, len(g.vertices))
	for v := range g.neighbours {
		slices.Sort(g.neighbours[v])
		g.neighbours[v] = slices.Compact(g.neighbours[v])
		covered[v] = make([]bool, len(g.neighbours[v]))
	}
	for u, rivals := range g.neighbours {
		for k, v := range rivals {
			if covered[u][k] {
				continue
			}
			clique := g.grow(int32(u), v)
			for _, x := range clique {
				for _, y := range clique {
					if place, adjacent := slices.BinarySearch(g.neighbours[x], y); adjacent {
						covered[x][place] = true
					}
				}
			}
			terms = append(terms, g.term(clique, m))
		}
	}
	return terms
}

// grow returns a maximal clique with the rivals u and v.
func (g *rivalGraph) grow(u, v int32) []int32 {
	if len(g.neighbours[v]) < len(g.neighbours[u]) {
		u, v = v, u
	}
	clique := []int32{u, v}
	for _, w := range g.neighbours[u] {
		apart := func(member int32) bool {
			_, adjacent := slices.BinarySearch(g.neighbours[w], member)
			return !adjacent
		}
		if !slices.ContainsFunc(clique, apart) {
			clique = append(clique, w)
		}
	}
	return clique
}

func (g *rivalGraph) term(clique []int32, m *Model) Term {
	ints := make([]int, 2*len(clique))
	term := Term{Term: factor.Term{Scope: ints[:len(clique)], Sizes: ints[len(clique):]}, Rivals: make([]uint64, len(clique))}
	for k, v := range clique {
		set := g.vertices[v]
		term.Scope[k], term.Sizes[k], term.Rivals[k] = set.node, m.Labels(int32(set.node)), set.labels
	}
	return term
}
