// Package predictor joins the steps from named data to named answers: it fits a model to frames, stores it in a file,
// and predicts and scores with it.
package predictor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"mrfopt/learn"
	"mrfopt/learn/data"
	"mrfopt/learn/features"
)

// Predictor is a trained model with all that is needed to use it on new data.
type Predictor struct {
	// Input and Columns are those of the training data.
	Input   data.Format       `json:"input"`
	Columns data.Columns      `json:"columns"`
	Encoder *features.Encoder `json:"encoder"`
	Model   *learn.Model      `json:"model"`
	// Strength is that of the regulariser in training, or zero if it was not recorded.
	Strength float64 `json:"strength,omitempty"`
}

// Recipe says how to fit a predictor.
type Recipe struct {
	Options  features.Options
	Settings learn.Settings
	// Balanced makes every class weigh the same in the loss. ClassLoss then sets the loss of the classes that it names.
	Balanced  bool
	ClassLoss map[string]float64
	// ChooseStrength has cross-validation within the training frames choose Settings.Strength, if that is zero. Otherwise
	// zero stands for learn.DefaultStrength times the mean number of sightings of a track, and thrice that for latent groups.
	ChooseStrength bool
	// Begin, if not nil, is told of each training that serves that choice, a Validation or a Comparison.
	Begin func(work string)
	// Drive, if not nil, runs the epochs of each training, to show progress or keep checkpoints. A training is final
	// unless it serves a Validation, a Comparison or the choice of a strength.
	Drive func(ctx context.Context, t *learn.Training, final bool) error

	auxiliary bool
}

// Fit trains on some frames of the set. Nothing is learned from the others.
func Fit(ctx context.Context, set *data.Set, frames []*data.Frame, recipe Recipe) (*Predictor, error) {
	encoder, err := features.Fit(set, frames, recipe.Options)
	if err != nil {
		return nil, err
	}
	recipe.Settings.Strength, err = recipe.strength(ctx, set, frames, encoder)
	if err != nil {
		return nil, fmt.Errorf("choosing the strength: %w", err)
	}
	samples, err := encoder.Samples(ctx, set, frames, recipe.Settings.Inference.Workers)
	if err != nil {
		return nil, err
	}
	recipe.Settings.ClassLoss, err = recipe.classLoss(set, encoder.Labels, samples)
	if err != nil {
		return nil, err
	}
	model, err := recipe.train(ctx, encoder.Shape(), samples)
	if err != nil {
		return nil, err
	}
	return &Predictor{set.Format, set.Columns, encoder, model, recipe.Settings.Strength}, nil
}

func (r Recipe) train(ctx context.Context, shape learn.Shape, samples []learn.Sample) (*learn.Model, error) {
	if r.Drive == nil {
		return learn.Train(ctx, shape, samples, r.Settings)
	}
	training, err := learn.NewTraining(ctx, shape, samples, r.Settings)
	if err != nil {
		return nil, err
	}
	err = r.Drive(ctx, training, !r.auxiliary)
	return training.Model(), err
}

func (r Recipe) announce(work string) {
	if r.Begin != nil {
		r.Begin(work)
	}
}

// classLoss returns the loss of each label. A rare class may be missing from the training frames of a fold, so it is
// enough that the set has the classes that are named.
func (r Recipe) classLoss(set *data.Set, labels []string, samples []learn.Sample) ([]float64, error) {
	loss := slices.Repeat([]float64{1}, len(labels))
	if r.Balanced {
		loss = learn.BalancedLoss(len(labels), samples)
	} else if r.Settings.ClassLoss != nil {
		loss = slices.Clone(r.Settings.ClassLoss)
	}
	for _, name := range slices.Sorted(maps.Keys(r.ClassLoss)) {
		a := slices.IndexFunc(labels, func(label string) bool { return data.Fold(label) == data.Fold(name) })
		switch {
		case a >= 0 && a < len(loss):
			loss[a] = r.ClassLoss[name]
		case !set.HasLabel(name):
			return nil, fmt.Errorf("a loss is given for %q, but the labels are %.300s", name, fmt.Sprintf("%q", labels))
		}
	}
	return loss, nil
}

// NewSet returns an empty set that reads files as the training data was read. They need not have labels.
func (p *Predictor) NewSet() *data.Set {
	return &data.Set{Columns: p.Columns, Format: p.Input, Unlabelled: true}
}
