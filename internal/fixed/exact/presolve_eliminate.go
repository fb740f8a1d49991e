package exact

import (
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

// merge adds term f to one whose scope contains its own, or else adds to f the terms that it contains.
// That tightens the dual bound, and leaves fewer terms.
func (r *presolver) merge(f int32) {
	const mostSearchedDegree = 256 // which keeps the search linear
	t := &r.terms[f]
	if t.Table == nil {
		return
	}
	// Any such term has two nodes of t, so the busiest node need not be searched.
	busiest := slices.MaxFunc(t.Scope, func(i, j int) int { return int(r.nodes[i].degree - r.nodes[j].degree) })
	r.found, r.nested = r.found[:0], r.nested[:0]
	for _, i := range t.Scope {
		if i != busiest && r.nodes[i].degree <= mostSearchedDegree {
			r.found = r.appendTermsAt(r.found, i)
		}
	}
	r.meter.Spend(work.Link * len(r.found))
	for _, g := range r.found {
		other := &r.terms[g]
		switch {
		case g == f || slices.Contains(r.nested, g):
		case isSubset(other.Scope, t.Scope):
			r.nested = append(r.nested, g)
		case isSubset(t.Scope, other.Scope) && r.mayCopy(other):
			r.absorb(other, append(r.nested[:0], f))
			return
		}
	}
	if len(r.nested) > 0 && r.mayCopy(t) {
		r.absorb(t, r.nested)
	}
}

func (r *presolver) mayCopy(t *passing.Term) bool { return !t.Shared || !r.keepShared }

func isSubset(inner, outer []int) bool {
	return len(inner) <= len(outer) && !slices.ContainsFunc(inner, func(i int) bool { return !slices.Contains(outer, i) })
}

// absorb moves the nested terms into a new table of t.
func (r *presolver) absorb(t *passing.Term, nested []int32) {
	r.summands = append(r.summands[:0], &t.Term)
	for _, g := range nested {
		r.summands = append(r.summands, &r.terms[g].Term)
	}
	sum := r.floats.Take(len(t.Table))
	r.combiner.minimiseSum(sum, t.Scope, r.summands, t.Scope, r.unary)
	t.Table, t.Weight, t.Shared, t.Kernel = sum, 1, false, nil
	for _, g := range nested {
		r.remove(g, t)
	}
}

// eliminationRule says which nodes are cheap enough to eliminate.
type eliminationRule struct {
	mostTerms int32
	// The new table may have growth times the entries of those that it replaces, or else freeEntries.
	growth, freeEntries float64
}

// eliminationRules take leaves first, so that a tree is solved from its leaves. Eliminating more leaves fewer nodes, but
// larger tables.
var eliminationRules = []eliminationRule{{1, 1, 0}, {12, 0.5, 0}, {12, 1, 32}}

// eliminateCheapNodes is variable elimination (Bertelè and Brioschi, 1972), under each rule in turn.
func (r *presolver) eliminateCheapNodes() {
	for _, rule := range r.rules {
		mayGrow := rule.freeEntries > 0
		if r.meter.Stopped || mayGrow && len(r.terms) > passing.ManyTerms {
			return
		}
		r.enqueueAll(rule, mayGrow)
		for next := 0; next < len(r.queue) && r.meter.Spend(work.Term); next++ {
			i := r.queue[next]
			r.nodes[i].queued = false
			if r.isCheap(i, rule) {
				for _, j := range r.eliminate(i) {
					r.enqueue(j, rule)
				}
			}
		}
	}
}

// enqueueAll queues the nodes by number, or breadth first. The latter eliminates every other node of a grid, however
// they are numbered, and so leaves a regular model of small width.
func (r *presolver) enqueueAll(rule eliminationRule, breadthFirst bool) {
	order, seen := r.moreIndices[:0], minsum.Fill(buffer.Resized(r.indices, len(r.nodes)), none)
	for i := range r.nodes {
		if !breadthFirst {
			order = append(order, i)
		} else if !r.nodes[i].gone && seen[i] == none {
			r.markComponent(i, 0, seen)
			order = append(order, r.queue...)
		}
	}
	r.queue, r.indices, r.moreIndices = r.queue[:0], seen, order
	for _, i := range order {
		r.enqueue(i, rule)
	}
}

func (r *presolver) enqueue(i int, rule eliminationRule) {
	node := &r.nodes[i]
	if !node.gone && !node.queued && node.degree <= rule.mostTerms {
		node.queued, r.queue = true, append(r.queue, i)
	}
}

// isCheap reports whether to eliminate node i. It leaves the node's terms in found, and its neighbours in scope.
func (r *presolver) isCheap(i int, rule eliminationRule) bool {
	const visitsPerReplacedEntry, freeVisits = 4, 1024
	r.found, r.scope = r.appendTermsAt(r.found[:0], i), r.scope[:0]
	replaced := 0.0
	for _, f := range r.found {
		t := &r.terms[f]
		if !r.mayCopy(t) && len(t.Scope) > 2 {
			return false
		}
		replaced += float64(len(t.Table))
		for _, j := range t.Scope {
			if j != i && !slices.Contains(r.scope, j) {
				r.scope = append(r.scope, j)
			}
		}
	}
	r.meter.Spent += int64(work.Link * len(r.found))
	entries := labellings(r.scope, r.unary)
	visits := entries * float64(len(r.unary[i]))
	return len(r.found) <= 1 ||
		entries <= max(rule.growth*replaced, rule.freeEntries) && visits <= max(visitsPerReplacedEntry*replaced, freeVisits)
}

// eliminate replaces the terms that isCheap has found by their least sum over node i, and returns its neighbours.
func (r *presolver) eliminate(i int) []int {
	r.nodes[i].gone = true
	step := elimination{i, r.unary[i], r.keptTerms.Take(len(r.found))}
	r.summands = append(r.summands[:0], &r.unaryTerm)
	for k, f := range r.found {
		step.terms[k] = r.terms[f].Term
		r.summands = append(r.summands, &step.terms[k])
	}
	r.reduction.eliminated = append(r.reduction.eliminated, step)
	message := r.newTerm(r.scope)
	if len(r.found) == 1 && len(r.scope) == 1 { // a leaf, whose pair may have a kernel
		t := &r.terms[r.found[0]]
		k := slices.Index(t.Scope, i)
		copy(t.MultipliersAt(k), r.unary[i])
		r.meter.Spend(t.MinMarginal(1-k, t.Multipliers, message.Table))
	} else {
		r.scope = append(r.scope, i)
		r.unaryTerm = factor.Term{Scope: r.scope[len(message.Scope):], Table: step.unary, Weight: 1}
		r.combiner.minimiseSum(message.Table, message.Scope, r.summands, r.scope, r.unary)
	}
	for _, f := range r.found {
		r.remove(f, &message)
	}
	if r.insert(message) {
		r.merge(int32(len(r.terms) - 1))
	}
	return message.Scope
}
