//go:build cgo && unix

package scip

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
	description.Bind, description.Check, description.Engine = cgo.LoadSCIP, checkOptions, newEngine
}

func checkOptions(options map[string]string) error {
	solver, err := cgo.NewSCIP()
	if err == nil {
		err = driver.TryOptions("SCIP", solver, options, "limits/time", "limits/gap", "limits/absgap", "misc/catchctrlc")
	}
	return errors.Join(err, solver.Close())
}

func newEngine(tuning backend.Tuning, p *backend.Program, careful bool) (driver.Engine, error) {
	if p.Class() == backend.MIP {
		return newMIP(tuning, p, careful)
	}
	if len(tuning.Options) > 0 {
		return nil, fmt.Errorf("%w: its options are for MIPs, as in method milp, and this is an LP", backend.ErrOption)
	}
	solver, err := cgo.NewSCIPLP()
	if err == nil {
		solver.StartLog(tuning.Log)
		empty := backend.Sparse{End: make([]int32, len(p.Cost))}
		err = errors.Join(solver.AddColumns(&backend.Columns{Variables: p.Variables, Sparse: empty}), solver.AddRows(&p.Rows))
	}
	return lpEngine{solver, careful}, err
}

// lpEngine runs the dual simplex method from the last basis. A careful one takes the primal method.
type lpEngine struct {
	*cgo.SCIPLP
	careful bool
}

func (e lpEngine) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	return e.Run(ctx, e.careful, driver.Cutoff(limits), driver.Iterations(limits, math.MaxInt32))
}

// stops maps SCIP's statuses. Any other is a failure.
var stops = map[int]backend.Stop{
	1: backend.Optimal, 25: backend.Optimal, // the second within the gap
	2: backend.Infeasible,
	3: backend.Unbounded, 4: backend.Unbounded, // the second or infeasible
	10: backend.Cancelled, 23: backend.Cancelled, // the second by the time limit
}

// firstLimit and lastLimit enclose the statuses of the limits that a user may set, such as on nodes.
const firstLimit, lastLimit = 20, 30

type mipEngine struct{ *cgo.SCIP }

// newMIP loads a MIP. A careful engine gives a second opinion, without presolve.
func newMIP(tuning backend.Tuning, p *backend.Program, careful bool) (driver.Engine, error) {
	solver, err := cgo.NewSCIP()
	if err != nil {
		return mipEngine{solver}, err
	}
	solver.StartLog(tuning.Log)
	err = solver.SetOption("misc/catchctrlc", "false") // The signal is Go's to handle.
	if careful {
		err = cmp.Or(err, solver.SetOption("presolving/maxrounds", "0"))
	}
	for name, value := range tuning.Options {
		err = cmp.Or(err, solver.SetOption(name, value))
	}
	return mipEngine{solver}, cmp.Or(err, solver.Pass(p))
}

func (e mipEngine) Solve(ctx context.Context, limits backend.Limits) (solution backend.Solution, err error) {
	err = errors.Join(e.SetOption("limits/gap", fmt.Sprint(limits.Gap)), e.SetOption("limits/time", fmt.Sprint(driver.Seconds(ctx))))
	if err != nil {
		return solution, err
	}
	status := e.Run(ctx)
	solution.X, solution.Bound = e.Best()
	solution.Stop = stops[status]
	if solution.Stop == "" && (status < firstLimit || status > lastLimit) {
		return solution, fmt.Errorf("SCIP failed with status %d", status)
	}
	solution.Stop = cmp.Or(solution.Stop, backend.Iterations)
	return solution, nil
}
