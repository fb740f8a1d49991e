package learn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/infer"
	"mrfopt/mrf"
)

// confidences returns Prediction.Confidences for an answer to a field's problem.
func (shape Shape) confidences(ctx context.Context, p *mrf.Problem, s mrf.Solution, settings infer.Settings) ([]float64, error) {
	settings.Marginals, settings.EdgeMarginals = shape.Labels > 1, shape.Labels == 1
	result, err := infer.Solve(ctx, p, settings)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, fmt.Errorf("sample %s: %w", p.ID, err)
	}
	if result.Labels == nil {
		return make([]float64, len(p.Unary)), nil
	}
	confidences := slices.Repeat([]float64{1}, len(p.Unary))
	for i, marginals := range result.MinMarginals {
		confidences[i] = softmin(marginals, s.Labels[i])
	}
	chosen := lo.CountValuesBy(s.Pairs, func(e int) [2]int { return [2]int{p.Pairs[e].I, p.Pairs[e].J} })
	for _, edge := range result.EdgeMarginals {
		confidence := softmin([]mrf.Interval{edge.Without, edge.With}, chosen[edge.Edge])
		for _, i := range edge.Edge {
			confidences[i] = min(confidences[i], confidence)
		}
	}
	return confidences, nil
}

// softmin returns the choice's share of exp(−energy). Of energies that are only bounded it takes the least favourable.
func softmin(energies []mrf.Interval, choice int) float64 {
	if math.IsInf(energies[choice].Upper, 1) {
		return 0
	}
	odds := lo.Map(energies, func(energy mrf.Interval, _ int) float64 { return math.Exp(energies[choice].Upper - energy.Lower) })
	odds[choice] = 1
	return 1 / floats.Sum(odds)
}
