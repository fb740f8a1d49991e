package star

import (
	"slices"
	"sync"
	"sync/atomic"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/soft"
)

// EdgeState is what a search has decided about an edge.
type EdgeState uint8

// The states of an edge.
const (
	Open   EdgeState = iota
	Off              // never chosen
	Forced           // always chosen; both its labels are fixed
)

// Dual is a point of the Lagrangian dual of the star decomposition. Node i earns the multiplier g_ei(a) for taking edge e
// under label a, and φ_ti(a) from term t. The edge or term is charged the same. Whatever g and φ are, the energy is at least
//
//	Σ_i min_a [θ_i(a) − Σ_t φ_ti(a) + Σ_{ports q} min_d (cost_q(a, d) − the d largest g_·i(a) at q)]
//	  + Σ_e min(0, min_ab θ_e(a,b) + g_ei(a) + g_ej(b)) + Σ_t min_x [θ_t(x) + Σ_i φ_ti(x_i)],
//
// and the best such bound is the star LP's.
//
// Most labels are not their star's best, and can give that slack away: under each label, a port has a price that every
// edge can have as its multiplier, at no loss to the bound. So only active edges need multipliers of their own, and
// memory does not grow with pairs × labels.
type Dual struct {
	*Model
	// Cost is Unary, with +Inf for the labels that are banned.
	Cost  []float64
	State []EdgeState
	// G holds g_e· for side 0 and then side 1 of each active edge. An end has its own multiplier or the port's price,
	// whichever is higher, so −Inf means the price.
	G []float64
	// Phi holds φ_t· node after node, from TermPlace[t].
	Phi       []float64
	TermPlace []int
	// Cuts, if not nil, adds Lagrangian costs to the bound. Sweeps ignore it.
	Cuts Cuts
	// Belief ranks each node's labels after a sweep, the lowest first.
	Belief []float64
	// Work counts the columns, labels and ends that sweeps and bounds have handled, each of which takes a few nanoseconds.
	// Clones and heirs count into the same.
	Work *atomic.Int64

	// place has the start of each edge in G, or none if it is not active.
	place []int
	// Each port's halves stand in three groups: the active ones up to activeEnd, the inactive ones up to liveEnd, and
	// those that Compact has removed.
	graph              graph
	activeEnd, liveEnd []int32
	// largePotts has the sweep of each Pⁿ Potts term on many nodes.
	largePotts map[int32]*factor.PottsSweep

	last evaluation
	*workspace
}

