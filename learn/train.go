package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/internal/base/parallel"
)

// maxEpochs ends a training whose objective does not settle.
const maxEpochs = 1000

// Train fits a model of the shape to the samples.
func Train(ctx context.Context, shape Shape, samples []Sample, settings Settings) (*Model, error) {
	t, err := NewTraining(ctx, shape, samples, settings)
	for err == nil && !t.Done() {
		err = t.Epoch(ctx)
	}
	if err != nil {
		return nil, err
	}
	return t.Model(), nil
}

// Training is a run of Train that its caller drives, to show progress or to stop and resume.
type Training struct {
	shape    Shape
	settings Settings
	examples []*example
	state    state
	descent  *descent
}

// NewTraining checks the samples and prepares to train on them. They must not change while it is in use.
func NewTraining(ctx context.Context, shape Shape, samples []Sample, settings Settings) (*Training, error) {
	size, err := shape.Size()
	err = cmp.Or(err, settings.Check(), shape.checkDegree(samples))
	switch {
	case err != nil:
		return nil, err
	case len(samples) == 0:
		return nil, errors.New("there are no samples to train on")
	case settings.ClassLoss != nil && len(settings.ClassLoss) != shape.Labels:
		return nil, fmt.Errorf("%d class losses for %d labels", len(settings.ClassLoss), shape.Labels)
	}
	t := &Training{shape: shape, settings: settings.withDefaults(len(samples)), examples: make([]*example, len(samples))}
	t.state = newState(size, shape.layout()[blocks].firstRow, len(samples))
	costs := 0
	for k := range samples {
		t.examples[k], err = newExample(ctx, shape, &samples[k], &t.settings, &t.state.Samples[k])
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		costs += t.examples[k].costs
		if costs > maxCosts {
			return nil, fmt.Errorf("the first %d samples have more than %d costs, which is the limit", k+1, maxCosts)
		}
	}
	t.descent = newDescent(&t.state, &t.settings, shape.layout(), t.examples)
	return t, nil
}

// Epoch passes once over the samples. If ctx ends it returns that error, and a later call continues the pass.
//
// Latent edges follow the concave-convex procedure (Yu and Joachims, 2009): they are held for several epochs, and then
// set to the best under the current weights.
func (t *Training) Epoch(ctx context.Context) error {
	const hold = 5 // epochs
	epoch := len(t.state.History)
	for batch := range t.settings.batches(&t.state, len(t.examples)) {
		if err := t.step(ctx, batch, epoch > 0 && epoch%hold == 0); err != nil {
			return err
		}
	}
	t.descent.endEpoch()
	return nil
}

// batches yields those that are left of the present epoch, whose order is random.
func (s Settings) batches(now *state, samples int) iter.Seq[[]int] {
	order := rand.New(rand.NewPCG(s.Seed, uint64(len(now.History)))).Perm(samples)
	return slices.Chunk(order[min(now.Step*s.Batch, samples):], s.Batch)
}

// step visits a batch in parallel, and adds its subgradients in order. It happens wholly or not at all: the visits that
// move multipliers come last, and are not interrupted.
func (t *Training) step(ctx context.Context, batch []int, thorough bool) error {
	visit := func(ctx context.Context, some []int) error {
		return parallel.Try(ctx, t.settings.Inference.Workers, len(some), func(_, k int) (err error) {
			x := t.examples[some[k]]
			x.loss, err = x.visit(ctx, t.state.Weights, thorough)
			return err
		})
	}
	last, first := lo.FilterReject(batch, func(k, _ int) bool { return len(t.examples[k].Multipliers) > 0 })
	if err := visit(ctx, first); err != nil {
		return err
	}
	if err := visit(context.WithoutCancel(ctx), last); err != nil {
		return err
	}
	for _, k := range batch {
		t.descent.add(k, t.examples[k])
		t.state.Loss += t.examples[k].loss
		t.state.Samples[k].Last = t.examples[k].found
	}
	t.descent.step()
	return nil
}

// History returns the objective of each finished epoch, with each sample's loss as it was when visited.
func (t *Training) History() []float64 { return slices.Clone(t.state.History) }

// Done reports whether the epochs asked for are over or, if none were, whether the objective has settled: its mean over
// the last fifth of the epochs is within a small share of that over the fifth before.
func (t *Training) Done() bool { return t.settings.isDone(t.state.History, len(t.examples)) }

func (s Settings) isDone(history []float64, samples int) bool {
	const leastEpochs, leastSteps, settled = 30, 300, 0.02
	least := max(leastEpochs, leastSteps*s.Batch/samples)
	if s.Epochs > 0 || len(history) < least {
		return len(history) >= cmp.Or(s.Epochs, least)
	}
	n, window := len(history), len(history)/5
	recent, earlier := floats.Sum(history[n-window:]), floats.Sum(history[n-2*window:n-window])
	return n >= maxEpochs || earlier-recent <= settled*recent
}

// Model returns the average of the weights so far. Under L1, those within a step of zero are zero.
func (t *Training) Model() *Model {
	m := &Model{Shape: t.shape, Weights: slices.Clone(t.state.Average)}
	if t.settings.Regulariser == L1 {
		t.descent.sparsify(m.Weights)
	}
	return m
}
