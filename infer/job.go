package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/highs"
	"mrfopt/backend/lpsolve"
	"mrfopt/backend/native"
	"mrfopt/internal/condition"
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
func (j *job) bestSoFar() func() (mrf.Solution, float64) {
	p, conditioned, initial, start, shown := j.original, j.conditioned, j.initial, j.incumbent.solution, j.shown
	return func() (mrf.Solution, float64) {
		best := initial
		best.offer(p, conditioned.Restore(start))
		if shown != nil {
			best.offer(p, conditioned.Restore(shown()))
		}
		return best.solution, best.energy
	}
}

// Backends returns the built-in backends in order of preference, whether or not their libraries are installed.
func Backends() []backend.Backend {
	return []backend.Backend{native.Backend{}, highs.Backend{}, lpsolve.Backend{}}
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

// choose returns the backend for programs of the class, with its options and log.
func (s Settings) choose(class backend.Class) (backend.Backend, error) {
	chosen, err := s.firstAble(class)
	if err != nil || !s.tunesBackend() {
		return chosen, err
	}
	tunable, ok := chosen.(backend.Tunable)
	if !ok {
		return nil, fmt.Errorf("%w: backend %s takes no options and has no log", backend.ErrOption, chosen.Name())
	}
	return tunable.Tune(backend.Tuning{Options: s.BackendOptions, Log: s.BackendLog})
}

func (s Settings) tunesBackend() bool { return len(s.BackendOptions) > 0 || s.BackendLog != nil }

// firstAble returns the named backend, or else the first candidate that solves the class and loads.
func (s Settings) firstAble(class backend.Class) (backend.Backend, error) {
	var able []string
	var failures []error
	for _, candidate := range s.Candidates {
		if !candidate.Classes().Has(class) {
			continue
		}
		able = append(able, candidate.Name())
		if s.Backend == nil {
			_, err := candidate.Load()
			if err == nil {
				return candidate, nil
			}
			failures = append(failures, err)
		}
	}
	switch {
	case s.Backend == nil:
		return nil, fmt.Errorf("method %s needs a backend that solves %v (method %s needs none): %w",
			s.Method, class, Dual, cmp.Or(errors.Join(failures...), backend.ErrUnavailable))
	case !s.Backend.Classes().Has(class):
		return nil, fmt.Errorf("%w: method %s needs %v, which backend %s does not solve; use %s",
			backend.ErrUnsupported, s.Method, class, s.Backend.Name(), cmp.Or(strings.Join(able, " or "), "another"))
	}
	_, err := s.Backend.Load()
	return s.Backend, err
}
