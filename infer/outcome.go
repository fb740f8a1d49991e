package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"mrfopt/mrf"
)

// outcome is what a method found. Nothing in it is believed until conclude has checked it.
type outcome struct {
	// solution has nil labels if there is none. It may use something forbidden.
	solution mrf.Solution
	// bound is −Inf if there is none, and +Inf if the problem is infeasible.
	bound float64
	// slack, if not nil, is how far the bound lies below the solution's energy, free of the rounding in either.
	slack *float64
	// stop is set when one of the method's own limits ended it.
	stop    mrf.Stop
	program mrf.Size
}

// conclude fills in the result, with the energy recomputed from the problem and the status decided by the gap.
func (j *job) conclude(ctx context.Context, found outcome, result *mrf.Result) error {
	p := j.problem
	energy := math.Inf(1)
	if found.solution.Labels != nil || len(p.Unary) == 0 {
		var err error
		if energy, err = p.Energy(found.solution); err != nil {
			return fmt.Errorf("method %s gave an invalid answer: %w", j.Method, err)
		}
	}
	answered := !math.IsInf(energy, 1)
	if answered && found.slack != nil {
		found.bound = energy - *found.slack
	}
	const rounding = 1e-12
	switch excess := p.Gap(found.bound, energy); {
	case math.IsNaN(found.bound) || answered && found.bound > energy && excess > mrf.Tolerance:
		return fmt.Errorf("method %s gave the bound %g for an answer of energy %g", j.Method, found.bound, energy)
	case answered && found.bound >= energy-rounding*math.Abs(energy):
		found.bound = energy
	}
	result.Energy, result.LowerBound, result.Gap = energy, found.bound, p.Gap(energy, found.bound)
	result.Program = found.program
	if answered {
		result.Labels, result.Edges = append([]int{}, found.solution.Labels...), make([][2]int, len(found.solution.Pairs))
		for k, e := range found.solution.Pairs {
			result.Edges[k] = [2]int{p.Pairs[e].I, p.Pairs[e].J}
		}
	}
	result.Status, result.Stop = j.verdict(ctx, result, found.stop)
	return nil
}

func (j *job) verdict(ctx context.Context, result *mrf.Result, own mrf.Stop) (mrf.Status, mrf.Stop) {
	status := mrf.Feasible
	switch {
	case result.Gap <= mrf.Tolerance:
		return mrf.Optimal, mrf.Converged
	case math.IsInf(result.LowerBound, 1):
		return mrf.Infeasible, mrf.Converged
	case result.Labels == nil:
		status = mrf.Unknown
	}
	switch err := ctx.Err(); {
	case result.Gap <= j.Gap:
		return status, mrf.GapLimit
	case errors.Is(err, context.DeadlineExceeded):
		return status, mrf.TimeLimit
	case err != nil:
		return status, mrf.Interrupted
	}
	return status, cmp.Or(own, mrf.Converged)
}
