package driver

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"mrfopt/backend"
)

const (
	// directSize is the number of entries, rows and columns up to which an LP is solved on the caller's goroutine.
	// Simplex on such a program looks at its context every few milliseconds.
	directSize = 20_000
	// grace is how long an engine has to return after its context ends, before it is abandoned.
	grace = 40 * time.Millisecond
	// progressInterval is the time between reports on a MIP.
	progressInterval = 100 * time.Millisecond
)

// run loads an engine if there is none, and returns its raw answer.
func (s *session) run(ctx context.Context, limits backend.Limits, careful bool) (backend.Solution, error) {
	p := s.program
	if s.engine == nil {
		s.scale = objectiveScale(p)
	}
	if limits.Cutoff != nil {
		s.cutoff = (*limits.Cutoff - p.Offset) * s.scale
		limits.Cutoff = &s.cutoff
	}
	small := s.class == backend.LP && len(p.Rows.Index)+p.Rows.Len()+len(p.Cost) <= directSize
	if (!small || s.heedless) && (ctx.Done() != nil || limits.Progress != nil) {
		return s.supervise(ctx, limits, careful)
	}
	if s.engine == nil {
		var err error
		s.engine, err = s.load(scaledProgram(p, s.scale), careful)
		if err != nil {
			return noPoint(""), err
		}
	}
	return s.engine.Solve(ctx, limits)
}

// job is a load and a solve on a goroutine of their own.
type job struct {
	loaded, done chan struct{}
	engine       Engine // set before loaded is closed
	solution     backend.Solution
	err          error
}

func (s *session) start(ctx context.Context, limits backend.Limits, careful bool) *job {
	j := &job{loaded: make(chan struct{}), done: make(chan struct{}), engine: s.engine}
	p, scale, load := *s.program, s.scale, s.load
	limits.Progress = nil
	if limits.Cutoff != nil {
		limits.Cutoff = new(*limits.Cutoff)
	}
	s.engine = nil
	go func() {
		defer close(j.done)
		if j.engine == nil {
			j.engine, j.err = load(scaledProgram(&p, scale), careful)
		}
		if j.err == nil {
			close(j.loaded)
			j.solution, j.err = j.engine.Solve(ctx, limits)
		}
	}()
	return j
}

// best returns what the job has found so far.
func (j *job) best() backend.Solution {
	solution := noPoint(backend.Cancelled)
	select {
	case <-j.loaded:
		if watcher, ok := j.engine.(Watcher); ok {
			solution.X, solution.Bound = watcher.Best()
		}
	default:
	}
	return solution
}

var abandoned atomic.Int64

// Busy reports whether a solver that overran its context is still at work. Only the end of the process stops it.
func Busy() bool { return abandoned.Load() > 0 }

// abandon frees the job's engine whenever it returns.
func (j *job) abandon() {
	abandoned.Add(1)
	go func() {
		defer abandoned.Add(-1)
		<-j.done
		if j.engine != nil {
			_ = j.engine.Close() // Nobody is left to tell.
		}
	}()
}

// supervise runs the engine in the background, reports its progress, and leaves it behind if it overruns ctx.
func (s *session) supervise(ctx context.Context, limits backend.Limits, careful bool) (backend.Solution, error) {
	j := s.start(ctx, limits, careful)
	var tick, overrun <-chan time.Time
	if limits.Progress != nil && s.class == backend.MIP {
		tick = time.Tick(progressInterval)
	}
	for ended := ctx.Done(); ; {
		select {
		case <-j.done:
			s.engine = j.engine
			return j.solution, j.err
		case <-tick:
			best, objective := j.best(), math.Inf(1)
			if best.X != nil {
				objective = s.program.Objective(best.X)
			}
			limits.Progress(objective, min(objective, s.integerBound(best.Bound)))
		case <-ended:
			ended, overrun = nil, time.After(grace)
		case <-overrun:
			best := j.best()
			j.abandon()
			s.shared = true
			return best, nil
		}
	}
}
