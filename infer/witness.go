package infer

import (
	"context"
	"math"

	"mrfopt/internal/fixed/exact"
	"mrfopt/internal/unknown"
	"mrfopt/internal/unknown/assignment"
	"mrfopt/mrf"
)

// avoidsHugeCosts reports whether the method will prove the problem as an assignment, by sums that hold no huge cost.
// Rewriting them would take far longer than that proof. It then lowers the magnitude that scales the rounding error.
func (j *job) avoidsHugeCosts(ctx context.Context) bool {
	if j.Method != Auto && j.Method != Exact && j.Method != Dual || len(j.original.Constraints) > 0 || j.fits(assignment.Bytes(j.original)) != nil {
		return false
	}
	if !j.conditioned.IsOrdinary(math.Abs(j.conditioned.Stakes.Floor)) { // A huge reward would swallow the costs beside it.
		return false
	}
	assigned := assignment.Solve(ctx, j.original, assignment.Thorough)
	if assigned == nil || assigned.Open != nil || !j.conditioned.IsOrdinary(assigned.Magnitude) {
		return false
	}
	if j.conditioned.Gap(assigned.Bound+assigned.Slack, assigned.Bound) > mrf.Tolerance/2 { // A tree has met huge costs.
		return false
	}
	j.conditioned.Stakes.Magnitude, j.assigned = assigned.Magnitude, assigned
	return true
}

// anyAnswer returns some answer to p, or nil if there is none or a share of the time does not find one.
func (j *job) anyAnswer(ctx context.Context, p *mrf.Problem) *mrf.Solution {
	solution := unknown.Guess(p)
	if isAnswer(p, solution) {
		return &solution
	}
	ctx, cancel := context.WithTimeout(ctx, j.sideTime())
	defer cancel()
	if len(p.Ports) == 0 && exact.Accepts(p) {
		solution = mrf.Solution{Labels: exact.Solve(ctx, p, exact.Options{FirstFeasible: true, MemoryLimit: j.MemoryLimit}).Labels}
	} else {
		found, _ := unknown.Solve(ctx, p, unknown.Options{
			Gap: math.Inf(1), Size: func(float64) float64 { return 1 }, Workers: j.Workers, MemoryLimit: j.MemoryLimit,
		})
		solution = found.Solution // A solve that failed has none, which Energy refuses.
	}
	if !isAnswer(p, solution) {
		return nil
	}
	return &solution
}

func isAnswer(p *mrf.Problem, solution mrf.Solution) bool {
	energy, err := p.Energy(solution)
	return err == nil && !math.IsInf(energy, 1)
}
