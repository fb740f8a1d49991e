package assignment

import "mrfopt/internal/base/buffer"

// anyLabel is the label of a domain that imposes none.
const anyLabel = -1

// domain is the choices that a node has left.
type domain struct {
	// The node has from least to most chosen edges at each of its vertices, beside the required ones.
	least, most, required [2]int32
	label                 int32
}

// domainOf returns what the search has left of node i. It is valid until the next call.
func (m *model) domainOf(i int32) *domain {
	d := &m.domain
	if len(m.restricted) > 0 {
		if own, found := m.restricted[i]; found {
			*d = own
			return d
		}
	}
	d.label = anyLabel
	for side := range int32(2) {
		d.least[side], d.most[side], d.required[side] = 0, int32(len(m.graph.DegreeCosts(2*i+side))-1), m.requiredAt(2*i+side)
	}
	return d
}

// relaxation returns the degree costs and the cost of the bypass for node i in a domain. They are valid until the next call.
func (m *model) relaxation(i int32, d domain) (g, h []float64, bypass float64) {
	width := len(m.graph.DegreeCosts(2 * i))
	m.degreeCosts = buffer.Resized(m.degreeCosts, width+len(m.graph.DegreeCosts(2*i+1)))
	g, h = m.degreeCosts[:width], m.degreeCosts[width:]
	return g, h, m.load(i, &d).relax(g, h)
}

// restrict narrows the domain of node i, and returns a function that forgets this. The graph has its own Undo.
func (m *model) restrict(i int32, d domain) (forget func()) {
	before, was := m.restricted[i]
	m.restricted[i] = d
	g, h, bypass := m.relaxation(i, d)
	m.graph.SetCost(m.bypass(i), bypass)
	m.graph.SetDegreeCosts(2*i, g)
	m.graph.SetDegreeCosts(2*i+1, h)
	return func() {
		if was {
			m.restricted[i] = before
		} else {
			delete(m.restricted, i)
		}
	}
}

// halves splits the domain of a violation at its degree on one side: on the side where that best reveals its true cost.
// The first half has its present degrees. A violation has a choice of degree on some side.
func (m *model) halves(i int32) (best [2]domain) {
	own := m.stateOf(i)
	whole, links, revealed := *m.domainOf(i), [2]int32{own.x, own.y}, -inf
	for side, degree := range links {
		if whole.least[side] == whole.most[side] {
			continue
		}
		near, far := whole, whole
		if degree < whole.most[side] {
			near.most[side], far.least[side] = degree, degree+1
		} else {
			near.least[side], far.most[side] = degree, degree-1
		}
		g, h, bypass := m.relaxation(i, near)
		cost := g[links[0]] + h[links[1]]
		if links[0] < near.most[0] && links[1] < near.most[1] {
			cost = min(cost, bypass+g[links[0]+1]+h[links[1]+1])
		}
		if cost > revealed {
			best, revealed = [2]domain{near, far}, cost
		}
	}
	return best
}
