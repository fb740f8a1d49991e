// Package driver turns a bare solver into a backend.Session, by doing what every backend needs.
//
// It validates the program and each change, scales the objective, verifies each answer, solves again from cold after
// a failure, and returns on time from a solver that ignores its context. For all that it keeps its own copy of the
// program, from which it can load a new engine at any moment.
package driver

import (
	"context"
	"errors"
	"fmt"

	"mrfopt/backend"
)

// Engine is a bare solver that holds one program. It is a backend.Session with lighter duties:
//
//   - Its arguments are valid and not empty, no bounds cross, the objective is well scaled, and only a MIP has an offset.
//   - A MIP has whole bounds on its integer columns, is solved once and is never changed.
//     It need not call Limits.Progress.
//   - Solve may overrun its context, may report Unbounded for "unbounded or infeasible", and need not set Objective.
//     For an LP or a QP, the driver derives Bound from Duals.
//   - After an error or a cancelled solve it is only closed.
type Engine = backend.Session

// Watcher is an Engine that can be observed while it solves a MIP.
type Watcher interface {
	// Best returns a copy of the incumbent, or nil, and the bound. It is called concurrently with Solve.
	Best() (x []float64, bound float64)
}

// Lenient is a backend whose user's options may call for other checks.
type Lenient interface {
	// Leniency returns the loosest of the solver's tolerances, or 0; the checks of the answers are loosened in proportion.
	// It also says whether the solver may overrun its context even on a small LP.
	Leniency() (tolerance float64, heedless bool)
}

// Loader copies a program with at least one column into a new engine. When careful is set, an earlier engine failed
// or gave a suspect answer, and this one should use other, safer settings. An engine that comes with an error is closed.
type Loader func(p *backend.Program, careful bool) (Engine, error)

var errClosed = errors.New("the session is closed")

// Open starts a session of b on p, with engines from load. The first is loaded by the first Solve, under its context.
func Open(b backend.Backend, p *backend.Program, load Loader) (backend.Session, error) {
	class := p.Class()
	if !b.Classes().Has(class) && len(p.Cost) > 0 { // With no columns, no engine is needed.
		return nil, fmt.Errorf("%w: %s solves %v, not %v", backend.ErrUnsupported, b.Name(), b.Classes(), class)
	}
	if class.Has(backend.MIP | backend.QP) {
		return nil, fmt.Errorf("%w: integer columns together with a Hessian", backend.ErrUnsupported)
	}
	if _, err := b.Load(); err != nil {
		return nil, err
	}
	s := &session{name: b.Name(), load: load, class: class, leniency: 1}
	if lenient, ok := b.(Lenient); ok {
		tolerance, heedless := lenient.Leniency()
		s.leniency, s.heedless = max(1, tolerance/usualTolerance), heedless
	}
	if err := s.validator.program(p); err != nil {
		return nil, err
	}
	s.program = p.Clone()
	roundIntegerBounds(s.program)
	return s, nil
}

type session struct {
	name      string
	load      Loader
	class     backend.Class
	validator validator
	// leniency multiplies the tolerances with which answers are verified.
	leniency float64
	heedless bool

	program *backend.Program
	// shared says that an abandoned loader may still be reading program.
	shared, closed bool

	engine Engine  // nil, or in step with program
	scale  float64 // the engine's objective over the program's

	cutoff                  float64 // scaled, for the engine to point at
	cost, gradient, reduced []float64
}

// discard closes the engine. The next solve loads another.
func (s *session) discard() {
	if s.engine != nil {
		_ = s.engine.Close() // Nothing more is wanted from it.
		s.engine = nil
	}
}

func (s *session) Close() error {
	engine := s.engine
	s.engine, s.program, s.closed = nil, new(backend.Program), true
	if engine == nil {
		return nil
	}
	return engine.Close()
}

func (s *session) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	if s.closed {
		return noPoint(""), errClosed
	}
	if solution, ok := s.solveTrivial(); ok {
		return solution, nil
	}
	solution, err := s.solveWithRetries(ctx, limits)
	if err == nil && solution.Stop == backend.Unbounded {
		solution, err = s.confirmUnbounded(ctx)
	}
	if err != nil {
		return noPoint(""), fmt.Errorf("%s: %w", s.name, err)
	}
	return solution, nil
}
