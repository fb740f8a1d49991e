package unknown

import (
	"context"
	"sync"

	"mrfopt/backend"
	"mrfopt/internal/engine"
	"mrfopt/internal/unknown/master"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// resources is what all subproblems of a solve share.
type resources struct {
	backend func() backend.Backend

	mutex          sync.Mutex
	largestProgram mrf.Size
}

// lpSolver returns the backend, or nil.
func (r *resources) lpSolver() backend.Backend {
	if r.backend == nil {
		return nil
	}
	return r.backend()
}

func (r *resources) noteProgram(size mrf.Size) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if size.Columns > r.largestProgram.Columns {
		r.largestProgram = size
	}
}

// subproblem is a model that is being solved: a component, a piece of its core, or a region.
type subproblem struct {
	model *star.Model
	gap   *gap
	// dual is nil until an engine needs it. Engines that ban labels or edges for their cost work on a fork of it.
	dual *star.Dual
	// prices has the assignment's multiplier for each port, from which the ascent starts. It may be nil.
	prices []float64
	// inactive collects the edges to activate. It is nil if all are active.
	inactive *star.Shortlist
	// slabs has the sets of nodes that the annealing takes in turn. It is nil if it takes all at once.
	slabs [][]int32
	// scale is the typical size of the costs that couple nodes, and width is the smoothing at which annealing stands.
	scale, width float64
	// ambiguous is the share of the nodes that the last stage of annealing had in focus.
	ambiguous float64

	shared  *resources
	log     *engine.Log
	workers int
	memory  int64
	// needsProof asks for a search to the end, also where no LP can be used.
	needsProof bool

	// exhausted means that more time would not help, and outOfMemory that the memory limit stopped an engine.
	exhausted, outOfMemory bool
	// annealed says that the long schedule has run.
	annealed bool
	// provers counts the searches that have not retired, and inCore says that the core is one of them.
	provers int
	inCore  bool
	// lpSearch is nil until it is needed.
	lpSearch *lpSearch
	// regionPasses and mutations count those so far, so that each picks other nodes.
	regionPasses, mutations int
	// matched has the labels that were last given their best edges, with those.
	matched star.Solution
	// rootCuts are the cuts that a tree starts with. The tree replaces them with those that were useful at its root.
	rootCuts []*master.Cut
}

func newSubproblem(m *star.Model, shared *resources, best star.Solution, bound float64) *subproblem {
	g := &gap{best: best, lower: bound, pruned: inf, ceiling: inf, goal: func(float64) float64 { return 0 }}
	g.engine = ascentEngine // Between the runs of the engines, only pricing improves anything.
	if best.Energy == inf {
		const margin = 1e-6
		floor, ceiling := m.EnergyRange()
		g.ceiling = ceiling + margin*(ceiling-floor+float64(m.Unit()))
	}
	return &subproblem{model: m, gap: g, shared: shared, workers: 1}
}

// child returns the subproblem for a part of s's model, with the given tolerance. Its dual starts from the given one.
func (s *subproblem) child(part *star.Part, from *star.Dual, start star.Solution, tolerance float64) *subproblem {
	c := newSubproblem(part.Model, s.shared, start, -inf)
	c.gap.setGoal(func(float64) float64 { return tolerance })
	c.dual, c.scale, c.width, c.memory = from.Inherit(part, 1), s.scale, s.width, s.memory/int64(s.workers)
	return c
}

// fork returns a subproblem with the same gap and no log, in whose dual an engine may ban what cannot improve.
func (s *subproblem) fork(dual *star.Dual) *subproblem {
	other := *s
	other.lpSearch, other.log, other.dual = nil, nil, dual
	if s.inactive != nil && dual != s.dual {
		other.inactive = star.NewShortlist(s.model)
	}
	return &other
}

// work returns what the subproblem and all that descend from it have done since its dual was made.
func (s *subproblem) work() int64 {
	if s.dual == nil {
		return 0
	}
	return s.dual.Work.Load()
}

// begin starts a run of an engine, which is credited with all improvements until the returned function is called.
func (s *subproblem) begin(name engine.Name) (end func()) {
	if s.log == nil {
		return func() {}
	}
	run, outer, before := s.log.Start(name), s.gap.engine, s.work()
	s.gap.log, s.gap.engine = s.log, name
	return func() {
		run.Stop(s.work() - before)
		s.gap.engine = outer
	}
}

// findStep lets bounds be rounded up to the step of the costs, if they have one.
func (s *subproblem) findStep() {
	if !s.gap.stepKnown {
		s.gap.stepKnown, s.gap.step = true, s.model.Step()
	}
}

// banLabels bans the labels that cannot be in a better answer, given the dual's last bound.
// It calls seen, unless that is nil, with the bound under each label of each node that had a choice.
func (s *subproblem) banLabels(ctx context.Context, bound float64, seen func(i int32, bounds []float64)) {
	d := s.dual
	for i := range int32(d.Nodes()) {
		if ended(ctx) {
			break
		}
		if d.Choices(i) < 2 {
			continue
		}
		costs, bounds := d.OfNode(d.Cost, i), d.LabelExcess(i)
		for a := range bounds {
			bounds[a] += bound
			if costs[a] < inf && s.gap.prune(bounds[a]) {
				costs[a], bounds[a] = inf, inf
			}
		}
		if seen != nil {
			seen(i, bounds)
		}
	}
}

// banEdges turns off the edges that cannot be in a better answer, given the dual's last bound.
func (s *subproblem) banEdges(ctx context.Context, bound float64) {
	d, limit := s.dual, 2*(s.gap.best.Energy-bound)
	for e, state := range d.State {
		if state == star.Open && !ended(ctx) && s.gap.prune(bound+d.EdgeExcess(int32(e), limit)) {
			d.State[e] = star.Off
		}
	}
}
