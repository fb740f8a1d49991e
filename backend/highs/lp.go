//go:build cgo && unix

package highs

import (
	"context"
	"math"

	"mrfopt/backend"
	"mrfopt/backend/driver"
)

// Values of the option simplex_strategy.
const (
	dualSimplex   = 1
	primalSimplex = 4
)

// Values of the option simplex_dual_edge_weight_strategy.
const (
	chosenWeights = -1
	devexWeights  = 1
)

// On a degenerate LP of interiorRows rows or more, the interior-point method beats simplex. It also beats a warm start,
// if the rows have grown by the factor interiorGrowth since the last solve.
const interiorRows, interiorGrowth = 3000, 1.05

// solveLP runs the dual simplex method without presolve, which doubles the time of a small LP and would lose the duals
// of an early stop. A careful engine takes the other simplex method. The interior-point method ends with a crossover,
// so the next solve is warm either way.
func (e *engine) solveLP(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	e.set("objective_bound", driver.Cutoff(limits))
	e.set("simplex_iteration_limit", driver.Iterations(limits, math.MaxInt32))
	e.set("presolve", "off")
	strategy := dualSimplex
	if e.careful {
		strategy = primalSimplex
	}
	e.set("simplex_strategy", strategy)
	// Exact steepest-edge weights are recomputed after every new row, which takes a third of a warm solve.
	weights := chosenWeights
	if e.solvedRows > 0 && !limits.Degenerate {
		weights = devexWeights
	}
	e.set("simplex_dual_edge_weight_strategy", weights)
	solver := "simplex"
	rows := len(e.Duals)
	if limits.Degenerate && !e.careful && rows >= interiorRows && float64(rows) >= interiorGrowth*float64(e.solvedRows) {
		solver = "ipm"
	}
	e.set("solver", solver)
	e.solvedRows = rows
	if !isFirstOrder(e.given) {
		return e.run(ctx)
	}
	e.set("time_limit", driver.Seconds(ctx))
	solution, err := e.run(ctx)
	if solution.Stop == backend.Cancelled { // The clock of pdlp counts whole seconds, so it can stop up to one too soon.
		<-ctx.Done()
	}
	return solution, err
}
