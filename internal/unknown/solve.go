// Package unknown solves problems with optional pairs through their decomposition into stars.
//
// Each connected component is solved apart. Annealed block ascent bounds it and suggests answers. A search
// on that bound settles small components. In a large one, only the core, where the bound leaves choices ambiguous, is solved, piece
// by piece. Branch, cut and price on a backend's LP proves the pieces, and the components that are all core.
//
// Every bound is the Lagrangian of package star, computed in Go. A backend only suggests multipliers, so it cannot
// cause a wrong proof. plan.go says which engine runs when, and tuning.go holds the constants.
package unknown

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/base/parallel"
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/memory"
	"mrfopt/internal/unknown/assignment"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

// ended reports whether ctx has ended. That is no error here: all work stops with the best so far.
func ended(ctx context.Context) bool { return ctx.Err() != nil }

// Options controls a solve.
type Options struct {
	// Backend returns the LP solver, or nil if there is none. It is called only when one is needed, and may be nil.
	Backend func() backend.Backend
	// Prove searches on until the gap is closed, also where no LP can be used.
	Prove bool
	// Gap is the relative gap that is enough. With +Inf, any answer is.
	Gap float64
	// Size returns what the gap of an answer with the given energy is relative to.
	Size func(energy float64) float64
	// Start, if not nil, is a valid answer to improve on.
	Start *mrf.Solution
	// Assigned, if not nil, is what assignment.Solve has already found.
	Assigned    *assignment.Outcome
	Workers     int
	MemoryLimit int64
	// Report, if not nil, receives each improvement. Calls do not overlap.
	Report func(energy, bound float64)
	// Watch, if not nil, is given a function before the first report. That returns the best answer, in any goroutine.
	Watch func(best func() mrf.Solution)
	Log   *engine.Log
}

// Outcome is the best that a solve found.
type Outcome struct {
	// Solution may have infinite energy.
	Solution mrf.Solution
	// Bound is +Inf if the problem is infeasible.
	Bound float64
	// Program is the size of the largest LP.
	Program mrf.Size
	// Stop is set if the memory limit ended the search.
	Stop mrf.Stop
}

// solver joins the components of one problem.
type solver struct {
	Options
	problem    *mrf.Problem
	compiled   *star.Compiled
	components []*component
	// loneEnergy is what the compiled model's offset and its nodes in no component add to every answer and bound.
	loneEnergy float64
	// slack is what the components that the assignment has proved may together lie above their optimum.
	slack float64
	// labels has those nodes' labels.
	labels []int
	shared *resources
	totals totals
}

// component is a connected part of the problem.
type component struct {
	*subproblem
	part *star.Part
}

// Solve returns the best answer and bound that it reaches before ctx ends. If that is before it has compiled the
// problem, the error is the context's.
func Solve(ctx context.Context, p *mrf.Problem, options Options) (Outcome, error) {
	if _, err := memory.Take(options.MemoryLimit, assignment.Bytes(p), "the assignment"); err != nil {
		if !looksLikeAssignment(p) {
			err = options.takeMemory(p)
		}
		return Outcome{}, err
	}
	assigned := assign(ctx, p, options)
	if assigned != nil && (assigned.Open == nil || ended(ctx)) {
		return Outcome{Solution: assigned.Solution, Bound: assigned.Bound}, nil
	}
	s, err := newSolver(ctx, p, options, assigned)
	if err != nil && assigned != nil && ended(ctx) {
		return Outcome{Solution: assigned.Solution, Bound: assigned.Bound}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	if s.loneEnergy == inf {
		return Outcome{Bound: inf}, nil
	}
	err = s.run(ctx)
	return s.outcome(), err
}

// looksLikeAssignment reports whether p has ports, and neither rivals nor classes. It only chooses the need that a refusal names.
func looksLikeAssignment(p *mrf.Problem) bool {
	const mostLabels = 3 // unused, used and dividing
	return len(p.Ports) > 0 && len(p.Factors) == 0 && !slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool {
		return pair.Fixed || pair.Cost.Table.Rows > mostLabels
	})
}

