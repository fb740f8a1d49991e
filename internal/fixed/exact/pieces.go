package exact

import (
	"cmp"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/tune"
	"mrfopt/internal/fixed/passing"
)

const piecesName = "pieces"

var (
	// The reduced costs outside the region may sum to ignoredShare of the gap.
	ignoredShare = tune.Value("fixed.ignoredShare", 0.1)
	// A node enters the region with those within growthRadius. More needs fewer rounds, of harder pieces.
	growthRadius = tune.Value("fixed.growthRadius", 1)
)

// pieceSearch solves only the region where a dual point leaves the labels ambiguous, as CombiLP does (Savchynskyy et al.,
// 2013; Haller et al., 2018). The region starts around a labelling's largest reduced costs. Each connected piece of it is
// solved by itself, and what its optimum exceeds its minima by adds to the point's bound. A piece grows where that optimum
// disagrees with the labelling outside.
//
// Package margin grows regions too, but about a fixed answer, and solves each many times under different decisions.
type pieceSearch struct {
	solver *solver
	parts  *partMaker
	// labels improves in place.
	labels []int
	// ambiguous lists the nodes outside at which the first labelling has reduced costs, the largest last.
	ambiguous []costlyNode
	inside    []bool
	pieceOf   []*piece
	pieces    []*piece
	// bound is the point's, and lower includes the gains of the pieces.
	bound, lower float64
	// bytesPerNode is the memory that the search of a piece takes for each node.
	bytesPerNode float64
}

type costlyNode struct {
	node int
	cost float64
}

// piece is a connected part of the region. Its nodes are nil once a larger piece has swallowed it.
type piece struct {
	part
	// solver is nil once the piece is closed. Its model and inner are nil then, and until it first gets work.
	solver *solver
	inner  *componentSum
	// minima is the sum of those of its beliefs and terms, and gain is at most what its optimum exceeds that by.
	minima, gain float64
}

// newPieceSearch starts from a point that has the given bound and must not change, and from a labelling that it keeps.
func newPieceSearch(s *solver, parts *partMaker, bound float64, labels []int, bytes int64) *pieceSearch {
	nodes := len(labels)
	e := &pieceSearch{
		solver: s, parts: parts, labels: labels, inside: make([]bool, nodes), pieceOf: make([]*piece, nodes),
		bound: bound, lower: bound, bytesPerNode: float64(bytes) / float64(nodes),
	}
	for i := 0; i < nodes && !s.meter.Stopped; i++ {
		cost := parts.point.ReducedCostAt(i, labels)
		if cost > e.toleranceOf(1) {
			e.ambiguous = append(e.ambiguous, costlyNode{i, cost})
		}
	}
	slices.SortFunc(e.ambiguous, func(x, y costlyNode) int { return cmp.Or(cmp.Compare(x.cost, y.cost), x.node-y.node) })
	return e
}

// toleranceOf returns the share of some nodes in half of the solver's tolerance.
func (e *pieceSearch) toleranceOf(nodes int) float64 {
	return e.solver.tolerance / 2 * float64(nodes) / float64(len(e.labels))
}

// round grows the region toward an energy, and shares the budget and some of the solver's room among the open pieces.
// It returns false if they can gain no more, or one has most of the model.
func (e *pieceSearch) round(energy float64, budget int64, memoryShare float64) (more bool) {
	s := e.solver
	e.widen(e.admit(ignoredShare * (energy - e.lower)))
	if slices.ContainsFunc(e.pieces, func(p *piece) bool { return 2*p.inside > len(e.labels) }) {
		return false
	}
	open, nodes := e.openPieces(memoryShare * float64(s.room()))
	if len(open) == 0 || s.meter.Stopped {
		return false
	}
	forks := make([]*solver, len(open))
	for k, p := range open {
		forks[k] = p.solver
	}
	s.runForks(forks, func(k int) {
		share := float64(open[k].inside) / float64(nodes)
		e.advance(open[k], max(shortestTurn, int64(share*float64(budget))), share*memoryShare)
	})
	e.lower = e.bound
	for _, p := range e.pieces {
		e.lower += p.gain
	}
	var conflicts []int
	for k := 0; k < len(open) && !s.meter.Stopped; k++ {
		conflicts = append(conflicts, e.review(open[k])...)
	}
	e.widen(conflicts)
	return true
}

// admit returns the nodes outside with the largest reduced costs, until those of the others sum to at most ignored.
func (e *pieceSearch) admit(ignored float64) (nodes []int) {
	e.ambiguous = slices.DeleteFunc(e.ambiguous, func(c costlyNode) bool { return e.inside[c.node] })
	for _, c := range e.ambiguous {
		ignored -= c.cost
		if !(ignored >= 0) {
			nodes = append(nodes, c.node)
		}
	}
	return nodes
}

// widen puts the nodes near the given ones inside, and forms the pieces that this has touched anew.
func (e *pieceSearch) widen(nodes []int) {
	for _, i := range nodes {
		e.inside[i] = true
	}
	for step, start := 0, 0; step < growthRadius; step++ {
		ring := nodes[start:]
		start = len(nodes)
		for _, i := range ring {
			for j := range e.parts.point.Neighbours(i) {
				if !e.inside[j] {
					e.inside[j], nodes = true, append(nodes, j)
				}
			}
		}
	}
	for _, i := range nodes {
		if e.pieceOf[i] == nil {
			e.formPiece(i)
		}
	}
	e.pieces = slices.DeleteFunc(e.pieces, func(p *piece) bool { return p.nodes == nil })
}

