// Command backend is mrfopt with one more backend, "dive", which finds a point of a MIP by fixing columns of its LP.
package main

import (
	"context"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/highs"
	"mrfopt/cli"
)

func main() { cli.Main(dive{}) }

type dive struct{}

func (dive) Name() string                { return "dive" }
func (dive) Classes() backend.Class      { return backend.MIP }
func (dive) Load() (backend.Info, error) { return highs.Backend{}.Load() }

// Open leaves the checks of programs and answers to the driver.
func (d dive) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(d, p, func(p *backend.Program, _ bool) (driver.Engine, error) { return engine{program: p.Clone()}, nil })
}

type engine struct {
	driver.Cold
	program *backend.Program
}

func (engine) Close() error { return nil }

// Solve rounds up one fractional column at a time. The first LP gives the bound.
func (e engine) Solve(ctx context.Context, _ backend.Limits) (backend.Solution, error) {
	lp, integer, bound := e.program, e.program.Integer, math.Inf(-1)
	lp.Integer = nil
	for {
		s, err := backend.Solve(ctx, highs.Backend{}, lp, backend.Limits{})
		if err != nil || s.X == nil {
			return backend.Solution{Stop: backend.Unproved, Bound: bound}, err
		}
		if math.IsInf(bound, -1) {
			bound = s.Bound
		}
		k := slices.IndexFunc(integer, func(j int32) bool { return math.Abs(s.X[j]-math.Round(s.X[j])) > 1e-6 })
		if k < 0 {
			return backend.Solution{Stop: backend.Unproved, X: s.X, Bound: bound}, nil
		}
		lp.Lower[integer[k]] = math.Ceil(s.X[integer[k]])
	}
}