// assign solves the components whose ports split into two sides, as far as they are assignments. It returns nil if there are none.
func assign(ctx context.Context, p *mrf.Problem, options Options) *assignment.Outcome {
	run := options.Log.Start(assignmentEngine)
	assigned := options.Assigned
	if assigned == nil {
		assigned = assignment.Solve(ctx, p, assignment.Thorough)
	}
	if assigned == nil {
		return nil
	}
	run.Stop(int64(len(p.Pairs)))
	if assigned.Open == nil && options.Report != nil && assigned.Bound < inf {
		options.Log.Incumbent(assignmentEngine)
		options.Log.Bound(assignmentEngine)
		if options.Watch != nil {
			options.Watch(func() mrf.Solution { return assigned.Solution })
		}
		options.Report(assigned.Bound+assigned.Slack, assigned.Bound)
	}
	return assigned
}

// takeMemory leaves the searches and the LPs what the model and its dual do not need.
func (o *Options) takeMemory(p *mrf.Problem) (err error) {
	o.MemoryLimit, err = memory.Take(o.MemoryLimit, star.ModelBytes(p)+star.DualBytes(p), "the solver for unknown graphs")
	return err
}

func newSolver(ctx context.Context, p *mrf.Problem, options Options, assigned *assignment.Outcome) (*solver, error) {
	defer options.Log.Start(presolveEngine).Stop(int64(len(p.Pairs)))
	if err := options.takeMemory(p); err != nil {
		return nil, err
	}
	compiled, err := star.Compile(ctx, p)
	if err != nil {
		return nil, err
	}
	s := &solver{Options: options, problem: p, compiled: compiled, loneEnergy: compiled.Offset}
	s.shared = &resources{backend: options.Backend}
	if s.loneEnergy == inf {
		return s, nil
	}
	shares, err := compiled.RemoveDominatedLabels(ctx)
	if err != nil {
		return nil, err
	}
	parts, err := compiled.Components(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(parts, func(x, y *star.Part) int { return cmp.Compare(x.Nodes(), y.Nodes()) })
	s.addComponents(parts, shares)
	if assigned != nil {
		s.adopt(assigned)
	}
	compiled.Edges, compiled.Terms = nil, nil // The components have their own.
	return s, nil
}

// addComponents gives each part a first answer and bound, and settles the nodes that are in none.
func (s *solver) addComponents(parts []*star.Part, shares []float64) {
	if s.Start == nil && len(s.compiled.Terms) > 0 { // The labels of Edgeless may forbid each other.
		s.Start = new(Guess(s.problem))
	}
	var start star.Solution
	var startEdges []bool
	if s.Start != nil {
		start = s.compiled.Adopt(*s.Start)
		startEdges = s.compiled.Chosen(start.Edges)
	}
	costs := s.compiled.EdgelessCosts()
	s.labels = s.compiled.Cheapest(costs)
	inComponent := make([]bool, s.compiled.Nodes())
	for _, part := range parts {
		bound := part.LeastTermCosts() - part.Offset
		for _, i := range part.NodeOf {
			bound += shares[i]
			inComponent[i] = true
		}
		best := part.Edgeless()
		if s.Start != nil {
			if own := part.Restrict(start.Labels, startEdges); own.Beats(best) {
				best = own
			}
		}
		c := &component{newSubproblem(part.Model, s.shared, best, bound), part}
		c.log, c.needsProof = s.Log, s.Prove
		s.components = append(s.components, c)
		s.loneEnergy += part.Offset
	}
	for i, a := range s.labels {
		if !inComponent[i] {
			s.loneEnergy += s.compiled.OfNode(costs, int32(i))[a]
		}
	}
}

// adopt gives each component the assignment's answer, and either its proof or its prices.
func (s *solver) adopt(assigned *assignment.Outcome) {
	answer := s.compiled.Adopt(assigned.Solution)
	chosen := s.compiled.Chosen(answer.Edges)
	for _, c := range s.components {
		c.gap.offer(c.part.Restrict(answer.Labels, chosen))
		switch first := int(c.part.NodeOf[0]); {
		case !assigned.Open[first]:
			c.gap.close()
			s.slack = assigned.Slack
		case assigned.HasPrices(first):
			c.prices = make([]float64, len(c.model.Ports))
			for e, edge := range c.model.Edges {
				pair := s.compiled.Pair(c.part.EdgeOf[e])
				c.prices[edge.Port[0]], c.prices[edge.Port[1]] = assigned.Price(pair.I, pair.Ports[0]), assigned.Price(pair.J, pair.Ports[1])
			}
		}
	}
}

// run first gives every component its opening. The open ones then work on their proofs, in rounds of growing budgets, so
// that a hard one leaves time for the others.
func (s *solver) run(ctx context.Context) error {
	s.watch()
	s.shareTolerance()
	err := s.each(s.components, func(c *component) error { return c.open(ctx) })
	s.findFirstAnswer(ctx)
	for perNode := workPerNode; err == nil && !ended(ctx) && !s.infeasible(); perNode *= int64(effortGrowth) {
		s.shareTolerance()
		waiting := slices.DeleteFunc(slices.Clone(s.components), (*component).isDone)
		if len(waiting) == 0 {
			break
		}
		last := waiting[len(waiting)-1]
		err = s.each(waiting, func(c *component) error {
			if c == last && !slices.ContainsFunc(waiting, func(other *component) bool { return other != c && !other.isDone() }) {
				return c.prove(ctx, math.MaxInt64)
			}
			return c.prove(ctx, perNode*int64(c.model.Nodes()))
		})
	}
	return err
}

func (c *component) isDone() bool { return !c.gap.open() || c.exhausted }

func (s *solver) infeasible() bool {
	return slices.ContainsFunc(s.components, func(c *component) bool { return c.gap.lower == inf })
}

// each runs the small components side by side, each with its share of the memory. The largest, and those that ran out
// of that share, then run one at a time with all the workers and all the memory. Components are sorted by size.
func (s *solver) each(components []*component, job func(*component) error) error {
	small := max(len(components)-1, 0)
	for small > 0 && components[small-1].isLarge() {
		small--
	}
	workers := s.Workers
	if s.compiled.Nodes() <= tinyNodes {
		workers = 1 // Starting a goroutine would take longer.
	}
	failures := make([]error, len(components))
	run := func(k, workers int, memory int64) {
		c := components[k]
		c.workers, c.memory, c.outOfMemory = workers, memory, false
		failures[k] = job(c)
	}
	share := s.MemoryLimit / int64(max(min(workers, small), 1))
	parallel.For(workers, small, func(_, k int) { run(k, 1, share) })
	for k, c := range components {
		if k >= small || c.outOfMemory && share < s.MemoryLimit {
			run(k, workers, s.MemoryLimit)
		}
	}
	return errors.Join(failures...)
}

// outcome joins the components' answers.
func (s *solver) outcome() Outcome {
	outcome := Outcome{Bound: s.loneEnergy - s.slack, Program: s.shared.largestProgram}
	for _, c := range s.components {
		outcome.Bound += c.gap.lower
		if c.outOfMemory && c.gap.open() {
			outcome.Stop = mrf.MemoryLimit
		}
	}
	outcome.Solution = s.join(func(k int) *star.Solution { return &s.components[k].gap.best })
	return outcome
}

// join returns the answer in which component k has the answer of(k).
func (s *solver) join(of func(k int) *star.Solution) mrf.Solution {
	whole := star.Solution{Labels: slices.Clone(s.labels)}
	for k, c := range s.components {
		own := of(k)
		for i, a := range own.Labels {
			whole.Labels[c.part.NodeOf[i]] = a
		}
		for _, e := range own.Edges {
			whole.Edges = append(whole.Edges, c.part.EdgeOf[e])
		}
	}
	return s.compiled.Answer(whole)
}
