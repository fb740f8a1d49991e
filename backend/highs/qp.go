//go:build cgo && unix

package highs

import (
	"context"

	"mrfopt/backend"
)

const (
	// The active-set method can cycle and never calls back, so it always has an iteration limit.
	qpBaseIterations    = 10_000
	qpIterationsPerSize = 50 // for each row and column
	// carefulRegularization gets some semidefinite Hessians past a false report that they are not convex.
	carefulRegularization = 1e-5
)

// solveQP runs HiGHS's active-set method. It reports no bound: the method's "optimal" is not a proof, since it
// regularises the Hessian and accepts unbounded programs.
func (e *engine) solveQP(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	e.setInt("qp_iteration_limit",
		iterationLimit(limits.Iterations, qpBaseIterations+qpIterationsPerSize*(len(e.x)+len(e.duals))))
	if e.careful {
		e.setFloat("qp_regularization_value", carefulRegularization)
	}
	e.setDeadline(ctx)
	return e.run(ctx)
}
