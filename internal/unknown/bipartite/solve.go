package bipartite

import (
	"math"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/costs/exactsum"
	"mrfopt/internal/engine/work"
)

// Solve gives every vertex its quota, unless the meter stops. It reports false if that is proved to be impossible.
func (g *Graph) Solve(meter *work.Meter) (possible bool) {
	if !g.reduceColumns() || !g.reduceRows() {
		return false
	}
	for side := range int32(2) {
		for v := side; v < g.Vertices() && !meter.Stopped; v += 2 {
			for g.vertices[v].degree != g.vertices[v].quota && meter.Spend(g.takeWork()) {
				if !g.augment(v, inf) {
					return g.trial.rise < inf
				}
			}
		}
	}
	g.trial.running = true
	return true
}

// reduceColumns prices each odd vertex so that its cheapest edge has no reduced cost, as Jonker and Volgenant (1987) do.
// Prices then start at the scale of the edges, however large the degree costs are. It reports false if a vertex has no
// degree that is allowed.
func (g *Graph) reduceColumns() bool {
	for v := int32(1); v < g.Vertices(); v += 2 {
		least := inf
		for _, arc := range g.Arcs(v) {
			least = min(least, arc.Cost)
		}
		if !g.setPrice(v, -least) {
			return false
		}
	}
	return true
}

// reduceRows is reduceColumns for the even vertices. Each takes its best edge at once, if both ends want one.
func (g *Graph) reduceRows() bool {
	for v := int32(0); v < g.Vertices(); v += 2 {
		arcs, best, least := g.Arcs(v), 0, inf
		for k, arc := range arcs {
			if cost := arc.Cost + g.vertices[arc.To].price; cost < least {
				best, least = k, cost
			}
		}
		if !g.setPrice(v, -least) {
			return false
		}
		if least == inf || g.vertices[v].quota == 0 {
			continue
		}
		if arc := arcs[best]; g.vertices[arc.To].degree < g.vertices[arc.To].quota {
			arcs[0], arcs[best], g.vertices[v].degree = arc, arcs[0], 1
			g.flipArc(arc.To, arc.Edge)
		}
	}
	return true
}

// setPrice gives a vertex a price, unless that is −Inf, and its best quota. It reports false if it has none.
func (g *Graph) setPrice(v int32, price float64) bool {
	if price > -inf {
		g.vertices[v].price = price
	}
	quota, least := g.bestQuota(v)
	g.vertices[v].quota = quota
	return least < inf
}

// RaisePrices moves the prices of a solved graph to an extreme of those that are optimal: up on one side, and down on
// the other. Each moves by its distance to a change of quota, which one search from all vertices at once finds.
func (g *Graph) RaisePrices(side int32) {
	s := &g.search
	s.begin(side, inf)
	s.endless, s.labels = true, pages.Make[label](int(g.Vertices()))
	for v := range g.Vertices() {
		s.labels[v], g.vertices[v].label = label{g.quotaStep(v, s.direction(v)), v, none, none}, v+1
	}
	for v := range g.Vertices() { // That leaves for the queue only the vertices that have a shorter way.
		g.scan(v)
	}
	g.explore()
	farthest := 0.0
	for _, l := range s.labels {
		if l.distance < inf {
			farthest = max(farthest, l.distance)
		}
	}
	for v, l := range s.labels { // A vertex with no such way need only keep up.
		g.vertices[v].price += float64(s.direction(l.vertex)) * min(l.distance, farthest)
	}
	g.search = search{}
}

// Certificate is what the prices say about the chosen edges.
type Certificate struct {
	// Bound is the lower bound, and Slack how far the cost of the chosen edges lies above it.
	Bound, Slack float64
	// Magnitude is the sum of the sizes of what the bound adds up, which scales its rounding error.
	Magnitude float64
}

// Certify computes the bound from the costs and the prices alone.
func (g *Graph) Certify() (c Certificate) {
	var bound exactsum.Sum
	for v := range g.Vertices() {
		own := &g.vertices[v]
		quota, term := g.bestQuota(v)
		c.Slack += g.DegreeCosts(v)[own.degree] - float64(own.degree)*own.price - term
		c.Magnitude += math.Abs(term) + float64(quota)*math.Abs(own.price)
		if v&1 == 0 {
			for k, arc := range g.Arcs(v) {
				reduced := g.reduced(v, arc)
				if reduced < 0 {
					term, c.Slack, c.Magnitude = term+reduced, c.Slack-reduced, c.Magnitude+math.Abs(arc.Cost)
				}
				if k < int(own.degree) {
					c.Slack += reduced
				}
			}
		}
		bound.Add(term)
	}
	c.Bound = bound.Value()
	return c
}

// refute checks Hall's condition on the vertices that a search with no path has reached, and if that fails, raises the
// bound to +Inf. Those that gain need more edges than those that lose can take, together with the edges that lead elsewhere.
func (g *Graph) refute() {
	s, reached := &g.search, make(map[int32]bool, len(g.search.labels))
	for _, l := range s.labels {
		reached[l.vertex] = true
	}
	shortage := 0
	for v := range reached {
		least, most := allowedDegrees(g.DegreeCosts(v))
		if s.direction(v) < 0 {
			shortage -= most
			continue
		}
		shortage += least
		for _, arc := range g.Arcs(v) {
			if arc.Cost < inf && !reached[arc.To] {
				shortage--
			}
		}
	}
	if shortage > 0 {
		g.trial.rise = inf
	}
}

// allowedDegrees returns the first and the last degree with a finite cost.
func allowedDegrees(costs []float64) (least, most int) {
	most = len(costs) - 1
	for most > 0 && costs[most] == inf {
		most--
	}
	for least < most && costs[least] == inf {
		least++
	}
	return least, most
}
