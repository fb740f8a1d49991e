package passing

import (
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/mrf"
)

// Dual is a dual point of a model: the multipliers in its terms, and the labels that have not been pruned.
type Dual struct {
	*Model
	// Domains has the unary costs, with +Inf for each pruned label. A node shares the model's costs until then.
	Domains [][]float64
	// Bound is a lower bound on the labellings that use no pruned label. It is −Inf until a sweep or Evaluate sets it.
	Bound float64

	meter   *work.Meter
	scratch *Scratch
	// backward is the direction of the next sweep.
	backward bool
	// cliques has the state of each Pⁿ Potts term.
	cliques map[int32]*clique
	storage buffer.Arena[float64]
}

// Scratch is the space for vectors that live until the next call. Duals that are used one at a time may share it.
type Scratch struct{ costs, message, clamped []float64 }

// Bytes estimates the memory of DualOf, with a second copy of the multipliers for momentum or damping.
func Bytes(p *mrf.Problem) int64 {
	const perNode, perLink = 60, 100
	links, multipliers := 2*len(p.Pairs), 0
	for e := range p.Pairs {
		multipliers += p.Pairs[e].Cost.Table.Rows + p.Pairs[e].Cost.Table.Cols
	}
	for _, f := range p.Factors {
		links += len(f.Scope)
		for _, i := range f.Scope {
			multipliers += len(p.Unary[i])
		}
	}
	return int64(perNode*len(p.Unary) + perLink*links + 2*8*multipliers)
}

// DualOf returns the dual point of a valid problem with all multipliers zero. It must not be used if the meter stops meanwhile.
func DualOf(p *mrf.Problem, meter *work.Meter) *Dual {
	m := NewModel(p, meter)
	m.FindKernels(meter)
	return NewDual(m, meter, new(Scratch))
}

// NewDual returns the dual point of the model's multipliers. It must not be used if the meter stops meanwhile.
func NewDual(m *Model, meter *work.Meter, scratch *Scratch) *Dual {
	d := &Dual{Model: m, Bound: -inf, meter: meter, scratch: scratch}
	if meter.Stopped {
		return d
	}
	m.Connect()
	d.Domains = slices.Clone(m.Unary)
	for _, costs := range m.Unary {
		if len(costs) > len(scratch.costs) {
			scratch.costs, scratch.message = make([]float64, len(costs)), make([]float64, len(costs))
		}
	}
	for f := 0; f < len(m.Terms) && meter.Spend(work.Visit); f++ {
		t := &m.Terms[f]
		if t.Multipliers == nil {
			t.Multipliers = d.storage.Take(t.Offset(len(t.Scope)))
			meter.Spend(len(t.Multipliers))
		}
		if t.Potts != nil {
			d.addClique(int32(f))
		}
	}
	return d
}

// Clone returns a copy of d that shares its meter and scratch space, and must not be used if that meter stops meanwhile.
func (d *Dual) Clone() *Dual {
	m := &Model{Unary: slices.Clone(d.Domains), Terms: slices.Clone(d.Terms)}
	var storage buffer.Arena[float64]
	for f := range m.Terms {
		m.Terms[f].Multipliers = storage.Clone(m.Terms[f].Multipliers)
	}
	return NewDual(m, d.meter, d.scratch)
}

// multipliers returns those of a link. They may be changed only after pull or normalise at its node.
func (d *Dual) multipliers(l Link) []float64 {
	t := &d.Terms[l.Term]
	return t.Multipliers[l.offset:][:t.Sizes[l.Position]]
}

// Message returns the min-marginal of term f at position k, under the multipliers of its other positions.
func (d *Dual) Message(f, k int) []float64 {
	t := &d.Terms[f]
	message := d.scratch.message[:t.Sizes[k]]
	if t.Potts != nil {
		d.cliques[int32(f)].messages.Marginal(k, message)
		d.meter.Spend(work.Link * len(message))
	} else {
		d.meter.Spend(t.MinMarginal(k, t.Multipliers, message))
	}
	return message
}

func (d *Dual) scratchCopy(costs []float64) []float64 {
	return d.scratch.costs[:copy(d.scratch.costs, costs)]
}

// Belief returns the reparametrised unary costs of node i. A pruned label has +Inf.
func (d *Dual) Belief(i int) []float64 {
	belief := d.scratchCopy(d.Domains[i])
	for _, l := range d.LinksAt(i) {
		minsum.Add(belief, -1, d.multipliers(l))
	}
	for a, cost := range d.Domains[i] {
		if cost == inf {
			belief[a] = inf
		}
	}
	return belief
}

// TermMinimum returns the minimum of reparametrised term f.
func (d *Dual) TermMinimum(f int) float64 {
	least := inf
	for a, cost := range d.Message(f, 0) {
		least = min(least, cost+d.Terms[f].Multipliers[a])
	}
	return least
}

// ReducedCost returns how far a labelling leaves reparametrised term f above its minimum.
func (d *Dual) ReducedCost(f int, labels []int) float64 {
	least := d.TermMinimum(f)
	d.meter.Spend(work.Link)
	if least == inf {
		return inf
	}
	return d.Terms[f].Reparametrised(labels) - least
}

// ReducedCostAt returns a labelling's reduced cost at node i, with an equal share of that of each term there.
func (d *Dual) ReducedCostAt(i int, labels []int) float64 {
	belief := d.Belief(i)
	cost := belief[labels[i]] - slices.Min(belief)
	for _, l := range d.LinksAt(i) {
		cost += d.ReducedCost(int(l.Term), labels) / float64(len(d.Terms[l.Term].Scope))
	}
	return cost
}

// Evaluate returns the bound of the present multipliers, or −Inf if the meter stops.
func (d *Dual) Evaluate() (bound float64) {
	for i := 0; i < len(d.Unary) && d.meter.Spend(len(d.Unary[i])); i++ {
		least, _ := minsum.Least(d.Belief(i))
		bound += least
	}
	for f := 0; f < len(d.Terms) && !d.meter.Stopped; f++ {
		bound += d.TermMinimum(f)
	}
	if d.meter.Stopped {
		return -inf
	}
	return bound
}

// pull moves the term's min-marginal into the belief of the link's node, whose multipliers these are. The
// reparametrised term then has the same minimum, which pull returns, under each label of that node.
// A label that the term forbids gets −Inf, which normalise must then prune.
func (d *Dual) pull(l Link, multipliers []float64) (least float64) {
	message := d.Message(int(l.Term), int(l.Position))
	least = inf
	for _, cost := range message {
		least = min(least, cost)
	}
	for a, cost := range message {
		multipliers[a] = least - cost
	}
	return least
}

// normalise turns the belief of node i into reduced costs by subtracting its minimum, which it returns. It prunes each
// label whose reduced cost reaches the limit, or is NaN because the label was pruned before.
func (d *Dual) normalise(i int, belief []float64, limit float64) (least float64) {
	if d.cliques != nil {
		d.visitCliques(i)
	}
	least, best := minsum.Least(belief)
	for a := range belief {
		belief[a] -= least
		if belief[a] < limit || a == best && least < inf {
			continue
		}
		if &d.Domains[i][0] == &d.Unary[i][0] {
			d.Domains[i] = d.storage.Clone(d.Unary[i])
		}
		d.Domains[i][a], belief[a] = inf, 0
		for _, l := range d.LinksAt(i) {
			d.Terms[l.Term].Multipliers[int(l.offset)+a] = inf
		}
	}
	return least
}

// Unlabelled returns a labelling in which no node has a label.
func Unlabelled(nodes int) []int { return minsum.Fill(make([]int, nodes), factor.Unlabelled) }
