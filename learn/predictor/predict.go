package predictor

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"mrfopt/infer"
	"mrfopt/internal/disjoint"
	"mrfopt/internal/parallel"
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
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	answers := make([]Answer, len(frames))
	memories := make([]features.Memory, min(workers, len(frames)))
	parallel.For(len(memories), len(frames), func(worker, k int) {
		if ctx.Err() != nil {
			return
		}
		sample, err := sampleOf(frames[k], &memories[worker])
		if err == nil {
			answers[k], err = p.answer(ctx, &sample, settings)
		}
		answers[k].Frame = frames[k]
		if err != nil {
			cancel(err)
		} else if done != nil {
			done()
		}
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return answers, nil
}

func (p *Predictor) answer(ctx context.Context, sample *learn.Sample, settings infer.Settings) (Answer, error) {
	prediction, err := p.Model.Predict(ctx, sample, settings)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Prediction: prediction, Edges: [][2]int{}}
	for _, label := range prediction.Labels {
		answer.Names = append(answer.Names, p.Encoder.Labels[label])
	}
	if prediction.Scene != learn.Ignored {
		answer.SceneName = p.Encoder.SceneLabels[prediction.Scene]
	}
	for _, e := range prediction.Pairs {
		answer.Edges = append(answer.Edges, [2]int{sample.Pairs[e].I, sample.Pairs[e].J})
	}
	if p.Encoder.Groups && !p.Encoder.Listed {
		answer.Edges = allPairsWithin(len(answer.Names), answer.Edges)
	}
	return answer, nil
}

// allPairsWithin joins all members of each group, also those who are too far apart to have been candidates.
func allPairsWithin(nodes int, chosen [][2]int) [][2]int {
	groups, _ := disjoint.Components(nodes, chosen)
	edges, members := [][2]int{}, make([][]int, len(groups))
	for j, group := range groups {
		for _, i := range members[group] {
			edges = append(edges, [2]int{i, j})
		}
		members[group] = append(members[group], j)
	}
	return edges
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
