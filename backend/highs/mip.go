//go:build cgo && unix

package highs

import (
	"context"

	"mrfopt/backend"
)

// absoluteGap is the gap at which a MIP is proved, on an objective whose largest cost is at least 1.
const absoluteGap = 1e-9

func (e *engine) solveMIP(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	e.setFloat("mip_rel_gap", limits.Gap)
	e.setFloat("mip_abs_gap", absoluteGap)
	// This heuristic costs 12 ms on the smallest program, and can crash HiGHS 1.15.1.
	e.setText("mip_heuristic_run_feasibility_jump", "false")
	if e.careful {
		e.setText("presolve", "off")
	}
	e.setDeadline(ctx)
	solution, err := e.run(ctx)
	if err == nil {
		solution.Bound = e.MIPBound()
	}
	return solution, err
}

// Best makes the engine a driver.Watcher.
func (e *engine) Best() (x []float64, bound float64) { return e.Highs.Best(len(e.x)) }
