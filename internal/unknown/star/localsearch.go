package star

import (
	"cmp"
	"context"
	"math"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/mrf"
)

// hubDegree is the most edges that a move rewires at one port. Its time grows with their square.
const hubDegree = 32

// localSearch is a solution in the form that single-node moves change. Whatever is forbidden costs a penalty instead,
// so moves also repair an attempt that is no answer yet.
type localSearch struct {
	*Dual
	labels []int
	// The chosen halves at port q are chosen[start[q]:][:degree[q]].
	chosen        []half
	start, degree []int32
	// energy is the change since the present move began, and undo lists the edges that it has toggled.
	energy float64
	undo   []half

	// offers has the edges that the moving node could take. Those at its k-th port start at offerEnd[k].
	offers     []offer
	offerEnd   []int
	gains, row []float64
}

// offer is an edge that the moving node could take.
type offer struct {
	end half
	// price is what taking it costs at the other end, which may have to give up the edge evicted.
	price   float64
	evicted half
	// The edge costs weight × costs[a × stride] under label a of the moving node.
	costs  []float64
	stride int
	weight float64
}

// ImproveLocally makes moves in which one node takes a label and picks its best active edges anew.
// It starts at the nodes marked as waiting and at those with a violation, and goes on near every change.
func (d *Dual) ImproveLocally(ctx context.Context, s Solution, waiting []bool) Solution {
	const passes = 20
	ports := len(d.Ports)
	r := &localSearch{Dual: d, labels: slices.Clone(s.Labels), start: make([]int32, ports+1), degree: make([]int32, ports)}
	for q := range d.Ports {
		r.start[q+1] = r.start[q] + d.Ports[q].Limit
	}
	r.chosen = make([]half, r.start[ports])
	for _, e := range s.Edges {
		r.toggle(half(2 * e))
	}
	waiting = slices.Clone(waiting)
	for i := int32(0); int(i) < d.Nodes() && s.Violations > 0 && !stopped(ctx, int(i)); i++ {
		waiting[i] = waiting[i] || r.labelCost(i) >= r.penalty()/2 || d.degreeCost(i, r.labels[i], r.degree) == inf
	}
	for pass, moved := 0, true; moved && pass < passes; pass++ {
		moved = false
		for i := range int32(d.Nodes()) {
			if waiting[i] && ctx.Err() != nil {
				return r.solution()
			}
			if waiting[i] && r.move(i) {
				moved = true
				r.wake(i, waiting)
			} else {
				waiting[i] = false
			}
		}
	}
	return r.solution()
}

// MatchOrRepair returns the labels with their best edges. Where degree costs make that no answer, local search repairs it.
func (m *Model) MatchOrRepair(ctx context.Context, labels []int) Solution {
	solution := m.Match(ctx, labels, nil)
	if solution.Violations == 0 || !m.HasDegreeCosts() {
		return solution
	}
	d := NewDual(m, 1)
	d.ActivateAll(0)
	return m.Match(ctx, d.ImproveLocally(ctx, solution, make([]bool, m.Nodes())).Labels, nil)
}

func (r *localSearch) solution() Solution {
	var edges []int32
	for q := range int32(len(r.Ports)) {
		for _, h := range r.chosenAt(q) {
			if h.side() == 0 {
				edges = append(edges, h.edge())
			}
		}
	}
	return r.Evaluate(r.labels, edges)
}

// wake marks the nodes near those that the last move, of node i, has changed.
func (r *localSearch) wake(i int32, waiting []bool) {
	mark := func(j int32) { waiting[j] = true }
	r.neighbours(i, mark)
	for _, h := range r.undo {
		r.neighbours(r.across(h), mark)
	}
}

// neighbours calls visit with each node that shares an active edge or a small term with i, perhaps more than once.
func (d *Dual) neighbours(i int32, visit func(j int32)) {
	for q := d.FirstPort[i]; q < d.FirstPort[i+1]; q++ {
		for _, h := range d.active(q) {
			if d.State[h.edge()] != Off {
				visit(d.across(h))
			}
		}
	}
	for _, at := range d.graph.members.at(i) {
		if scope := d.Terms[at.term].Scope; len(scope) <= largeScope {
			for _, j := range scope {
				visit(int32(j))
			}
		}
	}
}

