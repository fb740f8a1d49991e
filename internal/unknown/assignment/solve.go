// Package assignment solves the problems whose ports split into two sides, as those of tracking do.
//
// If a link's cost is a sum of one term for each end, a node's cost is a function of its two degrees. Where that function
// is convex in the sense of flows, the problem is a bipartite b-matching, which shortest augmenting paths solve. Elsewhere,
// as at divisions and merges, the function is relaxed to a convex one. A node that the matching then charges too little
// is a violation, and is branched on.
//
// Fixed pairs, factors and links whose costs are no such sums do not fit. Their components get only prices and an
// answer to start from.
package assignment

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/base/disjoint"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/unknown/bipartite"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

// none stands for a missing index.
const none = -1

const (
	// A tree first gets firstNodeLimit nodes, and nodeLimitGrowth times more with each try.
	firstNodeLimit, nodeLimitGrowth = 64, 8
	// Values are ties if they differ by less than tieShare of a node's mean cost.
	tieShare = 1e-11
)

// Effort limits the work of the trees, as a multiple of that of the matching.
type Effort int64

// The efforts. Beyond Thorough, an LP is the faster.
const (
	Brief    Effort = 3
	Thorough Effort = 200
)

// Outcome is what the matching and its trees have found.
type Outcome struct {
	// Solution may have infinite energy, and ignores linear constraints.
	Solution mrf.Solution
	// Bound is +Inf if the problem is infeasible, and −Inf if some of its costs do not fit.
	Bound float64
	// Open marks the nodes of the components that have no proof, and is nil if there are none.
	// On the others together, the answer is within Slack of the optimum.
	Open  []bool
	Slack float64
	// Magnitude is the sum of the sizes of what the bound adds up, which scales its rounding error.
	Magnitude float64

	solver *solver
}

// HasPrices reports whether the ports of node i's component split into two sides.
func (o *Outcome) HasPrices(i int) bool { return o.solver.sides.has(int32(i)) }

// Price returns the multiplier of node i's degree at a port.
func (o *Outcome) Price(i int, port mrf.PortID) float64 {
	return o.solver.graph.Price(o.solver.sides.vertex(i, port))
}

// solver joins the matching and its trees.
type solver struct {
	brancher
	root bipartite.Certificate
	// labels has each node's best label at the root.
	labels []int
	// open marks the nodes of the components that have no proof. It is nil if there are none.
	open []bool
	// ties sums the excess of the nodes that count as no violation.
	ties float64
}

// Bytes estimates the memory of Solve.
func Bytes(p *mrf.Problem) int64 {
	const perNode, perPair = 150, 60
	return int64(perNode*len(p.Unary) + perPair*len(p.Pairs))
}

// Solve returns nil if a valid problem has no component whose ports split into two sides, or if ctx ends at once.
func Solve(ctx context.Context, p *mrf.Problem, effort Effort) *Outcome {
	meter := work.NewMeter(ctx)
	m := newModel(p, &meter)
	if m == nil {
		return nil
	}
	s := &solver{brancher: brancher{model: m, meter: &meter}}
	if !m.graph.Solve(&meter) || m.offset == inf {
		return &Outcome{Bound: inf}
	}
	s.root, s.open = m.graph.Certify(), spread(p, m.inexact)
	s.tolerance = tieShare * s.root.Magnitude / float64(len(p.Unary))
	pending := s.findViolations()
	if s.root.Slack == inf || meter.Stopped {
		s.open = slices.Repeat([]bool{true}, len(p.Unary))
	} else if len(pending) > 0 {
		s.markOpen(s.growTrees(pending, int64(effort)*meter.Spent))
	}
	return s.outcome()
}

// findViolations sets the labels, and returns the violations in the components that fit.
func (s *solver) findViolations() (violations []int32) {
	s.labels = make([]int, len(s.problem.Unary))
	for i := range int32(len(s.labels)) {
		own := s.stateOf(i)
		s.labels[i] = own.label
		switch {
		case s.open != nil && s.open[i]:
		case own.excess > s.tolerance || s.clash(i) != nil:
			violations = append(violations, i)
		case own.excess > 0:
			s.ties += own.excess
		}
	}
	return violations
}

