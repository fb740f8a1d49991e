package star

import (
	"context"
	"slices"

	"mrfopt/internal/base/buffer"
)

// Part is a model taken from a larger one.
type Part struct {
	*Model
	// NodeOf, EdgeOf and TermOf give the place of each node, edge and term in the larger model.
	NodeOf, EdgeOf, TermOf []int32
}

// border says how a part's nodes differ from the larger model's, for the edges and terms that the part leaves out.
type border interface {
	// labelCosts sets out to the label costs of node i.
	labelCosts(i int32, out []float64)
	// degreeCosts sets out[d] to the cost at port q under label a with d of the part's edges. The row must be convex.
	degreeCosts(q int32, a int, out []float64)
	// touches reports whether degreeCosts may differ from the model's rows at port q.
	touches(q int32) bool
}

// Extractor copies parts out of a model. It is not safe for concurrent use.
type Extractor struct {
	model *Model
	// newNode and newPort have the place in the part of each of its nodes and ports.
	newNode, newPort []int32
	rows             []float64
}

// NewExtractor returns an extractor for the model.
func NewExtractor(m *Model) *Extractor {
	places := make([]int32, m.Nodes()+len(m.Ports))
	return &Extractor{model: m, newNode: places[:m.Nodes()], newPort: places[m.Nodes():]}
}

// extract copies the nodes, with the given edges and terms among them. The part takes over the three lists, and drops
// the edges at ports that have no room. The border may be nil.
func (x *Extractor) extract(nodes, edges, terms []int32, b border) *Part {
	m := x.model
	slots, ports := 0, 0
	for _, i := range nodes {
		slots += m.Labels(i)
		ports += int(m.FirstPort[i+1] - m.FirstPort[i])
		clear(x.newPort[m.FirstPort[i]:m.FirstPort[i+1]])
	}
	for _, e := range edges { // Until a port is copied, its entry counts its edges.
		x.newPort[m.Edges[e].Port[0]]++
		x.newPort[m.Edges[e].Port[1]]++
	}
	part := &Part{Model: newModel(len(nodes), slots, ports, len(edges)), NodeOf: nodes, EdgeOf: edges[:0], TermOf: terms}
	for _, i := range nodes {
		x.copyNode(part.Model, i, b)
	}
	for _, e := range edges {
		edge := m.Edges[e]
		edge.Port = [2]int32{x.newPort[edge.Port[0]], x.newPort[edge.Port[1]]}
		if edge.Port[0] != none && edge.Port[1] != none {
			part.Edges, part.EdgeOf = append(part.Edges, edge), append(part.EdgeOf, e)
		}
	}
	x.copyTerms(part)
	part.normalise()
	return part
}

func (x *Extractor) copyNode(to *Model, i int32, b border) {
	m := x.model
	x.newNode[i] = to.addNode(m.OfNode(m.Unary, i))
	if b != nil {
		b.labelCosts(i, to.OfNode(to.Unary, x.newNode[i]))
	}
	for q := m.FirstPort[i]; q < m.FirstPort[i+1]; q++ {
		limit, touched := int(min(m.Ports[q].Limit, x.newPort[q])), b != nil && b.touches(q)
		if m.Ports[q].Plain() && !touched {
			x.newPort[q] = to.addPort(limit, nil)
			continue
		}
		x.rows = buffer.Resized(x.rows, m.Labels(i)*(limit+1))
		for a := range m.Labels(i) {
			row := x.rows[a*(limit+1):][:limit+1]
			if touched {
				b.degreeCosts(q, a, row)
			} else {
				copy(row, m.Row(q, a))
			}
		}
		x.newPort[q] = to.addPort(limit, x.rows)
	}
}

func (x *Extractor) copyTerms(part *Part) {
	members := 0
	for _, t := range part.TermOf {
		members += len(x.model.Terms[t].Scope)
	}
	storage := make([]int, 0, 2*members) // The sizes are copied too, so that they lie in the terms' order.
	part.Terms = make([]Term, len(part.TermOf))
	for k, t := range part.TermOf {
		term := &part.Terms[k]
		*term = x.model.Terms[t]
		for _, i := range term.Scope {
			storage = append(storage, int(x.newNode[i]))
		}
		term.Scope, storage = slices.Clip(storage), storage[len(storage):]
		storage = append(storage, term.Sizes...)
		term.Sizes, storage = slices.Clip(storage), storage[len(storage):]
	}
}

