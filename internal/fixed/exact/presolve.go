package exact

import (
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

// mostCopiedEntries limits the copies of shared tables that are made to drop pruned labels.
const mostCopiedEntries = 1 << 22

// presolver makes a model smaller without changing its optimum. It drops pruned labels and nodes with one label, merges
// terms whose scopes nest, eliminates the nodes that are cheap to eliminate, and splits the rest into components.
// Nodes keep their numbers until that last stage.
type presolver struct {
	meter    *work.Meter
	combiner combiner
	rules    []eliminationRule

	// The model so far. A term that is gone has a nil Table.
	unary [][]float64
	terms []passing.Term
	nodes []presolveNode
	// cells holds the linked list of each node's terms. Cell 0 ends every list.
	cells     []cell
	reduction *reduction
	// keepShared is set for a model so large that its shared tables must not be copied.
	keepShared bool

	floats    buffer.Arena[float64]
	ints      buffer.Arena[int]
	keptTerms buffer.Arena[factor.Term]

	// Scratch space.
	queue, scope []int
	// These two serve whichever stage needs a list as long as a table or as the nodes.
	indices, moreIndices []int
	// These list terms: those at a node, those within a scope, and those that may nest with others.
	found, nested, unmerged []int32
	summands                []*factor.Term
	unaryTerm               factor.Term
}

type presolveNode struct {
	firstCell, degree int32
	gone, queued      bool
}

// cell is an entry in the list of a node's terms.
type cell struct{ term, next int32 }

// presolve returns the components of m under other unary costs, which inherit m's multipliers, and the way back.
func (r *presolver) presolve(m *passing.Model, unary [][]float64) (*reduction, []*passing.Model) {
	r.reset(m)
	r.keepLabels(m, unary)
	if r.reduction.constant == inf {
		return r.reduction, nil
	}
	for f := 0; f < len(m.Terms) && r.meter.Spend(work.Term); f++ {
		t := r.restricted(&m.Terms[f])
		// Two pairs never have the same nodes, so only a factor, or a term that has lost a node, can nest with another.
		mayNest := f >= len(m.Terms)-m.Factors || len(t.Scope) < len(m.Terms[f].Scope)
		if r.insert(t) && mayNest {
			r.unmerged = append(r.unmerged, int32(len(r.terms)-1))
		}
	}
	for k := 0; k < len(r.unmerged) && !r.meter.Stopped; k++ {
		r.merge(r.unmerged[k])
	}
	r.eliminateCheapNodes()
	var components []*passing.Model
	if r.reduction.constant < inf && !r.meter.Stopped {
		components = r.split()
	}
	if len(r.terms) > passing.ManyTerms {
		r.terms, r.cells, r.unary = nil, nil, nil
	}
	return r.reduction, components
}

// reset empties the presolver, and makes room for m.
func (r *presolver) reset(m *passing.Model) {
	if r.reduction != nil { // new arenas, so that each reduction's storage can be collected by itself
		r.floats, r.ints, r.keptTerms = buffer.Arena[float64]{}, buffer.Arena[int]{}, buffer.Arena[factor.Term]{}
	}
	nodes, links, sharedEntries := len(m.Unary), 0, 0
	for f := range m.Terms {
		links += len(m.Terms[f].Scope)
		if m.Terms[f].Shared {
			sharedEntries += len(m.Terms[f].Table)
		}
	}
	r.reduction, r.keepShared = &reduction{keptLabels: make([][]int, nodes)}, sharedEntries > mostCopiedEntries
	r.unary, r.nodes = buffer.Resized(r.unary, nodes), minsum.Fill(buffer.Resized(r.nodes, nodes), presolveNode{})
	r.terms = slices.Grow(r.terms[:0], len(m.Terms)+nodes) // each elimination may add a term
	r.cells = append(slices.Grow(r.cells[:0], 2*links+1), cell{})
	r.queue, r.unmerged = slices.Grow(r.queue[:0], 2*nodes), r.unmerged[:0]
}

// rewind readies the presolver for another solve, in the storage of the last.
func (r *presolver) rewind() {
	r.reduction = nil
	r.floats.Rewind()
	r.ints.Rewind()
	r.keptTerms.Rewind()
}

// keepLabels drops the pruned labels, and the nodes that are left with one. If that would copy too many shared tables,
// the other nodes keep their pruned labels.
func (r *presolver) keepLabels(m *passing.Model, unary [][]float64) {
	copied, kept := 0, r.reduction.keptLabels
	if r.keepShared {
		_, copied, _ = unprunedEntries(m, unary)
	}
	for i := 0; i < len(unary) && r.meter.Spend(work.Term+work.Label*len(unary[i])); i++ {
		count := minsum.CountAllowed(unary[i])
		if count > 1 && (count == len(unary[i]) || copied > mostCopiedEntries) {
			r.unary[i] = r.floats.Clone(unary[i])
			continue
		}
		r.unary[i], kept[i] = r.floats.Take(count)[:0], r.ints.Take(count)[:0]
		for a, cost := range unary[i] {
			if cost < inf {
				r.unary[i], kept[i] = append(r.unary[i], cost), append(kept[i], a)
			}
		}
		if count <= 1 {
			r.reduction.constant += slices.Min(unary[i])
			r.nodes[i].gone = true
		}
	}
}

// restricted returns t on the kept labels of the nodes that are left, with multipliers of its own.
func (r *presolver) restricted(t *passing.Term) passing.Term {
	if !slices.ContainsFunc(t.Scope, func(i int) bool { return r.reduction.keptLabels[i] != nil }) {
		whole := *t
		whole.Multipliers = r.floats.Take(t.Offset(len(t.Scope)))
		r.meter.Spent += int64(len(whole.Multipliers))
		copy(whole.Multipliers, t.Multipliers)
		return whole
	}
	r.scope = slices.DeleteFunc(append(r.scope[:0], t.Scope...), func(i int) bool { return r.nodes[i].gone })
	part := r.newTerm(r.scope)
	// indices grows, a position at a time, into the list of t's entries that are kept.
	indices, longer, multipliers := r.indices[:0], r.moreIndices, part.Multipliers[:0]
	indices = append(indices, 0)
	for k, i := range t.Scope {
		longer = longer[:0]
		for _, index := range indices {
			for a := range r.unary[i] {
				longer = append(longer, index*t.Sizes[k]+r.reduction.originalLabel(i, a))
			}
		}
		indices, longer = longer, indices
		if !r.nodes[i].gone && t.Multipliers != nil {
			original := t.MultipliersAt(k)
			for a := range r.unary[i] {
				multipliers = append(multipliers, original[r.reduction.originalLabel(i, a)])
			}
		}
	}
	for k, index := range indices {
		part.Table[k] = t.Weight * t.Table[index]
	}
	r.indices, r.moreIndices = indices, longer
	r.meter.Spent += int64(work.Term + work.Label*len(part.Table))
	return part
}

// newTerm returns a term of zeros.
func (r *presolver) newTerm(scope []int) passing.Term {
	t := factor.Term{Scope: r.ints.Clone(scope), Sizes: sizesOf(scope, r.unary, r.ints.Take(len(scope))), Weight: 1}
	t.Table = r.floats.Take(int(t.Labellings()))
	return passing.Term{Term: t, Multipliers: r.floats.Take(t.Offset(len(scope)))}
}

// insert adds a term to the model. It returns false if the term has under two nodes, and so joins the constant or a
// unary cost.
func (r *presolver) insert(t passing.Term) (isTerm bool) {
	switch len(t.Scope) {
	case 0:
		r.reduction.constant += t.Table[0]
	case 1:
		minsum.Add(r.unary[t.Scope[0]], t.Weight, t.Table)
	default:
		for _, i := range t.Scope {
			node := &r.nodes[i]
			r.cells = append(r.cells, cell{int32(len(r.terms)), node.firstCell})
			node.firstCell, node.degree = int32(len(r.cells)-1), node.degree+1
		}
		r.terms = append(r.terms, t)
	}
	return len(t.Scope) > 1
}

// remove takes out term f, whose costs are now in the heir, and adds its multipliers to the heir's.
func (r *presolver) remove(f int32, heir *passing.Term) {
	t := &r.terms[f]
	for k, i := range t.Scope {
		position := slices.Index(heir.Scope, i)
		if position >= 0 {
			minsum.Add(heir.MultipliersAt(position), 1, t.MultipliersAt(k))
		}
		r.nodes[i].degree--
	}
	t.Table = nil
}

// appendTermsAt appends the terms of node i to list, and unlinks those that are gone.
func (r *presolver) appendTermsAt(list []int32, i int) []int32 {
	for at := &r.nodes[i].firstCell; *at != 0; {
		c := &r.cells[*at]
		if r.terms[c.term].Table == nil {
			*at = c.next
		} else {
			list, at = append(list, c.term), &c.next
		}
	}
	return list
}

// split returns the connected components, whose nodes keep their order.
func (r *presolver) split() (models []*passing.Model) {
	// index has each node's number within its component.
	component, index := minsum.Fill(buffer.Resized(r.indices, len(r.nodes)), none), buffer.Resized(r.moreIndices, len(r.nodes))
	r.indices, r.moreIndices = component, index
	var members [][]int
	for i := 0; i < len(r.nodes) && !r.meter.Stopped; i++ {
		if r.nodes[i].gone {
			continue
		}
		if component[i] == none {
			terms := r.markComponent(i, len(models), component)
			models = append(models, &passing.Model{Unary: make([][]float64, 0, len(r.queue)), Terms: make([]passing.Term, 0, terms)})
			members = append(members, r.ints.Take(len(r.queue))[:0])
		}
		k := component[i]
		index[i] = len(members[k])
		models[k].Unary, members[k] = append(models[k].Unary, r.unary[i]), append(members[k], i)
	}
	for f := 0; f < len(r.terms) && r.meter.Spend(work.Term); f++ {
		if r.terms[f].Table != nil {
			m := models[component[r.terms[f].Scope[0]]]
			m.Terms = append(m.Terms, renumbered(r.terms[f], index, &r.ints))
		}
	}
	r.reduction.components = members
	return models
}

// markComponent sets component[i] to k for each node i that is connected to start. It leaves those nodes in the queue,
// in breadth-first order, and returns the number of their terms.
func (r *presolver) markComponent(start, k int, component []int) (terms int) {
	r.queue, component[start] = append(r.queue[:0], start), k
	for next := 0; next < len(r.queue) && r.meter.Spend(work.Term); next++ {
		r.found = r.appendTermsAt(r.found[:0], r.queue[next])
		for _, f := range r.found {
			scope := r.terms[f].Scope
			if scope[0] == r.queue[next] {
				terms++
			}
			for _, j := range scope {
				if component[j] == none {
					r.queue, component[j] = append(r.queue, j), k
				}
			}
		}
	}
	return terms
}
