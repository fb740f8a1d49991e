package expansion

import (
	"math"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// mover finds the best expansion of one label, as a minimum cut in which the nodes on the source's side switch.
// Where a term is not submodular in the move, a greater one that is stands in for it. That costs the same if no node
// switches, so the move never loses (Rother et al., 2005).
type mover struct {
	*Search
	meter *work.Meter
	network
	label int
	// free lists the nodes that may switch, which are the first vertices. vertexOf is its inverse, and none elsewhere.
	free, vertexOf []int32
	// switched is the result, and inexact says that a greater term has stood in for one.
	switched []int32
	inexact  bool
	// scratch is a labelling in which only the nodes of one factor count.
	scratch []int
}

func newMover(s *Search) *mover {
	m := &mover{Search: s, vertexOf: minsum.Fill(make([]int32, len(s.problem.Unary)), none)}
	if len(s.problem.Factors) > 0 {
		m.scratch = make([]int, len(s.problem.Unary))
	}
	return m
}

// find sets switched to the nodes that the best move changes, among the candidates.
func (m *mover) find(label int, candidates []int32, meter *work.Meter) {
	m.meter = meter
	m.reset()
	if len(candidates) == len(m.labels) {
		m.reserve(len(candidates), 2*len(m.problem.Pairs))
	}
	m.label, m.free, m.switched, m.inexact = label, m.free[:0], m.switched[:0], false
	for _, i := range candidates {
		costs := m.problem.Unary[i]
		if label < len(costs) && label != m.labels[i] && costs[label] < inf {
			m.free, m.vertexOf[i] = append(m.free, i), m.addVertex(costs[label]-min(costs[m.labels[i]], m.forbidden))
		}
	}
	for k := 0; k < len(m.free) && m.meter.Spend(work.Link); k++ {
		m.addPairsAt(int(m.free[k]))
	}
	for f := 0; f < len(m.problem.Factors) && !m.meter.Stopped; f++ {
		m.addFactor(f)
	}
	m.cut(m.meter)
	for u, i := range m.free {
		m.vertexOf[i] = none
		if m.onSourceSide(int32(u)) && !m.meter.Stopped {
			m.switched = append(m.switched, i)
		}
	}
}

// addPairsAt adds the pairs of free node i, but for those that a lower free neighbour adds.
func (m *mover) addPairsAt(i int) {
	u, ends := m.vertexOf[i], m.graph.At(i)
	for _, end := range ends {
		v := m.vertexOf[end.Neighbour]
		if v != none && v < u {
			continue
		}
		costs, own, other := m.pairFrom(i, end.Pair), m.labels[i], m.labels[end.Neighbour]
		keep, onlyU := costs.at(own, other), costs.at(m.label, other)
		if v == none {
			m.addCost(u, onlyU-keep)
		} else {
			m.addPair(u, v, onlyU-keep, costs.at(own, m.label)-keep, costs.at(m.label, m.label)-keep)
		}
	}
	m.meter.Spent += int64(work.Visit * len(ends))
}

// addPair adds what it costs to switch only u, only v and both.
func (m *mover) addPair(u, v int32, onlyU, onlyV, both float64) {
	if both == inf { // one of them must stay
		m.inexact = true
		if onlyV == inf {
			u, v, onlyV = v, u, onlyU
		}
		m.addCost(u, inf)
		m.addCost(v, onlyV)
		return
	}
	excess := both - onlyU - onlyV
	if excess > roundingShare*(math.Abs(onlyU)+math.Abs(onlyV)) {
		onlyU, onlyV, m.inexact = onlyU+excess/2, onlyV+excess/2, true
	}
	// The cost of both is split as evenly as the arcs allow, which leaves the least flow to push. Neither part is
	// computed from the other, so a huge cost of one node does not swallow that of the other.
	atU, atV := min(max(both/2, both-onlyV), onlyU), min(max(both/2, both-onlyU), onlyV)
	m.addCost(u, atU)
	m.addCost(v, atV)
	m.addArcs(u, v, onlyU-atU, onlyV-atV)
}

// addFactor adds a factor. With three or more free nodes, it charges its worst cost unless all switch or none does.
// That is exact for a Pⁿ Potts factor that favours uniform labels (Kohli, Kumar and Torr, 2007).
func (m *mover) addFactor(f int) {
	factor := &m.problem.Factors[f]
	var free []int
	for _, i := range factor.Scope {
		m.scratch[i] = m.labels[i]
		if m.vertexOf[i] != none {
			free = append(free, i)
		}
	}
	m.meter.Spend(work.Visit * len(factor.Scope))
	keep := m.factorCost(f, m.scratch)
	// change returns what it costs to switch the free nodes whose bits are set. −1 switches all, however many.
	change := func(bits int) float64 {
		for k, i := range free {
			m.scratch[i] = m.labels[i]
			if bits>>k&1 == 1 {
				m.scratch[i] = m.label
			}
		}
		m.meter.Spent += int64(work.Visit * len(free))
		return m.factorCost(f, m.scratch) - keep
	}
	switch len(free) {
	case 0:
	case 1:
		m.addCost(m.vertexOf[free[0]], change(1))
	case 2:
		m.addPair(m.vertexOf[free[0]], m.vertexOf[free[1]], change(1), change(2), change(3))
	default:
		all := change(-1)
		worst := max(all, 0)
		if factor.Potts != nil {
			worst = max(worst, min(factor.Potts.Mixed, m.forbidden)-keep)
		}
		for bits := 1; factor.Potts == nil && bits < 1<<len(free); bits++ {
			worst = max(worst, change(bits))
		}
		m.inexact = m.inexact || factor.Potts == nil || factor.Potts.Mixed < keep+worst
		m.addClique(free, all, worst)
	}
}

// addClique adds a cost for switching all the nodes, and a worse one for switching some.
func (m *mover) addClique(nodes []int, all, worst float64) {
	someSwitch, allSwitch := m.addVertex(all), m.addVertex(0)
	if all < inf {
		m.addArcs(someSwitch, allSwitch, worst-all, 0)
	}
	for _, i := range nodes {
		m.addArcs(m.vertexOf[i], someSwitch, inf, 0)
		m.addArcs(allSwitch, m.vertexOf[i], inf, 0)
	}
}
