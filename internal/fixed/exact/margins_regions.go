package exact

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/base/buffer"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

// pricedModel is a model for package margin. Its nodes cost their beliefs, and its links are the reparametrised terms.
type pricedModel struct {
	*passing.Dual
	reference []int
	// termMinimum has that of each reparametrised term, and lead how far each node's belief in the reference is below its next.
	termMinimum, lead []float64
	// leastImprovement is the least by which two energies differ, or 0.
	leastImprovement float64
	parent           *solver
	workers          []*regionWorker
}

// regionWork is the work that a region gets for each effort.
var regionWork = [...]int64{margin.Brief: 1_000_000, margin.Moderate: 30_000_000, margin.Full: math.MaxInt64}

// regionWorker is what one goroutine needs to solve regions.
type regionWorker struct {
	*solver
	// index has the place of each node in the present region, or none, and labels the reference with the region's answer.
	index, labels []int
	conflicts     []int32
	message       []float64
}

// newPricedModel raises the bound by TRW-S, and then spreads each node's preference over its terms by diffusion.
func newPricedModel(s *solver, m *passing.Model, reference []int, goal margin.Goal) *pricedModel {
	d := passing.NewDual(m, &s.meter, &s.scratch)
	p := &pricedModel{Dual: d, reference: reference, parent: s, workers: make([]*regionWorker, max(goal.Workers, 1))}
	var momentum passing.Momentum
	energy := m.Energy(reference)
	for sweep, before := 0, -inf; sweep < 4*mostFirstSweeps && !s.meter.Stopped; sweep += 2 {
		if 2*sweep >= fixed.PlainSweeps {
			momentum.Extrapolate(d)
		}
		d.Sweep(inf)
		d.Sweep(inf)
		if energy-d.Bound <= goal.Tolerance || 2*sweep >= fixed.PlainSweeps && math.Abs(d.Bound-before) < stallShare*(energy-d.Bound) {
			break
		}
		before = d.Bound
	}
	const diffusions = 4
	for k := 0; k < diffusions && !s.meter.Stopped; k++ {
		d.Diffuse(inf)
	}
	return p
}

// describe tells the search where the reference is not at a minimum, and gives each label its first bounds: the rise
// of the dual bound if its node takes over its terms, and the energy if that node alone changes.
func (p *pricedModel) describe(search *margin.Search, table *margin.Table) {
	meter, slack := &p.parent.meter, 0.0
	p.termMinimum, p.lead = make([]float64, len(p.Terms)), make([]float64, len(p.Unary))
	var nodes []int32
	for f := 0; f < len(p.Terms) && !meter.Stopped; f++ {
		p.termMinimum[f], nodes = p.TermMinimum(f), nodes[:0]
		for _, i := range p.Terms[f].Scope {
			nodes = append(nodes, int32(i))
		}
		own := p.Terms[f].Reparametrised(p.reference) - p.termMinimum[f]
		search.AddSlack(nodes, own)
		slack += own
	}
	for i, a := range p.reference {
		belief := p.Belief(i)
		own := belief[a] - slices.Min(belief)
		search.AddSlack(append(nodes[:0], int32(i)), own)
		chosen := belief[a]
		belief[a] = inf
		slack, p.lead[i] = slack+own, slices.Min(belief)-chosen
	}
	for i := 0; i < len(p.Unary) && !meter.Stopped; i++ {
		lower, upper := table.Lower[table.First[i]:table.First[i+1]], table.Upper[table.First[i]:table.First[i+1]]
		copy(lower, p.Domains[i])
		copy(upper, p.Domains[i])
		least := slices.Min(p.Belief(i))
		for _, l := range p.LinksAt(i) {
			minsum.Add(lower, 1, p.Message(int(l.Term), int(l.Position)))
			p.Terms[l.Term].AddConditional(i, p.reference, upper)
			least += p.termMinimum[l.Term]
		}
		minsum.Shift(lower, -least-slack)
		minsum.Shift(upper, -upper[p.reference[i]])
	}
}

