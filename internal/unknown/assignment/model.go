package assignment

import (
	"slices"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/unknown/bipartite"
	"mrfopt/mrf"
)

// model is the relaxation of a problem as a bipartite b-matching.
//
// Node i has the vertices 2i and 2i + 1, one for each of its two ports. Pair e is edge e. One more edge joins the two
// vertices of a node, and choosing that bypass stands for leaving the node without links.
type model struct {
	problem *mrf.Problem
	graph   *bipartite.Graph
	sides   sides
	links   linkCosts
	// required has the number of required pairs at each vertex. It is nil if there are none. Those are not edges.
	required []int32
	// offset is what the required pairs cost at least.
	offset float64
	// inexact marks the nodes whose links or terms cost more under some labels than the relaxation knows.
	// It is nil if there are none.
	inexact  []bool
	excluded exclusions
	// restricted has the domains that the search has narrowed.
	restricted map[int32]domain
	// The rest is working memory.
	domain      domain
	node        node
	degreeCosts []float64
}

// newModel returns the model of a valid problem, or nil if its ports do not split into two sides anywhere, it has large
// hubs, or the meter stops.
func newModel(p *mrf.Problem, meter *work.Meter) *model {
	m := &model{problem: p, restricted: map[int32]domain{}}
	if !m.sides.find(p) {
		return nil
	}
	m.excluded = m.findExclusions()
	if !m.sizeGraph() {
		return nil
	}
	m.addLinks(meter)
	m.addNodes(meter)
	if meter.Stopped {
		return nil
	}
	return m
}

// bypass returns the edge that leaves node i without links.
func (m *model) bypass(i int32) bipartite.End {
	return bipartite.End{Vertex: 2 * i, Edge: int32(len(m.problem.Pairs)) + i}
}

// isLink reports whether a pair is an optional or a required one that the model has.
func (m *model) isLink(pair *mrf.Pair) bool { return !pair.Fixed && m.sides.has(int32(pair.I)) }

// sizeGraph makes the graph, with room for each vertex's edges and for the degrees that those and its port allow.
// It refuses large hubs: each path through a vertex scans all its edges, so a hub takes quadratic time, where the ascent
// sorts them once.
func (m *model) sizeGraph() bool {
	const mostScansPerEdge = 100
	p, scans := m.problem, int64(0)
	edges, limits := make([]int32, 2*len(p.Unary)), make([]int32, 2*len(p.Unary))
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if !m.isLink(pair) {
			continue
		}
		counts := edges
		if pair.Required {
			if m.required == nil {
				m.required = make([]int32, len(edges))
			}
			counts = m.required
		}
		from, to := m.sides.ends(pair)
		counts[from]++
		counts[to]++
	}
	for v := range int32(len(edges)) {
		if edges[v] > 0 {
			limits[v] = int32(max(min(m.sides.port(v).Limit(int(v/2))-int(m.requiredAt(v)), int(edges[v])), 0))
		}
		scans += int64(limits[v]) * int64(edges[v])
		edges[v]++ // the bypass
	}
	if scans > mostScansPerEdge*int64(len(p.Pairs)+len(p.Unary)) {
		return false
	}
	m.graph = bipartite.New(edges, limits)
	return true
}

func (m *model) requiredAt(v int32) int32 {
	if m.required == nil {
		return 0
	}
	return m.required[v]
}

// addLinks adds each pair at its least cost, and marks the nodes for which that is only a bound.
func (m *model) addLinks(meter *work.Meter) {
	const workPerPair = 10
	p := m.problem
	m.links.prepare(m)
	for e := 0; e < len(p.Pairs) && meter.Spend(workPerPair); e++ {
		pair := &p.Pairs[e]
		if !m.isLink(pair) {
			m.markInexact(pair.I, pair.J)
			continue
		}
		from, to := m.sides.ends(pair)
		cost, exact := m.links.split(pair.Cost, from, to)
		if !exact {
			m.markInexact(pair.I, pair.J)
		}
		if pair.Required {
			m.offset += cost
		} else {
			m.graph.AddEdge(from, to, int32(e), cost)
		}
	}
	for _, f := range p.Factors {
		m.markInexact(f.Scope...)
	}
}

func (m *model) markInexact(nodes ...int) {
	if m.inexact == nil {
		m.inexact = make([]bool, len(m.problem.Unary))
	}
	for _, i := range nodes {
		m.inexact[i] = true
	}
}

// addNodes gives each node its degree costs and its bypass.
func (m *model) addNodes(meter *work.Meter) {
	const workPerNode = 100
	var g, h []float64
	var bypass float64
	for i := int32(0); int(i) < len(m.problem.Unary) && meter.Spend(workPerNode); i++ {
		lastG, lastH := g, h
		g, h = m.graph.DegreeCosts(2*i), m.graph.DegreeCosts(2*i+1)
		if len(g) == len(lastG) && len(h) == len(lastH) && m.costsRepeat(int(i)) {
			copy(g, lastG)
			copy(h, lastH)
		} else {
			bypass = m.load(i, m.domainOf(i)).relax(g, h)
		}
		m.graph.AddEdge(2*i, 2*i+1, m.bypass(i).Edge, bypass)
	}
}

// costsRepeat reports whether node i plainly has the costs of the one before, as most detections of a video have.
func (m *model) costsRepeat(i int) bool {
	if !m.sides.covering || m.required != nil || m.links.terms != nil {
		return false
	}
	for k := range m.problem.Ports {
		port := &m.problem.Ports[k]
		if len(port.NodeCost) > 0 || len(port.Weight) > 0 && port.Weight[i] != port.Weight[i-1] {
			return false
		}
	}
	return slices.Equal(m.problem.Unary[i], m.problem.Unary[i-1])
}
