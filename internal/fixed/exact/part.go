package exact

import (
	"iter"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

// dualPoint is a model with its multipliers, in the general or the packed form.
type dualPoint interface {
	// Neighbours yields the nodes that share a term with node i. They may repeat, and may include i.
	Neighbours(i int) iter.Seq[int]
	// TermsAt yields the terms at node i, with their multipliers, but for those that have a node to skip.
	TermsAt(i int, skip func(j int) bool) iter.Seq[passing.Term]
	// ReducedCostAt returns a labelling's reduced cost at node i, with an equal share of that of each term there.
	ReducedCostAt(i int, labels []int) float64
}

// part is the model of some nodes and of all their terms. The other nodes of those terms are its border.
//
// A border node costs just what its multipliers in these terms take back, so its belief is zero. Parts with no common
// term thus relax the model together, even if their borders overlap.
type part struct {
	model *passing.Model
	// nodes has the number in the whole model of each node. The first are inside.
	nodes  []int
	inside int
}

// partMaker cuts parts from a dual point.
type partMaker struct {
	point dualPoint
	unary [][]float64
	meter *work.Meter
	// index has each node's number in the part that is being made, or none.
	index []int
}

func newPartMaker(point dualPoint, unary [][]float64, meter *work.Meter) *partMaker {
	return &partMaker{point, unary, meter, minsum.Fill(make([]int, len(unary)), none)}
}

// around returns the part with the given nodes inside. It is incomplete if the meter stops.
func (c *partMaker) around(inside []int) part {
	var costs buffer.Arena[float64]
	var scopes buffer.Arena[int]
	m, nodes := new(passing.Model), inside[:len(inside):len(inside)]
	for k, i := range inside {
		c.index[i], m.Unary = k, append(m.Unary, costs.Clone(c.unary[i]))
	}
	for k := 0; k < len(inside) && !c.meter.Stopped; k++ {
		for t := range c.point.TermsAt(inside[k], func(j int) bool { return c.index[j] != none && c.index[j] < k }) {
			for position, j := range t.Scope {
				if c.index[j] == none {
					c.index[j], nodes, m.Unary = len(nodes), append(nodes, j), append(m.Unary, costs.Take(t.Sizes[position]))
				}
				if c.index[j] >= len(inside) {
					minsum.Add(m.Unary[c.index[j]], 1, t.MultipliersAt(position))
				}
			}
			m.Terms = append(m.Terms, renumbered(t, c.index, &scopes))
			c.meter.Spend(work.Term + len(t.Multipliers))
		}
	}
	for _, i := range nodes {
		c.index[i] = none
	}
	return part{m, nodes, len(inside)}
}

// labelsFrom returns the part's labels under a labelling of the whole model.
func (p *part) labelsFrom(whole []int) []int {
	labels := make([]int, len(p.nodes))
	for k, i := range p.nodes {
		labels[k] = whole[i]
	}
	return labels
}