// formPiece makes a piece of the nodes inside that are connected to start. It inherits the gains of those it swallows.
func (e *pieceSearch) formPiece(start int) {
	p := &piece{part: part{nodes: []int{start}}, solver: e.solver.fork()}
	e.pieceOf[start] = p
	for ; p.inside < len(p.nodes); p.inside++ {
		for j := range e.parts.point.Neighbours(p.nodes[p.inside]) {
			old := e.pieceOf[j]
			if !e.inside[j] || old == p {
				continue
			}
			if old != nil {
				p.gain, *old = p.gain+old.gain, piece{}
			}
			e.pieceOf[j], p.nodes = p, append(p.nodes, j)
		}
	}
	slices.Sort(p.nodes)
	e.pieces = append(e.pieces, p)
}

// openPieces returns those to work on, with their models, and the number of their nodes. New ones wait for room.
func (e *pieceSearch) openPieces(room float64) (open []*piece, nodes int) {
	for _, started := range []bool{true, false} {
		for _, p := range e.pieces {
			if p.solver == nil || started != (p.inner != nil) || !started && e.bytesPerNode*float64(nodes+p.inside) > room {
				continue
			}
			if !started {
				p.part = e.parts.around(p.nodes)
			}
			open, nodes = append(open, p), nodes+p.inside
		}
	}
	return open, nodes
}

// advance works on a piece. It changes nothing outside that.
func (e *pieceSearch) advance(p *piece, budget int64, memoryShare float64) {
	s, m := p.solver, p.model
	s.tolerance = e.toleranceOf(p.inside)
	if p.inner == nil {
		p.minima, s.largestCost = passing.NewDual(m, &s.meter, &s.scratch).Evaluate(), largestCost(m, &s.meter)
		p.inner = newComponentSum(s, m, m.Unary, s.plan, p.labelsFrom(e.labels))
	}
	for until := s.endOfTurn(budget); !p.inner.solved && s.meter.Before(until); {
		p.inner.step(inf, memoryShare)
	}
	if p.minima > -inf && p.inner.lower-p.minima > p.gain {
		p.gain = p.inner.lower - p.minima
	}
	if s.forgiveMemory() {
		p.solver = nil
	}
}

// review takes over a piece's incumbent if that lowers the energy, and closes the piece if it is solved. If its optimum
// then needs other labels on the border, it returns those nodes.
func (e *pieceSearch) review(p *piece) (conflicts []int) {
	inner, m, present := p.inner, p.model, p.labelsFrom(e.labels)
	if inner.solved || p.solver == nil {
		p.solver, p.inner, p.model = nil, nil, nil
	}
	if inner.incumbent == nil {
		return nil
	}
	spliced := slices.Concat(inner.incumbent[:p.inside], present[p.inside:])
	before, after := m.Energy(present), m.Energy(spliced)
	if after < before {
		for k, i := range p.nodes {
			e.labels[i] = spliced[k]
		}
	}
	if !inner.solved || min(before, after) <= inner.upper+e.toleranceOf(p.inside) {
		return nil
	}
	for k, i := range p.nodes {
		if inner.incumbent[k] != spliced[k] {
			conflicts = append(conflicts, i)
		}
	}
	return conflicts
}

// piecesEngine is a pieceSearch on a copy of a subproblem's dual. It starts anew when it has failed, or the sweeps have
// passed it.
type piecesEngine struct{ search *pieceSearch }

func (e *piecesEngine) turn(p *subproblem, budget int64) engine.Report {
	s := p.solver
	if p.incumbent == nil {
		return engine.Report{Work: budget, Bound: -inf, Priority: idlePriority}
	}
	if modelBytes(p.dual.Model) > p.room() {
		return engine.Retired
	}
	until := s.endOfTurn(budget)
	if e.search == nil || p.dual.Bound > e.search.lower {
		e.search = piecesOf(p)
	}
	for !p.closed() {
		more := e.search.round(p.upper, min(budget, longestTurn)/2, p.memoryShare)
		p.raise(e.search.lower)
		if !more {
			e.search = nil
			return engine.Report{Bound: -inf, Priority: idlePriority}
		}
		p.offer(slices.Clone(e.search.labels))
		if !s.meter.Before(until) {
			return engine.Report{Bound: e.search.lower, Priority: 1}
		}
	}
	return engine.Retired
}

// piecesOf starts a search from a subproblem's incumbent, with its pruned labels replaced.
func piecesOf(p *subproblem) *pieceSearch {
	d, labels := p.dual.Clone(), slices.Clone(p.incumbent)
	d.Diffuse(inf)
	d.Diffuse(inf)
	for i := 0; i < len(labels) && !p.solver.meter.Stopped; i++ {
		if d.Domains[i][labels[i]] == inf {
			labels[i] = factor.Unlabelled
		}
	}
	return newPieceSearch(p.solver, newPartMaker(d, d.Domains, &p.solver.meter), d.Evaluate(), d.Decode(labels), modelBytes(d.Model))
}
