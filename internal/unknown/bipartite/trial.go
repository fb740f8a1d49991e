package bipartite

import (
	"math"

	"mrfopt/internal/engine/work"
)

// trial records the changes to a solved graph, so that a branch and bound can take them back.
//
// It also follows the bound. Each change of one price or cost adds the change of the terms that it occurs in, so the
// rise is valid whether or not the paths were the shortest.
type trial struct {
	// running says that the graph has been solved.
	running bool
	// magnitude is the sum of the sizes of what the rise adds up.
	rise, magnitude float64
	// The lists have the old values, in the order of the changes.
	vertices    []savedVertex
	flips       []End
	costs       []savedCost
	degreeCosts []savedDegreeCost
}

// End names an edge by its number and one of its vertices.
type End struct{ Vertex, Edge int32 }

type savedVertex struct {
	vertex, quota int32
	price         float64
}

type savedCost struct {
	End
	cost float64
}

type savedDegreeCost struct {
	place int32
	cost  float64
}

// Mark is a state to which Undo can return. The zero value is the state in which Solve left the graph.
type Mark struct {
	rise, magnitude                     float64
	vertices, flips, costs, degreeCosts int
}

// Mark returns the present state.
func (g *Graph) Mark() Mark {
	t := &g.trial
	return Mark{t.rise, t.magnitude, len(t.vertices), len(t.flips), len(t.costs), len(t.degreeCosts)}
}

// Rise returns how far the recorded changes have raised the bound. It is +Inf if no set of edges is allowed.
func (g *Graph) Rise() float64 { return g.trial.rise }

// Rounding returns at least the rounding error of Rise.
func (g *Graph) Rounding() float64 { return 0x1p-50 * g.trial.magnitude }

// Flips returns the edges that the recorded changes have chosen or dropped, in their order.
func (g *Graph) Flips() []End { return g.trial.flips }

// Changed calls visit, perhaps several times, with each vertex that has changed in any way since the mark.
func (g *Graph) Changed(since Mark, visit func(v int32)) {
	for _, saved := range g.trial.vertices[since.vertices:] {
		visit(saved.vertex)
	}
}

// Flipped is Changed for the vertices whose edges have changed.
func (g *Graph) Flipped(since Mark, visit func(v int32)) {
	for _, end := range g.trial.flips[since.flips:] {
		visit(end.Vertex)
		visit(g.arc(end).To)
	}
}

// Undo takes back the changes since the mark.
func (g *Graph) Undo(to Mark) {
	t := &g.trial
	for k := len(t.vertices) - 1; k >= to.vertices; k-- {
		own := &g.vertices[t.vertices[k].vertex]
		own.quota, own.price = t.vertices[k].quota, t.vertices[k].price
	}
	for _, end := range t.flips[to.flips:] {
		g.Flip(end.Vertex, end.Edge)
	}
	for k := len(t.costs) - 1; k >= to.costs; k-- {
		g.writeCost(t.costs[k].End, t.costs[k].cost)
	}
	for k := len(t.degreeCosts) - 1; k >= to.degreeCosts; k-- {
		g.degreeCosts[t.degreeCosts[k].place] = t.degreeCosts[k].cost
	}
	t.rise, t.magnitude, t.vertices, t.flips = to.rise, to.magnitude, t.vertices[:to.vertices], t.flips[:to.flips]
	t.costs, t.degreeCosts = t.costs[:to.costs], t.degreeCosts[:to.degreeCosts]
}

// SetCost changes the cost of an edge, and returns the old one. Repair must follow.
func (g *Graph) SetCost(end End, cost float64) (old float64) {
	place := find(g.Arcs(end.Vertex), end.Edge)
	arc := &g.Arcs(end.Vertex)[place]
	g.save(end.Vertex)
	g.save(arc.To)
	old = arc.Cost
	g.trial.costs = append(g.trial.costs, savedCost{end, old})
	before := g.reduced(end.Vertex, *arc)
	g.writeCost(end, cost)
	after := g.reduced(end.Vertex, *arc)
	g.trial.replace(min(before, 0), min(after, 0))
	if chosen := place < g.vertices[end.Vertex].degree; chosen && after > 0 || !chosen && after < 0 {
		g.flip(end.Vertex, end.Edge)
	}
	return old
}

func (g *Graph) writeCost(end End, cost float64) {
	arc := g.arc(end)
	arc.Cost = cost
	g.arc(End{arc.To, end.Edge}).Cost = cost
}

func (g *Graph) arc(end End) *Arc {
	arcs := g.Arcs(end.Vertex)
	return &arcs[find(arcs, end.Edge)]
}

// SetDegreeCosts changes φ_v. Repair must follow.
func (g *Graph) SetDegreeCosts(v int32, costs []float64) {
	t, own, row := &g.trial, &g.vertices[v], g.DegreeCosts(v)
	g.save(v)
	_, before := g.bestQuota(v)
	for k, cost := range costs {
		t.degreeCosts = append(t.degreeCosts, savedDegreeCost{own.firstCost + int32(k), row[k]})
		row[k] = cost
	}
	quota, after := g.bestQuota(v)
	if row[own.quota]-float64(own.quota)*own.price > after {
		own.quota = quota
	}
	t.replace(before, after)
}

// replace follows the change of one term of the bound.
func (t *trial) replace(before, after float64) {
	if t.rise < inf {
		t.rise += after - before
		t.magnitude += math.Abs(before) + math.Abs(after)
	}
}

// Repair gives the vertices that have changed since the mark their quotas again, and reports whether it has.
// It gives up once Rise reaches cutoff, or the meter stops.
func (g *Graph) Repair(since Mark, cutoff float64, meter *work.Meter) bool {
	t := &g.trial
	for _, saved := range t.vertices[since.vertices:] {
		for own := &g.vertices[saved.vertex]; own.degree != own.quota; {
			if t.rise >= cutoff || !g.augment(saved.vertex, cutoff-t.rise) || !meter.Spend(g.takeWork()) {
				return false
			}
		}
	}
	return t.rise < cutoff
}

func (g *Graph) save(v int32) {
	if t := &g.trial; t.running {
		t.vertices = append(t.vertices, savedVertex{v, g.vertices[v].quota, g.vertices[v].price})
	}
}

// flip is Flip with a record.
func (g *Graph) flip(v, edge int32) {
	other := g.flipArc(v, edge)
	g.flipArc(other, edge)
	if t := &g.trial; t.running {
		g.save(v)
		g.save(other)
		t.flips = append(t.flips, End{v, edge})
	}
}

// movePrice adds to the price of a vertex.
func (g *Graph) movePrice(v int32, step float64) {
	own := &g.vertices[v]
	if !g.trial.running {
		own.price += step
		return
	}
	g.save(v)
	_, before := g.bestQuota(v)
	for _, arc := range g.Arcs(v) {
		if reduced := g.reduced(v, arc); reduced < 0 || reduced+step < 0 {
			g.trial.replace(min(reduced, 0), min(reduced+step, 0))
		}
	}
	own.price += step
	_, after := g.bestQuota(v)
	g.trial.replace(before, after)
	g.trial.magnitude += float64(own.degree+1) * math.Abs(own.price)
}
