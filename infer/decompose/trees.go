package decompose

import (
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

const (
	// treeTerms limits a tree cut from a graph with cycles. Larger trees give the same bound, and no sooner.
	treeTerms = 8
	// wideScope is the most nodes of a term that shares such a tree. Each attempt to add a term reads its scope.
	wideScope = 64
	// treeEntries limits the size of any tree's tables, since a call of its minimiser cannot be interrupted.
	treeEntries = 1 << 26
)

// Trees covers all the terms with trees of the factor graph, which it minimises by dynamic programming.
// If the terms form a forest, each of its components is one slave, unless its tables are huge.
func Trees(p *mrf.Problem, terms []int) []Slave {
	g := grower{
		terms: pick(p, terms), ids: terms, limit: treeTerms, taken: make([]bool, len(terms)),
		place: make([]int, len(p.Unary)), scanned: make([]int, len(p.Unary)), scratch: new(scratch),
	}
	g.links = factor.NewLinks(len(p.Unary), g.terms)
	if factor.Acyclic(len(p.Unary), slices.Values(g.terms)) {
		g.limit = math.MaxInt
	}
	var slaves []Slave
	for t := range g.terms {
		if g.limit == treeTerms && len(g.terms[t].Scope) > wideScope {
			g.taken[t] = true
			slaves = append(slaves, Slave{terms[t : t+1], g.terms[t].Scope, g.terms[t].Minimise})
		}
	}
	for t := range g.terms {
		for !g.taken[t] {
			slaves = append(slaves, g.grow(g.terms[t].Scope[0], g.terms[t].Sizes[0]))
		}
	}
	return slaves
}

// grower cuts trees from a factor graph.
type grower struct {
	// ids has the number of each term in the problem.
	terms []factor.Term
	ids   []int
	links factor.Links
	// limit is the most terms of a tree.
	limit int
	taken []bool
	// place is one more than a node's index in the tree being grown, and scanned counts its leading links that are taken.
	place, scanned []int
	scratch        *scratch
}

// grow takes terms breadth first from the root, for as long as each meets the tree in one node.
func (g *grower) grow(root, labels int) Slave {
	slave, tree := Slave{Nodes: []int{root}}, newTree(labels, g.scratch)
	g.place[root] = 1
	entries := 0
	full := func() bool { return len(slave.Terms) == g.limit || entries >= treeEntries }
	for parent := 0; parent < len(slave.Nodes) && !full(); parent++ {
		i := slave.Nodes[parent]
		links := g.links.At(i)
		for g.scanned[i] < len(links) && g.taken[links[g.scanned[i]].Term] {
			g.scanned[i]++
		}
		for _, link := range links[g.scanned[i]:] {
			if full() {
				break
			}
			term := &g.terms[link.Term]
			if g.taken[link.Term] || g.closesCycle(term, i) {
				continue
			}
			g.taken[link.Term], slave.Terms = true, append(slave.Terms, g.ids[link.Term])
			entries += len(term.Table)
			tree.attach(term, int(link.Position), parent)
			for _, j := range term.Scope {
				if j != i {
					slave.Nodes = append(slave.Nodes, j)
					g.place[j] = len(slave.Nodes)
				}
			}
		}
	}
	for _, i := range slave.Nodes {
		g.place[i] = 0
	}
	slave.Minimise = tree.minimise
	return slave
}

func (g *grower) closesCycle(term *factor.Term, from int) bool {
	return slices.ContainsFunc(term.Scope, func(j int) bool { return j != from && g.place[j] != 0 })
}
