package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"mrfopt/backend"
	"mrfopt/internal/analysis/score"
	"mrfopt/mrf"
)

// ErrInitial is wrapped by the refusal of a Settings.Initial that names a node, a label or a pair that the problem lacks.
var ErrInitial = errors.New("the initial answer is invalid")

const (
	// leastCompletionTime is what a search for the rest of an initial answer gets, however short the time limit.
	leastCompletionTime = 100 * time.Millisecond
	// A repair tries up to repairAttempts neighbourhoods of the faults.
	repairAttempts = 4
)

// prepareInitial checks Settings.Initial, and sets j.initial to it: repaired, and with its best edges if it has none.
func (j *job) prepareInitial(ctx context.Context) error {
	j.initial.energy = math.Inf(1)
	if j.Initial == nil {
		return nil
	}
	p := j.original
	start, faulty, err := score.Faults(p, *j.Initial)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInitial, err)
	}
	if len(j.Initial.Pairs) > 0 || !slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed }) {
		return j.repairInitial(ctx, start, faulty)
	}
	status, err := j.completeInitial(ctx, start)
	if err != nil || !math.IsInf(j.initial.energy, 1) {
		return err
	}
	err = j.repairInitial(ctx, start, faulty)
	if err == nil && status == mrf.Infeasible && !math.IsInf(j.initial.energy, 1) { // The labels have changed.
		_, err = j.completeInitial(ctx, j.initial.solution)
	}
	return err
}

// completeInitial finds the best edges for the labels of start. That is a b-matching, unless degree costs are not convex.
func (j *job) completeInitial(ctx context.Context, start mrf.Solution) (mrf.Status, error) {
	nodes := len(start.Labels)
	whole := newNeighbourhood(j.original, start, make([]bool, nodes), slices.Repeat([]bool{true}, nodes))
	return j.improveInitial(ctx, whole, j.TimeLimit)
}

// repairInitial solves again around the faults of start, and keeps the rest. At first only the faulty nodes may change
// their labels, and only they and their neighbours the edges among them. If that leaves no answer, both sets grow.
// If it finds none, the solve has no initial answer.
func (j *job) repairInitial(ctx context.Context, start mrf.Solution, loose []bool) error {
	if !slices.Contains(loose, true) {
		j.initial.offer(j.original, start)
		return nil
	}
	limit := time.Since(j.began) + j.sideTime()
	for range repairAttempts {
		near := withNeighbours(j.original, loose)
		status, err := j.improveInitial(ctx, newNeighbourhood(j.original, start, loose, near), limit)
		if err != nil || status != mrf.Infeasible || slices.Equal(near, loose) {
			return err
		}
		loose = near
	}
	return nil
}

// improveInitial solves a neighbourhood, and offers the answer that this gives to the whole. The limit counts from j.began.
func (j *job) improveInitial(ctx context.Context, x *neighbourhood, limit time.Duration) (mrf.Status, error) {
	inner := j.helper(&x.Problem)
	inner.TimeLimit = max(limit, time.Since(j.began)+leastCompletionTime)
	found, err := inner.optimum(ctx)
	if score.HasAnswer(&found) {
		j.initial.offer(j.original, x.splice(inner.answer))
	}
	return found.Status, err
}

// offer takes s if it is a better answer to p.
func (i *incumbent) offer(p *mrf.Problem, s mrf.Solution) {
	if energy, err := p.Energy(s); err == nil && energy < i.energy {
		*i = incumbent{s, energy}
	}
}

// helper returns a silent job that solves another valid problem by Auto or Exact, within j's limits. A named backend
// comes first for the programs that it solves, but without its options, which may suit only the method's own.
func (j *job) helper(p *mrf.Problem) *job {
	settings := Settings{Method: Auto, Candidates: j.Candidates, TimeLimit: j.TimeLimit, MemoryLimit: j.MemoryLimit, Workers: j.Workers}
	if j.prove {
		settings.Method = Exact
	}
	if j.Backend != nil {
		settings.Candidates = append([]backend.Backend{j.Backend}, j.Candidates...)
	}
	return &job{Settings: settings, original: p, began: j.began}
}

// chooseIncumbent sets the answer that the method starts from: the better of the initial one and the witness that
// conditioning found. An initial answer that conditioning rules out is worse than that witness.
func (j *job) chooseIncumbent() {
	j.incumbent.energy = math.Inf(1)
	if witness := j.conditioned.Witness; witness != nil {
		j.incumbent = j.score(*witness)
	}
	if math.IsInf(j.initial.energy, 1) {
		return
	}
	candidate := j.initial
	if j.problem != j.original {
		adopted, ok := j.conditioned.Adopt(j.initial.solution)
		if !ok {
			return
		}
		candidate = j.score(adopted)
	}
	if candidate.energy <= j.incumbent.energy {
		j.incumbent = candidate
	}
}

// start returns the solution, or nil if there is none.
func (i *incumbent) start() *mrf.Solution {
	if math.IsInf(i.energy, 1) {
		return nil
	}
	return &i.solution
}
