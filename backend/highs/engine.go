//go:build cgo && unix

package highs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/cgo"
)

func init() {
	description.Bind, description.Check, description.Engine = cgo.LoadHighs, checkOptions, newEngine
}

// checkOptions tries the options on an instance of HiGHS.
func checkOptions(options map[string]string) error {
	solver := cgo.NewHighs()
	return errors.Join(driver.TryOptions("HiGHS", solver, options, "time_limit", "mip_rel_gap", "mip_abs_gap",
		"objective_bound", "objective_target", "output_flag", "log_to_console", "log_file"), solver.Close())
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
	*instance
	class   backend.Class
	careful bool
	// reusable says that the instance's options suit the next engine.
	reusable bool
	// solvedRows is the number of rows at the last solve of an LP, or 0 before the first.
	solvedRows int
}

func newEngine(tuning backend.Tuning, p *backend.Program, careful bool) (driver.Engine, error) {
	if p.Class() == backend.QP {
		return newQPEngine(tuning, p, careful)
	}
	return load(tuning, p, careful)
}

func load(tuning backend.Tuning, p *backend.Program, careful bool) (*engine, error) {
	e := &engine{class: p.Class(), careful: careful}
	e.reusable = e.class == backend.LP && !careful && tuning.Log == nil && len(tuning.Options) == 0
	e.instance = newInstance(e.reusable)
	e.tune(tuning)
	e.err = cmp.Or(e.err, e.Pass(p))
	return e, e.err
}

func (e *engine) Close() error { return e.release(e.reusable) }

func (e *engine) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	if e.class == backend.MIP {
		return e.solveMIP(ctx, limits)
	}
	return e.solveLP(ctx, limits)
}

// solveMIP runs without presolve, whose other rules also lose the optimum of about 1 in 20,000 small problems.
// A careful engine gives a second opinion, with presolve.
func (e *engine) solveMIP(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	const (
		// absoluteGap is the gap at which a MIP is proved, in the driver's scale.
		absoluteGap = 1e-9
		// doubletonEquations is a bit of the option presolve_rule_off. In HiGHS 1.15.1 that rule can loop for ever, or cut
		// off the optimum. The heuristics presolve their subproblems even when presolve is off.
		doubletonEquations = 1 << 9
	)
	e.set("mip_rel_gap", limits.Gap)
	e.set("mip_abs_gap", absoluteGap)
	// This heuristic costs 12 ms on the smallest program, and can crash HiGHS 1.15.1.
	e.set("mip_heuristic_run_feasibility_jump", "false")
	e.set("presolve_rule_off", doubletonEquations)
	if !e.careful {
		e.set("presolve", "off")
	}
	e.set("time_limit", driver.Seconds(ctx))
	solution, err := e.run(ctx)
	solution.Bound = e.MIPBound()
	return solution, err
}

// run solves with the options as they are. The solution has no bound.
func (e *engine) run(ctx context.Context) (backend.Solution, error) {
	solution := backend.Solution{Bound: math.Inf(-1)}
	if e.err != nil {
		return solution, e.err
	}
	outcome := e.Run(ctx)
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
