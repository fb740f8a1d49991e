package infer

import (
	"context"
	"fmt"
	"math"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// solveAlternate is the search of Lan et al. From the empty graph or the initial answer's, it takes the best labels
// for the graph and then the best graph for the labels, both exactly, until the energy stops falling. It proves no bound.
func solveAlternate(ctx context.Context, j *job) (outcome, error) {
	if formulation.HasPorts(j.problem) {
		return outcome{}, fmt.Errorf("%w: %s cannot express ports or required pairs; method %s fits", backend.ErrUnsupported, Alternate, Auto)
	}
	if err := j.fits(star.ModelBytes(j.problem)); err != nil {
		return outcome{}, err
	}
	compiled, err := star.Compile(ctx, j.problem)
	if err != nil {
		return outcome{}, err
	}
	found, energy := outcome{bound: math.Inf(-1)}, math.Inf(1)
	if j.Initial != nil {
		found.solution = j.incumbent.solution
	}
	for found.solution.Labels == nil || ctx.Err() == nil {
		fixed, err := j.bestLabels(ctx, found.solution.Pairs)
		if err != nil && ctx.Err() == nil {
			return outcome{}, err
		}
		if fixed.program.Nonzeros > found.program.Nonzeros {
			found.program = fixed.program
		}
		if math.IsInf(fixed.bound, 1) && found.solution.Labels == nil { // Edges are optional, so no graph helps.
			found.bound = fixed.bound
		}
		found.stop = fixed.stop
		if fixed.solution.Labels == nil {
			return found, nil
		}
		matched := compiled.Match(ctx, fixed.solution.Labels, nil)
		if matched.Energy >= energy {
			return found, nil
		}
		found.solution, energy = compiled.Answer(matched), matched.Energy
		j.show(found.solution)
		j.report(energy+compiled.Offset, found.bound)
	}
	return found, nil
}

// bestLabels solves the problem in which the given optional pairs are fixed and the others absent.
func (j *job) bestLabels(ctx context.Context, chosen []int) (outcome, error) {
	fixed := &mrf.Problem{Unary: j.problem.Unary, Factors: j.problem.Factors}
	for e, pair := range j.problem.Pairs {
		if len(chosen) > 0 && chosen[0] == e {
			pair.Fixed, chosen = true, chosen[1:]
		}
		if pair.Fixed {
			fixed.Pairs = append(fixed.Pairs, pair)
		}
	}
	inner := *j
	inner.problem, inner.Gap, inner.Progress, inner.log = fixed, 0, nil, nil
	inner.incumbent, inner.floor = incumbent{energy: math.Inf(1)}, math.Inf(-1)
	found, err := solveExact(ctx, &inner)
	j.used = inner.used
	return found, err
}
