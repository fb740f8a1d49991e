package driver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/backend"
)

const (
	// usualTolerance is the accuracy of a solver for which the tolerances below are meant.
	usualTolerance = 1e-7
	// FeasibilityTolerance is the violation allowed in a point. The solvers aim at 1e-6 or less.
	FeasibilityTolerance = 1e-5
	// dualTolerance is the wrong sign allowed in a reduced cost, in the engine's scale. The solvers aim at 1e-7.
	dualTolerance = 1e-6
	// roundoff is the error allowed in a reduced cost, relative to the largest multiplier, or in a MIP the largest cost.
	roundoff = 1e-11
	// gapTolerance is the relative duality gap allowed at the optimum of an LP or a QP.
	gapTolerance = 1e-6
	// integerResolution is the improvement that branch and bound may overlook, in the engine's scale, apart from roundoff.
	integerResolution = 1e-6
)

// noPoint returns a solution with no point. Its bound is +Inf if the program is infeasible, and otherwise −Inf.
func noPoint(stop backend.Stop) backend.Solution {
	solution := backend.Solution{Stop: stop, Objective: math.Inf(1), Bound: math.Inf(-1)}
	if stop == backend.Infeasible {
		solution.Bound = math.Inf(1)
	}
	return solution
}

// solveTrivial answers the programs that solvers get wrong or refuse: those with crossed bounds or no columns.
func (s *session) solveTrivial() (backend.Solution, bool) {
	p := s.program
	switch {
	case s.engine != nil: // It would have been discarded.
		return backend.Solution{}, false
	case crossed(p.Lower, p.Upper), crossed(p.Rows.Lower, p.Rows.Upper), len(p.Cost) == 0 && p.Violation(nil) > 0:
		return noPoint(backend.Infeasible), true
	case len(p.Cost) == 0:
		return backend.Solution{
			Stop: backend.Optimal, X: []float64{}, Objective: p.Offset, Bound: p.Offset,
			Duals: make([]float64, p.Rows.Len()),
		}, true
	}
	return backend.Solution{}, false
}

// solveWithRetries tries the warm engine if there is one, then a new one, then a careful one.
func (s *session) solveWithRetries(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	warm := s.engine != nil
	solution, err := s.attempt(ctx, limits, false)
	if err != nil && warm {
		solution, err = s.attempt(ctx, limits, false)
	}
	// MIP presolve has a record of false infeasibility.
	suspect := s.class == backend.MIP && solution.Stop == backend.Infeasible
	if suspect || (err != nil && !errors.Is(err, backend.ErrUnsupported) && !errors.Is(err, backend.ErrOverrun)) {
		return s.attempt(ctx, limits, true)
	}
	return solution, err
}

// confirmUnbounded tells an unbounded program from an infeasible one, by solving it with no objective.
func (s *session) confirmUnbounded(ctx context.Context) (backend.Solution, error) {
	s.discard()
	p := s.program.Clone()
	clear(p.Cost)
	p.Hessian = backend.Sparse{}
	feasibility := &session{load: s.load, class: p.Class(), program: p, leniency: s.leniency, heedless: s.heedless}
	defer feasibility.discard()
	solution, err := feasibility.solveWithRetries(ctx, backend.Limits{})
	if solution.X != nil {
		return noPoint(backend.Unbounded), err
	}
	return noPoint(solution.Stop), err
}

// attempt solves once and verifies the answer. It leaves no engine after an error, a MIP or a cancellation: lp_solve
// can crash when it resumes.
func (s *session) attempt(ctx context.Context, limits backend.Limits, careful bool) (backend.Solution, error) {
	if ctx.Err() != nil {
		return noPoint(backend.Cancelled), nil //nolint:nilerr // Stopping early is not an error.
	}
	solution, err := s.run(ctx, limits, careful)
	if err == nil {
		solution, err = s.verify(solution, limits)
	}
	if err != nil || s.class == backend.MIP || solution.Stop == backend.Cancelled {
		s.discard()
	}
	return solution, err
}

// verify restates an engine's answer in the program's terms, and refuses a claim of optimality that does not hold.
func (s *session) verify(raw backend.Solution, limits backend.Limits) (backend.Solution, error) {
	p, solution := s.program, noPoint(raw.Stop)
	solution.Pivots = raw.Pivots
	if raw.Stop == backend.Infeasible || raw.Stop == backend.Unbounded {
		return solution, nil
	}
	violation := math.Inf(1)
	if len(raw.X) == len(p.Cost) {
		violation = p.Violation(raw.X)
	}
	if violation <= s.leniency*FeasibilityTolerance {
		solution.X, solution.Objective = raw.X, p.Objective(raw.X)
	} else if raw.Stop == backend.Optimal {
		return solution, fmt.Errorf("the solver's optimum breaks a constraint by %.2g", violation)
	}
	if s.class == backend.MIP {
		overBox, _ := p.DualBound(nil, 0, nil)
		solution.Bound = min(max(s.integerBound(raw.Bound), overBox), solution.Objective)
		return solution, nil
	}
	if raw.Duals != nil && len(raw.Duals) == p.Rows.Len() {
		solution.Duals = floats.ScaleTo(raw.Duals, 1/s.scale, raw.Duals)
	}
	return s.verifyConvex(solution, raw.X, limits)
}

// integerBound restates an engine's bound on a MIP, less what its tolerances may hide.
func (s *session) integerBound(raw float64) float64 {
	return (raw-s.leniency*integerResolution)/s.scale - roundoff*largest(s.program.Cost)
}

// verifyConvex derives the bound of an LP, or of a QP's tangent at x, from the duals, and checks that it meets the
// objective at an optimum.
func (s *session) verifyConvex(solution backend.Solution, x []float64, limits backend.Limits) (backend.Solution, error) {
	p, size, unit := s.program, largest(solution.Duals), 1/s.scale
	if s.class == backend.QP {
		unit *= 1 << quadratic
	}
	if solution.Duals != nil && (s.class == backend.LP || len(x) == len(p.Cost)) {
		s.gradient = slices.Grow(s.gradient[:0], p.Hessian.Len())
		tangent := p.Tangent(x, s.gradient)
		solution.Bound, s.reduced = tangent.DualBound(solution.Duals, s.leniency*dualTolerance*unit+roundoff*size, s.reduced)
	}
	if solution.Stop == backend.CutOff && limits.Cutoff != nil {
		solution.Bound = max(solution.Bound, *limits.Cutoff)
	}
	solution.Bound = min(solution.Bound, solution.Objective)
	gap := solution.Objective - solution.Bound
	if solution.Stop == backend.Optimal && gap > s.leniency*gapTolerance*(unit+size+math.Abs(solution.Objective-p.Offset)) {
		return solution, fmt.Errorf("the solver's optimum has a duality gap of %.2g", gap)
	}
	return solution, nil
}
