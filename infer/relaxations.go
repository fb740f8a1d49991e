package infer

import (
	"context"
	"errors"
	"fmt"
	"math"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/scale"
	"mrfopt/mrf"
)

func solveLPW(ctx context.Context, j *job) (outcome, error) { return j.solveOnce(ctx, formulation.LPW) }

func solveLPM(ctx context.Context, j *job) (outcome, error) {
	if j.Literal {
		return j.solveOnce(ctx, formulation.LPMLiteral)
	}
	return j.solveOnce(ctx, formulation.LPM)
}

func solveMILP(ctx context.Context, j *job) (outcome, error) {
	return j.solveOnce(ctx, formulation.MILP)
}

// build returns the formulation, or refuses at once if it would pass the memory limit.
func (j *job) build(ctx context.Context, kind formulation.Kind) (*formulation.Form, error) {
	size, err := formulation.Estimate(j.problem, kind)
	if err != nil {
		return nil, err
	}
	if need := formulation.Memory(size); need > j.MemoryLimit || size.Nonzeros > math.MaxInt32 {
		return nil, fmt.Errorf("%w: %s has %d columns and %d rows here, which takes about %d MiB, and the memory limit is %d MiB; "+
			"method %s fits", ErrTooLarge, kind, size.Columns, size.Rows, need>>20, j.MemoryLimit>>20, Auto)
	}
	return formulation.Build(ctx, j.problem, kind)
}

// ErrTooLarge is wrapped by the refusal of a program that would pass Settings.MemoryLimit.
var ErrTooLarge = errors.New("program too large")

// linearSession is a linear formulation open on a backend, with its costs scaled to the backend's tolerances.
type linearSession struct {
	backend.Session
	*formulation.Form
	unit scale.Unit
}

func (j *job) openLinear(ctx context.Context, kind formulation.Kind) (*linearSession, error) {
	form, err := j.build(ctx, kind)
	if err != nil {
		return nil, err
	}
	solver, err := j.backend(form.Program.Class())
	if err != nil {
		return nil, err
	}
	scaled, unit := *form.Program, scale.Of(form.Program.Cost)
	scaled.Offset, scaled.Cost = 0, make([]float64, len(scaled.Cost))
	for k, cost := range form.Program.Cost {
		scaled.Cost[k] = unit.Down(cost)
	}
	session, err := solver.Open(ctx, &scaled)
	return &linearSession{session, form, unit}, err
}

// unscaled converts a value of the session's objective.
func (s *linearSession) unscaled(value float64) float64 { return s.unit.Up(value) + s.Program.Offset }

// bound returns the bound that a solution proves. An LP's is worked out from its duals; a MIP's is the backend's word.
func (s *linearSession) bound(solution backend.Solution) float64 {
	switch {
	case solution.Stop == backend.Infeasible:
		return math.Inf(1)
	case s.Program.Class() == backend.MIP:
		return s.unscaled(solution.Bound)
	case len(solution.Duals) != s.Program.Rows.Len():
		return math.Inf(-1)
	}
	duals := make([]float64, len(solution.Duals))
	for r, dual := range solution.Duals {
		duals[r] = s.unit.Up(dual)
	}
	return s.Bound(duals)
}

// solveOnce solves a linear formulation and decodes its point, with no polishing.
func (j *job) solveOnce(ctx context.Context, kind formulation.Kind) (found outcome, err error) {
	s, err := j.openLinear(ctx, kind)
	if err != nil {
		return outcome{}, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	limits := backend.Limits{Gap: j.Gap}
	if j.Progress != nil {
		limits.Progress = func(objective, bound float64) { j.report(s.unscaled(objective), s.unscaled(bound)) }
	}
	solution, err := s.Solve(ctx, limits)
	if err != nil {
		return outcome{}, fmt.Errorf("%s: %w", j.used.Name(), err)
	}
	return outcome{solution: s.Decode(ctx, solution.X), bound: s.bound(solution), program: sizeOf(s.Program)}, nil
}

func sizeOf(p *backend.Program) mrf.Size {
	return mrf.Size{Columns: len(p.Cost), Rows: p.Rows.Len(), Nonzeros: len(p.Rows.Index) + len(p.Hessian.Index)}
}
