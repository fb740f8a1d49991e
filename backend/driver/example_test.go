package driver_test

import (
	"context"
	"fmt"
	"log"

	"mrfopt/backend"
	"mrfopt/backend/driver"
)

// box is a backend for LPs that have finite bounds and no rows.
type box struct{}

func (box) Name() string                { return "box" }
func (box) Classes() backend.Class      { return backend.LP }
func (box) Load() (backend.Info, error) { return backend.Info{Version: "1"}, nil }

func (b box) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, func(p *backend.Program, _ bool) (driver.Engine, error) {
		if p.Rows.Len() > 0 {
			return nil, fmt.Errorf("%w: it has rows", backend.ErrUnsupported)
		}
		return boxEngine{program: p.Clone()}, nil
	})
}

// boxEngine takes no changes, so the driver loads a new one after each.
type boxEngine struct {
	driver.Cold
	program *backend.Program
}

func (e boxEngine) Solve(context.Context, backend.Limits) (backend.Solution, error) {
	x := append([]float64(nil), e.program.Lower...)
	for j, cost := range e.program.Cost {
		if cost < 0 {
			x[j] = e.program.Upper[j]
		}
	}
	return backend.Solution{Stop: backend.Optimal, X: x, Duals: []float64{}}, nil
}

func Example() {
	ctx := context.Background()
	p := &backend.Program{}
	p.AddVariable(2, 1, 4)
	j := p.AddVariable(-1, 0, 3)
	session, err := box{}.Open(ctx, p)
	if err != nil {
		log.Fatal(err)
	}
	for _, upper := range []float64{3, 7} {
		if err := session.SetBounds([]int32{j}, []float64{0}, []float64{upper}); err != nil {
			log.Fatal(err)
		}
		solution, err := session.Solve(ctx, backend.Limits{})
		fmt.Println(solution.Stop, solution.X, solution.Objective, solution.Bound, err)
	}
	if err := session.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// optimal [1 3] -1 -1 <nil>
	// optimal [1 7] -5 -5 <nil>
}