func (r *localSearch) chosenAt(q int32) []half { return r.chosen[r.start[q]:][:r.degree[q]] }

// softened returns the cost, or the penalty if it is forbidden.
func (r *localSearch) softened(cost float64) float64 {
	if cost == inf {
		return r.penalty()
	}
	return cost
}

// portCost returns the cost of port q under its present label at a degree. Each missing edge costs the penalty, and a
// degree that is too high costs +Inf.
func (r *localSearch) portCost(q, degree int32) float64 {
	row := r.Row(q, r.labels[r.Ports[q].Node])
	if int(degree) >= len(row) {
		return inf
	}
	if row[degree] < inf {
		return row[degree]
	}
	if least, _ := Degrees(row); int(degree) < least {
		return row[least] + float64(least-int(degree))*r.penalty()
	}
	return inf
}

// lastEdgeCost returns what the port's last edge adds to its degree cost.
func (r *localSearch) lastEdgeCost(q int32) float64 {
	return r.portCost(q, r.degree[q]) - r.portCost(q, r.degree[q]-1)
}

// toggle takes the edge of end h if it is not chosen, and else gives it up.
func (r *localSearch) toggle(h half) {
	cost := r.edgeCost(h.edge(), r.labels)
	taking := !slices.Contains(r.chosenAt(r.portOf(h)), h)
	for _, end := range [2]half{h, h.opposite()} {
		q := r.portOf(end)
		if taking {
			r.chosen[r.start[q]+r.degree[q]] = end
			r.degree[q]++
			cost += r.lastEdgeCost(q)
			continue
		}
		cost += r.lastEdgeCost(q)
		own := r.chosenAt(q)
		own[slices.Index(own, end)] = own[len(own)-1]
		r.degree[q]--
	}
	if !taking {
		cost = -cost
	}
	r.energy += cost
}

// change is toggle within a move.
func (r *localSearch) change(h half) {
	r.toggle(h)
	r.undo = append(r.undo, h)
}

// labelCost returns what node i pays under its present label, apart from its ports.
func (r *localSearch) labelCost(i int32) float64 {
	cost := r.softened(r.OfNode(r.Unary, i)[r.labels[i]])
	for _, at := range r.graph.members.at(i) {
		cost += r.softened(r.Terms[at.term].At(r.labels))
	}
	return cost
}

// bareCost returns what node i pays under its present label if it has no edge.
func (r *localSearch) bareCost(i int32) float64 {
	cost := r.labelCost(i)
	for q := r.FirstPort[i]; q < r.FirstPort[i+1]; q++ {
		cost += r.portCost(q, 0)
	}
	return cost
}

// offerOf returns the cheaper way for the other end to take the edge: as one more, or in place of its costliest.
func (r *localSearch) offerOf(h half) offer {
	q := r.portOf(h.opposite())
	best := offer{end: h, price: r.portCost(q, r.degree[q]+1) - r.portCost(q, r.degree[q]), evicted: none}
	hasFreeRoom := best.price == 0 && r.Ports[q].Plain() // It gains by each edge that it has, so it keeps them all.
	if hasFreeRoom || r.degree[q] > hubDegree {
		return best
	}
	for _, other := range r.chosenAt(q) {
		if price := -r.edgeCost(other.edge(), r.labels) - r.lastEdgeCost(r.portOf(other.opposite())); price < best.price {
			best.price, best.evicted = price, other
		}
	}
	return best
}

// addOffers lists the edges that could be worth taking at port q.
func (r *localSearch) addOffers(q int32) {
	for _, h := range r.active(q) {
		edge, o := &r.Edges[h.edge()], r.offerOf(h)
		if edge.leastCost()+o.price >= r.Ports[q].Saving {
			continue
		}
		b, cols := r.labels[r.across(h)], int(edge.labels[1])
		o.weight, o.costs, o.stride = edge.Weight, edge.table.costs[b:], cols
		if h.side() == 1 {
			o.costs, o.stride = edge.table.costs[b*cols:], 1
		}
		r.offers = append(r.offers, o)
	}
	r.offerEnd = append(r.offerEnd, len(r.offers))
}

