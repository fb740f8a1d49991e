package mrf

import (
	"math"

	"mrfopt/internal/memo"
)

// Stakes says how much the decisions in a problem can change its energy. Gaps are measured against that, so that
// neither a constant in the costs nor a dominating cost, such as −1e9 to force an edge, hides real differences.
type Stakes struct {
	// Constant is the sum of the least costs of the terms that are always paid.
	Constant float64
	// Floor is a lower bound on every energy: Constant, less the most that the optional pairs can change.
	Floor float64
	// Total is about the most that the ordinary costs can change the energy by.
	Total float64
	// Ceiling parts the ordinary costs from the dominating ones, which are larger in size. It is +Inf if none dominates.
	Ceiling float64
	// Smallest is the least size of a non-zero cost.
	Smallest float64
	// Magnitude is about the largest sum of the sizes of the costs that an answer pays. It scales rounding errors.
	Magnitude float64
}

const (
	// A gap is relative to at most leeway times the energy above Constant, which leaves ordinary problems their
	// plain relative gap. That limit is kept between these shares of Total.
	leeway, leastShare, mostShare = 4, 1.0 / 32, 2
	// A node adds to Total at most outlier times as much as the median node.
	outlier = 16
	// Among costs of ordinary size, that cap is at least negligibleShare of the largest.
	negligibleShare = 1e-6
)

// Gap returns the relative gap of Stakes.Gap. It takes time linear in the size of p, which must be valid;
// for many gaps, call Stakes once.
func (p *Problem) Gap(energy, bound float64) float64 { return p.Stakes().Gap(energy, bound) }

// Gap returns (energy − bound) / Size, or +Inf if either is infinite. On ordinary costs, Size is |energy|.
func (s Stakes) Gap(energy, bound float64) float64 {
	switch {
	case math.IsInf(energy, 0) || math.IsInf(bound, 0):
		return math.Inf(1)
	case bound >= energy:
		return 0
	}
	return (energy - bound) / s.Size(energy, energy-s.Constant)
}

// Size returns what the gap of an answer is relative to, given its energy and that energy less Constant. It is
// |energy|, but no less than the smallest cost, and no more than a few times what is at stake.
func (s Stakes) Size(energy, aboveConstant float64) float64 {
	size := max(math.Abs(energy), s.Smallest)
	if s.Total == 0 {
		return size
	}
	return min(size, max(leeway*math.Abs(aboveConstant), leastShare*s.Total), mostShare*s.Total)
}

// Stakes measures a valid problem, in time linear in its size.
func (p *Problem) Stakes() Stakes {
	s := p.survey(math.Inf(1))
	ceiling := p.ceiling(s)
	if !math.IsInf(ceiling, 1) {
		s.Ceiling, s.Total = ceiling, p.survey(ceiling).Total
	}
	return s.Stakes
}

// survey is the stakes with what is needed to look for dominating costs.
type survey struct {
	Stakes
	// largest is the greatest size of a cost that may be paid.
	largest float64
	// typical is about the median, over the nodes, of the least that a decision at the node changes.
	typical float64
}

// nodeStakes gathers the ranges of the terms at each node.
type nodeStakes struct {
	// paid is the node's share of the ranges of the terms that are always paid.
	paid []float64
	// margin is that of its labels' costs.
	margin []float64
	// edges is nil if there is no optional pair, as in an image.
	edges []edgeStakes
}

// edgeStakes is the sum and the greatest of the ranges of a node's optional pairs.
type edgeStakes struct{ sum, best float64 }

// survey measures the problem, counting each term's range as at most ceiling.
func (p *Problem) survey(ceiling float64) survey {
	s := survey{Stakes: Stakes{Ceiling: ceiling, Smallest: MaxCost * MaxCost}}
	values := make([]float64, 2*len(p.Unary))
	nodes := nodeStakes{paid: values[:len(p.Unary)], margin: values[len(p.Unary):]}
	var extents memo.ByTable[extent]
	p.eachTable(func(t *costTable) {
		e := t.weighted(extents.Get(t.costs, extentOf))
		span, size := e.high-e.low, max(-e.low, e.high)
		if span > ceiling { // As in extentOf, branches that are seldom taken are faster than min and max.
			span = ceiling
		}
		if e.smallest < s.Smallest {
			s.Smallest = e.smallest
		}
		if size > s.largest {
			s.largest = size
		}
		if t.optional() {
			if nodes.edges == nil {
				nodes.edges = make([]edgeStakes, len(p.Unary))
			}
			for _, i := range t.nodes {
				nodes.edges[i] = edgeStakes{nodes.edges[i].sum + span, max(nodes.edges[i].best, span)}
			}
			return
		}
		s.Constant += e.low
		s.Magnitude += size
		for _, i := range t.nodes {
			nodes.paid[i] += span / float64(len(t.nodes))
		}
		if t.kind == unaryTable {
			nodes.margin[t.nodes[0]] = margin(t.costs, e.low)
		}
	})
	s.Floor = s.Constant
	p.sumNodes(nodes, &s)
	return s
}

// sumNodes completes a survey. A node answers for half of each of the best edges that its degree limits allow.
func (p *Problem) sumNodes(nodes nodeStakes, s *survey) {
	shares, decisions := nodes.paid, nodes.margin
	for i, ranges := range nodes.edges {
		limit := float64(p.Degree(i))
		for k := range p.Ports {
			limit += float64(p.Ports[k].Limit(i))
		}
		edges := min(ranges.sum, limit*ranges.best) / 2
		s.Magnitude += edges
		s.Floor -= edges
		shares[i] += edges
	}
	for i, margin := range decisions {
		if margin == 0 {
			decisions[i] = shares[i]
		}
	}
	most := outlier * roughMedian(shares)
	if s.largest < leastDominating { // The median node may have only negligible costs.
		most = max(most, negligibleShare*min(s.largest, s.Ceiling))
	}
	for _, share := range shares {
		s.Total += min(share, most)
	}
	s.typical = roughMedian(decisions)
}
