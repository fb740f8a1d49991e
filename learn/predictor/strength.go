package predictor

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"mrfopt/learn"
	"mrfopt/learn/data"
	"mrfopt/learn/features"
)

// strength returns that of the regulariser, for a model with this encoder.
func (r Recipe) strength(ctx context.Context, set *data.Set, frames []*data.Frame, e *features.Encoder) (float64, error) {
	// Latent groups are chosen to suit the weights, so such a model overfits sooner than one on a given graph.
	const latentGroupsFactor = 3
	if r.Settings.Strength != 0 {
		return r.Settings.Strength, nil
	}
	usual := usualStrength(frames)
	if e.Graph == features.Latent && e.Groups {
		usual *= latentGroupsFactor
	}
	if r.ChooseStrength {
		return chooseStrength(ctx, set, frames, r, usual)
	}
	return usual, nil
}

// usualStrength returns learn.DefaultStrength times the mean number of sightings of a person. Copying every sample m
// times has the effect of dividing the strength by m, and the sightings of a track are nearly copies.
func usualStrength(frames []*data.Frame) float64 {
	const mostCopies = 60 // sightings farther apart than this share no feature
	rows, untracked, tracks := 0, 0, map[data.TrackID]bool{}
	for _, f := range frames {
		rows += len(f.Nodes)
		for _, node := range f.Nodes {
			if node.Track == "" {
				untracked++
			} else {
				tracks[f.TrackID(&node)] = true
			}
		}
	}
	return learn.DefaultStrength * float64(min(rows/max(untracked+len(tracks), 1), mostCopies))
}

// chooseStrength cross-validates the usual strength, and moves up or down from it while that raises the F1 clearly.
// It keeps the usual one if a fold leaves too little to train on, such as a single label.
func chooseStrength(ctx context.Context, set *data.Set, frames []*data.Frame, recipe Recipe, usual float64) (float64, error) {
	const folds, factor, mostSteps, clearGain = 3, 4.0, 3, 0.005
	parts, err := deal(frames, folds, recipe.Settings.Seed)
	if err != nil {
		parts, _ = deal(frames, 2, recipe.Settings.Seed) // A single frame gives no parts.
	}
	tooLittle := func(part fold) bool {
		_, err := features.Fit(set, part.train, recipe.Options)
		return err != nil
	}
	if len(parts) == 0 || slices.ContainsFunc(parts, tooLittle) {
		return usual, nil
	}
	recipe.auxiliary = true
	best := usual
	bestScore, err := heldOutScore(ctx, set, parts, recipe, best)
	for _, step := range []float64{factor, 1 / factor} {
		for tried := 0; tried < mostSteps && err == nil; tried++ {
			var score float64
			if score, err = heldOutScore(ctx, set, parts, recipe, best*step); score < bestScore+clearGain {
				break
			}
			best, bestScore = best*step, score
		}
		if best != usual {
			break
		}
	}
	return best, err
}

// heldOutScore scores the held-out answers of all the folds together: by the F1 of the labels, plus that of the groups
// if the graph is learned from them.
func heldOutScore(ctx context.Context, set *data.Set, folds []fold, recipe Recipe, strength float64) (score float64, err error) {
	inference := recipe.Settings.Inference
	recipe.Settings.Strength = strength
	var all []Answer
	var p *Predictor
	for k, fold := range folds {
		recipe.announce(fmt.Sprintf("strength %g, part %d of %d", strength, k+1, len(folds)))
		var answers []Answer
		if p, err = Fit(ctx, set, fold.train, recipe); err == nil {
			answers, err = p.Predict(ctx, set, fold.test, inference.WithOptionsOf(inference.Method), nil)
		}
		if err != nil {
			return 0, err
		}
		all = append(all, answers...)
	}
	report, err := p.Score(all)
	if err != nil {
		return 0, err
	}
	score = lo.FromPtr(report.Labels).F1
	if report.Groups != nil && p.Encoder.Graph == features.Observed {
		score += report.Groups.F1
	}
	return score, nil
}
