package predictor

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/samber/lo"

	"mrfopt/infer"
	"mrfopt/internal/base/disjoint"
	"mrfopt/internal/base/parallel"
	"mrfopt/learn"
	"mrfopt/learn/data"
	"mrfopt/learn/features"
	"mrfopt/mrf"
)

// Answer is the prediction for a frame.
type Answer struct {
	Frame *data.Frame
	learn.Prediction
	// Names are the nodes' labels, and SceneName the scene's if the model has one.
	Names     []string
	SceneName string
	// Edges are those that inference chose.
	Edges [][2]int
}

// Predict returns an answer for each of the frames, which are some of the set's. It spreads them over settings.Workers,
// and calls done, unless that is nil, from any of those after each frame.
func (p *Predictor) Predict(ctx context.Context, set *data.Set, frames []*data.Frame, settings infer.Settings, done func()) ([]Answer, error) {
	sampleOf, err := p.Encoder.Sampler(set)
	if err != nil {
		return nil, err
	}
	workers := cmp.Or(settings.Workers, runtime.GOMAXPROCS(0))
	if len(frames) > 1 {
		settings.Workers, settings.Progress = 1, nil
	}
	answers, memories := make([]Answer, len(frames)), make([]features.Memory, min(workers, len(frames)))
	return answers, parallel.Try(ctx, len(memories), len(frames), func(worker, k int) error {
		sample, err := sampleOf(frames[k], &memories[worker])
		if err == nil {
			answers[k], err = p.answer(ctx, frames[k], &sample, settings)
		}
		if done != nil {
			done()
		}
		return err
	})
}

func (p *Predictor) answer(ctx context.Context, f *data.Frame, sample *learn.Sample, settings infer.Settings) (a Answer, err error) {
	if a.Prediction, err = p.Model.Predict(ctx, sample, settings); err != nil {
		return a, err
	}
	a.Frame, a.Names = f, lo.Map(a.Labels, func(label, _ int) string { return p.Encoder.Labels[label] })
	if a.Scene != learn.Ignored {
		a.SceneName = p.Encoder.SceneLabels[a.Scene]
	}
	a.Edges = lo.Map(a.Pairs, func(e, _ int) [2]int { return [2]int{sample.Pairs[e].I, sample.Pairs[e].J} })
	if p.Encoder.Groups && !p.Encoder.Listed { // Members who are too far apart to have been candidates are joined too.
		groups, _ := disjoint.Components(len(a.Names), a.Edges)
		a.Edges = data.PairsWithin(groups, -1)
	}
	return a, nil
}

// Problems calls use with the inference problem of each frame in turn. A scene is its last node.
func (p *Predictor) Problems(set *data.Set, frames []*data.Frame, use func(*mrf.Problem) error) error {
	sampleOf, err := p.Encoder.Sampler(set)
	if err != nil {
		return err
	}
	var memory features.Memory
	for _, f := range frames {
		sample, err := sampleOf(f, &memory)
		if err != nil {
			return err
		}
		problem, err := p.Model.Problem(&sample)
		if err != nil {
			return err
		}
		p.describe(problem, f)
		if err := use(problem); err != nil {
			return err
		}
	}
	return nil
}

// describe adds the labels' names, unless the scene has others, and the nodes' places, which a scene lacks.
func (p *Predictor) describe(problem *mrf.Problem, f *data.Frame) {
	e := p.Encoder
	if e.Labels[0] != "" && (len(e.SceneLabels) == 0 || slices.Equal(e.SceneLabels, e.Labels)) {
		problem.Labels = e.Labels
	}
	for _, node := range f.Nodes {
		switch {
		case len(e.SceneLabels) > 0:
		case len(p.Columns.Box) > 0:
			problem.Boxes = append(problem.Boxes, [4]float64{node.X - node.Width/2, node.Y - node.Height/2, node.Width, node.Height})
		case len(p.Columns.Position) > 0:
			problem.Positions = append(problem.Positions, [2]float64{node.X, node.Y})
		}
	}
}
