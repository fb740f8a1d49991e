package unknown

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"mrfopt/internal/base/parallel"
	"mrfopt/internal/unknown/master"
	"mrfopt/internal/unknown/star"
)

// core solves only the part of a large component where the bound leaves choices ambiguous, as in CombiLP (Savchynskyy et al. 2013).
//
// At an annealed dual point most nodes are sure of their label and edges, and agree with their neighbours. The others
// are gathered into pieces, each of which is solved with the rest priced out. The sum is a bound at every step. Where a
// piece's answer conflicts with its surroundings, the piece grows. When nothing conflicts, the answer is proved.
type core struct {
	subproblem *subproblem
	partition  *star.Partition
	workers    []*star.Worker
	// pieces has the pieces with more than one node, by their number in the partition, which is that of one of their nodes.
	pieces map[int32]*piece
	// cuts has the cuts that the pieces have found.
	cuts *master.Archive
	// cluster names for each node the small piece that it first joined, or else the node. Tiles keep clusters whole.
	cluster []int32
	// tileNodes is the most nodes that a piece may have. A larger one is cut into tiles.
	tileNodes int
	// unrepaired counts the nodes solved since the last repair.
	unrepaired int
	rounds     int
	// tiled says that a piece has been cut into tiles.
	tiled bool
}

// piece is a set of nodes that is solved as one subproblem.
type piece struct {
	nodes []int32
	// bound and energy are those of its last solve, with the multipliers from its surroundings.
	bound, energy float64
	// effort is the node limit of its next solve, and fresh says that it has had none.
	effort int
	fresh  bool
}

// solveRound grows the pieces and solves those that have changed. It reports false once the gap is closed, or the core is
// most of the component. It then leaves the pieces' cuts for an LP of the whole.
func (c *core) solveRound(ctx context.Context) (more bool, err error) {
	s := c.subproblem
	defer s.begin(coreEngine)()
	if c.partition == nil && !c.start(ctx) {
		return false, nil
	}
	pending, more := c.plan(ctx, c.rounds)
	if !more {
		s.rootCuts = c.cuts.All()
		return false, nil
	}
	if err := c.solvePieces(ctx, pending); err != nil {
		return false, err
	}
	c.rounds++
	s.gap.raise(c.bound())
	s.offer(s.model.EvaluateChosen(c.partition.Answer()))
	for _, p := range pending {
		c.unrepaired += len(p.nodes)
	}
	if c.unrepaired >= s.model.Nodes() || s.gap.best.Energy == inf {
		c.repair(ctx)
	}
	return s.gap.open() && !ended(ctx), nil
}

// start makes each node a piece of its own, and reports whether it could.
func (c *core) start(ctx context.Context) bool {
	s := c.subproblem
	s.dual.ReleaseFocus()
	s.dual.ActivateAll(-inf)
	s.inactive = nil
	if !isFinite(s.dual.Bound(ctx, 0, nil)) {
		return false
	}
	c.partition, _ = star.NewPartition(ctx, s.dual, s.gap.best, coreTie*s.scale) // It fails only if ctx has ended.
	if c.partition == nil {
		return false
	}
	c.pieces, c.cuts = map[int32]*piece{}, master.NewArchive(s.model)
	for range s.workers {
		c.workers = append(c.workers, c.partition.NewWorker())
	}
	return true
}

// conflicts returns the pairs of nodes whose pieces disagree.
func (c *core) conflicts() (pairs [][2]int32) {
	c.partition.Conflicts(func(i, j int32) { pairs = append(pairs, [2]int32{i, j}) })
	return pairs
}

// plan returns the pieces to solve next, and false if the core has nothing more to give.
func (c *core) plan(ctx context.Context, round int) (pending []*piece, more bool) {
	s := c.subproblem
	conflicts := c.conflicts()
	if len(conflicts) == 0 && round == 0 {
		return nil, true
	}
	if !c.grow(ctx, conflicts, round) {
		return nil, false
	}
	unproved, inPieces := 0.0, 0
	for _, p := range c.sortedPieces() {
		inPieces += len(p.nodes)
		if !p.fresh {
			unproved += p.energy - p.bound
		}
	}
	// Unproved pieces get more effort once they hold most of the gap.
	retry := len(conflicts) == 0 || unproved > (s.gap.best.Energy-s.gap.lower)/2
	for _, p := range c.sortedPieces() {
		if !p.fresh && retry && p.energy-p.bound > 1.01*c.tolerance(p) && (s.shared.lpSolver() != nil || s.needsProof) {
			p.effort *= effortGrowth
			pending = append(pending, p)
		} else if p.fresh {
			pending = append(pending, p)
		}
	}
	return pending, len(pending) > 0
}