// Links implements margin.Model.
func (p *pricedModel) Links(i int32, visit func(j int32, margin float64)) {
	for j := range p.Neighbours(int(i)) {
		visit(int32(j), p.lead[j])
	}
}

// Open implements margin.Model.
func (p *pricedModel) Open(_ context.Context, worker int, nodes []int32) margin.Region {
	if p.workers[worker] == nil {
		s := p.parent.fork()
		s.rules, s.options.MemoryLimit, s.inTurn = eliminationRules, p.parent.options.MemoryLimit/int64(len(p.workers)), true
		s.use(new(workspace))
		p.workers[worker] = &regionWorker{solver: s, index: slices.Repeat([]int{none}, len(p.Unary)), labels: slices.Clone(p.reference)}
	}
	r := &pricedRegion{pricedModel: p, regionWorker: p.workers[worker], nodes: make([]int, len(nodes))}
	for k, i := range nodes {
		r.nodes[k], r.index[i] = int(i), k
	}
	var inner []int32
	for _, i := range r.nodes {
		for _, l := range p.LinksAt(i) {
			scope := p.Terms[l.Term].Scope
			switch {
			case slices.ContainsFunc(scope[:l.Position], r.holds):
			case l.Position == 0 && !slices.ContainsFunc(scope, func(j int) bool { return !r.holds(j) }):
				inner = append(inner, l.Term)
			default:
				r.border = append(r.border, l)
			}
		}
	}
	r.model = extract(p.Dual, r.nodes, inner, r.index)
	r.leave()
	return r
}

// pricedRegion is a region on which labels are imposed.
type pricedRegion struct {
	*pricedModel
	*regionWorker
	nodes []int
	// model has the terms inside. Its unary costs include the border's once priced is set.
	model  *passing.Model
	priced bool
	// border has for each term across it the link of its first node inside.
	border []passing.Link
	// value is the reference's energy in the model, and cost its real cost at the region's nodes and terms.
	value, cost float64
}

func (r *pricedRegion) holds(i int) bool { return r.index[i] != none }

// isOnlyInside reports whether the node of a border link is the only one of its term that is inside.
func (r *pricedRegion) isOnlyInside(l passing.Link) bool {
	return !slices.ContainsFunc(r.Terms[l.Term].Scope[l.Position+1:], r.holds)
}

// messageTo is Dual.Message in the worker's own space.
func (r *pricedRegion) messageTo(l passing.Link) []float64 {
	t := &r.Terms[l.Term]
	r.message = buffer.Resized(r.message, t.Sizes[l.Position])
	t.MinMarginal(int(l.Position), t.Multipliers, r.message)
	return r.message
}

func (r *pricedRegion) enter(labels []int) {
	for k, i := range r.nodes {
		r.index[i], r.labels[i] = k, labels[k]
	}
}

func (r *pricedRegion) leave() {
	for _, i := range r.nodes {
		r.index[i], r.labels[i] = none, r.reference[i]
	}
}

// price charges the border's multipliers to the nodes inside. A term with one node inside may instead give that node its
// whole min-marginal, which is tighter. But no other region of the same bound may then have it, so pieces do not.
// A part would need no such care, but its border nodes would be presolved again for each of the region's many queries.
func (r *pricedRegion) price(absorb bool) {
	own := make([]int, len(r.nodes))
	for k, i := range r.nodes {
		own[k] = r.reference[i]
	}
	r.enter(own)
	for _, l := range r.border {
		t := &r.Terms[l.Term]
		if absorb && r.isOnlyInside(l) {
			minsum.Add(r.model.Unary[r.index[t.Scope[l.Position]]], 1, r.messageTo(l))
		} else {
			r.charge(t)
		}
	}
	r.leave()
	r.priced, r.value = true, r.model.Energy(own)
	r.cost = r.splice(own, absorb)
}

