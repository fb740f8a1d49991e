package infer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"mrfopt/backend/driver"
	"mrfopt/mrf"
)

// edgeNode is a subproblem: its parent's, with one more z fixed at 0 or 1. The root has no parent.
type edgeNode struct {
	parent       *edgeNode
	column       int32
	value, bound float64
}

// edgeSearch is best-first branch and bound on z, on one warm LP-W.
type edgeSearch struct {
	*job
	lp    *formSession
	edges []int32
	// open has the unsolved nodes, the least bound last.
	open []*edgeNode
	// loaded is the node whose bounds the LP has.
	loaded *edgeNode
	// leafBound is the least bound of the nodes that had a whole z, and so no children.
	leafBound float64
	// stop is set if a limit of the backend's left a node unsolved.
	stop   mrf.Stop
	best   mrf.Solution
	energy float64
}

// solveLPWBranch is the branch and bound that Wang et al. compare with. Each node solves LP-W, decodes its point, and
// splits on the most fractional z. The bound is the least over the leaves.
func solveLPWBranch(ctx context.Context, j *job) (outcome, error) {
	return j.withSession(ctx, j.lpw(), func(lp *formSession) (outcome, error) { return j.branchOnEdges(ctx, lp) })
}

func (j *job) branchOnEdges(ctx context.Context, lp *formSession) (outcome, error) {
	root := &edgeNode{bound: math.Inf(-1)}
	s := edgeSearch{job: j, lp: lp, edges: lp.Edges(), open: []*edgeNode{root}, loaded: root, leafBound: math.Inf(1)}
	s.best, s.energy = j.incumbent.solution, j.incumbent.energy
	for range cmp.Or(j.Steps, DefaultSteps) {
		if err := s.expand(ctx); err != nil {
			return outcome{}, err
		}
		if s.finished() || ctx.Err() != nil {
			break
		}
	}
	found := outcome{solution: s.best, bound: s.bound(), stop: s.stop}
	if !s.finished() {
		found.stop = mrf.IterationLimit
	}
	return found, nil
}

// finished reports whether no open node can improve the answer by more than the gap asked for.
func (s *edgeSearch) finished() bool {
	return len(s.open) == 0 || s.conditioned.Gap(s.energy, s.open[len(s.open)-1].bound) <= max(s.Gap, mrf.Tolerance)
}

func (s *edgeSearch) bound() float64 {
	if len(s.open) == 0 {
		return min(s.energy, s.leafBound)
	}
	return min(s.energy, s.leafBound, s.open[len(s.open)-1].bound)
}

// expand solves the open node of least bound.
func (s *edgeSearch) expand(ctx context.Context) error {
	node := s.open[len(s.open)-1]
	if err := s.load(node); err != nil {
		return err
	}
	solution, err := s.lp.Solve(ctx, s.lp.limits)
	if err != nil {
		return err
	}
	s.open, node.bound = s.open[:len(s.open)-1], max(node.bound, s.lp.bound(solution))
	s.stop = cmp.Or(s.stop, stopOf(solution))
	answer := s.lp.Decode(ctx, solution.X)
	energy, err := s.problem.Energy(answer)
	if energy < s.energy {
		s.best, s.energy = answer, energy
		s.show(answer)
	}
	if column, found := s.mostFractional(solution.X); found {
		s.push(&edgeNode{node, column, 0, node.bound})
		s.push(&edgeNode{node, column, 1, node.bound})
	} else {
		s.leafBound = min(s.leafBound, node.bound)
	}
	s.report(s.energy, s.bound())
	return err
}

func (s *edgeSearch) push(node *edgeNode) {
	place, _ := slices.BinarySearchFunc(s.open, node.bound, func(n *edgeNode, bound float64) int { return cmp.Compare(bound, n.bound) })
	s.open = slices.Insert(s.open, place, node)
}

func (s *edgeSearch) mostFractional(x []float64) (column int32, found bool) {
	if x == nil {
		return 0, false
	}
	most := driver.FeasibilityTolerance
	for _, z := range s.edges {
		distance := min(x[z], 1-x[z])
		if distance > most {
			column, most, found = z, distance, true
		}
	}
	return column, found
}

// load gives the node's bounds to the session, and to the form, against which the duals are checked.
func (s *edgeSearch) load(node *edgeNode) error {
	program := s.lp.Program
	for n := s.loaded; n.parent != nil; n = n.parent {
		program.Lower[n.column], program.Upper[n.column] = 0, 1
	}
	for n := node; n.parent != nil; n = n.parent {
		program.Lower[n.column], program.Upper[n.column] = n.value, n.value
	}
	s.loaded = node
	lower, upper := make([]float64, len(s.edges)), make([]float64, len(s.edges))
	for k, z := range s.edges {
		lower[k], upper[k] = program.Lower[z], program.Upper[z]
	}
	return s.lp.SetBounds(s.edges, lower, upper)
}