// sortedPieces returns the pieces, the largest first.
func (c *core) sortedPieces() []*piece {
	return slices.SortedFunc(maps.Values(c.pieces), func(x, y *piece) int {
		return cmp.Or(len(y.nodes)-len(x.nodes), cmp.Compare(x.nodes[0], y.nodes[0]))
	})
}

// tolerance returns the gap that a piece may leave. Together they leave a third of the component's.
func (c *core) tolerance(p *piece) float64 {
	return c.subproblem.gap.tolerance / 3 * float64(len(p.nodes)) / float64(c.subproblem.model.Nodes())
}

// solvePieces solves the pieces side by side.
func (c *core) solvePieces(ctx context.Context, pieces []*piece) error {
	s := c.subproblem
	labels, chosen := c.partition.Answer()
	incumbentEdges := s.model.Chosen(s.gap.best.Edges)
	failures := make([]error, len(pieces))
	parallel.For(s.workers, len(pieces), func(worker, k int) {
		p := pieces[k]
		if ended(ctx) {
			return
		}
		part := c.workers[worker].Extract(p.nodes)
		if part.Offset == inf {
			p.bound, p.energy, p.fresh = inf, inf, false
			return
		}
		start := part.Restrict(s.gap.best.Labels, incumbentEdges)
		if last := part.Restrict(labels, chosen); last.Energy < start.Energy-c.tolerance(p) {
			start = last
		}
		own := s.child(part, s.dual, start, c.tolerance(p))
		own.gap.raise(p.bound - part.Offset)
		if len(pieces) == 1 {
			own.workers, own.memory = s.workers, s.memory
		}
		own.rootCuts = c.cuts.Load(part)
		failures[k] = own.solvePiece(ctx, part.RestrictLabels(labels), p.effort)
		c.cuts.Store(part, own.rootCuts)
		p.bound, p.energy, p.fresh = part.Offset+own.gap.lower, part.Offset+own.gap.best.Energy, false
		c.workers[worker].Adopt(part, own.gap.best)
	})
	return errors.Join(failures...)
}

// solvePiece works on a piece, from labels that are nearly right, with up to effort nodes of the LP search.
func (s *subproblem) solvePiece(ctx context.Context, labels []int, effort int) error {
	s.gap.stepKnown = true // The multipliers from outside have no step.
	if s.model.Nodes() <= smallNodes || s.shared.lpSolver() == nil {
		s.searchWhile(ctx, func(solved int) bool { return solved <= effort/3 })
	}
	if s.gap.open() {
		s.tryLabels(ctx, labels)
	}
	_, err := s.searchByLP(ctx, effort)
	return errors.Join(err, s.closeLPSearch())
}

// bound returns the sum of the pieces' bounds.
func (c *core) bound() float64 {
	bound := 0.0
	for i, number := range c.partition.Piece {
		if p := c.pieces[number]; p == nil {
			bound += c.partition.ValueAlone(int32(i))
		} else if int(number) == i {
			bound += p.bound
		}
	}
	return bound
}

// repair turns the pieces' conflicting answers into one, by matching and by local search near each conflict.
func (c *core) repair(ctx context.Context) {
	s := c.subproblem
	if !s.gap.open() || ended(ctx) {
		return
	}
	c.unrepaired = 0
	labels, _ := c.partition.Answer()
	conflicts, ambiguous := c.conflicts(), make([]bool, len(labels))
	for _, pair := range conflicts {
		ambiguous[pair[0]], ambiguous[pair[1]] = true, true
	}
	matched := s.model.Match(ctx, labels, nil)
	s.offer(matched)
	if len(conflicts) == 0 {
		return
	}
	if s.startsFromAssignment() {
		matched = s.relink(ctx, matched)
	}
	if !s.gap.open() || ended(ctx) {
		return
	}
	s.offer(s.model.Match(ctx, s.dual.ImproveLocally(ctx, matched, ambiguous).Labels, nil))
}