// RestrictLabels returns the labels of the part's nodes, from those of the larger model.
func (p *Part) RestrictLabels(labels []int) []int {
	own := make([]int, len(p.NodeOf))
	for k, i := range p.NodeOf {
		own[k] = labels[i]
	}
	return own
}

// Restrict returns the share of a solution of the larger model that lies in the part, as far as the ports have room.
// chosen says of each edge of the larger model whether the solution has it.
func (p *Part) Restrict(labels []int, chosen []bool) Solution {
	var edges []int32
	degree := make([]int32, len(p.Ports))
	for k, e := range p.EdgeOf {
		from, to := p.Edges[k].Port[0], p.Edges[k].Port[1]
		if chosen[e] && degree[from] < p.Ports[from].Limit && degree[to] < p.Ports[to].Limit {
			edges = append(edges, int32(k))
			degree[from]++
			degree[to]++
		}
	}
	return p.Evaluate(p.RestrictLabels(labels), edges)
}

// Embed writes a solution of the part into the labels and the chosen edges of the larger model.
func (p *Part) Embed(s Solution, labels []int, chosen []bool) {
	for k, i := range p.NodeOf {
		labels[i] = s.Labels[k]
	}
	for _, e := range p.EdgeOf {
		chosen[e] = false
	}
	for _, k := range s.Edges {
		chosen[p.EdgeOf[k]] = true
	}
}

// usable reports whether some column of edge e has both its labels left.
func (m *Model) usable(e int32) bool {
	rows, cols := m.OfNode(m.Unary, m.End(e, 0)), m.OfNode(m.Unary, m.End(e, 1))
	return slices.ContainsFunc(m.Edges[e].Entries(), func(entry Entry) bool {
		return rows[entry.Label[0]]+cols[entry.Label[1]] < inf
	})
}

// Components returns the connected components that have more than one node, without their unusable edges.
// Nodes and edges stand in breadth-first order, which keeps neighbours close in memory. It fails if ctx ends.
func (m *Model) Components(ctx context.Context) ([]*Part, error) {
	walk := componentWalk{Model: m, graph: m.graph()}
	reached := make([]bool, m.Nodes()+len(m.Edges)+len(m.Terms))
	walk.nodeReached, walk.edgeReached, walk.termReached = reached, reached[m.Nodes():], reached[m.Nodes()+len(m.Edges):]
	walk.nodes, walk.edges = make([]int32, 0, m.Nodes()), make([]int32, 0, len(m.Edges))
	extractor, visits := NewExtractor(m), 0
	var parts []*Part
	for seed := range int32(m.Nodes()) {
		walk.nodes, walk.edges, walk.terms = walk.nodes[len(walk.nodes):], walk.edges[len(walk.edges):], nil
		walk.reach(seed)
		for next := 0; next < len(walk.nodes); next++ { //nolint:intrange // The list grows in the loop.
			visits++
			if stopped(ctx, visits) {
				return nil, ctx.Err()
			}
			walk.visit(walk.nodes[next])
		}
		if len(walk.nodes) > 1 {
			part := extractor.extract(walk.nodes, walk.edges, walk.terms, nil)
			part.gatherTables()
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// componentWalk is a breadth-first search, with the component that it has found so far.
type componentWalk struct {
	*Model
	graph
	nodeReached, edgeReached, termReached []bool
	nodes, edges, terms                   []int32
}

func (w *componentWalk) reach(i int32) {
	if !w.nodeReached[i] {
		w.nodeReached[i] = true
		w.nodes = append(w.nodes, i)
	}
}

func (w *componentWalk) visit(i int32) {
	for _, h := range w.halvesAt(w.Model, i) {
		if e := h.edge(); !w.edgeReached[e] && w.usable(e) {
			w.edgeReached[e] = true
			w.edges = append(w.edges, e)
			w.reach(w.across(h))
		}
	}
	for _, member := range w.members.at(i) {
		if !w.termReached[member.term] {
			w.termReached[member.term] = true
			w.terms = append(w.terms, member.term)
			for _, j := range w.Terms[member.term].Scope {
				w.reach(int32(j))
			}
		}
	}
}
