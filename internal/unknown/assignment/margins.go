package assignment

import (
	"slices"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/unknown/bipartite"
	"mrfopt/mrf"
)

// Margins bounds how much each decision raises the energy above that of a reference answer. The outcome must have no open
// node. The table has the labels, and then for each of the given optional pairs the decision that the reference does not make.
//
// A decision is one more tree, which is not kept. Unless it makes a violation, that is one or two shortest paths.
func (o *Outcome) Margins(reference mrf.Solution, pairs []int, skipLabels bool) *margin.Table {
	s, p := o.solver, o.solver.problem
	if s.footprints == nil {
		s.plant()
	}
	table := margin.NewTable(margin.FirstEntries(p.Unary), len(pairs))
	var pending []decision
	for i := 0; i < len(p.Unary) && !skipLabels; i++ {
		for a := range p.Unary[i] {
			pending = append(pending, decision{entry: int(table.First[i]) + a, node: int32(i), label: int32(a), pair: none})
		}
	}
	for k, e := range pairs {
		_, chosen := slices.BinarySearch(reference.Pairs, e)
		pending = append(pending, decision{entry: table.Labels() + k, pair: int32(e), with: !chosen})
	}
	lead := p.Difference(o.Solution, reference)
	for limit := firstNodeLimit; len(pending) > 0 && !s.meter.Stopped; limit *= nodeLimitGrowth {
		pending = slices.DeleteFunc(pending, func(d decision) bool {
			if s.meter.Stopped {
				return false
			}
			t, finished := s.impose(d, limit)
			table.Set(d.entry, lead+t.gain-o.Slack, lead+t.gain+t.loss)
			return finished
		})
	}
	return table
}

// decision is a label of a node, or taking or leaving a pair.
type decision struct {
	entry             int
	node, label, pair int32
	with              bool
}

// impose returns the tree of a decision.
func (s *solver) impose(d decision, nodeLimit int) (t tree, finished bool) {
	defer clear(s.restricted)
	defer s.graph.Undo(bipartite.Mark{})
	defer s.footprints.drop()
	if d.pair == none {
		domain := *s.domainOf(d.node)
		domain.label = d.label
		s.restrict(d.node, domain)
		return s.search(nodeLimit, d.node)
	}
	pair := &s.problem.Pairs[d.pair]
	if pair.Required { // The reference has it.
		return tree{gain: inf}, true
	}
	from, to := s.sides.ends(pair)
	cost := s.graph.SetCost(bipartite.End{Vertex: from, Edge: d.pair}, inf)
	if !d.with {
		return s.search(nodeLimit, from/2, to/2)
	}
	for _, v := range [2]int32{from, to} { // The pair becomes a required one.
		domain := *s.domainOf(v / 2)
		if domain.most[v&1] == 0 || cost == inf {
			return tree{gain: inf}, true
		}
		domain.required[v&1]++
		domain.most[v&1]--
		s.restrict(v/2, domain)
	}
	t, finished = s.search(nodeLimit, from/2, to/2)
	t.gain += cost
	return t, finished
}
