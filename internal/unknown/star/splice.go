package star

import (
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
)

// Splicer extracts regions, and splices their answers into the reference. It is for one goroutine.
type Splicer struct {
	*Reference
	extractor *Extractor
	// worker is nil if there is no partition.
	worker *Worker
	// piece has inRegion for the nodes of the present region, and labels their labels.
	piece  []int32
	labels []int
	// While an answer is spliced: the degree of each port, and the conflicts so far.
	degree, conflicts []int32
}

const inRegion = -1

// NewSplicer returns a splicer for the reference, whose partition, if it is to have one, must be in place.
func (r *Reference) NewSplicer() *Splicer {
	m := r.compiled.Model
	s := &Splicer{
		Reference: r, extractor: NewExtractor(m), piece: make([]int32, m.Nodes()), labels: slices.Clone(r.Labels), degree: make([]int32, len(m.Ports)),
	}
	if r.partition != nil {
		own := *r.partition
		own.Piece = s.piece
		s.worker = own.NewWorker()
	}
	return s
}

func (s *Splicer) mark(nodes []int32, piece int32) {
	for _, i := range nodes {
		s.piece[i] = piece
	}
}

// Extract returns the region of some nodes, under a decision on a pair between them unless that is nil.
// A pair that must be chosen becomes a term, and takes one place at each of its ports.
func (s *Splicer) Extract(nodes []int32, decision *PairDecision) *Part {
	m := s.compiled.Model
	if decision == nil && len(nodes) == m.Nodes() && !s.Priced() && slices.IsSorted(nodes) {
		return &Part{Model: m, NodeOf: nodes, EdgeOf: indices(len(m.Edges)), TermOf: indices(len(m.Terms))}
	}
	s.mark(nodes, inRegion)
	defer s.mark(nodes, 0)
	edges, terms := s.graph.within(m, nodes, s.piece)
	var b border
	if s.worker != nil {
		b = s.worker
	}
	if decision == nil {
		return s.extractor.extract(nodes, edges, terms, b)
	}
	edges = slices.DeleteFunc(edges, func(e int32) bool { return e == decision.edge })
	if !decision.With {
		return s.extractor.extract(nodes, edges, terms, b)
	}
	part := s.extractor.extract(nodes, edges, terms, &occupied{model: m, inner: b, ports: decision.ports})
	table := decision.cost.Table
	part.Terms = append(part.Terms, Term{Term: factor.Term{
		Scope: []int{slices.Index(nodes, decision.Ends[0]), slices.Index(nodes, decision.Ends[1])},
		Sizes: []int{table.Rows, table.Cols}, Table: table.Cost, Weight: decision.cost.Weight,
	}})
	return part
}

func indices(count int) []int32 {
	all := make([]int32, count)
	for k := range all {
		all[k] = int32(k)
	}
	return all
}

// Own returns the reference's share of a region, and its value there. That counts the reference's own choice of the
// edges across the border, whereas the energy of a solution of the part counts the best choice.
func (s *Splicer) Own(part *Part) (share Solution, value float64) {
	share = part.Restrict(s.Labels, s.chosen)
	value = part.Offset + share.Energy
	if !s.Priced() {
		return share, value
	}
	m, w := s.compiled.Model, s.worker
	s.mark(part.NodeOf, inRegion)
	defer s.mark(part.NodeOf, 0)
	for _, i := range part.NodeOf {
		for q, a := m.FirstPort[i], s.Labels[i]; q < m.FirstPort[i+1]; q++ {
			if !w.touches(q) {
				continue
			}
			inside := s.degrees[q]
			for _, h := range w.leaving {
				if s.chosen[h.edge()] {
					value -= w.multipliersOf(h)[a]
					inside--
				}
			}
			_, best := bestDegree(m.Row(q, a)[inside:], w.rankedLeaving(a))
			value += m.Row(q, a)[s.degrees[q]] - best
		}
	}
	return share, value
}

// occupied is a border, which may be nil, with one more edge at each of two ports.
type occupied struct {
	model        *Model
	inner        border
	ports        [2]int32
	innerTouches bool
	row          []float64
}

