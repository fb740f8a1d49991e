package assignment

import "math"

// rounding is the relative error of a sum of a few costs.
const rounding = 0x1p-52

// node is the cost of a node as a function of its two degrees: F(x, y) = min_a [rows[0][a][x] + rows[1][a][y]].
type node struct {
	domain
	labels int
	// rows has the rows of a side one after another, each with an entry for the degrees from 0 to most.
	rows [2][]float64
}

// load returns the costs of node i in a domain. They are valid until the next call.
func (m *model) load(i int32, d domain) *node {
	n := &m.node
	n.domain, n.labels = d, len(m.problem.Unary[i])
	first, second := n.rows[0][:0], n.rows[1][:0]
	for a := range n.labels {
		first = m.appendRow(first, 2*i, a, m.labelCost(i, a, &d), &d)
		second = m.appendRow(second, 2*i+1, a, 0, &d)
	}
	n.rows[0], n.rows[1] = first, second
	return n
}

func (m *model) appendRow(rows []float64, v int32, a int, constant float64, d *domain) []float64 {
	side := v & 1
	for k := range d.most[side] + 1 {
		cost := inf
		if k >= d.least[side] {
			cost = constant + m.degreeCost(v, a, d.required[side]+k)
		}
		rows = append(rows, cost)
	}
	return rows
}

// labelCost returns what node i pays for label a, with the costs of the ports at which it has no pair.
func (m *model) labelCost(i int32, a int, d *domain) float64 {
	if d.label != anyLabel && int(d.label) != a {
		return inf
	}
	cost := m.problem.Unary[i][a]
	for id := 1; id < len(m.sides.ports); id++ {
		if int(m.sides.id[2*i]) != id && int(m.sides.id[2*i+1]) != id && m.sides.has(i) {
			cost += m.sides.ports[id].At(int(i), a, 0)
		}
	}
	return cost
}

// degreeCost returns what a vertex pays for its links under label a: its port's cost, and their terms.
func (m *model) degreeCost(v int32, a int, links int32) float64 {
	if m.sides.id[v] == noPort {
		return 0
	}
	cost := m.sides.port(v).At(int(v/2), a, int(links))
	if m.links.terms != nil && links > 0 {
		cost += float64(links) * m.links.termsAt(v)[a]
	}
	return cost
}

// state is what the matching makes of a node.
type state struct {
	// links has the number of chosen edges at each vertex, without the bypass.
	links [2]int32
	label int
	// excess is how far the node's true cost lies above the one that the matching pays. If it is positive, the node is a violation.
	excess float64
}

// stateOf examines node i, whose vertices have their quotas.
func (m *model) stateOf(i int32) state {
	var s state
	paid, size := 0.0, 0.0
	for side := range int32(2) {
		s.links[side] = int32(len(m.graph.Chosen(2*i + side)))
		cost := m.graph.DegreeCosts(2*i + side)[s.links[side]]
		paid, size = paid+cost, size+math.Abs(cost)
	}
	for _, arc := range m.graph.Chosen(2 * i) {
		if arc.To == 2*i+1 {
			s.links[0], s.links[1], paid = s.links[0]-1, s.links[1]-1, paid+arc.Cost
		}
	}
	d, cost := m.domainOf(i), inf
	for a := range m.problem.Unary[i] {
		own := m.labelCost(i, a, &d) + m.degreeCost(2*i, a, d.required[0]+s.links[0]) + m.degreeCost(2*i+1, a, d.required[1]+s.links[1])
		if own < cost {
			cost, s.label = own, a
		}
	}
	if cost-paid > 16*rounding*(size+math.Abs(paid)) {
		s.excess = cost - paid
	}
	return s
}

func (n *node) row(side, a int) []float64 {
	width := int(n.most[side]) + 1
	return n.rows[side][a*width:][:width]
}

// at returns F(x, y), and the first label that has this cost.
func (n *node) at(x, y int32) (cost float64, label int) {
	cost = inf
	for a := range n.labels {
		if sum := n.row(0, a)[x] + n.row(1, a)[y]; sum < cost {
			cost, label = sum, a
		}
	}
	return cost, label
}

// relax sets two convex functions g and h, and returns the cost b of the bypass, so that F(x, y) is at least
//
//	min(g(x) + h(y), b + g(x + 1) + h(y + 1)).
//
// A detection that is used pays g + h. One that is left out lies below that sum at (0, 0), which the bypass restores.
// So the two are equal on tracks that neither divide nor merge. Elsewhere the bypass may undercut F: a detection that is
// left out may still have a second child.
func (n *node) relax(g, h []float64) (bypass float64) {
	if n.least == [2]int32{} && min(n.most[0], n.most[1]) > 0 {
		n.separate(g, h, 1)
		if g[1]+h[1] < inf {
			alone, _ := n.at(0, 0)
			return alone - g[1] - h[1]
		}
	}
	n.separate(g, h, 0)
	return inf
}

// separate sets convex g and h with g(x) + h(y) ≤ F(x, y) wherever x + y ≥ from, which is 0 or 1. If F is such a sum
// there, they are equal. g is the convex hull of F along the usual y, and h that of what is left.
func (n *node) separate(g, h []float64, from int32) {
	fill(g, inf)
	fill(h, inf)
	usual := min(max(1, n.least[1]), n.most[1])
	for x := n.least[0]; x <= n.most[0]; x++ {
		g[x], _ = n.at(x, usual)
		for y := max(n.least[1], from-x); y <= n.most[1] && g[x] == inf; y++ {
			g[x], _ = n.at(x, y)
		}
	}
	convexify(g)
	for a := range n.labels {
		linked, unlinked := inf, inf // the least of the first row less g, for x > 0 and for x = 0
		for x, cost := range n.row(0, a) {
			if cost == inf || g[x] == inf {
				continue
			}
			rest := cost - g[x] + rounding*math.Abs(g[x]) // A huge g(x) must not leave its rounding error in h.
			if x == 0 {
				unlinked = rest
			} else {
				linked = lesser(linked, rest)
			}
		}
		for y, cost := range n.row(1, a) {
			h[y] = lesser(h[y], cost+linked)
			if int32(y) >= from {
				h[y] = lesser(h[y], cost+unlinked)
			}
		}
	}
	convexify(h)
}

// convexify lowers costs to their convex hull. Those before the first finite cost and after the last stay +Inf.
func convexify(costs []float64) {
	if len(costs) < 3 {
		return
	}
	var room [8]int
	corners := room[:0]
	chord := func(left, right, k int) float64 {
		return costs[left] + (costs[right]-costs[left])*float64(k-left)/float64(right-left)
	}
	for k, cost := range costs {
		if cost == inf {
			continue
		}
		for last := len(corners) - 1; last > 0 && costs[corners[last]] > chord(corners[last-1], k, corners[last]); last-- {
			corners = corners[:last]
		}
		corners = append(corners, k)
	}
	for c := 1; c < len(corners); c++ {
		for k := corners[c-1] + 1; k < corners[c]; k++ {
			costs[k] = chord(corners[c-1], corners[c], k)
		}
	}
}
