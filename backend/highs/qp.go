//go:build cgo && unix

package highs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/cgo"
)

const (
	// maxQPColumns is the size past which a QP is refused. The time grows with about the cube of the columns.
	maxQPColumns = 10_000
	// The active-set method can cycle and never calls back, so it always has an iteration limit.
	qpBaseIterations    = 10_000
	qpIterationsPerSize = 10 // for each row and column
	// carefulRegularization gets some semidefinite Hessians past a false report that they are not convex.
	carefulRegularization = 1e-5
)

// qpEngine is a driver.Engine for HiGHS's active-set method. It takes new costs warm, and no other change: HiGHS can
// call a stale start optimal.
//
// HiGHS's own first point is not used. It drops that point's entries under 1e-4, never regains feasibility, and ends
// in an error. Every run starts instead from a vertex found by simplex, or from the last optimum.
type qpEngine struct {
	driver.Cold
	inner   *engine
	program *backend.Program
	// basis belongs to inner.X, and hot says that the two can start a run.
	basis cgo.HighsBasis
	hot   bool
}

func newQPEngine(tuning backend.Tuning, p *backend.Program, careful bool) (driver.Engine, error) {
	if len(p.Cost) > maxQPColumns {
		return nil, fmt.Errorf("%w: the QP has %d columns, and HiGHS is too slow past %d; use backend native",
			backend.ErrUnsupported, len(p.Cost), maxQPColumns)
	}
	inner, err := load(tuning, p, careful)
	inner.set("qp_allow_hot_start", "true")
	if careful {
		inner.set("qp_regularization_value", carefulRegularization)
	}
	basis := cgo.HighsBasis{Columns: make([]int32, len(p.Cost)), Rows: make([]int32, p.Rows.Len())}
	return &qpEngine{inner: inner, program: p.Clone(), basis: basis}, err
}

func (e *qpEngine) Close() error { return e.inner.Close() }

func (e *qpEngine) SetCosts(columns []int32, cost []float64) error {
	for k, j := range columns {
		e.program.Cost[j] = cost[k]
	}
	return e.inner.SetCosts(columns, cost)
}

// Solve repairs a failed run by another, from the best vertex for the gradient at the point where it failed.
func (e *qpEngine) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	solution, err := e.attempt(ctx, limits)
	if err != nil && ctx.Err() == nil {
		e.inner.err = nil
		return e.attempt(ctx, limits)
	}
	return solution, err
}

func (e *qpEngine) attempt(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	s := e.inner
	if !e.hot {
		if stop, err := e.findVertex(ctx); err != nil || stop != backend.Optimal {
			return backend.Solution{Stop: stop}, err
		}
	}
	s.set("qp_iteration_limit", driver.Iterations(limits, qpBaseIterations+qpIterationsPerSize*(len(s.X)+len(s.Duals))))
	s.set("time_limit", driver.Seconds(ctx))
	s.err = cmp.Or(s.err, s.SetState(s.X, e.basis))
	solution, err := s.run(ctx)
	s.State(s.X, s.Duals, e.basis)
	if solution.Stop == backend.Iterations && limits.Iterations <= 0 && !s.careful {
		err = errors.New("HiGHS's active-set method is cycling")
	}
	e.hot = err == nil
	solution.X, solution.Duals = s.X, s.Duals // The driver verifies both.
	return solution, err
}

// findVertex moves the point to the optimum of the objective's tangent there. If there is none, or the engine is
// careful, any vertex serves.
func (e *qpEngine) findVertex(ctx context.Context) (backend.Stop, error) {
	linear := e.program.Tangent(e.inner.X, nil)
	linear.Offset = 0
	if !e.inner.careful {
		if stop, err := e.moveTo(ctx, &linear); err == nil && stop != backend.Unbounded {
			return stop, nil
		}
	}
	clear(linear.Cost)
	return e.moveTo(ctx, &linear)
}

func (e *qpEngine) moveTo(ctx context.Context, linear *backend.Program) (backend.Stop, error) {
	lp, err := load(backend.Tuning{}, linear, false)
	if err != nil {
		return "", errors.Join(err, lp.Close())
	}
	solution, err := lp.solveLP(ctx, backend.Limits{})
	if solution.Stop == backend.Optimal {
		lp.State(e.inner.X, lp.Duals, e.basis)
	}
	return solution.Stop, errors.Join(err, lp.Close())
}
