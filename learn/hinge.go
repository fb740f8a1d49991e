package learn

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/internal/base/parallel"
)

// Hinge is a sample whose problem its owner builds, as a tracker does with ports. Its costs must be linear in the weights.
// It returns its hinge loss, and sets the subgradient, which it is given as zeros.
type Hinge func(ctx context.Context, weights, subgradient []float64) (loss float64, err error)

// Minimise is Train for such samples, whose features should have sizes of 1 to 10. It starts from prior weights, and
// regularises the difference from those.
func Minimise(ctx context.Context, prior []float64, samples []Hinge, settings Settings) ([]float64, error) {
	if len(samples) == 0 {
		return nil, errors.New("there are no samples to train on")
	}
	if err := settings.Check(); err != nil {
		return nil, err
	}
	const rate = 0.03 // Small, since the prior is already good.
	settings = settings.withDefaults(len(samples))
	s := newState(len(prior), 1, 0)
	d := &descent{
		state: &s, settings: &settings, rows: []row{{width: len(prior), rate: rate, samples: float64(len(samples))}},
		gradient: make([]float64, len(prior)), hits: make([]int32, 1),
	}
	weights := slices.Clone(prior)
	for !settings.isDone(s.History, len(samples)) {
		for batch := range settings.batches(&s, len(samples)) {
			losses, gradients := make([]float64, len(batch)), make([][]float64, len(batch))
			err := parallel.Try(ctx, settings.Inference.Workers, len(batch), func(_, k int) (err error) {
				gradients[k] = make([]float64, len(prior))
				losses[k], err = samples[batch[k]](ctx, weights, gradients[k])
				return err
			})
			if err != nil {
				return nil, err
			}
			for _, gradient := range gradients {
				floats.Add(d.gradient, gradient)
			}
			s.Loss += floats.Sum(losses)
			d.hits[0], d.touched = int32(len(batch)), append(d.touched, 0)
			d.step()
			floats.AddTo(weights, prior, s.Weights)
		}
		d.endEpoch()
	}
	return floats.AddTo(weights, prior, s.Average), nil
}
