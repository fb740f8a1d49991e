package star

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"mrfopt/internal/unknown/assignment"
	"mrfopt/mrf"
)

// asAssignment returns a problem on the model's nodes, ports and edges, with the given label costs, in which each edge
// costs what it does under the labels. No node may have over two ports.
func (m *Model) asAssignment(unary []float64, labels []int) *mrf.Problem {
	p := &mrf.Problem{Unary: make([][]float64, m.Nodes()), Pairs: make([]mrf.Pair, len(m.Edges))}
	unused := []mrf.DegreeCosts{{Degrees: 1, Cost: []float64{0}}}
	p.Ports = []mrf.Port{{NodeCost: slices.Repeat(unused, m.Nodes())}, {NodeCost: slices.Repeat(unused, m.Nodes())}}
	place := func(q int32) int32 { return q - m.FirstPort[m.Ports[q].Node] }
	for i := range p.Unary {
		p.Unary[i] = m.OfNode(unary, int32(i))
	}
	for q, port := range m.Ports {
		rows := m.Row(int32(q), 0)
		if !port.Plain() {
			rows = m.degreeCosts[port.rows:][:m.Labels(port.Node)*len(rows)]
		}
		p.Ports[place(int32(q))].NodeCost[port.Node] = mrf.DegreeCosts{Degrees: int(port.Limit) + 1, Cost: rows}
	}
	ones := &mrf.Table{Rows: 1, Cols: 1, Cost: []float64{1}}
	for e := range int32(len(m.Edges)) {
		pair, ports := &p.Pairs[e], m.Edges[e].Port
		pair.I, pair.J, pair.Cost = int(m.End(e, 0)), int(m.End(e, 1)), ones.Times(m.edgeCost(e, labels))
		pair.Ports = [2]mrf.PortID{mrf.PortID(1 + place(ports[0])), mrf.PortID(1 + place(ports[1]))}
	}
	return p
}

// assignmentWork is about the work of an assignment for each edge.
const assignmentWork = 100

// Relink returns a solution from an assignment that chooses all edges, and which nodes lie on a track. It lays and removes
// whole tracks, which moves of single nodes cannot where starting one costs much.
//
// Each edge is priced under the labels that its ends have if they are on a track: their own, or else those that the beliefs
// favour. A node may take any other label that suits its terms, and then pays the most that this can add to its edges.
func (d *Dual) Relink(ctx context.Context, s Solution) Solution {
	labels := d.labelsOnTracks(s)
	unary := slices.Clone(d.Unary)
	for i := range int32(d.Nodes()) {
		costs := d.OfNode(unary, i)
		for a := range costs {
			if a != labels[i] && costs[a] < inf {
				costs[a] += d.surcharge(i, a, labels)
			}
		}
	}
	d.Work.Add(assignmentWork * int64(len(d.Edges)))
	assigned := assignment.Solve(ctx, d.asAssignment(unary, labels), assignment.Brief)
	if assigned == nil || assigned.Bound == inf {
		return s
	}
	edges := make([]int32, len(assigned.Solution.Pairs))
	for k, e := range assigned.Solution.Pairs {
		edges[k] = int32(e)
	}
	return d.Evaluate(assigned.Solution.Labels, edges)
}

// labelsOnTracks returns the labels of s, in which the nodes with no edge have those that allow one, as far as their
// terms let them. The nodes that the beliefs want most on a track go first, and of two rivals on tracks only one stays.
func (d *Dual) labelsOnTracks(s Solution) []int {
	labels, degree := d.Cheapest(d.EdgelessCosts()), d.degrees(s.Edges)
	wanted, regret := slices.Clone(s.Labels), make([]float64, d.Nodes())
	order := make([]int32, d.Nodes())
	for i := range int32(d.Nodes()) {
		order[i], regret[i] = i, -inf
		if slices.ContainsFunc(degree[d.FirstPort[i]:d.FirstPort[i+1]], func(edges int32) bool { return edges > 0 }) {
			continue
		}
		belief := d.OfNode(d.Belief, i)
		regret[i] = inf
		for a, cost := range d.OfNode(d.Unary, i) {
			if loss := min(belief[a], impossible) - min(slices.Min(belief), impossible); cost < inf && loss < regret[i] && d.allowsEdges(i, a) {
				wanted[i], regret[i] = a, loss
			}
		}
	}
	for i := range labels { // A node in a table keeps its label, and one in a clique starts outside it.
		for _, at := range d.graph.members.at(int32(i)) {
			if term := &d.Terms[at.term]; term.Rivals == nil {
				labels[i], wanted[i] = s.Labels[i], s.Labels[i]
			} else if term.IsRival(int(at.position), labels[i]) {
				labels[i] = bits.TrailingZeros64(^term.Rivals[at.position]) % d.Labels(int32(i))
			}
		}
	}
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(regret[i], regret[j]) })
	for _, i := range order {
		before := labels[i]
		labels[i] = wanted[i]
		if slices.ContainsFunc(d.graph.members.at(i), func(at member) bool { return d.Terms[at.term].At(labels) == inf }) {
			labels[i] = before
		}
	}
	return labels
}

func (m *Model) allowsEdges(i int32, a int) bool {
	for q := m.FirstPort[i]; q < m.FirstPort[i+1]; q++ {
		if _, most := Degrees(m.Row(q, a)); most > 0 {
			return true
		}
	}
	return false
}

// surcharge returns the most that node i's edges can cost more under label a than under the labels, or +Inf if that may
// raise the cost of a term.
func (d *Dual) surcharge(i int32, a int, labels []int) (total float64) {
	own := labels[i]
	for _, at := range d.graph.members.at(i) {
		if term := &d.Terms[at.term]; term.Rivals == nil || term.IsRival(int(at.position), a) && !term.IsRival(int(at.position), own) {
			return inf
		}
	}
	for q := d.FirstPort[i]; q < d.FirstPort[i+1]; q++ {
		_, most := Degrees(d.Row(q, a))
		worst := 0.0
		for _, h := range d.graph.halves.at(q) {
			usual := d.edgeCost(h.edge(), labels)
			labels[i] = a
			if most > 0 && usual < inf {
				worst = max(worst, d.edgeCost(h.edge(), labels)-usual)
			}
			labels[i] = own
		}
		total += float64(max(most, 0)) * worst
	}
	return total
}
