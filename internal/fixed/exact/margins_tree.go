package exact

import (
	"math/rand/v2"
	"slices"

	"mrfopt/internal/buffer"
	"mrfopt/internal/factor"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/work"
)

// sparseOrder returns an elimination order for a connected model, or nil if it finds none within mostVisits.
func sparseOrder(m *passing.Model, meter *work.Meter, mostVisits float64) []int {
	m.Connect()
	nodes := len(m.Unary)
	if m.LinkCount() < nodes+len(m.Terms) { // a tree, which may have any size
		order := breadthFirst(m, 0, nodes, make([]int32, nodes), 1)
		slices.Reverse(order)
		return order
	}
	if nodes > mostOrderedNodes {
		return nil
	}
	var orders orderSearch
	orders.improve(m, meter, rand.New(rand.NewPCG(seed, 1)), mostVisits)
	if orders.best.visits > mostVisits {
		return nil
	}
	return orders.best.nodes
}

// bucketTree gives every min-marginal of a model by two passes of bucket-tree elimination (Kask et al., 2005).
type bucketTree struct {
	model *passing.Model
	// buckets stand in the order of elimination.
	buckets []treeBucket
	// entries counts those of all messages.
	entries float64
}

type treeBucket struct {
	// nodes has the nodes of the message, the last to be eliminated first, and then the bucket's own.
	nodes []int
	// terms starts with the model's, and ends with the messages of the children.
	terms    []*factor.Term
	children int
	// message goes to the parent in the first pass, and is replaced by the parent's in the second.
	message factor.Term
}

// newBucketTree plans the elimination. It returns nil if that would visit or store too many entries.
func newBucketTree(m *passing.Model, order []int, mostVisits, mostEntries float64) *bucketTree {
	t := &bucketTree{model: m, buckets: make([]treeBucket, len(order))}
	rank := make([]int, len(order))
	for v, i := range order {
		rank[i] = v
	}
	laterFirst := func(i, j int) int { return rank[j] - rank[i] }
	var ints buffer.Arena[int]
	var lists buffer.Arena[*factor.Term]
	add := func(term *factor.Term) *treeBucket {
		b := &t.buckets[rank[slices.MaxFunc(term.Scope, laterFirst)]]
		if b.terms == nil {
			b.terms = lists.Take(2)[:0]
		}
		b.terms = append(b.terms, term)
		return b
	}
	for f := range m.Terms {
		add(&m.Terms[f].Term)
	}
	var nodes []int
	visits, entries, largest := 0.0, 0.0, 0.0
	for v, i := range order {
		b := &t.buckets[v]
		nodes = append(nodes[:0], i)
		for _, term := range b.terms {
			nodes = append(nodes, term.Scope...)
		}
		slices.SortFunc(nodes, laterFirst)
		b.nodes = ints.Clone(slices.Compact(nodes))
		scope, size := b.nodes[:len(b.nodes)-1], labellings(b.nodes, m.Unary)
		visits, entries, largest = visits+size, entries+size/float64(len(m.Unary[i])), max(largest, size)
		if visits > mostVisits || entries+largest > mostEntries {
			return nil
		}
		b.message = factor.Term{Scope: scope, Weight: 1}
		if len(scope) > 0 {
			add(&b.message).children++
		}
	}
	t.entries = entries
	return t
}

// minMarginals returns those of all labels, where first says where each node's start. They are incomplete if the meter stops.
func (t *bucketTree) minMarginals(s *solver, first []int32) []float64 {
	unary, combiner := t.model.Unary, &s.presolver.combiner
	take := s.tableSpace(t.entries)
	var terms []*factor.Term
	own := factor.Term{Weight: 1}
	summands := func(b *treeBucket) []*factor.Term {
		own.Scope = b.nodes[len(b.nodes)-1:]
		own.Table = unary[own.Scope[0]]
		terms = append(append(terms[:0], &own), b.terms...)
		return terms
	}
	for v := 0; v < len(t.buckets) && !s.meter.Stopped; v++ {
		b := &t.buckets[v]
		b.message.Table = take(int(labellings(b.message.Scope, unary)))
		if len(b.message.Scope) > 0 {
			combiner.minimiseSum(b.message.Table, b.message.Scope, summands(b), b.nodes, unary)
		}
	}
	marginals := minsum.Fill(make([]float64, first[len(unary)]), inf)
	belief := factor.Term{Weight: 1}
	var projected []float64
	for v := len(t.buckets) - 1; v >= 0 && !s.meter.Stopped; v-- {
		b := &t.buckets[v]
		terms = summands(b)
		if len(b.message.Scope) > 0 {
			terms = append(terms, &b.message)
		}
		belief.Scope, belief.Table = b.nodes, buffer.Resized(belief.Table, int(labellings(b.nodes, unary)))
		combiner.minimiseSum(belief.Table, b.nodes, terms, b.nodes, unary)
		lowerByRows(marginals[first[own.Scope[0]]:][:len(own.Table)], belief.Table)
		for _, child := range b.terms[len(b.terms)-b.children:] {
			projected = buffer.Resized(projected, len(child.Table))
			combiner.minimiseSum(projected, child.Scope, append(terms[:0], &belief), b.nodes, unary)
			for k, sent := range child.Table {
				if sent < inf {
					child.Table[k] = projected[k] - sent
				}
			}
		}
	}
	return marginals
}

// lowerByRows lowers each entry of least to the minimum of its column in a table.
func lowerByRows(least, table []float64) {
	for row := range slices.Chunk(table, len(least)) {
		for a, cost := range row {
			least[a] = min(least[a], cost)
		}
	}
}