// growTrees searches each violation, and returns those whose trees are too large.
func (s *solver) growTrees(violations []int32, budget int64) (left []int32) {
	s.plant()
	if !slices.ContainsFunc(violations, func(i int32) bool { return !s.growTree(i, firstNodeLimit) }) {
		return nil
	}
	// A daughter that loses a false mother searches among the mothers. If their prices are as high as they can be, she
	// passes few of them, so footprints are small and seldom meet. That is worth a search of the whole graph only now.
	s.graph.RaisePrices(s.busierSide(violations))
	s.root = s.graph.Certify()
	s.plant()
	for limit := firstNodeLimit; len(violations) > 0 && s.meter.Before(budget); limit *= nodeLimitGrowth {
		violations = slices.DeleteFunc(violations, func(i int32) bool { return s.meter.Before(budget) && s.growTree(i, limit) })
	}
	return violations
}

// plant starts with no trees, from the present prices.
func (s *solver) plant() { s.trees, s.footprints = nil, newFootprints(s.graph) }

// growTree adds the tree of a violation, and reports whether it has: one that is cut short would only hinder the others.
func (s *solver) growTree(violation int32, nodeLimit int) bool {
	t, finished := s.search(nodeLimit, violation)
	s.graph.Undo(bipartite.Mark{})
	if !finished {
		s.footprints.drop()
		return false
	}
	t.gain = max(t.gain, 0) // The bound holds without this tree too.
	s.trees = append(s.trees, t)
	s.footprints.keep()
	return true
}

// busierSide returns the side on which the violations have more links.
func (s *solver) busierSide(violations []int32) int32 {
	lead := int32(0)
	for _, i := range violations {
		own := s.stateOf(i)
		lead += own.y - own.x
	}
	if lead > 0 {
		return 1
	}
	return 0
}

// markOpen adds the components of some nodes to those that have no proof.
func (s *solver) markOpen(nodes []int32) {
	if len(nodes) == 0 {
		return
	}
	if s.open == nil {
		s.open = make([]bool, len(s.labels))
	}
	for _, i := range nodes {
		s.open[i] = true
	}
	s.open = spread(s.problem, s.open)
}

// spread returns marks, which may be nil, on all nodes that pairs connect with a marked one.
func spread(p *mrf.Problem, marked []bool) []bool {
	if marked == nil {
		return nil
	}
	components, all := disjoint.New(len(marked)), make([]bool, len(marked))
	for e := range p.Pairs {
		components.Join(p.Pairs[e].I, p.Pairs[e].J)
	}
	for i := range marked {
		if marked[i] {
			all[components.Find(i)] = true
		}
	}
	for i := range all {
		all[i] = all[components.Find(i)]
	}
	return all
}

// outcome adds up the trees.
func (s *solver) outcome() *Outcome {
	o := &Outcome{Bound: s.offset + s.root.Bound, Open: s.open, Slack: s.root.Slack, Magnitude: s.root.Magnitude + math.Abs(s.offset), solver: s}
	for _, t := range s.trees {
		o.Bound, o.Slack, o.Magnitude = o.Bound+t.gain, o.Slack+t.loss, o.Magnitude+t.gain
	}
	o.Slack += s.ties + s.links.deviation
	if s.footprints != nil { // A tree may leave a tie at each node that it touches.
		o.Slack += s.tolerance * float64(len(s.footprints.traces))
	}
	if s.inexact != nil && o.Bound < inf {
		o.Bound = -inf
	}
	flips := s.answerFlips()
	s.flipAll(flips)
	o.Solution = s.answer()
	s.flipAll(flips)
	return o
}

// answerFlips returns the flips that lead to the answers of the trees that no later one replaces.
func (s *solver) answerFlips() (flips []bipartite.End) {
	replaced := make([]bool, len(s.trees))
	for k, t := range slices.Backward(s.trees) {
		if replaced[k] {
			continue
		}
		for _, other := range t.replaces {
			replaced[other] = true
		}
		flips = append(flips, t.flips...)
	}
	return flips
}

func (s *solver) flipAll(flips []bipartite.End) {
	for _, end := range flips {
		s.graph.Flip(end.Vertex, end.Edge)
	}
}

// answer returns the chosen links with their best labels.
func (s *solver) answer() mrf.Solution {
	if s.footprints != nil {
		for _, t := range s.footprints.traces {
			s.labels[t.node] = s.stateOf(t.node).label
		}
	}
	chosen := make([]bool, len(s.problem.Pairs)+len(s.labels))
	for i := range int32(len(s.labels)) {
		for _, arc := range s.graph.Chosen(2 * i) {
			chosen[arc.Edge] = true
		}
	}
	answer := mrf.Solution{Labels: s.labels, Pairs: make([]int, 0, len(s.labels))}
	for e := range s.problem.Pairs {
		if chosen[e] || s.required != nil && s.problem.Pairs[e].Required {
			answer.Pairs = append(answer.Pairs, e)
		}
	}
	return answer
}
