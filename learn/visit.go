package learn

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/infer"
	"mrfopt/mrf"
)

// example is a sample in training.
type example struct {
	*field
	*sampleState
	settings *Settings
	// optional and ignored say whether the sample has such pairs and nodes.
	optional, ignored bool
	// weight multiplies the hinge loss, and divides the margins. It is the mean class loss of the nodes: wider margins
	// alone would barely shift the boundary between a rare class and a common one.
	weight float64
	// oracle returns the hinge loss under the current costs, and sets subgradient.
	oracle      func(ctx context.Context) (float64, error)
	subgradient []entryWeight
	// found is the most violating answer of this visit, and loss its hinge loss. They count only when the step is taken.
	found mrf.Solution
	loss  float64
	// thorough says that this visit updates latent edges, and searches afresh.
	thorough bool
}

// sampleState is what training keeps for one sample between visits.
type sampleState struct {
	// Truth is the sample's answer, with what is latent filled in.
	Truth mrf.Solution
	// Last is the most violating answer of the last visit.
	Last mrf.Solution
	// Multipliers are the dual variables λ, and Disagreements counts the steps taken on each node's.
	Multipliers, Disagreements []float64
}

func newExample(ctx context.Context, shape Shape, s *Sample, settings *Settings, kept *sampleState) (*example, error) {
	f, err := newField(shape, s)
	if err != nil {
		return nil, err
	}
	x := &example{field: f, sampleState: kept, settings: settings, optional: slices.ContainsFunc(f.Pairs, isOptional)}
	for i := range f.Unary {
		x.Truth.Labels = append(x.Truth.Labels, max(f.node(i).Label, 0))
		x.ignored = x.ignored || f.node(i).Label == Ignored
	}
	x.weight, x.oracle = meanLoss(s, settings.ClassLoss), x.infer
	switch {
	case x.optional:
		err = x.guessEdges(ctx)
	case settings.Trainer == Decomposition:
		x.oracle, err = decomposition(ctx, x)
	}
	return x, err
}

func meanLoss(s *Sample, classLoss []float64) float64 {
	known := lo.Filter(s.Nodes, func(node Node, _ int) bool { return node.Label != Ignored && classLoss != nil })
	return cmp.Or(lo.MeanBy(known, func(node Node) float64 { return classLoss[node.Label] }), 1)
}

// inference returns the settings for one solve among many. A step needs no proof, and the search for one is long on
// the nearly flat costs of early training, so Auto stands for Dual where the graph is unknown.
func (x *example) inference() infer.Settings {
	settings := x.settings.Inference.WithOptionsOf(x.settings.Inference.Method)
	settings.Workers, settings.Progress, settings.Initial = max(settings.Workers/x.settings.Batch, 1), nil, nil
	if x.optional && cmp.Or(settings.Method, infer.Auto) == infer.Auto {
		settings.Method = infer.Dual
	}
	return settings
}

// solver returns the solver for a step. Given an answer to start from, Auto stands for local search on an unknown graph:
// searchGroups for groups, unless there are fixed terms, on which that is weak, and otherwise Alternate. Alternate
// never leaves a local minimum, so a thorough visit does without it; so does a matching, which Dual solves at once.
func (x *example) solver(start mrf.Solution) solver {
	if !x.optional || cmp.Or(x.settings.Inference.Method, infer.Auto) != infer.Auto {
		return x.shape.solverFor(x.inference())
	}
	if start.Labels != nil {
		start.Labels = start.Labels[:len(x.sample.Nodes)] // without the scene
	}
	isFixed := func(pair Pair) bool { return !pair.Optional }
	if x.shape.Groups && len(x.sample.Cliques) == 0 && !slices.ContainsFunc(x.sample.Pairs, isFixed) {
		return func(ctx context.Context, p *mrf.Problem) (answer, error) {
			return searchGroups(ctx, p, start.Labels), ctx.Err()
		}
	}
	settings := x.inference()
	if start.Labels != nil && !x.thorough && x.shape.MaxDegree > 1 {
		settings.Method, settings.Initial = infer.Alternate, &start
	}
	return x.shape.solverFor(settings)
}

// guessEdges picks true edges within the degree limit, preferring the near. Latent edges start among nodes of equal
// label: with none at the start, the weights of pairs would never move from zero.
func (x *example) guessEdges(ctx context.Context) error {
	p := &mrf.Problem{ID: x.ID, MaxDegree: x.MaxDegree, Unary: slices.Repeat([][]float64{{0}}, len(x.Unary))}
	reward := &mrf.Table{Rows: 1, Cols: 1, Cost: []float64{-1}}
	farthest := min(lo.MaxBy(x.sample.Pairs, func(p, q Pair) bool { return p.Distance > q.Distance }).Distance, MaxFeature)
	for _, pair := range x.sample.Pairs {
		weight, label := 0.0, x.sample.Nodes[pair.I].Label
		alike := label != Ignored && label == x.sample.Nodes[pair.J].Label
		if pair.Optional && (x.sample.Observed && pair.Present || !x.sample.Observed && alike) {
			weight = 1 / (0.1 + min(pair.Distance, farthest)/max(farthest, 1/MaxFeature))
		}
		p.Pairs = append(p.Pairs, mrf.Pair{I: pair.I, J: pair.J, Cost: reward.Times(weight)})
	}
	found, err := x.shape.solverFor(infer.Settings{Workers: 1})(ctx, p)
	x.Truth.Pairs = slices.DeleteFunc(found.Pairs, func(e int) bool { return p.Pairs[e].Cost.Weight == 0 })
	return err
}

