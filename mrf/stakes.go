package mrf

import (
	"math"
	"slices"

	"mrfopt/internal/costs/memo"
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
func (p *Problem) Stakes() Stakes { return stakesOf(p) }

// terms is a Problem or a Grid.
type terms interface {
	survey(ceiling float64) survey
	eachTable(visit func(costs []float64, weight float64))
}

func stakesOf(p terms) Stakes {
	s := p.survey(math.Inf(1))
	ceiling := ceilingOf(p, s)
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
	// A node's share is its part of the ranges of its terms, and its decision the least that its labels differ by.
	shares, decisions []float64
	extents           memo.ByTable[extent]
}

func newSurvey(nodes int, ceiling float64) survey {
	values := make([]float64, 2*nodes)
	return survey{Stakes: Stakes{Ceiling: ceiling, Smallest: MaxCost * MaxCost}, shares: values[:nodes], decisions: values[nodes:]}
}

// edgeStakes is the sum and the greatest of the ranges of a node's optional pairs.
type edgeStakes struct{ sum, best float64 }

// survey measures the problem, counting each term's range as at most ceiling.
func (p *Problem) survey(ceiling float64) survey {
	s := newSurvey(len(p.Unary), ceiling)
	for i, costs := range p.Unary {
		s.addNode(i, costs)
	}
	edges := s.addPairs(p)
	s.addFactorsAndPorts(p)
	s.Floor = s.Constant
	s.addEdges(p, edges)
	s.sumNodes()
	return s
}

func (s *survey) addNode(i int, costs []float64) {
	e := extentOf(costs)
	s.shares[i], s.decisions[i] = s.addPaid(e), margin(costs, e.low)
}

// add takes in the extent of a term, and returns its range. As in extentOf, branches are faster here than min and max.
func (s *survey) add(e extent) (span float64) {
	if e.smallest < s.Smallest && e.smallest > 0 {
		s.Smallest = e.smallest
	}
	if e.high > s.largest || -e.low > s.largest {
		s.largest = max(-e.low, e.high)
	}
	if span = e.high - e.low; span > s.Ceiling {
		return s.Ceiling
	}
	return span
}

// addPaid is add for a term that is always paid.
func (s *survey) addPaid(e extent) (span float64) {
	s.Constant += e.low
	s.Magnitude += max(-e.low, e.high)
	return s.add(e)
}

// addPairs returns the stakes of each node's optional pairs, or nil if there is none, as in an image.
func (s *survey) addPairs(p *Problem) (edges []edgeStakes) {
	var table *Table
	var bare extent
	for k := range p.Pairs {
		pair := &p.Pairs[k]
		if pair.Cost.Table != table {
			table, bare = pair.Cost.Table, s.extents.Get(pair.Cost.Table.Cost, extentOf)
		}
		e := bare.times(pair.Cost.Weight)
		if pair.Fixed || pair.Required {
			half := s.addPaid(e) / 2
			s.shares[pair.I] += half
			s.shares[pair.J] += half
			continue
		}
		// An optional pair may cost 0, and with no ports or constraints it never costs more.
		e.low = min(e.low, 0)
		if e.high < 0 || pair.Ports[0] == DefaultPort && len(p.Constraints) == 0 {
			e.high = 0
		}
		if edges == nil {
			edges = make([]edgeStakes, len(p.Unary))
		}
		span, from, to := s.add(e), &edges[pair.I], &edges[pair.J]
		from.sum, from.best = from.sum+span, max(from.best, span)
		to.sum, to.best = to.sum+span, max(to.best, span)
	}
	return edges
}

func (s *survey) addFactorsAndPorts(p *Problem) {
	for _, f := range p.Factors {
		span := s.addPaid(s.extents.Get(f.costs(), extentOf))
		for _, i := range f.Scope {
			s.shares[i] += span / float64(len(f.Scope))
		}
	}
	for _, port := range p.Ports {
		bare := extentOf(slices.Concat(port.Cost...))
		for i := 0; i < len(s.shares) && port.HasCosts(); i++ {
			if len(port.NodeCost) > 0 {
				bare = s.extents.Get(port.NodeCost[i].Cost, extentOf)
			}
			s.shares[i] += s.addPaid(bare.times(port.FiniteWeight(i)))
		}
	}
}

// addEdges makes each node answer for half of each of the best edges that its degree limits allow.
func (s *survey) addEdges(p *Problem, edges []edgeStakes) {
	for i, ranges := range edges {
		limit := float64(p.Degree(i))
		for k := range p.Ports {
			limit += float64(p.Ports[k].Limit(i))
		}
		share := min(ranges.sum, limit*ranges.best) / 2
		s.Magnitude += share
		s.Floor -= share
		s.shares[i] += share
	}
}

// sumNodes completes a survey.
func (s *survey) sumNodes() {
	for i, margin := range s.decisions {
		if margin == 0 {
			s.decisions[i] = s.shares[i]
		}
	}
	most := outlier * roughMedian(s.shares)
	if s.largest < leastDominating { // The median node may have only negligible costs.
		most = max(most, negligibleShare*min(s.largest, s.Ceiling))
	}
	for _, share := range s.shares {
		s.Total += min(share, most)
	}
	s.typical = roughMedian(s.decisions)
}