// offersAt returns the offers at the k-th port of the moving node.
func (r *localSearch) offersAt(k int32) []offer { return r.offers[r.offerEnd[k]:r.offerEnd[k+1]] }

func (o *offer) gain(a int) float64 { return -mrf.Weigh(o.weight, o.costs[a*o.stride]) - o.price }

// move takes node i's edges away, and gives it the label and the edges that are then best. The offers' prices may not
// add up, so it keeps the result only if the energy has really fallen, and reports whether it has.
func (r *localSearch) move(i int32) bool {
	const rounding = 1e-12
	old := r.labels[i]
	r.energy, r.undo, r.offers, r.offerEnd = 0, r.undo[:0], r.offers[:0], append(r.offerEnd[:0], 0)
	for q := r.FirstPort[i]; q < r.FirstPort[i+1]; q++ {
		if r.degree[q] > hubDegree {
			return false
		}
	}
	for q := r.FirstPort[i]; q < r.FirstPort[i+1]; q++ {
		for r.degree[q] > 0 {
			r.change(r.chosenAt(q)[0])
		}
	}
	removed := len(r.undo)
	for q := r.FirstPort[i]; q < r.FirstPort[i+1]; q++ {
		r.addOffers(q)
	}
	r.energy -= r.bareCost(i)
	noise := rounding * math.Abs(r.energy) // The change so far is minus all that the node and its edges cost.
	if label, cost := r.tryLabels(i); r.energy+cost < -noise {
		r.labels[i] = label
		r.energy += r.bareCost(i)
		r.takeOffers(i)
		if r.energy < -noise {
			return true
		}
	}
	for _, h := range slices.Backward(r.undo[removed:]) {
		r.toggle(h)
	}
	r.labels[i] = old
	for _, h := range r.undo[:removed] {
		r.toggle(h)
	}
	return false
}

// tryLabels gives node i each label in turn. It returns the one under which it costs least with its best offers, and that cost.
func (r *localSearch) tryLabels(i int32) (best int, least float64) {
	least = inf
	for a, cost := range r.OfNode(r.Unary, i) {
		if cost == inf {
			continue
		}
		r.labels[i] = a
		cost = r.labelCost(i)
		for q := r.FirstPort[i]; q < r.FirstPort[i+1]; q++ {
			_, value := r.bestShare(q, r.offersAt(q-r.FirstPort[i]))
			cost += value
		}
		if cost < least {
			best, least = a, cost
		}
	}
	return best, least
}

// bestShare returns how many of its offers port q should take under the present label, and its cost then.
func (r *localSearch) bestShare(q int32, offers []offer) (degree int, cost float64) {
	depth := min(int(r.Ports[q].Limit), len(offers), hubDegree)
	r.gains, r.row = buffer.Resized(r.gains, depth), buffer.Resized(r.row, depth+1)
	for d := range r.row {
		r.row[d] = r.portCost(q, int32(d))
	}
	for k := range r.gains {
		r.gains[k] = -inf
	}
	for k := range offers {
		keepLargest(r.gains, offers[k].gain(r.labels[r.Ports[q].Node]))
	}
	return bestDegree(r.row, r.gains)
}

// takeOffers gives each port of node i its best offers.
func (r *localSearch) takeOffers(i int32) {
	for q := r.FirstPort[i]; q < r.FirstPort[i+1]; q++ {
		offers, a := r.offersAt(q-r.FirstPort[i]), r.labels[i]
		slices.SortStableFunc(offers, func(x, y offer) int { return cmp.Compare(y.gain(a), x.gain(a)) })
		degree, _ := r.bestShare(q, offers)
		for _, o := range offers[:degree] {
			if o.evicted != none && slices.Contains(r.chosenAt(r.portOf(o.evicted)), o.evicted) {
				r.change(o.evicted)
			}
			r.change(o.end)
		}
	}
}
