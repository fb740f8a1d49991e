//go:build cgo && unix

package highs

import (
	"context"
	"fmt"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/cgo"
)

func loadLibrary() (backend.Info, error) {
	return library.Load(func(path string) (string, error) {
		build, err := cgo.LoadHighs(path)
		if err != nil {
			return "", err
		}
		return checkBuild(build)
	})
}

// checkBuild returns the version of a usable build.
func checkBuild(b cgo.HighsBuild) (string, error) {
	version := fmt.Sprintf("%d.%d.%d", b.Major, b.Minor, b.Patch)
	if b.Major != 1 || b.Minor < 15 {
		return "", fmt.Errorf("it is version %s, and 1.15 or a later 1.x is needed (1.14 can call a wrong answer optimal)", version)
	}
	if b.IntSize != 4 {
		return "", fmt.Errorf("it has %d-bit integers, and 32-bit ones are needed", 8*b.IntSize)
	}
	return version, nil
}

// stops maps HiGHS's model statuses. Any other is a failure.
var stops = [...]backend.Stop{
	7:  backend.Optimal,
	8:  backend.Infeasible,
	9:  backend.Unbounded, // or infeasible
	10: backend.Unbounded,
	11: backend.CutOff,
	13: backend.Cancelled, // by the time limit
	14: backend.Iterations,
	17: backend.Cancelled,
}

// engine is a driver.Engine for an LP or a MIP.
type engine struct {
	*instance
	class         backend.Class
	careful, warm bool
	entries       int
	x, duals      []float64 // one for each column and row
}

func newEngine(p *backend.Program, careful bool) (driver.Engine, error) {
	if p.Class() == backend.QP {
		return newQPEngine(p, careful)
	}
	return load(p, careful)
}

func load(p *backend.Program, careful bool) (*engine, error) {
	e := &engine{
		class: p.Class(), careful: careful, entries: len(p.Rows.Index),
		x: make([]float64, len(p.Cost)), duals: make([]float64, p.Rows.Len()),
	}
	e.instance = newInstance(e.reusable())
	err := e.Pass(&cgo.Model{
		Offset: p.Offset, Cost: p.Cost, Lower: p.Lower, Upper: p.Upper, RowLower: p.Rows.Lower, RowUpper: p.Rows.Upper,
		Rows: cgo.Vectors(p.Rows.Sparse), Integer: p.Integer, Hessian: cgo.Vectors(p.Hessian),
	})
	if err != nil {
		e.Free()
		return nil, err
	}
	return e, nil
}

// reusable reports whether the instance is worth keeping for the next engine.
func (e *engine) reusable() bool {
	return e.class == backend.LP && !e.careful && e.entries+len(e.x)+len(e.duals) <= reuseSize
}

func (e *engine) Close() error {
	e.release(e.reusable())
	return nil
}

func (e *engine) AddRows(rows *backend.Rows) error {
	e.entries += len(rows.Index)
	e.duals = slices.Grow(e.duals, rows.Len())[:len(e.duals)+rows.Len()]
	return e.Highs.AddRows(rows.Lower, rows.Upper, cgo.Vectors(rows.Sparse))
}

func (e *engine) AddColumns(columns *backend.Columns) error {
	e.entries += len(columns.Index)
	e.x = slices.Grow(e.x, columns.Len())[:len(e.x)+columns.Len()]
	return e.Highs.AddColumns(columns.Cost, columns.Lower, columns.Upper, cgo.Vectors(columns.Sparse))
}

func (e *engine) DeleteRows(rows []int32) error {
	e.duals = e.duals[:len(e.duals)-len(rows)]
	return e.Highs.DeleteRows(rows)
}

func (e *engine) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	if e.class == backend.MIP {
		return e.solveMIP(ctx, limits)
	}
	return e.solveLP(ctx, limits)
}

// run solves with the options as they are. The solution has no bound.
func (e *engine) run(ctx context.Context) (backend.Solution, error) {
	solution := backend.Solution{Bound: math.Inf(-1)}
	if e.err != nil {
		return solution, e.err
	}
	outcome := e.Run(ctx, e.x, e.duals)
	if outcome.Failed || outcome.Status >= len(stops) || stops[outcome.Status] == "" {
		e.err = fmt.Errorf("HiGHS failed with model status %d", outcome.Status)
		return solution, e.err
	}
	solution.Stop = stops[outcome.Status]
	if outcome.Feasible || solution.Stop == backend.Optimal {
		solution.X = e.x
	}
	if outcome.HasDuals {
		solution.Duals = e.duals
	}
	return solution, nil
}
