//go:build cgo && unix

package highs

import (
	"context"
	"math"

	"mrfopt/backend"
)

// Values of the option simplex_strategy.
const (
	dualSimplex   = 1
	primalSimplex = 4
)

// lpState says what the changes since the last solve have done to its basis.
type lpState struct {
	warm                 bool
	lostPrimal, lostDual bool // feasibility
}

func (e *engine) solveLP(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	cutoff := math.Inf(1)
	if limits.Cutoff != nil {
		cutoff = *limits.Cutoff
	}
	e.setFloat("objective_bound", cutoff)
	e.setInt("simplex_iteration_limit", iterationLimit(limits.Iterations, math.MaxInt32))
	e.setText("presolve", "off")
	strategy := dualSimplex
	if e.careful {
		strategy = primalSimplex
	}
	e.setInt("simplex_strategy", strategy)
	e.lpState = lpState{warm: true}
	return e.run(ctx)
}
