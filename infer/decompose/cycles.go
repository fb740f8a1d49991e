package decompose

import (
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/mrf"
)

// mostCandidates limits the pairs tried at each step of the search for a cycle, which keeps it linear on dense graphs.
const mostCandidates = 16

// cycleLabels is the most labels at a node of a cycle. A call of its minimiser cannot be interrupted.
const cycleLabels = 256

// Cycles makes slaves of triangles and squares of pairwise terms. Their bound can pass that of the local polytope.
// Minimising one takes time cubic in the label count, so nodes with more than 256 labels are left out.
func Cycles(p *mrf.Problem, terms []int) []Slave {
	f := cycleFinder{terms: pick(p, terms), taken: make([]bool, len(terms)), free: make([][]factor.Link, len(p.Unary))}
	links := factor.NewLinks(len(p.Unary), f.terms)
	for i := range f.free {
		f.free[i] = links.At(i)
	}
	for t := range f.terms {
		sizes := f.terms[t].Sizes
		f.taken[t] = len(sizes) != 2 || max(sizes[0], sizes[1]) > cycleLabels
	}
	var slaves []Slave
	shared := new(cycleScratch)
	for t := range f.terms {
		if !f.taken[t] {
			f.taken[t], f.path = true, append(f.path[:0], factor.Link{Term: int32(t)})
			if f.extend(2) || f.extend(3) {
				slaves = append(slaves, f.slave(terms, shared))
			}
		}
	}
	return slaves
}

type cycleFinder struct {
	terms []factor.Term
	taken []bool
	// free holds each node's links, less some that are taken.
	free [][]factor.Link
	// path has the link by which each step leaves its node.
	path []factor.Link
}

func (f *cycleFinder) from(l factor.Link) int { return f.terms[l.Term].Scope[l.Position] }
func (f *cycleFinder) to(l factor.Link) int   { return f.terms[l.Term].Scope[1-l.Position] }

// candidates returns the first free links of node i, and drops the taken ones among them for good.
func (f *cycleFinder) candidates(i int) []factor.Link {
	links, end, found := f.free[i], 0, 0
	for ; end < len(links) && found < mostCandidates; end++ {
		if !f.taken[links[end].Term] {
			links[found], found = links[end], found+1
		}
	}
	copy(links[end-found:], links[:found])
	f.free[i] = links[end-found:]
	return f.free[i][:found]
}

// extend closes the path in the given number of steps through new nodes, or leaves it as it was.
func (f *cycleFinder) extend(steps int) bool {
	for _, link := range f.candidates(f.to(f.path[len(f.path)-1])) {
		met := slices.IndexFunc(f.path, func(l factor.Link) bool { return f.from(l) == f.to(link) })
		f.path = append(f.path, link)
		if steps == 1 && met == 0 || steps > 1 && met < 0 && f.extend(steps-1) {
			return true
		}
		f.path = f.path[:len(f.path)-1]
	}
	return false
}

// slave takes the terms of the closed path.
func (f *cycleFinder) slave(ids []int, shared *cycleScratch) Slave {
	var slave Slave
	c := cycle{newTree(f.terms[f.path[0].Term].Sizes[0], &shared.scratch), shared}
	for v, link := range f.path {
		f.taken[link.Term] = true
		slave.Terms, slave.Nodes = append(slave.Terms, ids[link.Term]), append(slave.Nodes, f.from(link))
		c.chain.attach(&f.terms[link.Term], int(link.Position), v)
	}
	shared.price = atLeast(shared.price, c.chain.first[len(f.path)+1])
	slave.Minimise = c.minimise
	return slave
}

// cycle is a chain whose last node is a second copy of its first.
type cycle struct {
	chain  *tree
	shared *cycleScratch
}

type cycleScratch struct {
	scratch
	price  []float64
	labels [5]int
}

// minimise holds both ends of the chain at each label in turn.
func (c cycle) minimise(price []float64, labels []int) float64 {
	last, work := len(c.chain.branches), c.shared.price
	least := math.Inf(1)
	clear(labels[:last])
	for a := range c.chain.first[1] {
		copy(work, price[:c.chain.first[last]])
		minsum.Clamp(c.chain.of(work, last), a)
		total := c.chain.collect(work)[a]
		if total < least {
			least, c.shared.labels[0] = total, a
			c.chain.trace(work, c.shared.labels[:])
			copy(labels, c.shared.labels[:last])
		}
	}
	return least
}