// workspace is the working memory of a dual. It is reused, because tiny problems and regions come by the million.
type workspace struct {
	focus focus
	// scratch has an entry for each worker.
	scratch []scratch
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Release passes the dual's working memory on to later duals. The dual must not be used again.
func (d *Dual) Release() {
	d.focus.clear()
	workspaces.Put(d.workspace)
	d.workspace = nil
}

// Cuts are valid inequalities, moved into the objective with multipliers that are not negative.
type Cuts interface {
	// Constant is added to the bound.
	Constant() float64
	// LabelCosts returns an extra cost for each slot.
	LabelCosts() []float64
	// ColumnCost returns the extra cost, never negative, of an edge under two labels.
	ColumnCost(e int32, labels [2]uint16) float64
}

// largeScope is the number of nodes above which work on a term must not take time linear in its scope for each node.
const largeScope = 32

// NewDual returns the point with no active edge and φ = 0. Its sweeps use up to workers goroutines.
func NewDual(m *Model, workers int) *Dual {
	slots, ports := len(m.Unary), len(m.Ports)
	costs, ends := slices.Concat(m.Unary, m.Unary), make([]int32, 2*ports)
	d := &Dual{
		Model: m, Cost: costs[:slots], Belief: costs[slots:], State: make([]EdgeState, len(m.Edges)),
		place: slices.Repeat([]int{none}, len(m.Edges)), graph: m.graph(), activeEnd: ends[:ports], liveEnd: ends[ports:],
		last: newEvaluation(m), Work: new(atomic.Int64),
	}
	d.workspace, _ = workspaces.Get().(*workspace)
	d.scratch = buffer.Resized(d.scratch, workers)
	copy(d.activeEnd, d.graph.halves.start)
	copy(d.liveEnd, d.graph.halves.start[1:])
	if len(m.Terms) > 0 {
		d.addTerms()
	}
	return d
}

func (d *Dual) addTerms() {
	d.TermPlace, d.largePotts = make([]int, len(d.Terms)+1), map[int32]*factor.PottsSweep{}
	for t := range d.Terms {
		term := &d.Terms[t]
		d.TermPlace[t+1] = d.TermPlace[t] + term.Offset(len(term.Scope))
		if term.Potts != nil && len(term.Scope) > largeScope {
			d.largePotts[int32(t)] = factor.NewPottsSweep(&term.Term)
		}
	}
	d.Phi = make([]float64, d.TermPlace[len(d.Terms)])
}

// Clone returns an independent copy, without cuts. It needs a Bound and a Focus of its own.
func (d *Dual) Clone() *Dual {
	c := NewDual(d.Model, len(d.scratch))
	c.Work, c.G = d.Work, slices.Clone(d.G)
	copy(c.Cost, d.Cost)
	copy(c.Phi, d.Phi)
	copy(c.Belief, d.Belief)
	copy(c.State, d.State)
	copy(c.place, d.place)
	copy(c.graph.halves.items, d.graph.halves.items)
	copy(c.activeEnd, d.activeEnd)
	copy(c.liveEnd, d.liveEnd)
	return c
}

// IsActive reports whether edge e has multipliers of its own.
func (d *Dual) IsActive(e int32) bool { return d.place[e] != none }

// Activate gives edge e multipliers of its own, which leave it to the prices for now.
func (d *Dual) Activate(e int32) {
	if d.IsActive(e) {
		return
	}
	d.place[e] = len(d.G)
	edge := &d.Edges[e]
	for range edge.multiplierCount() {
		d.G = append(d.G, -inf)
	}
	for side, q := range edge.Port {
		inactive := d.graph.halves.items[d.activeEnd[q]:d.liveEnd[q]]
		if k := slices.Index(inactive, half(2*e)+half(side)); k >= 0 {
			inactive[0], inactive[k] = inactive[k], inactive[0]
			d.activeEnd[q]++
		}
	}
}

// ActivateAll activates every edge, with multipliers of the given value for those that were not active.
func (d *Dual) ActivateAll(value float64) {
	start, size := len(d.G), len(d.G)
	for e := range d.Edges {
		if d.place[e] == none {
			d.place[e] = size
			size += d.Edges[e].multiplierCount()
		}
	}
	d.G = slices.Grow(d.G, size-start)[:size]
	for k := start; k < size; k++ {
		d.G[k] = value
	}
	copy(d.activeEnd, d.liveEnd)
}

// SetPrices activates every edge, and multipliers each end the price of its port under all labels.
func (d *Dual) SetPrices(prices []float64) {
	d.ActivateAll(0)
	for h := range half(2 * len(d.Edges)) {
		multipliers := d.multipliers(h.edge(), h.side())
		for a := range multipliers {
			multipliers[a] = prices[d.portOf(h)]
		}
	}
}

// ActiveEdges returns the number of active edges that Compact has left.
func (d *Dual) ActiveEdges() int {
	halves := 0
	for q, end := range d.activeEnd {
		halves += int(end - d.graph.halves.start[q])
	}
	return halves / 2
}

// Compact forgets the edges that are Off, which must stay so.
func (d *Dual) Compact() {
	for q := range int32(len(d.Ports)) {
		live := slices.DeleteFunc(d.live(q), func(h half) bool { return d.State[h.edge()] == Off })
		active := 0
		for active < len(live) && d.IsActive(live[active].edge()) {
			active++
		}
		start := d.graph.halves.start[q]
		d.activeEnd[q], d.liveEnd[q] = start+int32(active), start+int32(len(live))
	}
}

// active returns the active halves at port q, and live all that Compact has left there.
func (d *Dual) active(q int32) []half {
	return d.graph.halves.items[d.graph.halves.start[q]:d.activeEnd[q]]
}
func (d *Dual) live(q int32) []half {
	return d.graph.halves.items[d.graph.halves.start[q]:d.liveEnd[q]]
}

// Place returns the start in G of one side of an active edge.
func (d *Dual) Place(e int32, side int) int { return d.place[e] + side*int(d.Edges[e].labels[0]) }

// multipliers returns g for one side of an active edge.
func (d *Dual) multipliers(e int32, side int) []float64 {
	return d.G[d.Place(e, side):][:d.Edges[e].labels[side&1]]
}

func (e *Edge) multiplierCount() int { return int(e.labels[0]) + int(e.labels[1]) }

// phi returns the multipliers between a node and one of its terms.
func (d *Dual) phi(at member) []float64 {
	return d.Phi[d.phiPlace(at):][:d.Terms[at.term].Sizes[at.position]]
}

func (d *Dual) phiPlace(at member) int {
	return d.TermPlace[at.term] + d.Terms[at.term].Offset(int(at.position))
}

// visitPhi is phi for a caller that may change it.
func (d *Dual) visitPhi(at member) []float64 {
	if sweep := d.pottsSweep(at.term); sweep != nil {
		sweep.Visit(int(at.position))
	}
	return d.phi(at)
}

// message sets out[a] to the least cost of a term, with its other nodes' φ, when the member has label a.
func (d *Dual) message(at member, kernel soft.Kernel, out []float64) {
	if sweep := d.pottsSweep(at.term); sweep != nil {
		sweep.Marginal(int(at.position), out)
		return
	}
	d.Terms[at.term].marginal(int(at.position), d.Phi[d.TermPlace[at.term]:], kernel, out)
}

func (d *Dual) pottsSweep(t int32) *factor.PottsSweep {
	if len(d.largePotts) == 0 {
		return nil
	}
	return d.largePotts[t]
}

// resetPottsSweeps must be called when φ has changed other than through visitPhi.
func (d *Dual) resetPottsSweeps() {
	for t, sweep := range d.largePotts {
		sweep.Reset(d.Phi[d.TermPlace[t]:d.TermPlace[t+1]])
	}
}

// chargeTerms takes node i's φ from its costs, and tells the terms which labels are banned.
func (d *Dual) chargeTerms(i int32, costs []float64) {
	for _, at := range d.graph.members.at(i) {
		phi := d.visitPhi(at)
		for a := range phi {
			if costs[a] < inf {
				costs[a] -= phi[a]
			} else {
				phi[a] = inf
			}
		}
	}
}

// Choices returns the number of labels that node i has left.
func (d *Dual) Choices(i int32) int {
	count := 0
	for _, cost := range d.OfNode(d.Cost, i) {
		if cost < inf {
			count++
		}
	}
	return count
}

// Fix bans every label of node i but a.
func (d *Dual) Fix(i int32, a int) {
	costs := d.OfNode(d.Cost, i)
	for b := range costs {
		if b != a {
			costs[b] = inf
		}
	}
}

// Reset sets every multiplier to 0.
func (d *Dual) Reset() {
	clear(d.G)
	clear(d.Phi)
	d.Cuts = nil
}

// Inherit returns a dual for a part of d's model, with every edge active and with d's multipliers.
func (d *Dual) Inherit(part *Part, workers int) *Dual {
	c := NewDual(part.Model, workers)
	c.Work = d.Work
	c.ActivateAll(-inf)
	for k, e := range part.EdgeOf {
		if d.IsActive(e) {
			copy(c.multipliers(int32(k), 0), d.multipliers(e, 0))
			copy(c.multipliers(int32(k), 1), d.multipliers(e, 1))
		}
	}
	for k, t := range part.TermOf {
		copy(c.Phi[c.TermPlace[k]:], d.Phi[d.TermPlace[t]:d.TermPlace[t+1]])
	}
	// The part may allow labels that d has banned.
	for k, g := range c.G {
		if g == inf {
			c.G[k] = -inf
		}
	}
	for k, phi := range c.Phi {
		if phi == inf {
			c.Phi[k] = 0
		}
	}
	return c
}