// imputeLatent sets the ignored labels, and on a thorough visit the edges, to the best that agree with the known labels.
func (x *example) imputeLatent(ctx context.Context) error {
	updateEdges := x.thorough && x.optional && !x.sample.Observed
	if !updateEdges && !x.ignored {
		return nil
	}
	known, solve := *x.Problem, x.solver(mrf.Solution{})
	known.Unary = slices.Clone(known.Unary)
	for i, costs := range known.Unary {
		if x.node(i).Label != Ignored {
			known.Unary[i] = only(len(costs), x.node(i).Label)
		}
	}
	if !updateEdges {
		known.Pairs, solve = nil, x.shape.solverFor(infer.Settings{Method: infer.TRWS, Workers: 1})
		for e, pair := range x.Pairs {
			if pair.Fixed || x.isTrueEdge(e) {
				pair.Fixed = true
				known.Pairs = append(known.Pairs, pair)
			}
		}
	}
	found, err := x.shape.minimise(ctx, &known, solve)
	if err != nil {
		return err
	}
	x.Truth.Labels = found.Labels
	if updateEdges {
		x.Truth.Pairs = found.Pairs
	}
	return nil
}

func (x *example) isTrueEdge(e int) bool {
	_, found := slices.BinarySearch(x.Truth.Pairs, e)
	return found
}

// augmentWithLoss subtracts the loss from the costs, up to a constant.
func (x *example) augmentWithLoss() {
	for i, costs := range x.Unary {
		truth, loss := x.node(i).Label, 1.0
		if truth == Ignored {
			continue
		}
		if x.settings.ClassLoss != nil && i < len(x.sample.Nodes) {
			loss = x.settings.ClassLoss[truth] / x.weight
		}
		costs[truth] += loss
	}
	if !x.sample.Observed {
		return
	}
	for e, pair := range x.sample.Pairs {
		table := x.Pairs[e].Cost.Table.Cost
		if pair.Optional && !pair.Present {
			floats.AddConst(-x.settings.EdgeLoss/x.weight, table)
		} else if x.isTrueEdge(e) {
			floats.AddConst(x.settings.EdgeLoss/x.weight, table)
		}
	}
}

// visit returns the sample's hinge loss under the weights, and sets subgradient.
func (x *example) visit(ctx context.Context, weights []float64, thorough bool) (float64, error) {
	x.thorough = thorough
	x.fill(weights)
	if err := x.imputeLatent(ctx); err != nil {
		return 0, err
	}
	x.augmentWithLoss()
	x.subgradient = x.subgradient[:0]
	loss, err := x.oracle(ctx)
	for k := range x.subgradient {
		x.subgradient[k].amount *= x.weight
	}
	return x.weight * loss, err
}

// infer is the oracle that runs an inference method. An answer worse than the truth gives no loss.
func (x *example) infer(ctx context.Context) (float64, error) {
	found, err := x.shape.minimise(ctx, x.Problem, x.solver(x.Last))
	if err != nil {
		return 0, err
	}
	x.found = found.Solution
	truth := energy(x.Problem, x.Truth)
	if truth <= found.energy {
		return 0, nil
	}
	for i, label := range found.Labels {
		x.addDifference(i, x.Truth.Labels[i], label, 1)
	}
	for t := range len(x.Pairs) + len(x.Factors) {
		if t >= len(x.Pairs) || x.Pairs[t].Fixed {
			x.addTermDifference(t, found.Labels, 1)
		}
	}
	for _, e := range x.Truth.Pairs {
		x.subgradient = append(x.subgradient, entryWeight{len(x.Unary) + e, x.entry(e, x.Truth.Labels), 1})
	}
	for _, e := range found.Pairs {
		x.subgradient = append(x.subgradient, entryWeight{len(x.Unary) + e, x.entry(e, found.Labels), -1})
	}
	return truth - found.energy, nil
}

// addDifference adds the truth's entry of a part to the subgradient, and subtracts another.
func (x *example) addDifference(part, truth, other int, amount float64) {
	if truth != other {
		x.subgradient = append(x.subgradient, entryWeight{part, truth, amount}, entryWeight{part, other, -amount})
	}
}

func (x *example) addTermDifference(t int, labels []int, amount float64) {
	x.addDifference(len(x.Unary)+t, x.entry(t, x.Truth.Labels), x.entry(t, labels), amount)
}
