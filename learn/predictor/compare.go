package predictor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/infer"
	"mrfopt/learn"
	"mrfopt/learn/data"
	"mrfopt/learn/features"
	"mrfopt/learn/metrics"
)

// Comparison sets a predictor with an unknown graph beside the baselines of Wang et al., trained by the same recipe.
type Comparison struct {
	Set         *data.Set
	Train, Test []*data.Frame
	Recipe      Recipe
	// Methods are tried on the predictor. If it is nil, all that take an unknown graph are.
	Methods []infer.Method
}

// Row is one line of a comparison. It has a report, or the reason why not.
type Row struct {
	Name string `json:"name"`
	*Report
	Error string `json:"error,omitempty"`
}

// Run returns the rows for the fixed graphs, for a threshold on distance if groups are known, and for each method.
// Energies can be compared only among the methods, which share their weights.
func (c Comparison) Run(ctx context.Context, p *Predictor) ([]Row, error) {
	if !p.Encoder.Graph.Unknown() {
		return nil, fmt.Errorf("a comparison needs graph latent or observed, not %s", p.Encoder.Graph)
	}
	var rows []Row
	add := func(name string, score func() (*Report, error)) {
		if ctx.Err() != nil {
			return
		}
		c.Recipe.announce("comparing: " + name)
		report, err := score()
		switch {
		case err == nil:
			rows = append(rows, Row{Name: name, Report: report})
		case errors.Is(err, errInapplicable) || c.Methods == nil && errors.Is(err, infer.ErrOptionalPairs):
		default:
			rows = append(rows, Row{Name: name, Error: err.Error()})
		}
	}
	scene := p.Encoder.Scene
	add("no edges", func() (*Report, error) { return c.fixed(ctx, p, features.None, false) })
	if scene {
		add("scene only", func() (*Report, error) { return c.fixed(ctx, p, features.None, true) })
	}
	add("spanning tree", func() (*Report, error) { return c.fixed(ctx, p, features.Tree, scene) })
	add("full graph", func() (*Report, error) { return c.fixed(ctx, p, features.Full, scene) })
	add("distance threshold", func() (*Report, error) { return c.threshold(ctx, p) })
	methods := c.Methods
	if methods == nil {
		methods = infer.Methods()
	}
	for _, method := range methods {
		add(string(method), func() (*Report, error) { return c.score(ctx, p, method) })
	}
	return rows, ctx.Err()
}

var errInapplicable = errors.New("the baseline does not apply")

func (c Comparison) score(ctx context.Context, p *Predictor, method infer.Method) (*Report, error) {
	settings := c.Recipe.Settings.Inference.WithOptionsOf(method)
	settings.Method = method
	answers, err := p.Predict(ctx, c.Set, c.Test, settings, nil)
	if err != nil {
		return nil, err
	}
	return p.Score(answers)
}

// fit trains by the recipe, without the options of the methods that are only compared.
func (c Comparison) fit(ctx context.Context, set *data.Set, options features.Options) (*Predictor, error) {
	recipe, inference := c.Recipe, c.Recipe.Settings.Inference
	recipe.Options, recipe.Settings.Inference = options, inference.WithOptionsOf(inference.Method, infer.DD)
	recipe.auxiliary = true
	return Fit(ctx, set, c.Train, recipe)
}

func (c Comparison) fixed(ctx context.Context, p *Predictor, graph features.Graph, scene bool) (*Report, error) {
	if len(p.Encoder.Labels) < 2 {
		return nil, errInapplicable
	}
	options, set := c.Recipe.Options, *c.Set
	options.Graph, options.Scene, options.Window = graph, scene, 0
	set.Columns.Scene = "" // or else it would imply a scene
	trained, err := c.fit(ctx, &set, options)
	if err != nil {
		return nil, err
	}
	c.Recipe.Settings.Inference.Backend = nil // It was chosen for another method.
	return c.score(ctx, trained, infer.Auto)
}

// threshold joins all candidate pairs within a distance, which is chosen for the best group F1 in training.
func (c Comparison) threshold(ctx context.Context, p *Predictor) (*Report, error) {
	const trials = 60
	train, test := observedFrames(c.Train), observedFrames(c.Test)
	known, trainErr := p.Encoder.Samples(ctx, c.Set, train, c.Recipe.Settings.Inference.Workers)
	held, testErr := p.Encoder.Samples(ctx, c.Set, test, c.Recipe.Settings.Inference.Workers)
	if err := cmp.Or(trainErr, testErr); err != nil {
		return nil, err
	}
	lengths := lo.FlatMap(known, func(s learn.Sample, _ int) []float64 {
		return lo.Map(s.Pairs, func(pair learn.Pair, _ int) float64 { return pair.Distance })
	})
	slices.Sort(lengths)
	if len(test) == 0 || len(lengths) == 0 || lengths[len(lengths)-1] == 0 {
		return nil, errInapplicable
	}
	limits := lo.Times(trials, func(trial int) float64 {
		return lengths[int(math.Pow(float64(trial+1)/trials, 2)*float64(len(lengths)-1))]
	})
	scores := lo.Map(limits, func(limit float64, _ int) float64 { return within(limit, train, known).Groups.Scores().F1 })
	best := limits[floats.MaxIdx(scores)]
	report := &Report{Frames: len(test), Threshold: best}
	report.setGraphs(within(best, test, held))
	return report, nil
}

func observedFrames(frames []*data.Frame) []*data.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f *data.Frame) bool { return !f.Observed() })
}

func within(limit float64, frames []*data.Frame, samples []learn.Sample) (graphs metrics.Graphs) {
	for k, f := range frames {
		edges := lo.FilterMap(samples[k].Pairs, func(pair learn.Pair, _ int) ([2]int, bool) { return [2]int{pair.I, pair.J}, pair.Distance <= limit })
		graphs.Add(len(f.Nodes), f.Edges(), edges)
	}
	return graphs
}
