package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/analysis/pricing"
	"mrfopt/internal/costs/scale"
	"mrfopt/mrf"
)

func solveLPW(ctx context.Context, j *job) (outcome, error) { return j.solveOnce(ctx, j.lpw()) }

func (j *job) lpw() formulation.Kind {
	if j.Literal {
		return formulation.LPWLiteral
	}
	return formulation.LPW
}

func solveLPM(ctx context.Context, j *job) (outcome, error) {
	if j.Literal {
		return j.solveOnce(ctx, formulation.LPMLiteral)
	}
	return j.solveOnce(ctx, formulation.LPM)
}

func solveQP(ctx context.Context, j *job) (outcome, error) { return j.solveOnce(ctx, formulation.QP) }

// build returns the formulation with any cuts, or refuses at once if it would pass the memory limit.
func (j *job) build(ctx context.Context, kind formulation.Kind, cuts ...mrf.Constraint) (*formulation.Form, error) {
	p := pricing.Loosened(j.problem)
	p.Constraints = append(p.Constraints, cuts...)
	if err := formulation.Check(p, kind, j.MemoryLimit); err != nil {
		if errors.Is(err, backend.ErrUnsupported) {
			err = fmt.Errorf("%w; method %s fits", err, Auto)
		}
		return nil, err
	}
	return formulation.Build(ctx, p, kind)
}

// formSession is a formulation open on a backend, with its costs scaled to the backend's tolerances.
type formSession struct {
	backend.Session
	*formulation.Form
	solver backend.Backend
	unit   scale.Unit
	// limits is what every solve of this formulation is given.
	limits backend.Limits
}

// withSession builds a formulation, and calls use with a session on the backend for its class.
func (j *job) withSession(ctx context.Context, kind formulation.Kind, use func(*formSession) (outcome, error)) (outcome, error) {
	form, err := j.build(ctx, kind)
	if err != nil {
		return outcome{}, err
	}
	solver, err := j.backend(kind.Class())
	if err != nil {
		return outcome{}, err
	}
	s := &formSession{Form: form, solver: solver, unit: scale.Of(form.Program.Cost)}
	// The program and its copies take up to half of its estimate. The backend's factorisation may have the rest.
	memory := j.MemoryLimit - formulation.Memory(sizeOf(form.Program))/2
	s.limits = backend.Limits{Memory: memory, Degenerate: kind == formulation.LPW || kind == formulation.LPWLiteral}
	scaled := *form.Program
	scaled.Lower, scaled.Upper = slices.Clone(scaled.Lower), slices.Clone(scaled.Upper) // Branching changes the form's.
	scaled.Offset, scaled.Cost = 0, s.scaled(slices.Clone(scaled.Cost))
	scaled.Hessian.Value = s.scaled(slices.Clone(scaled.Hessian.Value))
	s.Session, err = solver.Open(ctx, &scaled)
	if err != nil {
		return outcome{}, err
	}
	found, err := use(s)
	found.program = sizeOf(form.Program)
	return found, errors.Join(err, s.Close())
}

// scaled converts coefficients of the objective in place. A QP's must keep their ratios, and none of them is huge.
func (s *formSession) scaled(costs []float64) []float64 {
	for k, cost := range costs {
		if s.Program.Class() == backend.QP {
			costs[k] = cost / float64(s.unit)
		} else {
			costs[k] = s.unit.Down(cost)
		}
	}
	return costs
}

// Solve is the session's, and says what to use for a program that the backend refuses.
func (s *formSession) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	solution, err := s.Session.Solve(ctx, limits)
	if errors.Is(err, backend.ErrUnsupported) {
		err = fmt.Errorf("%w; method %s fits", err, Auto)
	}
	return solution, err
}

// bound returns the bound that the duals of a solution prove.
func (s *formSession) bound(solution backend.Solution) float64 {
	switch {
	case solution.Stop == backend.Infeasible:
		return math.Inf(1)
	case len(solution.Duals) != s.Program.Rows.Len(), s.Program.Class() == backend.QP && solution.X == nil:
		return math.Inf(-1)
	}
	duals := make([]float64, len(solution.Duals))
	for r, dual := range solution.Duals {
		duals[r] = s.unit.Up(dual)
	}
	// An interior point's duals are never exactly 0, which shows when the costs that matter are all 0.
	return max(s.Bound(solution.X, duals), s.Bound(solution.X, nil))
}

// stopOf returns the limit of the backend's own that ended a solve, if one did.
func stopOf(solution backend.Solution) mrf.Stop {
	if solution.Stop == backend.Iterations {
		return mrf.IterationLimit
	}
	return ""
}

// solveOnce solves a formulation and decodes its point, with no polishing.
func (j *job) solveOnce(ctx context.Context, kind formulation.Kind) (outcome, error) {
	return j.withSession(ctx, kind, func(s *formSession) (outcome, error) {
		solution, err := s.Solve(ctx, s.limits)
		return outcome{solution: s.Decode(ctx, solution.X), bound: s.bound(solution), stop: stopOf(solution)}, err
	})
}

func sizeOf(p *backend.Program) mrf.Size {
	return mrf.Size{Columns: len(p.Cost), Rows: p.Rows.Len(), Nonzeros: len(p.Rows.Index) + len(p.Hessian.Index)}
}
