package infer

import (
	"context"
	"sync"
	"time"

	"mrfopt/backend"
	"mrfopt/internal/costs/condition"
	"mrfopt/internal/engine"
	"mrfopt/internal/unknown/assignment"
	"mrfopt/mrf"
)

// job is one solve: a valid problem, and settings with their defaults filled in.
type job struct {
	Settings
	// original is the user's problem. Methods solve problem, which is that of conditioned: it has no huge costs.
	original, problem *mrf.Problem
	conditioned       *condition.Problem
	// assigned is the proof of problem as an assignment, if that came before the method.
	assigned *assignment.Outcome
	began    time.Time
	// initial is the user's answer to original, and incumbent the answer to problem that the method starts from.
	initial, incumbent incumbent
	// prove says that the method asked for is Exact. Auto may later report itself as that.
	prove bool
	// The result states answer, which solves original. In the terms of problem, that is best, and the lower bound is bound.
	answer mrf.Solution
	best   incumbent
	bound  float64
	// floor is a bound on problem that an earlier stage of the method has proved. Reports do not fall below it.
	floor float64
	// shown is nil, or returns the method's best answer to problem so far.
	shown func() mrf.Solution
	// work is what the solver for fixed graphs has spent.
	work int64
	// used is the backend that the result names.
	used backend.Backend
	log  *engine.Log
}

// sideTime returns the most time for a search that only serves the method.
func (j *job) sideTime() time.Duration {
	const share = 6
	return max(min(j.TimeLimit, DefaultTimeLimit)/share, time.Millisecond)
}

// watched reports whether anyone receives the improvements.
func (j *job) watched() bool { return j.Progress != nil || j.log != nil }

// report passes an improvement on to Settings.Progress and the log.
func (j *job) report(energy, bound float64) {
	if !j.watched() {
		return
	}
	energy = min(energy, j.incumbent.energy)
	bound = max(bound, min(j.floor, energy))
	gap := j.conditioned.Gap(energy, bound)
	energy, bound = min(j.conditioned.Original(energy), j.initial.energy), j.conditioned.Original(bound)
	j.log.Progress(energy, bound, gap)
	if j.Progress != nil {
		j.Progress(Progress{time.Since(j.began), energy, bound, gap, j.bestSoFar()})
	}
}

// show makes an answer to the job's problem known to the reports that follow. It must not change afterwards.
func (j *job) show(s mrf.Solution) { j.shown = func() mrf.Solution { return s } }

// bestSoFar returns Progress.Answer.
func (j *job) bestSoFar() func() mrf.Result {
	p, conditioned, initial, start, shown := j.original, j.conditioned, j.initial, j.incumbent.solution, j.shown
	blank := j.blank()
	return func() mrf.Result {
		best, result := initial, blank
		best.offer(p, conditioned.Restore(start))
		if shown != nil {
			best.offer(p, conditioned.Restore(shown()))
		}
		if result.Energy = best.energy; best.start() != nil {
			p.SetAnswer(&result, best.solution)
		}
		return result
	}
}

// backend returns the backend for programs of the class. The result names it once it is given a program.
func (j *job) backend(class backend.Class) (backend.Backend, error) {
	chosen, err := j.choose(class)
	if err != nil {
		return nil, err
	}
	return observed{chosen, sync.OnceFunc(func() { j.used = chosen })}, nil
}

// observed is a backend that reports each program that it is given in time to work on it.
type observed struct {
	backend.Backend
	onUse func()
}

func (o observed) Open(ctx context.Context, p *backend.Program) (backend.Session, error) {
	if ctx.Err() == nil && len(p.Cost) > 0 {
		o.onUse()
	}
	return o.Backend.Open(ctx, p)
}
