package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/native/internal/ldl"
)

// engine is a driver.Engine. It takes new costs warm, and is replaced after any other change.
type engine struct {
	driver.Cold
	options Backend
	program *standard
	careful bool
	method  *interior // nil before the first solve
	// change is the sum of the squares of the changes in the costs since the last optimum, or +Inf if there is none.
	change   float64
	x, duals []float64
}

func (b Backend) newEngine(p *backend.Program, careful bool) (driver.Engine, error) {
	return &engine{
		options: b, program: standardise(p), careful: careful, change: math.Inf(1),
		x: make([]float64, len(p.Cost)), duals: make([]float64, p.Rows.Len()),
	}, nil
}

func (e *engine) SetCosts(columns []int32, cost []float64) error {
	for k, j := range columns {
		place := e.program.column[j]
		if place != fixed {
			step := cost[k] + e.program.fixedGradient[j] - e.program.Cost[place]
			e.program.Cost[place] = cost[k] + e.program.fixedGradient[j]
			e.change += step * step
		}
	}
	return nil
}

func (e *engine) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	if e.method == nil {
		var err error
		e.method, err = newInterior(ctx, e.program, cmp.Or(limits.Memory, math.MaxInt64), e.careful)
		if errors.Is(err, ldl.ErrTooLarge) {
			return backend.Solution{}, fmt.Errorf("%w: its factor would pass the %d MiB that the memory limit leaves", backend.ErrUnsupported, limits.Memory>>20)
		}
		if err != nil {
			return backend.Solution{Stop: backend.Cancelled}, nil //nolint:nilerr // Stopping early is not an error.
		}
		e.method.regularisation = cmp.Or(e.options.regularisation, e.method.regularisation)
	}
	if math.IsInf(e.change, 1) {
		e.method.startCold()
	} else {
		e.method.startWarm(e.change)
	}
	stop, err := e.method.run(ctx, limits, e.options)
	e.change = math.Inf(1)
	if stop == backend.Optimal {
		e.change = 0
	}
	p, point := e.program, e.method.point
	for j, place := range p.column {
		e.x[j] = p.values[j]
		if place != fixed {
			e.x[j] = point[place]
		}
	}
	for k, i := range p.row {
		e.duals[i] = -point[len(p.Cost)+k]
	}
	return backend.Solution{Stop: stop, X: e.x, Duals: e.duals}, err
}