func (o *occupied) labelCosts(i int32, out []float64) {
	if o.inner != nil {
		o.inner.labelCosts(i, out)
	}
}

func (o *occupied) touches(q int32) bool {
	o.innerTouches = o.inner != nil && o.inner.touches(q)
	return o.innerTouches || q == o.ports[0] || q == o.ports[1]
}

func (o *occupied) degreeCosts(q int32, a int, out []float64) {
	if q != o.ports[0] && q != o.ports[1] {
		o.inner.degreeCosts(q, a, out)
		return
	}
	row := o.model.Row(q, a)
	if o.innerTouches {
		o.row = buffer.Resized(o.row, len(row))
		o.inner.degreeCosts(q, a, o.row)
		row = o.row
	}
	for d := copy(out, row[1:]); d < len(out); d++ {
		out[d] = inf
	}
}

// Splice puts an answer of a region into the reference, which keeps its edges across the border. It returns what the
// result pays at the region's nodes and at their edges and terms. It also lists the nodes outside with which the answer
// disagrees, until the next call. The reference must have a partition.
func (s *Splicer) Splice(part *Part, answer Solution, decision *PairDecision) (cost float64, conflicts []int32) {
	m := s.compiled.Model
	s.mark(part.NodeOf, inRegion)
	s.conflicts = s.conflicts[:0]
	for k, i := range part.NodeOf {
		s.labels[i] = answer.Labels[k]
		clear(s.degree[m.FirstPort[i]:m.FirstPort[i+1]])
	}
	for _, k := range answer.Edges {
		e := part.EdgeOf[k]
		cost += m.edgeCost(e, s.labels)
		s.degree[m.Edges[e].Port[0]]++
		s.degree[m.Edges[e].Port[1]]++
	}
	if decision != nil && decision.With {
		cost += decision.cost.At(s.labels[decision.Ends[0]], s.labels[decision.Ends[1]])
		s.degree[decision.ports[0]]++
		s.degree[decision.ports[1]]++
	}
	for _, i := range part.NodeOf {
		for q := m.FirstPort[i]; q < m.FirstPort[i+1]; q++ {
			cost += s.splicePort(q)
		}
		cost += m.OfNode(m.Unary, i)[s.labels[i]] + m.degreeCost(i, s.labels[i], s.degree) + s.spliceTerms(i)
	}
	for _, i := range part.NodeOf {
		s.labels[i], s.piece[i] = s.Labels[i], 0
	}
	return cost, s.conflicts
}

// splicePort adds the reference's edges that leave the region at port q to its degree, and returns their cost.
func (s *Splicer) splicePort(q int32) (cost float64) {
	m, w := s.compiled.Model, s.worker
	if !w.touches(q) {
		return 0
	}
	a := s.labels[m.Ports[q].Node]
	wanted := w.rankLeaving(m.Row(q, a)[s.degree[q]:], a)
	for k, h := range w.leaving {
		e, j := h.edge(), m.across(h)
		agree := s.chosen[e] == (k < wanted)
		if s.chosen[e] {
			own := m.edgeCost(e, s.labels)
			cost += own
			s.degree[q]++
			agree = agree && own+w.multipliersOf(h)[a]+w.multipliersOf(h.opposite())[s.labels[j]] <= w.tolerance
		}
		if !agree {
			s.conflicts = append(s.conflicts, j)
		}
	}
	return cost
}

// spliceTerms returns the cost of the terms whose first node in the region is i.
func (s *Splicer) spliceTerms(i int32) (cost float64) {
	m, w := s.compiled.Model, s.worker
	inside := func(j int) bool { return s.piece[j] == inRegion }
	for _, at := range s.graph.members.at(i) {
		scope := m.Terms[at.term].Scope
		if slices.ContainsFunc(scope[:at.position], inside) {
			continue
		}
		reduced := m.Terms[at.term].At(s.labels)
		cost += reduced
		for k, j := range scope {
			reduced += w.phiOf(member{at.term, int32(k)})[s.labels[j]]
		}
		for _, j := range scope {
			if !inside(j) && !(reduced <= w.tolerance) {
				s.conflicts = append(s.conflicts, int32(j))
			}
		}
	}
	return cost
}
