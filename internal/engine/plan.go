// Package engine schedules the algorithms of a solver, its engines, and keeps account of what each spent and achieved.
//
// A solver states a Plan: a table of engines. A Schedule runs it on one subproblem, a turn at a time. It goes by the work
// that the engines report and never by the clock, so a longer time limit continues the run of a shorter one.
package engine

import (
	"context"
	"math"

	"mrfopt/internal/engine/tune"
)

// Engine takes one turn on its subproblem, of about the given work. It passes what it finds to the subproblem itself.
// An error ends the schedule.
type Engine func(ctx context.Context, budget int64) (Report, error)

// Report is what an engine says of its turn.
type Report struct {
	// Work is what the turn cost, in the solver's unit. An engine that has to wait claims its budget.
	Work int64
	// Bound is the lower bound that the engine has proved by itself, or -Inf.
	Bound float64
	// Priority says how much more it has to give, and scales its share. 1 is usual, and 0 retires the engine.
	Priority float64
}

// Retired is the report of an engine with nothing more to give.
var Retired = Report{Bound: math.Inf(-1)}

// Row is one engine of a plan for subproblems of type P.
type Row[P any] struct {
	Name Name
	// New is called when the engine's first turn is due. It returns nil if the engine does not suit the subproblem.
	New func(P) Engine
	// Share is its weight in the division of the work, or Opening. 0 turns it off.
	Share float64
}

// Opening is the share of a row that takes all the work until it retires. Such rows run first, in their order.
const Opening = -1

// Plan says which engines work on a subproblem. Of rows that are equally due, the earlier goes first.
type Plan[P any] []Row[P]

// NewPlan declares each share to package tune, as the plan's name, a dot and the row's name. Like tune.Value, it only
// initialises a package's variable. Engines that start subproblems of their own must reach the plan through P, since Go
// refuses a variable that depends on itself.
func NewPlan[P any](name string, rows []Row[P]) Plan[P] {
	for k, row := range rows {
		rows[k].Share = tune.Value(name+"."+string(row.Name), row.Share)
	}
	return rows
}
