package star

import (
	"context"
	"slices"

	"mrfopt/mrf"
)

// Reference is an answer into which the answers of regions are spliced. With a partition, a region is any set of nodes,
// and its border is priced. Without one, it is a union of connected components.
type Reference struct {
	Solution
	compiled  *Compiled
	chosen    []bool
	degrees   []int32
	graph     graph
	partition *Partition
}

// NewReference returns a reference with no partition.
func NewReference(c *Compiled, s Solution) *Reference {
	return &Reference{Solution: s, compiled: c, chosen: c.Chosen(s.Edges), degrees: c.degrees(s.Edges), graph: c.graph()}
}

// Price gives the reference a partition, as NewPartition does. It then visits each node, chosen edge and term with what
// the reference pays there above the least cost.
func (r *Reference) Price(ctx context.Context, d *Dual, tie float64, visit func(nodes []int32, slack float64)) error {
	p, err := NewPartition(ctx, d, r.Solution, tie)
	if err != nil {
		return err
	}
	r.partition = p
	values := make([]float64, d.Nodes())
	for _, e := range r.Edges {
		ends, slack := []int32{d.End(e, 0), d.End(e, 1)}, d.edgeCost(e, r.Labels)
		for side, i := range ends {
			multiplier := p.multipliersOf(half(2*e) + half(side))[r.Labels[i]]
			values[i], slack = values[i]-multiplier, slack+multiplier
		}
		visit(ends, slack)
	}
	var scope []int32
	for t := range int32(len(d.Terms)) {
		slack := d.Terms[t].At(r.Labels)
		scope = scope[:0]
		for k, i := range d.Terms[t].Scope {
			phi := p.phiOf(member{t, int32(k)})[r.Labels[i]]
			scope, values[i], slack = append(scope, int32(i)), values[i]-phi, slack+phi
		}
		visit(scope, slack)
	}
	for i := range int32(d.Nodes()) {
		a := r.Labels[i]
		visit([]int32{i}, values[i]+d.OfNode(d.Unary, i)[a]+d.degreeCost(i, a, r.degrees)-p.alone[i])
	}
	return nil
}

// Priced reports whether the reference has a partition.
func (r *Reference) Priced() bool { return r.partition != nil }

// Links is Partition.Links. It needs a partition.
func (r *Reference) Links(i int32, visit func(j int32, margin float64)) { r.partition.Links(i, visit) }

// PairDecision says that an optional pair of the problem is chosen, or that it is not.
type PairDecision struct {
	With bool
	// Ends has the model's nodes that the pair joins.
	Ends  [2]int32
	ports [2]int32
	// edge is none if the pair cannot gain.
	edge int32
	cost mrf.Weighted
}

// Contradict returns the decision on a pair, which is optional and not required, that the reference does not make.
// It reports false if a port has no room for the pair.
func (r *Reference) Contradict(pair int) (d PairDecision, possible bool) {
	c, own := r.compiled, &r.compiled.problem.Pairs[pair]
	d = PairDecision{With: true, edge: none, cost: own.Cost}
	d.ports = [2]int32{c.useOf(own.I, own.Ports[0]).port, c.useOf(own.J, own.Ports[1]).port}
	if d.ports[0] == none || d.ports[1] == none {
		return d, false
	}
	d.Ends = [2]int32{c.Ports[d.ports[0]].Node, c.Ports[d.ports[1]].Node}
	if e, found := slices.BinarySearch(c.pairs, int32(pair)); found {
		d.edge, d.With = int32(e), !r.chosen[e]
	}
	d.cost.Table = c.splitter.expanded(own.Cost.Table, c.splits[own.I].labels, c.splits[own.J].labels)
	return d, true
}

// Excess returns the least that an answer with the decision pays at its two ends, above their optima as pieces of their own.
// It needs a partition that no region has changed.
func (r *Reference) Excess(d PairDecision) float64 {
	const narrowing = 1 - 0x1p-22 // The margins are rounded to float32.
	p, excess := r.partition, inf
	if d.edge != none {
		excess = 0
		for _, h := range [2]half{half(2 * d.edge), half(2*d.edge + 1)} {
			if p.takes[h] != d.With {
				excess += narrowing*float64(p.edgeMargin[h]) - 4*p.tolerance
			}
		}
	}
	if !d.With {
		return excess
	}
	// The multipliers do not know the columns that cannot gain. An answer with one costs that much more than without the pair.
	saving := r.compiled.Ports[d.ports[0]].Saving + r.compiled.Ports[d.ports[1]].Saving
	for _, value := range d.cost.Table.Cost {
		if cost := mrf.Weigh(d.cost.Weight, value); cost >= saving && cost < inf {
			excess = min(excess, cost-saving)
		}
	}
	return excess
}

// Without returns the model in which the marked slots are ruled out. It shares all but its label costs.
func (m *Model) Without(banned []bool) *Model {
	costs := slices.Clone(m.Unary)
	for slot := range costs {
		if banned[slot] {
			costs[slot] = inf
		}
	}
	other := &Model{
		First: m.First, Unary: costs, Offset: m.Offset, FirstPort: m.FirstPort, Ports: m.Ports, Edges: m.Edges, Terms: m.Terms,
		degreeCosts: m.degreeCosts, zeros: m.zeros, portSlots: m.portSlots,
	}
	other.normalise()
	return other
}

// Rebase moves the dual to a model that Without has made from its own. Banned labels stay so.
func (d *Dual) Rebase(m *Model) {
	d.Model = m
	for slot, cost := range m.Unary {
		if d.Cost[slot] < inf {
			d.Cost[slot] = cost
		}
	}
}

// ProblemLabel returns the problem's label for label a of one of the problem's nodes in the model.
func (c *Compiled) ProblemLabel(i int32, a int) int {
	if split, found := c.splits[int(i)]; found && split.node == i {
		return split.labels.label(a)
	}
	return a
}
