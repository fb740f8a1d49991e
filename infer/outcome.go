package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"mrfopt/mrf"
)

// outcome is what a method found for the job's problem. Nothing in it is believed until conclude has checked it.
type outcome struct {
	// solution has nil labels if there is none. It may use something forbidden.
	solution mrf.Solution
	// bound is −Inf if there is none, and +Inf if the problem is infeasible. It is as the method computed it:
	// conclude allows for its rounding.
	bound float64
	// stop is set when one of the method's own limits ended it.
	stop    mrf.Stop
	program mrf.Size
	// unproved, if set, is the method that the result names unless it is optimal.
	unproved Method
}

// conclude fills in the result, with the energy recomputed from the problem and the status decided by the gap.
func (j *job) conclude(ctx context.Context, found outcome, result *mrf.Result) error {
	energy := math.Inf(1)
	if found.solution.Labels != nil || len(j.problem.Unary) == 0 {
		var err error
		energy, err = j.problem.Energy(found.solution)
		if err != nil {
			return fmt.Errorf("method %s gave an invalid answer: %w", j.Method, err)
		}
	}
	if j.incumbent.energy <= energy {
		found.solution, energy = j.incumbent.solution, j.incumbent.energy
	}
	method, _ := find(j.Method)
	cutShort := ctx.Err() != nil || found.stop != "" && found.stop != mrf.Converged
	if method.floored && cutShort {
		found.bound = max(found.bound, min(j.conditioned.Stakes.Floor, energy))
	}
	atGap := j.Gap > 0 && j.conditioned.Gap(energy, found.bound) <= j.Gap
	bound, err := j.safeBound(energy, found.bound, cutShort || atGap)
	if err != nil {
		return err
	}
	j.best, j.bound = incumbent{found.solution, energy}, bound
	result.LowerBound, result.Program = j.conditioned.Original(bound), found.program
	if !math.IsInf(energy, 1) {
		if err := j.fillAnswer(result, found.solution, energy, bound); err != nil {
			return err
		}
	}
	result.Status, result.Stop = j.verdict(ctx, result, found.stop)
	if result.Status != mrf.Optimal {
		j.Method = cmp.Or(found.unproved, j.Method)
	}
	return nil
}

// safeBound is the rounding policy for every method's bound.
//
// A bound is a floating-point sum of costs and of multipliers as large as they are, so it may be off by a few units in
// the last place of the costs' total magnitude. Where all costs are ordinary, that is far below the tolerance and is
// forgiven: a bound so near to the energy becomes the energy. Where huge costs remain, it is taken off the bound.
// A method that stopped early is forgiven no more than the tolerance, since its gap is real however small.
// A bound that exceeds the energy by more than rounding and the tolerance is a fault of the method.
func (j *job) safeBound(energy, bound float64, stoppedEarly bool) (float64, error) {
	const longSumShare = 1e-12 // of the gap's denominator, for the error that gathers in a long sum
	rounding, forgiven := j.rounding()
	size := 0.0
	if !math.IsInf(energy, 1) {
		size = j.conditioned.Size(energy)
	}
	switch {
	case math.IsNaN(bound) || bound > energy+rounding+mrf.Tolerance*size:
		return 0, fmt.Errorf("method %s gave the bound %g for an answer of energy %g",
			j.Method, j.conditioned.Original(bound), j.conditioned.Original(energy))
	case !forgiven || rounding > mrf.Tolerance*size && j.conditioned.Stakes.Smallest < rounding:
		return min(bound, energy) - rounding, nil
	case stoppedEarly && bound < energy-mrf.Tolerance*size:
		return bound, nil
	case bound >= energy-max(rounding, longSumShare*size):
		return energy, nil
	}
	return bound, nil
}

// rounding returns the error that a sum of the problem's costs may have, and whether it is too small to matter.
func (j *job) rounding() (rounding float64, forgiven bool) {
	const (
		roundingShare = 0x1p-49 // of the costs' magnitude
		forgivenShare = 1e-11   // of the stakes
		// Below leastNormal, the rounding error of a term no longer shrinks with its size.
		leastNormal = 0x1p-1022
	)
	stakes := j.conditioned.Stakes
	rounding = roundingShare * max(stakes.Magnitude, leastNormal*float64(len(j.problem.Unary)+len(j.problem.Pairs)))
	return rounding, rounding <= forgivenShare*stakes.Total || stakes.Total <= 0
}

// fillAnswer states a solution of the job's problem, with its energy and bound, in the terms of the user's.
func (j *job) fillAnswer(result *mrf.Result, solution mrf.Solution, energy, bound float64) error {
	result.Energy = energy
	if j.problem != j.original {
		var err error
		solution = j.conditioned.Restore(solution)
		result.Energy, err = j.original.Energy(solution)
		if err != nil {
			return fmt.Errorf("method %s gave an invalid answer: %w", j.Method, err)
		}
		if j.initial.energy < result.Energy { // The two problems may round a near tie differently.
			solution, result.Energy = j.initial.solution, j.initial.energy
		}
		// A shortfall far larger than the bound would round it away.
		if shortfall := j.conditioned.Shortfall(energy, bound); shortfall <= math.Abs(result.LowerBound) {
			result.LowerBound = below(result.Energy, shortfall)
		}
	}
	j.answer = solution
	result.Gap = j.conditioned.Gap(energy, bound)
	j.original.SetAnswer(result, solution)
	return nil
}

// below returns energy − shortfall, rounded down, so that a huge energy does not swallow an open gap.
func below(energy, shortfall float64) float64 {
	bound := energy - shortfall
	if energy-bound < shortfall {
		return math.Nextafter(bound, math.Inf(-1))
	}
	return bound
}

func (s Settings) verdict(ctx context.Context, result *mrf.Result, own mrf.Stop) (mrf.Status, mrf.Stop) {
	status := mrf.Feasible
	switch {
	case result.Gap <= mrf.Tolerance:
		return mrf.Optimal, mrf.Converged
	case math.IsInf(result.LowerBound, 1):
		return mrf.Infeasible, mrf.Converged
	case result.Labels == nil:
		status = mrf.Unknown
	}
	switch {
	case result.Gap <= s.Gap:
		return status, mrf.GapLimit
	case ctx.Err() != nil:
		return status, stopOfContext(ctx)
	}
	return status, cmp.Or(own, mrf.Converged)
}

// stopOfContext says why ctx has ended.
func stopOfContext(ctx context.Context) mrf.Stop {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return mrf.TimeLimit
	}
	return mrf.Interrupted
}
