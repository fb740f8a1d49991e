package assignment

import (
	"math"

	"mrfopt/internal/base/buffer"
)

// rounding is the relative error of a sum of a few costs.
const rounding = 0x1p-52

// node is the cost of a node as a function of its two degrees: F(x, y) = min_a [first[a][x] + second[a][y]].
type node struct {
	*domain
	// first and second have the labels' rows one after another, each with an entry for the degrees from 0 to most.
	first, second []float64
}

// load returns the costs of node i in a domain. They are valid until the next call.
func (m *model) load(i int32, d *domain) *node {
	n, labels := &m.node, len(m.problem.Unary[i])
	n.domain, n.first, n.second = d, m.loadRows(n.first, 2*i, labels, d), m.loadRows(n.second, 2*i+1, labels, d)
	width := int(d.most[0]) + 1
	for a := range labels {
		cost, row := m.labelCost(i, a, d), n.first[a*width:][:width]
		for x := range row {
			row[x] += cost
		}
	}
	return n
}

// loadRows returns, in the memory of rows, what a vertex pays for its links under each label.
func (m *model) loadRows(rows []float64, v int32, labels int, d *domain) []float64 {
	least, width, required := int(d.least[v&1]), int(d.most[v&1])+1, d.required[v&1]
	rows = buffer.Resized(rows, labels*width)
	for a := range labels {
		row := rows[a*width:][:width]
		fill(row[:least], inf)
		for k := least; k < width; k++ {
			row[k] = m.sides.port(v).At(int(v>>1), a, int(required)+k) + m.links.termCost(v, a, required+int32(k))
		}
	}
	return rows
}

// labelCost returns what node i pays for label a, with the costs of the ports at which it has no pair.
func (m *model) labelCost(i int32, a int, d *domain) float64 {
	if d.label != anyLabel && int(d.label) != a {
		return inf
	}
	if m.sides.covering {
		return m.problem.Unary[i][a]
	}
	return m.problem.Unary[i][a] + m.sides.unusedCost(i, a)
}

// state is what the matching makes of a node.
type state struct {
	// x and y count the chosen edges at its two vertices, without the bypass.
	x, y  int32
	label int
	// excess is how far its true cost lies above the one that the matching pays. Beyond a tie, that makes it a violation.
	excess float64
}

// stateOf examines node i.
func (m *model) stateOf(i int32) state {
	chosen := m.graph.Chosen(2 * i)
	x, y := int32(len(chosen)), int32(len(m.graph.Chosen(2*i+1)))
	g, h, bypass := m.graph.DegreeCosts(2 * i)[x], m.graph.DegreeCosts(2*i + 1)[y], 0.0
	for _, arc := range chosen {
		if arc.To == 2*i+1 {
			x, y, bypass = x-1, y-1, arc.Cost
		}
	}
	d, first, second := m.domainOf(i), m.sides.port(2*i), m.sides.port(2*i+1)
	allX, allY, cost, label := d.required[0]+x, d.required[1]+y, inf, 0
	for a := range m.problem.Unary[i] {
		own := first.At(int(i), a, int(allX))
		if own == inf {
			continue
		}
		own += second.At(int(i), a, int(allY)) + m.labelCost(i, a, d) + m.links.termCost(2*i, a, allX) + m.links.termCost(2*i+1, a, allY)
		if own < cost {
			cost, label = own, a
		}
	}
	if d.least[0] == d.most[0] && d.least[1] == d.most[1] { // With no choice left, any excess is rounding.
		return state{x, y, label, 0}
	}
	return state{x, y, label, cost - (g + h + bypass)}
}

// at returns F(x, y).
func (n *node) at(x, y int32) float64 {
	cost := inf
	for ; int(x) < len(n.first); x, y = x+n.most[0]+1, y+n.most[1]+1 {
		cost = lesser(cost, n.first[x]+n.second[y])
	}
	return cost
}

// relax sets two convex functions g and h, and returns the cost b of the bypass, so that F(x, y) is at least
//
//	min(g(x) + h(y), b + g(x + 1) + h(y + 1)).
//
// A detection that is used pays g + h. One that is left out lies below that sum at (0, 0), which the bypass restores.
// So the two are equal on tracks that neither divide nor merge. Elsewhere the bypass may undercut F: a detection that is
// left out may still have a second child.
func (n *node) relax(g, h []float64) (bypass float64) {
	if n.least[0]+n.least[1] == 0 && min(n.most[0], n.most[1]) > 0 {
		n.separate(g, h, 1)
		if g[1]+h[1] < inf {
			return n.at(0, 0) - g[1] - h[1] - 4*rounding*(math.Abs(g[1])+math.Abs(h[1])) // Its rounding errs on the low side.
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
		g[x] = n.at(x, usual)
		for y := max(n.least[1], from-x); y <= n.most[1] && g[x] == inf; y++ {
			g[x] = n.at(x, y)
		}
	}
	convexify(g)
	first, second := n.first, n.second
	for ; len(first) > 0; first, second = first[n.most[0]+1:], second[n.most[1]+1:] {
		linked, unlinked := inf, inf // the least of the first row less g, for x > 0 and for x = 0
		for x, cost := range first[:n.most[0]+1] {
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
		for y, cost := range second[:n.most[1]+1] {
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
