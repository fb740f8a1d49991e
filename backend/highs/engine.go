//go:build cgo && unix

package highs

import (
	"context"
	"fmt"
	"math"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/binding"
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
	16: backend.Iterations, // a limit on nodes or solutions
	17: backend.Cancelled,
}

// engine is a driver.Engine for an LP or a MIP.
type engine struct {
	binding.Model
	*instance
	class          backend.Class
	careful, tuned bool
	// solvedRows is the number of rows at the last solve of an LP, or 0 before the first.
	solvedRows int
}

func (b Backend) newEngine(p *backend.Program, careful bool) (driver.Engine, error) {
	if p.Class() == backend.QP {
		return b.newQPEngine(p, careful)
	}
	return b.load(p, careful)
}

func (b Backend) load(p *backend.Program, careful bool) (*engine, error) {
	e := &engine{Model: binding.New(nil, p), class: p.Class(), careful: careful, tuned: b.tuning != nil}
	e.instance = newInstance(e.reusable())
	if e.tuned {
		e.tune(b.tuning)
	}
	e.Library = e.solver
	err := e.solver.Pass(&cgo.Model{
		Offset: p.Offset, Cost: p.Cost, Lower: p.Lower, Upper: p.Upper, RowLower: p.Rows.Lower, RowUpper: p.Rows.Upper,
		Rows: cgo.Vectors(p.Rows.Sparse), Integer: p.Integer, Hessian: cgo.Vectors(p.Hessian),
	})
	if err != nil {
		e.solver.Free()
		return nil, err
	}
	return e, nil
}

// reusable reports whether the instance is worth keeping for the next engine.
func (e *engine) reusable() bool {
	return e.class == backend.LP && !e.careful && !e.tuned && e.Entries+len(e.X)+len(e.Duals) <= reuseSize
}

func (e *engine) Close() error {
	e.release(e.reusable())
	return nil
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
	outcome := e.solver.Run(ctx, e.X, e.Duals)
	if outcome.Failed || outcome.Status >= len(stops) || stops[outcome.Status] == "" {
		e.err = fmt.Errorf("HiGHS failed with model status %d", outcome.Status)
		return solution, e.err
	}
	solution.Stop, solution.Pivots = stops[outcome.Status], outcome.Pivots
	if outcome.Feasible || solution.Stop == backend.Optimal {
		solution.X = e.X
	}
	if outcome.HasDuals {
		solution.Duals = e.Duals
	}
	return solution, nil
}
