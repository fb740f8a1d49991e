package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"mrfopt/internal/analysis/pricing"
	"mrfopt/internal/costs/condition"
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/memory"
	"mrfopt/internal/unknown"
	"mrfopt/mrf"
)

// Solve validates p and runs the method on it. Reaching the time limit, or the end of ctx, is not an error: the result
// has the best answer and bound so far. With an error, the result has the status mrf.Failed.
func Solve(ctx context.Context, p *mrf.Problem, settings Settings) (mrf.Result, error) {
	j := &job{Settings: settings.withDefaults(), original: p, began: time.Now(), log: engine.NewLog(settings.Log, p.ID)}
	defer j.log.Close()
	j.prove = j.Method == Exact
	limit := j.MemoryLimit
	result, err := j.solve(ctx)
	if result.Status == mrf.Infeasible {
		result.Conflict = j.findConflict(ctx, p)
	}
	err = j.wholeShortage(err, limit)
	if err != nil {
		result.Status, result.Stop, result.Error = mrf.Failed, mrf.Errored, err.Error()
	}
	result.Method, result.Backend, result.Elapsed = string(j.Method), "none", time.Since(j.began)
	if j.used != nil {
		result.Backend = j.used.Name()
	}
	return result, err
}

func (s Settings) withDefaults() Settings {
	s.Method = cmp.Or(s.Method, Auto)
	s.TimeLimit = cmp.Or(s.TimeLimit, DefaultTimeLimit)
	s.MemoryLimit = cmp.Or(s.MemoryLimit, DefaultMemoryLimit)
	if s.Candidates == nil {
		s.Candidates = candidates
	}
	if s.Workers == 0 {
		s.Workers = runtime.GOMAXPROCS(0)
	}
	return s
}

// blank returns the result with no answer and no bound.
func (j *job) blank() mrf.Result {
	p := j.original
	return mrf.Result{
		ID: p.ID, NumericID: p.NumericID, Shape: p.Shape, Energy: math.Inf(1), LowerBound: math.Inf(-1), Gap: math.Inf(1),
	}
}

func (j *job) solve(ctx context.Context) (mrf.Result, error) {
	if err := j.Check(); err != nil {
		return j.blank(), err
	}
	if !j.Validated {
		if err := j.original.Validate(); err != nil {
			return j.blank(), err
		}
	}
	j.original = condition.PlainDegrees(j.original)
	if len(j.original.Constraints) > 0 {
		if method, _ := find(j.Method); !method.constrained {
			return j.blank(), fmt.Errorf("method %s %w; use method %s", j.Method, ErrConstraints, Auto)
		}
		if j.Method == Auto || j.Method == Exact {
			j.original = pricing.WithRivalFactors(j.original, j.MemoryLimit)
		}
	}
	j.MemoryLimit -= memory.OfProblem(j.original) // If nothing is left, the method refuses, and adds what it needs.
	if j.Marginals || j.EdgeMarginals || j.Best > 0 {
		return j.optimumAndMore(ctx)
	}
	return j.optimum(ctx)
}

// optimumAndMore also answers the questions that come after the optimum. It keeps a quarter of the time for them.
func (j *job) optimumAndMore(ctx context.Context) (mrf.Result, error) {
	if err := j.prepareInitial(ctx); err != nil {
		return j.blank(), err
	}
	ctx, cancel := j.withTimeLimit(ctx)
	defer cancel()
	turn, cancel := withShareOfTime(ctx, 0.75)
	defer cancel()
	result, err := j.runMethod(turn)
	if err != nil || result.Labels == nil {
		return result, err
	}
	if err := j.answerQuestions(ctx, &result); err != nil {
		return j.blank(), err
	}
	open := !result.MarginalsExact() || j.Best > 0 && !result.AlternativesExact
	if open && ctx.Err() != nil {
		result.Stop = stopOfContext(ctx)
	}
	return result, nil
}

// answerQuestions finds the alternatives and the min-marginals. If both are wanted, the alternatives get up to half of
// the time first, and go on in whatever the min-marginals leave.
func (j *job) answerQuestions(ctx context.Context, result *mrf.Result) error {
	if j.Best == 0 {
		return j.findMarginals(ctx, result)
	}
	r := j.newRanking(result)
	if j.Marginals || j.EdgeMarginals {
		turn, cancel := withShareOfTime(ctx, 0.5)
		defer cancel()
		if err := r.extend(turn); err != nil {
			return err
		}
		if err := j.findMarginals(ctx, result); err != nil {
			return err
		}
	}
	if err := r.extend(ctx); err != nil {
		return err
	}
	r.fill(result)
	return nil
}

// withShareOfTime returns a context that ends after a share of the time that ctx has left.
func withShareOfTime(ctx context.Context, share float64) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Deadline()
	if !limited || share >= 1 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, time.Duration(share*float64(time.Until(deadline))))
}

// withTimeLimit returns a context that ends at the job's time limit.
func (j *job) withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	if j.TimeLimit == NoTimeLimit {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, j.began.Add(j.TimeLimit))
}

// optimum runs the method on a valid problem.
func (j *job) optimum(ctx context.Context) (mrf.Result, error) {
	if err := j.prepareInitial(ctx); err != nil {
		return j.blank(), err
	}
	return j.runMethod(ctx)
}

// runMethod is optimum once the initial answer, which may outlast the time limit, is prepared.
func (j *job) runMethod(ctx context.Context) (mrf.Result, error) {
	result := j.blank()
	ctx, cancel := j.withTimeLimit(ctx)
	defer cancel()
	j.conditioned = condition.New(j.original)
	if j.conditioned.HasHugeCosts() && !j.avoidsHugeCosts(ctx) {
		j.conditioned.Rewrite(ctx, j.anyAnswer)
	}
	j.problem, j.floor = j.conditioned.Problem, math.Inf(-1)
	j.chooseIncumbent()
	if requiresTooMany(j.original) {
		err := j.conclude(ctx, outcome{bound: math.Inf(1)}, &result)
		return result, err
	}
	method, _ := find(j.Method)
	if len(j.problem.Constraints) > 0 && (j.Method == Auto || j.Method == Exact) {
		method.run = solveConstrained
	}
	found, err := method.run(ctx, j)
	if err != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		found, err = outcome{solution: unknown.Guess(j.problem), bound: math.Inf(-1)}, nil
	} else if ctx.Err() != nil { // It must not be worse than with no time at all.
		j.incumbent.offer(j.problem, unknown.Guess(j.problem))
	}
	if err == nil {
		err = j.conclude(ctx, found, &result)
	}
	return result, err
}
