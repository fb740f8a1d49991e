//go:build cgo && unix

package lpsolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/cgo"
)

// Results of lp_solve's solve.
const (
	optimal    = 0
	suboptimal = 1
	infeasible = 2
	unbounded  = 3
	aborted    = 6
	timedOut   = 7
)

const (
	// defaultScaling is the mode that lp_solve starts with. 0 is none.
	defaultScaling = 196
	// infinity is lp_solve's.
	infinity = 1e30
	// absoluteGap is the gap at which a MIP is proved, in the driver's scale. A smaller one would not prune ties.
	absoluteGap = 1e-7
	// leastPivot is for MIPs. Under the default of 2e-7, rows with nearly equal coefficients fail or lose the optimum.
	leastPivot = 1e-9
)

// turn is held during a solve, parts of which use static variables. Unlike a mutex, it can be awaited under a context.
var turn = make(chan struct{}, 1)

// Presolve is not among the options, since it removes rows and columns from under a session.
var (
	modeOptions      = []string{"anti_degen", "basiscrash", "bb_rule", "improve", "maxpivot", "pivoting", "scaling", "simplextype"}
	toleranceOptions = []string{"epsb", "epsd", "epsel", "epsint", "epsperturb", "epspivot"}
)

func init() {
	description.Bind, description.Check, description.Engine = cgo.LoadLPSolve, checkOptions, newEngine
}

func checkOptions(options map[string]string) error {
	_, err := driver.Numbers("lp_solve", options, modeOptions, toleranceOptions)
	return err
}

// engine is a driver.Engine.
type engine struct {
	*cgo.LPSolve
	mip          *backend.Program // the objective of a MIP
	scaled, warm bool
}

func newEngine(tuning backend.Tuning, p *backend.Program, careful bool) (driver.Engine, error) {
	rows, columns := p.Rows.Len(), len(p.Cost)
	model, err := cgo.NewLPSolve(rows, columns)
	e := &engine{LPSolve: model}
	if err == nil { // lp_solve stores columns, so filling empty rows by columns is the fast way in.
		empty := backend.Rows{Lower: p.Rows.Lower, Upper: p.Rows.Upper, Sparse: backend.Sparse{End: make([]int32, rows)}}
		err = errors.Join(e.configure(tuning, careful, len(p.Integer) > 0), e.AddRows(&empty))
	}
	if err == nil {
		err = e.AddColumns(&backend.Columns{Variables: p.Variables, Sparse: p.Rows.Transpose(columns)})
	}
	if err == nil && len(p.Integer) > 0 { // Marking them after a scaled solve would corrupt the model.
		e.mip = &backend.Program{Offset: p.Offset, Variables: backend.Variables{Cost: slices.Clone(p.Cost)}}
		err = e.SetInteger(p.Integer, p.Offset)
	}
	return e, err
}

// configure sets the log, the scaling and the user's options.
func (e *engine) configure(tuning backend.Tuning, careful, isMIP bool) error {
	e.StartLog(tuning.Log)
	options, _ := driver.Numbers("", tuning.Options, modeOptions, toleranceOptions) // Tune has checked them.
	if isMIP {
		options["epspivot"] = cmp.Or(options["epspivot"], leastPivot)
	}
	scaling, given := options["scaling"]
	if careful && !given {
		scaling = defaultScaling
	}
	e.scaled = scaling != 0
	err := e.SetMode("scaling", int(scaling))
	for name, value := range options {
		if slices.Contains(modeOptions, name) {
			err = errors.Join(err, e.SetMode(name, int(value)))
		} else {
			err = errors.Join(err, e.SetTolerance(name, value))
		}
	}
	return err
}

func (e *engine) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return backend.Solution{Stop: backend.Cancelled, Bound: math.Inf(-1)}, nil
	}
	if e.mip != nil {
		return e.solveMIP(ctx, limits.Gap)
	}
	solution, err := e.run(ctx, e.Duals)
	if e.warm && (solution.Stop == backend.Infeasible || solution.Stop == backend.Unbounded) {
		return solution, errors.New("a warm start found no optimum, which only a cold one can confirm")
	}
	e.warm = true
	return solution, err
}

// solveMIP has the root LP's value as its bound until the search ends, since lp_solve reports no other.
func (e *engine) solveMIP(ctx context.Context, gap float64) (backend.Solution, error) {
	gap = min(gap, 1) // Past 1, a better incumbent would raise the cutoff.
	absolute := absoluteGap
	if e.scaled { // Its simplex method would apply the gap to the scaled objective, and prune too much.
		absolute, gap = 0, 0
	}
	e.PrepareSearch(absolute, gap)
	solution, err := e.run(ctx, nil)
	_, solution.Bound = e.Best()
	if solution.Stop == backend.Optimal {
		objective := e.mip.Objective(solution.X)
		solution.Bound = max(solution.Bound, objective-gap*math.Abs(objective))
	}
	return solution, err
}

func (e *engine) run(ctx context.Context, duals []float64) (backend.Solution, error) {
	solution := backend.Solution{Bound: math.Inf(-1)}
	status := e.Run(ctx, duals)
	switch {
	case status == unbounded, status == optimal && slices.ContainsFunc(e.X, isInfinite):
		solution.Stop = backend.Unbounded
	case status == optimal:
		solution.Stop, solution.X, solution.Duals = backend.Optimal, e.X, duals
	case status == suboptimal && ctx.Err() != nil:
		solution.Stop, solution.X = backend.Cancelled, e.X
	case status == aborted, status == timedOut, ctx.Err() != nil:
		solution.Stop = backend.Cancelled
	case status == infeasible:
		solution.Stop = backend.Infeasible
	default:
		return solution, fmt.Errorf("lp_solve failed with status %d", status)
	}
	return solution, nil
}

// isInfinite spots an unbounded column that is in no row, which lp_solve calls optimal.
func isInfinite(x float64) bool { return math.Abs(x) >= infinity }
