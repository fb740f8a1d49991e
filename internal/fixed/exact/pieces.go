package exact

import (
	"cmp"
	"slices"

	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/packed"
	"mrfopt/internal/work"
)

const piecesName = "pieces"

// pieceSearch closes the gap that a dual point leaves on a large model. Like the engine core it solves only a region, but
// it reads the packed dual, keeps each connected piece of the region apart, and within a piece only the likely labels.
//
// All costs here are reduced ones, so the dual's bound plus the pieces' optima is a lower bound, and the incumbent's gap
// is the sum of its reduced costs. The region starts around the largest of those. A piece grows, in nodes and labels,
// where its optimum relies on what it has relaxed. It is closed once the incumbent is its optimum.
type pieceSearch struct {
	root  *root
	point *packed.Point
	graph *fixed.Graph
	// rounding is the error in its bounds, whose multipliers can be as large as the first gap.
	rounding      float64
	labelsPerNode int
	// labels is the incumbent, which changes in place.
	labels []int
	// doubts lists the nodes at which the first incumbent has reduced costs and that are not yet inside, the largest last.
	doubts []doubt
	// margins has for each node the reduced cost below which a label is likely. It is 0 outside the region.
	margins     []float64
	firstMargin float64
	// pieceOf is nil outside the region. index has a node's number within its piece.
	pieceOf []*piece
	index   []int32
	pieces  []*piece
	// roundWork is the work that the open pieces share in a round.
	roundWork float64
	// It has raised the bound from swept, which is that of the sweeps, to lower, and spent that much work on it.
	swept, lower float64
	spent        int64
}

// doubt is the reduced cost of the incumbent at a node, with half of those of its pairs.
type doubt struct {
	node int32
	cost float64
}

// newPieceSearch must not be used if the meter stops meanwhile.
func newPieceSearch(r *root, dual *packed.Dual, swept float64) *pieceSearch {
	nodes, graph := len(r.problem.Unary), r.cuts().Graph()
	e := &pieceSearch{
		root: r, point: dual.Centre(graph), graph: graph, labels: slices.Clone(r.best.incumbent),
		rounding: multiplierError * r.gap(), labelsPerNode: meanLabels(r.problem), swept: swept,
		margins: make([]float64, nodes), pieceOf: make([]*piece, nodes), index: make([]int32, nodes),
	}
	if e.point == nil {
		return nil
	}
	e.lower = e.point.Bound
	r.raise(e.lower, e.rounding)
	e.findDoubts()
	// The first margin is the typical doubt, weighted by its size.
	sum, squares := 0.0, 0.0
	for _, d := range e.doubts {
		sum, squares = sum+d.cost, squares+d.cost*d.cost
	}
	e.firstMargin = firstMarginShare * squares / sum
	return e
}

func (e *pieceSearch) findDoubts() {
	const chunk = 1 << 10
	s, nodes := e.root.solver, len(e.labels)
	found := make([][]doubt, (nodes+chunk-1)/chunk)
	s.meter.For(s.options.Workers, len(found), func(k int, meter *work.Meter) {
		view := e.point.View(meter)
		for i := k * chunk; i < min((k+1)*chunk, nodes) && !meter.Stopped; i++ {
			belief, _ := view.Belief(i)
			cost := belief[e.labels[i]]
			for _, end := range e.graph.At(i) {
				cost += e.point.ReducedCost(i, end, e.labels) / 2
			}
			if cost*float64(nodes) > s.tolerance {
				found[k] = append(found[k], doubt{int32(i), cost})
			}
		}
	})
	e.doubts = slices.Concat(found...)
	slices.SortFunc(e.doubts, func(x, y doubt) int { return cmp.Or(cmp.Compare(x.cost, y.cost), cmp.Compare(x.node, y.node)) })
}

// round grows the region, and works on the open pieces. It returns false if the region can gain no more, or has become
// so large that the whole model is the better search.
func (e *pieceSearch) round() (more bool) {
	s := e.root.solver
	defer func(before int64) { e.spent += s.meter.Spent - before }(s.meter.Spent)
	e.widen(e.admitDoubts())
	if e.tooLarge() {
		return false
	}
	open, gaps := e.openPieces()
	if len(open) == 0 {
		return false
	}
	e.roundWork = min(max(roundGrowth*e.roundWork, shortestTurn*float64(len(open))), longestRound)
	for _, p := range open {
		p.allowance += int64(e.roundWork * p.gap() / gaps)
	}
	slices.SortStableFunc(open, func(p, q *piece) int { return cmp.Compare(len(q.nodes), len(p.nodes)) })
	forks := make([]*solver, len(open))
	for k, p := range open {
		forks[k] = p.solver
	}
	s.runForks(forks, func(k int) { open[k].advance(e) })
	improved, gain := false, 0.0
	for _, p := range open {
		improved = !s.meter.Stopped && p.improveIncumbent(e) || improved
	}
	for _, p := range e.pieces {
		gain += p.lower
	}
	if improved {
		e.root.offer(e.labels)
	}
	e.lower = e.point.Bound + gain
	e.root.raise(e.lower, e.rounding)
	var relied []int32
	for _, p := range open {
		relied = append(relied, p.review(e)...)
	}
	e.widen(relied)
	return true
}

