package learn

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/samber/lo"

	"mrfopt/infer"
	"mrfopt/mrf"
)

// Prediction is the best labelling and graph found for a sample.
type Prediction struct {
	Labels []int
	// Scene is Ignored if the model has no scene.
	Scene int
	// Pairs lists the chosen optional pairs, as rising indices into Sample.Pairs.
	Pairs []int
	// Confidences, if infer.Settings.Marginals is set, has a number from 0 to 1 for each node: its label's share of
	// exp(−min-marginal) over all labels. In a model with one label it is the least such share of the choices to take or
	// leave the node's pairs. The min-marginals are those of Model.Problem.
	Confidences []float64
	// Energy and LowerBound are as in mrf.Result. Optimal says that they meet.
	Energy, LowerBound float64
	Optimal            bool
	// Elapsed is the time that inference took.
	Elapsed time.Duration
}

// Predict runs inference on a sample. It solves a problem for each scene label that might be best.
func (m *Model) Predict(ctx context.Context, s *Sample, settings infer.Settings) (Prediction, error) {
	p, err := m.Problem(s)
	if err != nil {
		return Prediction{}, err
	}
	began := time.Now()
	plain := settings
	plain.Marginals, plain.EdgeMarginals = false, false
	found, err := m.minimise(ctx, p, m.solverFor(plain))
	if err != nil {
		return Prediction{}, err
	}
	prediction := Prediction{
		Labels: found.Labels[:len(s.Nodes)], Scene: Ignored, Pairs: found.Pairs, Energy: found.energy, LowerBound: found.bound,
		Optimal: found.bound >= found.energy || p.Gap(found.energy, found.bound) <= mrf.Tolerance, Elapsed: time.Since(began),
	}
	if m.SceneLabels > 0 {
		prediction.Scene = found.Labels[len(s.Nodes)]
	}
	if settings.Marginals {
		prediction.Confidences, err = m.confidences(ctx, p, found.Solution, settings)
		prediction.Confidences = lo.Slice(prediction.Confidences, 0, len(s.Nodes))
	}
	return prediction, err
}

type answer struct {
	mrf.Solution
	energy, bound float64
}

// solverFor returns the solver that runs the settings' method.
func (shape Shape) solverFor(settings infer.Settings) solver {
	return func(ctx context.Context, p *mrf.Problem) (answer, error) {
		if shape.Groups {
			return solveGroups(ctx, p, settings)
		}
		return solve(ctx, p, settings)
	}
}

// minimise solves a problem laid out as a field's.
func (shape Shape) minimise(ctx context.Context, p *mrf.Problem, solve solver) (answer, error) {
	if shape.SceneLabels > 0 {
		return enumerateScene(ctx, p, solve)
	}
	return solve(ctx, p)
}

func isOptional(pair mrf.Pair) bool { return !pair.Fixed }

func solve(ctx context.Context, p *mrf.Problem, settings infer.Settings) (answer, error) {
	result, err := infer.Solve(ctx, p, settings)
	switch {
	case ctx.Err() != nil:
		return answer{}, ctx.Err()
	case err != nil:
		return answer{}, fmt.Errorf("sample %s: %w", p.ID, err)
	case math.IsInf(result.Energy, 1):
		return answer{}, fmt.Errorf("sample %s: method %s stopped (%s) with no answer", p.ID, result.Method, result.Stop)
	}
	solution, err := p.SolutionOf(result)
	return answer{solution, result.Energy, result.LowerBound}, err
}
