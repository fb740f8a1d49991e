package star

import (
	"context"
	"slices"

	"mrfopt/internal/costs/soft"
)

// Partition bounds a model by cutting it into pieces that are solved apart. An edge or term between two pieces is left
// out, and its ends keep their multiplier. The multipliers are such that every edge and term costs at least 0 with them, so the sum
// of the pieces' optima is a lower bound, and merging pieces never lowers it. If the pieces' answers agree, and cost
// nothing at the edges and terms between them, they are optimal together.
//
// At first each node is a piece of its own.
type Partition struct {
	// Piece has a number for the piece of each node. The caller changes it.
	Piece []int32

	dual *Dual
	// multiplier and phi stand as Dual.G and Dual.Phi do.
	multiplier, phi []float64
	// labels and takes hold each piece's answer: its labels, and for each half whether its node takes the edge.
	labels []int
	takes  []bool
	// alone has each node's value as a piece of its own. labelMargin and edgeMargin say what it then loses by changing
	// its label, or its choice of a half.
	alone                   []float64
	labelMargin, edgeMargin []float32
	// Costs within tolerance of each other are tied. Ties are broken in favour of the preferred labels and edges.
	tolerance      float64
	preferredLabel []int
	preferredEdge  []bool
}

// NewPartition takes the multipliers from the dual's last Bound, which was finite, with every edge active. It fails if ctx ends.
func NewPartition(ctx context.Context, d *Dual, preferred Solution, tolerance float64) (*Partition, error) {
	n := d.Nodes()
	p := &Partition{
		Piece: make([]int32, n), dual: d, multiplier: make([]float64, len(d.G)), phi: make([]float64, len(d.Phi)),
		labels: make([]int, n), takes: make([]bool, 2*len(d.Edges)),
		alone: make([]float64, n), labelMargin: make([]float32, n), edgeMargin: make([]float32, 2*len(d.Edges)),
		tolerance: tolerance, preferredLabel: preferred.Labels, preferredEdge: d.Chosen(preferred.Edges),
	}
	for e := range int32(len(d.Edges)) {
		if d.stoppedAtEdge(ctx, e) {
			return nil, ctx.Err()
		}
		p.shareEdge(e)
	}
	for t := range int32(len(d.Terms)) {
		p.shareTerm(t)
	}
	for i := range p.Piece {
		p.Piece[i] = int32(i)
	}
	work := p.NewWorker()
	for i := range int32(n) {
		if stopped(ctx, int(i)) {
			return nil, ctx.Err()
		}
		work.solveAlone(i)
	}
	return p, nil
}

func (p *Partition) multipliersOf(h half) []float64 {
	return p.multiplier[p.dual.Place(h.edge(), h.side()):][:len(p.dual.multipliers(h.edge(), h.side()))]
}

func (p *Partition) phiOf(at member) []float64 {
	return p.phi[p.dual.phiPlace(at):][:p.dual.Terms[at.term].Sizes[at.position]]
}

// shareEdge hands half of the edge's min-marginal to each end, as in MPLP (Globerson and Jaakkola 2007).
func (p *Partition) shareEdge(e int32) {
	d, edge := p.dual, &p.dual.Edges[e]
	old, least := [2]lifted{d.liftedAt(e, 0), d.liftedAt(e, 1)}, [2][]float64{p.multipliersOf(half(2 * e)), p.multipliersOf(half(2*e + 1))}
	for side := range least {
		for a := range least[side] {
			least[side][a] = inf
		}
	}
	for _, entry := range edge.Entries() {
		a, b := entry.Label[0], entry.Label[1]
		reduced := edge.Weight*entry.Value + old[0].at(a) + old[1].at(b)
		least[0][a], least[1][b] = min(least[0][a], reduced), min(least[1][b], reduced)
	}
	for side := range least {
		for a, reduced := range least[side] {
			least[side][a] = -inf
			if reduced < inf {
				least[side][a] = old[side].at(uint16(a)) - reduced/2
			}
		}
	}
}

// shareTerm hands each node of the term an equal share of its min-marginal. A label that the term rules out gets −Inf.
func (p *Partition) shareTerm(t int32) {
	d := p.dual
	members := len(d.Terms[t].Scope)
	for k := range members {
		at := member{t, int32(k)}
		shared := p.phiOf(at)
		d.message(at, soft.Kernel{}, shared)
		for a, phi := range d.phi(at) {
			marginal := phi + shared[a]
			shared[a] = -inf
			if marginal < inf {
				shared[a] = phi - marginal/float64(members)
			}
		}
	}
}

// ValueAlone returns the optimum of node i as a piece of its own.
func (p *Partition) ValueAlone(i int32) float64 { return p.alone[i] }

// Conflicts calls visit for each edge between two pieces on which their answers disagree or that costs more than the
// tolerance, and for the nodes of each such term in a chain.
func (p *Partition) Conflicts(visit func(i, j int32)) {
	d := p.dual
	for e := range int32(len(d.Edges)) {
		from, to := half(2*e), half(2*e+1)
		if !p.takes[from] && !p.takes[to] {
			continue
		}
		i, j := d.End(e, 0), d.End(e, 1)
		if p.Piece[i] == p.Piece[j] {
			continue
		}
		if p.takes[from] != p.takes[to] || d.edgeCost(e, p.labels)+p.multipliersOf(from)[p.labels[i]]+p.multipliersOf(to)[p.labels[j]] > p.tolerance {
			visit(i, j)
		}
	}
	for t := range int32(len(d.Terms)) {
		if p.holdsTerm(t) {
			continue
		}
		scope, cost := d.Terms[t].Scope, d.Terms[t].At(p.labels)
		for k, i := range scope {
			cost += p.phiOf(member{t, int32(k)})[p.labels[i]]
		}
		for k := 1; k < len(scope) && !(cost <= p.tolerance); k++ {
			visit(int32(scope[k-1]), int32(scope[k]))
		}
	}
}

// holdsTerm reports whether one piece has all the nodes of term t.
func (p *Partition) holdsTerm(t int32) bool {
	scope := p.dual.Terms[t].Scope
	return !slices.ContainsFunc(scope, func(i int) bool { return p.Piece[i] != p.Piece[scope[0]] })
}

// Links calls visit with each neighbour of node i, and with the least that the two, as pieces of their own, would lose
// by changing a decision that binds them. A small margin means that they belong in one piece.
func (p *Partition) Links(i int32, visit func(j int32, margin float64)) {
	d := p.dual
	for _, h := range d.graph.halvesAt(d.Model, i) {
		j := d.across(h)
		margin := p.edgeMargin[h] + p.edgeMargin[h.opposite()]
		if p.takes[h] || p.takes[h.opposite()] {
			margin = min(margin, p.labelMargin[i]+p.labelMargin[j])
		}
		visit(j, float64(margin))
	}
	for _, at := range d.graph.members.at(i) {
		if scope := d.Terms[at.term].Scope; len(scope) <= largeScope {
			for _, j := range scope {
				visit(int32(j), float64(p.labelMargin[i]+p.labelMargin[j]))
			}
		}
	}
}

// Answer returns the pieces' labels, and marks the edges that both ends take.
func (p *Partition) Answer() (labels []int, chosen []bool) {
	chosen = make([]bool, len(p.dual.Edges))
	for e := range chosen {
		chosen[e] = p.takes[2*e] && p.takes[2*e+1]
	}
	return slices.Clone(p.labels), chosen
}