// charge subtracts the multipliers of a border term from the costs of its nodes inside.
func (r *pricedRegion) charge(t *passing.Term) {
	for k, i := range t.Scope {
		for a, multiplier := range t.MultipliersAt(k) {
			if r.holds(i) && r.model.Unary[r.index[i]][a] < inf {
				r.model.Unary[r.index[i]][a] -= multiplier
			}
		}
	}
}

// splice returns the real cost at the region's nodes and terms under its labels and the reference's elsewhere.
// It lists as conflicts the outer nodes of each border term that then costs more than the bound has allowed for.
func (r *pricedRegion) splice(labels []int, absorbed bool) (cost float64) {
	r.enter(labels)
	defer r.leave()
	for k, i := range r.nodes {
		cost += r.Unary[i][labels[k]]
	}
	for f := range r.model.Terms {
		cost += r.model.Terms[f].At(labels)
	}
	r.conflicts = r.conflicts[:0]
	for _, l := range r.border {
		t := &r.Terms[l.Term]
		cost += t.At(r.labels)
		if !slices.ContainsFunc(t.Scope, func(i int) bool { return r.labels[i] != r.reference[i] }) {
			continue
		}
		allowed := r.termMinimum[l.Term]
		if absorbed && r.isOnlyInside(l) {
			a := r.labels[t.Scope[l.Position]]
			allowed = r.messageTo(l)[a] + t.MultipliersAt(int(l.Position))[a]
		}
		for _, j := range t.Scope {
			if !r.holds(j) && !(t.Reparametrised(r.labels) <= allowed+r.tolerance) {
				r.conflicts = append(r.conflicts, int32(j))
			}
		}
	}
	return cost
}

// Solve implements margin.Region.
func (r *pricedRegion) Solve(_ context.Context, query *margin.Query) (margin.Outcome, error) {
	if !r.priced {
		r.price(!query.Piece)
	}
	restricted := *r.model
	restricted.Unary = slices.Clone(restricted.Unary)
	banned := query.Banned
	for k, costs := range restricted.Unary {
		if slices.Contains(banned[:len(costs)], true) {
			restricted.Unary[k] = slices.Clone(costs)
			for a := range costs {
				if banned[a] {
					restricted.Unary[k][a] = inf
				}
			}
		}
		banned = banned[len(costs):]
	}
	best := bounds{incumbent: query.Start, upper: restricted.Energy(query.Start)}
	best.lower, best.solved = best.upper, true
	if slices.ContainsFunc(restricted.Unary, func(costs []float64) bool { return minsum.CountAllowed(costs) > 1 }) {
		best = r.search(&restricted, best, query)
	}
	found := margin.Outcome{Lower: best.lower - r.value, Finished: best.solved, Upper: inf}
	if best.upper < inf {
		found.Labels, found.Upper = best.incumbent, r.splice(best.incumbent, !query.Piece)-r.cost
		found.Conflicts = r.conflicts
	}
	return found, nil
}

// search improves on the bounds of a start, within the query's effort.
func (r *pricedRegion) search(m *passing.Model, start bounds, query *margin.Query) bounds {
	s := r.solver
	until := s.meter.Spent + min(regionWork[query.Effort], math.MaxInt64-s.meter.Spent)
	enough := query.Tolerance / 2
	if len(r.border) == 0 {
		enough = max(enough, r.leastImprovement)
	}
	s.presolver.rewind()
	sum := newComponentSum(s, m, m.Unary, s.plan, start.incumbent)
	for !sum.solved && s.meter.Before(until) {
		sum.step(min(sum.upper, start.upper)-enough, 1)
	}
	best := sum.bounds
	if start.upper <= best.upper+s.tolerance {
		best.incumbent, best.upper = start.incumbent, start.upper
	}
	if best.solved {
		best.lower = max(best.lower, best.upper-query.Tolerance/2)
	}
	best.lower = min(best.lower, best.upper)
	s.forgiveMemory() // Smaller regions may still fit.
	return best
}
