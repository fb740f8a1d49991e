// Command backend is mrfopt with one more backend. That solves only the LP of a MIP, whose optimum is often whole.
package main

import (
	"context"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/highs"
	"mrfopt/cli"
)

func main() { cli.Main(relax{}) }

// relax is both the backend and its engine, which holds a program.
type relax struct {
	driver.Cold
	program *backend.Program
}

func (relax) Name() string                { return "relax" }
func (relax) Classes() backend.Class      { return backend.MIP }
func (relax) Load() (backend.Info, error) { return highs.Backend{}.Load() }

// Open leaves the checks to the driver, which drops a point that is not whole.
func (r relax) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(r, p, func(p *backend.Program, _ bool) (driver.Engine, error) { return relax{program: p.Clone()}, nil })
}

func (r relax) Solve(ctx context.Context, _ backend.Limits) (backend.Solution, error) {
	r.program.Integer = nil
	solution, err := backend.Solve(ctx, highs.Backend{}, r.program, backend.Limits{})
	if solution.Stop == backend.Optimal {
		solution.Stop = backend.Unproved // The bound alone says how good the point is.
	}
	return solution, err
}
