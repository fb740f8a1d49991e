// Package backend is the interface between formulations and the solvers of linear, integer and quadratic programs.
//
// To plug in a solver, implement Backend and Session, and run the suite in backend/backendtest on it.
package backend

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Class is a set of kinds of program.
type Class uint8

// The kinds of program.
const (
	LP  Class = 1 << iota // linear
	MIP                   // linear, with integer columns
	QP                    // convex quadratic
)

// Has reports whether c includes all of other.
func (c Class) Has(other Class) bool { return c&other == other }

func (c Class) String() string {
	var names []string
	for bit, name := range []string{"LP", "MIP", "QP"} {
		if c.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// Errors that backends wrap.
var (
	// ErrUnavailable means that the backend's library is missing or unusable.
	ErrUnavailable = errors.New("backend unavailable")
	// ErrInvalid means that a program, or a change to one, is malformed.
	ErrInvalid = errors.New("invalid program")
	// ErrUnsupported means that the backend cannot solve this class or size of program.
	ErrUnsupported = errors.New("unsupported program")
	// ErrOverrun means that a solver had to be killed at the time limit, and gave nothing.
	ErrOverrun = errors.New("no solution within the time limit")
)

// Info describes an installed backend.
type Info struct {
	Version string
	// Path is the library or the program in use, or empty for a backend written in Go.
	Path string
}

// Backend is a solver. It is safe for concurrent use.
type Backend interface {
	// Name is the backend's name in results and on the command line.
	Name() string
	// Classes returns the kinds of program that the backend solves. It loads nothing.
	Classes() Class
	// Load finds the backend's library on first use. Its error wraps ErrUnavailable and says how to install it.
	Load() (Info, error)
	// Open starts a session on p, which the caller must not modify until the session is closed.
	Open(ctx context.Context, p *Program) (Session, error)
}

// Session holds one program, which can be changed and solved again from the previous solution.
// It is for one goroutine at a time, and keeps none of the slices passed to it.
type Session interface {
	// SetCosts changes the linear costs of the given columns.
	SetCosts(columns []int32, cost []float64) error
	// SetBounds changes the bounds of the given columns.
	SetBounds(columns []int32, lower, upper []float64) error
	// AddRows appends rows over existing columns.
	AddRows(rows *Rows) error
	// AddColumns appends columns with entries in existing rows.
	AddColumns(columns *Columns) error
	// DeleteRows removes rows, given in increasing order. Later rows move up.
	DeleteRows(rows []int32) error
	// Solve runs until it is done, a limit is reached or ctx ends. Stopping early is not an error.
	// The solution's slices are valid until the next call on the session.
	Solve(ctx context.Context, limits Limits) (Solution, error)
	// Close frees the session.
	Close() error
}

// Solve solves p in a session of its own.
func Solve(ctx context.Context, b Backend, p *Program, limits Limits) (Solution, error) {
	session, err := b.Open(ctx, p)
	if err != nil {
		return Solution{}, err
	}
	solution, err := session.Solve(ctx, limits)
	solution.X, solution.Duals = slices.Clone(solution.X), slices.Clone(solution.Duals)
	return solution, errors.Join(err, session.Close())
}

// Limits shortens a solve. The zero value asks for a proved optimum.
type Limits struct {
	// Gap is the relative gap at which a MIP may stop. A QP's solver may stop there too, if it is under 1e-6.
	Gap float64
	// Degenerate says that this LP has a highly fractional optimum, which simplex is slow to reach. A large one is
	// then solved by an interior-point method, unless it was solved before with nearly as many rows. That suits LP-W,
	// and star LPs from degree 4.
	Degenerate bool
	// Memory, if positive, lets a backend refuse a program for which it would allocate more bytes.
	Memory int64
	// Iterations, if positive, limits the iterations of an LP or a QP. A backend may ignore it.
	Iterations int
	// Cutoff, if not nil, lets an LP stop once its optimum is known to exceed the value. A backend may ignore it.
	Cutoff *float64
	// Progress, if not nil, may be called during a MIP with the best objective (or +Inf) and bound (or -Inf).
	Progress func(objective, bound float64)
}

// Stop says why a solve ended.
type Stop string

// The reasons for which a solve ends.
const (
	Optimal    Stop = "optimal" // within Limits.Gap
	Infeasible Stop = "infeasible"
	Unbounded  Stop = "unbounded"
	Cancelled  Stop = "cancelled"       // the context ended
	Iterations Stop = "iteration limit" // Limits.Iterations, or the backend's own limit, was reached
	CutOff     Stop = "cut off"         // the optimum exceeds Limits.Cutoff
	Unproved   Stop = "unproved"        // the solver ended, and did not claim an optimum
)

// Solution is the outcome of a solve. Why it stopped, whether it has a point, and its bound are separate answers.
type Solution struct {
	Stop Stop
	// X is the best feasible point, or nil.
	X []float64
	// Objective is the value of X, or +Inf.
	Objective float64
	// Bound is the backend's lower bound on the optimum, or -Inf.
	Bound float64
	// Duals is nil for a MIP, and otherwise has the change in the optimum per unit of each row's active side: not
	// negative for ≥ and not positive for ≤. After an early stop it is the last estimate, or nil.
	Duals []float64
	// Pivots counts the simplex iterations of an LP, if the backend does. Callers use it to share their work.
	Pivots int
}
