package star

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/unknown/matching"
)

// matcher builds and solves a b-matching whose vertices are the ports. Its memory is kept, because small problems come
// by the million.
type matcher struct {
	solver   matching.Solver
	capacity []int32
	edges    []matching.Edge
	// source has the model's edge for each of the first edges. The rest are gadgets and bypasses.
	source []int32
	// bonus is what each port saves by its first edge.
	bonus []float64
}

var matchers = sync.Pool{New: func() any { return new(matcher) }}

func (w *matcher) reset(m *Model) {
	w.capacity, w.edges, w.source = buffer.Resized(w.capacity, len(m.Ports)), w.edges[:0], w.source[:0]
	for q := range m.Ports {
		w.capacity[q] = m.Ports[q].Limit
	}
}

func (w *matcher) add(m *Model, e int32, weight float64) {
	if weight > 0 {
		w.edges = append(w.edges, matching.Edge{I: m.Edges[e].Port[0], J: m.Edges[e].Port[1], Weight: weight})
		w.source = append(w.source, e)
	}
}

// addVertex adds a vertex that is no port, with room for one edge.
func (w *matcher) addVertex() int32 {
	w.capacity = append(w.capacity, 1)
	return int32(len(w.capacity) - 1)
}

// addExtra adds an edge that is not the model's. Call it only after all of the model's edges have been added.
func (w *matcher) addExtra(i, j int32, weight float64) {
	w.edges = append(w.edges, matching.Edge{I: i, J: j, Weight: weight})
}

// solve returns the model's edges in a heaviest b-matching, and an upper bound on its weight.
func (w *matcher) solve(ctx context.Context) (edges []int32, most float64) {
	chosen, most := w.solver.Solve(ctx, w.capacity, w.edges)
	edges = make([]int32, 0, len(chosen))
	for _, k := range chosen {
		if int(k) < len(w.source) {
			edges = append(edges, w.source[k])
		}
	}
	return edges, most
}

// Match returns the labels with their best edges, or with good ones if ctx ends. If no edges meet the labels' demands,
// it meets as many as it can. A filter may limit the edges.
func (m *Model) Match(ctx context.Context, labels []int, allowed func(e int32) bool) Solution {
	w, _ := matchers.Get().(*matcher)
	defer matchers.Put(w)
	w.reset(m)
	demandBonus := w.setBonuses(m, labels)
	w.addEdges(m, labels, allowed)
	w.addGadgets(m, labels, demandBonus)
	edges, _ := w.solve(ctx)
	return m.Evaluate(labels, edges)
}

// addEdges adds the allowed edges, or all if that is nil, with the bonuses of their ports.
func (w *matcher) addEdges(m *Model, labels []int, allowed func(e int32) bool) {
	for e := range int32(len(m.Edges)) {
		if allowed == nil || allowed(e) {
			ports := m.Edges[e].Port
			w.add(m, e, w.bonus[ports[0]]+w.bonus[ports[1]]-m.edgeCost(e, labels))
		}
	}
}

// setBonuses sets each port's capacity and bonus under the labels. An edge that a label demands earns a bonus larger
// than all costs together, which it returns.
func (w *matcher) setBonuses(m *Model, labels []int) (demandBonus float64) {
	w.bonus = buffer.Resized(w.bonus, len(m.Ports))
	clear(w.bonus)
	for q := range int32(len(m.Ports)) {
		if m.Ports[q].Plain() {
			continue
		}
		row := m.Row(q, labels[m.Ports[q].Node])
		least, most := Degrees(row)
		if least > 0 && demandBonus == 0 {
			floor, ceiling := m.EnergyRange()
			demandBonus = cmp.Or(2*(ceiling-floor), 1)
		}
		w.capacity[q] = int32(max(most, 0))
		if most > 0 {
			w.bonus[q] = saving(row, 1, demandBonus)
		}
	}
	return demandBonus
}

// saving returns what the d-th edge saves in a row that allows d or more.
func saving(row []float64, d int, demandBonus float64) float64 {
	if row[d-1] == inf {
		return demandBonus
	}
	return row[d-1] - row[d]
}

// addGadgets takes back the bonus that a port's later edges do not earn. For each, an edge to a new vertex rewards the
// port for leaving that place free. A convex row makes the port free its last places first, as it must.
func (w *matcher) addGadgets(m *Model, labels []int, demandBonus float64) {
	for q := range int32(len(m.Ports)) {
		for d := 2; d <= int(w.capacity[q]) && !m.Ports[q].Plain(); d++ {
			if reward := w.bonus[q] - saving(m.Row(q, labels[m.Ports[q].Node]), d, demandBonus); reward > 0 {
				w.addExtra(q, w.addVertex(), reward)
			}
		}
	}
}

// LabelsAreFixed reports whether no node has a choice of label, so that Match solves the model.
func (m *Model) LabelsAreFixed() bool {
	for i := range int32(m.Nodes()) {
		if _, margin := Lead(m.OfNode(m.Unary, i)); margin < inf {
			return false
		}
	}
	return true
}

// IsMatching reports whether there are no terms or degree costs, and no node may have two edges.
func (m *Model) IsMatching() bool {
	for q, port := range m.Ports {
		if port.Limit > 1 || !port.Plain() || q > 0 && m.Ports[q-1].Node == port.Node {
			return false
		}
	}
	return len(m.Terms) == 0
}

// SolveMatching solves a model for which IsMatching holds, and returns a lower bound, which is tight unless ctx ends.
// An edge decides the labels of both its ends, so it is worth −min_ab θ_ij(a,b) + θ_i(a) + θ_j(b), and the best edges
// are a matching.
func (m *Model) SolveMatching(ctx context.Context) (Solution, float64) {
	w, _ := matchers.Get().(*matcher)
	defer matchers.Put(w)
	w.reset(m)
	for e := range int32(len(m.Edges)) {
		_, cost := m.bestColumnAlone(e)
		w.add(m, e, -cost)
	}
	edges, most := w.solve(ctx)
	labels := m.Cheapest(m.Unary)
	for _, e := range edges {
		best, _ := m.bestColumnAlone(e)
		labels[m.End(e, 0)], labels[m.End(e, 1)] = int(best[0]), int(best[1])
	}
	return m.Evaluate(labels, slices.Clip(edges)), -most
}

// bestColumnAlone returns the labels that are cheapest for edge e and its two nodes, if their cost is negative.
func (m *Model) bestColumnAlone(e int32) (labels [2]uint16, least float64) {
	edge := &m.Edges[e]
	rows, cols := m.OfNode(m.Unary, m.End(e, 0)), m.OfNode(m.Unary, m.End(e, 1))
	for _, entry := range edge.Entries() {
		cost := edge.Weight * entry.Value
		if cost >= least {
			break
		}
		cost += rows[entry.Label[0]] + cols[entry.Label[1]]
		if cost < least {
			labels, least = entry.Label, cost
		}
	}
	return labels, least
}
