package learn

import (
	"cmp"
	"context"
)

// Objective returns Strength·R(w) plus the samples' hinge losses, where each minimum over answers is replaced by the
// lower bound from settings.Inference. An exact method thus gives the true objective, and method DD that of its slaves.
func Objective(ctx context.Context, m *Model, samples []Sample, settings Settings) (float64, error) {
	if err := m.Validate(); err != nil {
		return 0, err
	}
	settings.Trainer = Inference
	t, err := NewTraining(ctx, m.Shape, samples, settings)
	if err != nil {
		return 0, err
	}
	total := t.settings.penalty(m.Weights)
	for _, x := range t.examples {
		x.oracle = func(ctx context.Context) (float64, error) {
			found, err := solve(ctx, x.Problem, x.inference())
			truth, invalid := x.Energy(x.Truth)
			return truth - found.bound, cmp.Or(err, invalid)
		}
		loss, err := x.visit(ctx, m.Weights, true)
		if err != nil {
			return 0, err
		}
		total += loss
	}
	return total, nil
}