// rate returns the rise of the bound for each unit of work, over all rounds.
func (e *pieceSearch) rate() float64 { return max(e.lower-e.swept, 0) / float64(e.spent+1) }

// admitDoubts returns the nodes outside with the largest doubts, until the others are a small share of the gap.
func (e *pieceSearch) admitDoubts() (nodes []int32) {
	e.doubts = slices.DeleteFunc(e.doubts, func(d doubt) bool { return e.pieceOf[d.node] != nil })
	kept, room := 0, ignoredShare*e.root.gap()
	for ; kept < len(e.doubts) && e.doubts[kept].cost <= room; kept++ {
		room -= e.doubts[kept].cost
	}
	for _, d := range e.doubts[kept:] {
		nodes = append(nodes, d.node)
	}
	e.doubts = e.doubts[:kept]
	return nodes
}

// openPieces returns those to work on, and the sum of their gaps. A new one waits while the others fill the memory.
func (e *pieceSearch) openPieces() (open []*piece, gaps float64) {
	s := e.root.solver
	room := s.room(pieceMemory)
	s.bytes = 0
	for _, p := range e.pieces {
		if p.inner != nil {
			room, s.bytes = room-p.modelBytes, s.bytes+p.inner.bytes
		}
	}
	for _, p := range e.pieces {
		if p.solver == nil {
			continue
		}
		if p.inner == nil {
			bytes := bytesPerPieceNode * int64(len(p.nodes))
			if bytes > room {
				continue
			}
			room -= bytes
		}
		open, gaps = append(open, p), gaps+p.gap()
	}
	return open, gaps
}

// tooLarge reports whether one piece has most of the model's labels.
func (e *pieceSearch) tooLarge() bool {
	return slices.ContainsFunc(e.pieces, func(p *piece) bool {
		labels := max(p.labelCount, min(leastLikelyLabels, e.labelsPerNode)*len(p.nodes))
		return float64(labels) > largestCoreShare*float64(e.labelsPerNode*len(e.labels))
	})
}

// widen puts the nodes near the given ones inside, or raises their margins if they are. It then forms the pieces that
// this has touched anew.
func (e *pieceSearch) widen(centres []int32) {
	near := make(map[int32]bool, len(centres))
	var nodes []int32
	reach := func(i int32) {
		if !near[i] {
			near[i], nodes = true, append(nodes, i)
		}
	}
	for _, i := range centres {
		reach(i)
	}
	for step, start := 0, 0; step < growthRadius; step++ {
		ring := nodes[start:]
		start = len(nodes)
		for _, i := range ring {
			for _, end := range e.graph.At(int(i)) {
				reach(end.Neighbour)
			}
		}
	}
	for _, i := range nodes {
		e.margins[i] = max(marginGrowth*e.margins[i], e.firstMargin)
	}
	known := len(e.pieces)
	for _, i := range nodes {
		if e.pieceOf[i] == nil || e.pieceOf[i].hasLabels() {
			e.formPiece(i)
		}
	}
	if len(e.pieces) > known {
		e.pieces = slices.DeleteFunc(e.pieces, func(p *piece) bool { return p.nodes == nil })
	}
}

// formPiece makes a piece of the nodes inside that are connected to start. It inherits the bounds of those it swallows.
func (e *pieceSearch) formPiece(start int32) {
	s := e.root.solver
	p := &piece{solver: s.fork()}
	take := func(i int32) {
		old := e.pieceOf[i]
		if e.margins[i] == 0 || old == p {
			return
		}
		if old != nil && old.nodes != nil {
			p.lower, old.nodes = p.lower+old.lower, nil
		}
		e.pieceOf[i], p.nodes = p, append(p.nodes, i)
	}
	take(start)
	for next := 0; next < len(p.nodes); next++ { //nolint:intrange // The list grows in the loop.
		for _, end := range e.graph.At(int(p.nodes[next])) {
			take(end.Neighbour)
		}
	}
	slices.Sort(p.nodes)
	for k, i := range p.nodes {
		e.index[i] = int32(k)
	}
	p.cost = e.costOf(p)
	e.pieces = append(e.pieces, p)
}

// costOf returns the incumbent's reduced cost at the nodes of a piece and at all their pairs.
func (e *pieceSearch) costOf(p *piece) (cost float64) {
	view := e.point.View(&e.root.solver.meter)
	for _, i := range p.nodes {
		belief, _ := view.Belief(int(i))
		cost += belief[e.labels[i]]
		for _, end := range e.graph.At(int(i)) {
			if end.Neighbour > i || e.pieceOf[end.Neighbour] != p {
				cost += e.point.ReducedCost(int(i), end, e.labels)
			}
		}
	}
	return cost
}
