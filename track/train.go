package track

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"mrfopt/infer"
	"mrfopt/learn"
	"mrfopt/mrf"
)

const (
	rounds, usualEpochs = 2, 20
	// margin is the loss for a wrong link, detection or division. It is about as wide as the costs' own margins, so that
	// the weights keep their scale, and costs stay logarithms of odds.
	margin = 4
	// A sample has at least clipRows detections, and about clipFrames frames.
	clipRows, clipFrames = 2000, 16
)

// TruthColumns names the columns of the true tracks and, if there are some, of their parents.
type TruthColumns struct {
	Track  string `json:"track"`
	Parent string `json:"parent,omitempty"`
}

// Example is a video with its true tracks, of which any rows may be Unknown.
type Example struct {
	*Detections
	Truth Lineage
}

// Read returns the example in a table.
func (c TruthColumns) Read(t Table, columns Columns) (x Example, err error) {
	parents := []string{c.Parent}[:min(len(c.Parent), 1)]
	inputs := columns.find(t)
	if slices.Contains(slices.Concat(inputs.Features, inputs.StateScores, []string{inputs.State, inputs.Score}), c.Track) || slices.Contains(inputs.Features, c.Parent) {
		return x, errors.New("the columns of the true tracks cannot be features")
	}
	if x.Detections, err = columns.Read(t); err == nil {
		x.Truth, err = ReadLineage(t, c.Track, parents...)
	}
	return x, err
}

// Train learns a model by max-margin training. It starts from the costs that Run would choose, and the regulariser draws
// it toward those. Of the options, it uses Divide, Merge, MaxGap and Solver; divisions in the truth set Divide.
//
// The terms of a cost depend on the tracks of the passes before. So it tracks the examples, fits the weights to the last
// pass, and does both once more.
func Train(ctx context.Context, examples []Example, options Options, settings learn.Settings) (*Model, error) {
	settings.Epochs = cmp.Or(settings.Epochs, usualEpochs)
	m, truths, err := newModel(examples, options)
	if err != nil {
		return nil, err
	}
	prior := m.vector()
	for range rounds {
		var hinges []learn.Hinge
		for k, x := range examples {
			j, err := newJob(x.Detections, Options{Model: m, Solver: options.Solver})
			if err == nil {
				err = j.findGraph(ctx)
			}
			if err != nil {
				return nil, err
			}
			hinges = append(hinges, j.clips(x.Truth, truths[k], margin*cmp.Or(settings.EdgeLoss, 1))...)
		}
		learned, err := learn.Minimise(ctx, prior, hinges, settings)
		if err != nil {
			return nil, err
		}
		m.setVector(learned)
	}
	return m, nil
}

// newModel returns the model before training, and the true links of each example.
func newModel(examples []Example, options Options) (m *Model, truths [][]Link, err error) {
	m = &Model{Divide: options.Divide, Merge: options.Merge, MaxGap: options.MaxGap}
	for _, x := range examples {
		if err := x.check(); err != nil {
			return nil, nil, err
		}
		links, err := x.Truth.Links(x.Detections)
		if err != nil {
			return nil, nil, err
		}
		if len(x.Features) != len(examples[0].Features) {
			return nil, nil, errors.New("the examples have different features")
		}
		// One daughter shows a division, since her sister may not be labelled.
		isPartial := slices.Contains(x.Truth.Track, Unknown)
		toDaughter := func(l Link) bool { return x.Truth.Track[l.From] != x.Truth.Track[l.To] && isPartial }
		m.Divide = m.Divide || divisions(links) != nil || slices.ContainsFunc(links, toDaughter)
		truths, m.Clutter = append(truths, links), m.Clutter || slices.Contains(x.Truth.Track, 0)
		for movie, e := newMovie(x.Detections, 1), 0; e < len(links) && options.MaxGap == 0; e++ {
			m.MaxGap = max(m.MaxGap, min(movie.gap(links[e].From, links[e].To), usualMaxGap))
		}
		_, m.States = numberNames(append(m.States, x.States...))
	}
	if len(slices.Concat(truths...)) == 0 {
		return nil, nil, errors.New("there is no true link to learn from")
	}
	for k := range examples[0].Features {
		m.Features = append(m.Features, measureFeature(examples, truths, k))
	}
	w, counts := usualWeights(len(m.Features)), stateCounts{}
	for k := 0; k < len(examples) && len(m.States) > 0; k++ {
		evidence, err := examples[k].evidence(m.States)
		if err != nil {
			return nil, nil, err
		}
		counts.add(newMovie(examples[k].Detections, 1), len(m.States), likeliest(evidence, len(m.States)), truths[k])
		w[state] = counts.costs()
	}
	m.setVector(slices.Concat(w[:]...))
	return m, truths, nil
}

func measureFeature(examples []Example, truths [][]Link, k int) Feature {
	var values, changes []float64
	for v, x := range examples {
		values = append(values, x.Features[k]...)
		for _, l := range truths[v] {
			changes = append(changes, math.Abs(x.Features[k][l.To]-x.Features[k][l.From]))
		}
	}
	mean, spread := stat.PopMeanStdDev(slices.DeleteFunc(values, math.IsNaN), nil)
	change := orZero(stat.Mean(slices.DeleteFunc(changes, math.IsNaN), nil))
	return Feature{orZero(mean), orZero(spread), max(change, orZero(spread)/100)}
}

// clip is some successive frames of a pass, as a sample for training.
type clip struct {
	*graph
	solver   infer.Settings
	features int
	// terms has those of each detection or link for each kind, and losses the loss for choosing each link or keeping each
	// detection. A true one has a negative loss, and one whose truth is unknown has none.
	terms  [state][][]float64
	losses [state][]float64
}

// clips cuts the last pass into samples.
func (j *job) clips(truth Lineage, trueLinks []Link, loss float64) (hinges []learn.Hinge) {
	size := max(clipRows, clipFrames*len(j.Frame)/len(j.frames))
	unknownBefore := make([]int, len(j.frames)+1)
	for f, frame := range j.frames {
		unknownBefore[f+1] = unknownBefore[f]
		if slices.ContainsFunc(frame, func(s site) bool { return truth.Track[s.row] == Unknown }) {
			unknownBefore[f+1]++
		}
	}
	isLabelled := func(from, to int32) bool { return unknownBefore[from] == unknownBefore[min(int(to), len(j.frames))] }
	lossIf := func(isTrue bool) float64 { return lo.Ternary(isTrue, -loss, loss) }
	_, degrees := chainsOf(trueLinks, len(j.Frame))
	for rows := range slices.Chunk(inTime(j.Frame), size) {
		slices.Sort(rows)
		part, edges := j.graph.part(rows)
		c := &clip{graph: part, solver: j.Solver, features: len(j.Features)}
		c.solver.Workers = 1
		for _, i := range rows {
			var losses [link]float64
			if truth.Track[i] != Unknown {
				losses[use] = lossIf(truth.Track[i] > 0)
			}
			if out := degrees[forward][i]; out > 1 || truth.Track[i] != Unknown && truth.Parent != nil && isLabelled(j.frameOf[i]+1, j.frameOf[i]+2) {
				losses[divide] = lossIf(out > 1)
			}
			for kind, costs := range part.Nodes {
				if costs != nil {
					c.terms[kind], c.losses[kind] = append(c.terms[kind], j.pass.nodeTerms(nil, kind, i)), append(c.losses[kind], losses[kind])
				}
			}
		}
		for _, l := range gather(j.graph.Links, edges) {
			_, isTrue := slices.BinarySearchFunc(trueLinks, l, byEnds)
			from, to, own := truth.Track[l.From], truth.Track[l.To], loss
			switch {
			case isTrue && isLabelled(j.frameOf[l.From]+1, j.frameOf[l.To]):
				own = -loss
			case isTrue || from == to && from != 0 || min(from, to) == Unknown && max(from, to) != 0:
				own = 0 // The true link may pass through a row that is not labelled.
			}
			c.terms[link], c.losses[link] = append(c.terms[link], j.pass.linkTerms(nil, l.From, l.To)), append(c.losses[link], own)
		}
		hinges = append(hinges, c.hinge)
	}
	return hinges
}

// hinge is a learn.Hinge. The truth is taken as the answer of least cost plus loss (the ramp loss of Do et al. 2008).
// That fills in the states and the rows that are not labelled, and a slip in the labels cannot pull the weights far.
func (c *clip) hinge(ctx context.Context, all, gradient []float64) (float64, error) {
	w, sums := split(all, c.features), split(gradient, c.features)
	c.StateCosts = w[state]
	truth, err := c.best(ctx, &w, 1)
	if err != nil {
		return 0, err
	}
	violator, err := c.best(ctx, &w, -1)
	if err != nil {
		return 0, err
	}
	loss := c.addTerms(sums, truth, 1) + c.addTerms(sums, violator, -1)
	return floats.Dot(all, gradient) - loss, nil
}

// best returns the answer of least cost, with a multiple of the loss added.
func (c *clip) best(ctx context.Context, w *weights, multiple float64) (mrf.Solution, error) {
	for kind, costs := range c.Nodes {
		for i := range costs {
			costs[i] = w.cost(kind, c.terms[kind][i]) + multiple*c.losses[kind][i]
		}
	}
	for e := range c.Links {
		c.Links[e].Cost = w.cost(link, c.terms[link][e]) + multiple*c.losses[link][e]
	}
	result, err := c.solve(ctx, c.solver)
	return mrf.Solution{Labels: result.Labels, Pairs: result.Chosen}, err
}

// addTerms adds a multiple of the terms that an answer pays to sums, and returns that multiple of its loss.
func (c *clip) addTerms(sums weights, s mrf.Solution, multiple float64) (loss float64) {
	n, first := len(c.States), c.firstState()
	_, degrees := chainsOf(gather(c.Links, s.Pairs), len(s.Labels))
	for _, e := range s.Pairs {
		l := c.Links[e]
		floats.AddScaled(sums[link], multiple, c.terms[link][e])
		loss += c.losses[link][e]
		if n > 0 {
			sums[state][transitionAt(n, s.Labels[l.From]-first, s.Labels[l.To]-first)] += multiple
		}
	}
	for i, label := range s.Labels {
		if label < first {
			continue
		}
		out, in := degrees[forward][i], degrees[backward][i]
		for kind, paid := range [link]bool{use: true, start: in == 0, end: out == 0, divide: out == 2, merge: in == 2} {
			if !paid {
				continue
			}
			floats.AddScaled(sums[kind], multiple, c.terms[kind][i])
			loss += c.losses[kind][i]
			for _, k := range c.eventEntries(kind, i, label-first) {
				sums[state][k] += multiple
			}
		}
		if n > 0 {
			sums[state][evidenceAt(n)] += multiple * c.Evidence[i*n+label-first]
		}
	}
	return multiple * loss
}

// Evaluate tracks the examples, and counts how well.
func Evaluate(ctx context.Context, examples []Example, options Options, counts *Counts) error {
	for _, x := range examples {
		tracks, err := Run(ctx, x.Detections, options)
		if err == nil {
			err = counts.Add(ctx, x.Detections, x.Truth, tracks.Lineage)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CrossValidate scores each fold with a model that was trained on the others. A fold is every so many of the videos or,
// if there are fewer videos than folds, a stretch of time from each.
func CrossValidate(ctx context.Context, examples []Example, folds int, options Options, settings learn.Settings) (counts Counts, err error) {
	if folds < 2 {
		return counts, fmt.Errorf("%d folds are too few", folds)
	}
	parts := examples
	if len(examples) < folds {
		parts = lo.FlatMap(examples, func(x Example, _ int) []Example { return x.stretches(folds) })
	}
	for fold := range folds {
		test, train := lo.FilterReject(parts, func(_ Example, k int) bool { return k%folds == fold })
		if options.Model, err = Train(ctx, train, options, settings); err == nil {
			err = Evaluate(ctx, test, options, &counts)
		}
		if err != nil {
			return counts, fmt.Errorf("fold %d: %w", fold+1, err)
		}
	}
	return counts, nil
}

// stretches cuts an example into parts with equal numbers of frames.
func (x Example) stretches(count int) (parts []Example) {
	times := slices.Compact(slices.Sorted(slices.Values(x.Frame)))
	all := make([][]int32, count)
	for i, time := range x.Frame {
		f, _ := slices.BinarySearch(times, time)
		all[f*count/len(times)] = append(all[f*count/len(times)], int32(i))
	}
	for _, rows := range all {
		parts = append(parts, Example{
			&Detections{
				Frame: gather(x.Frame, rows), Position: gatherAll(x.Position, rows), Size: gatherAll(x.Size, rows), Scale: x.Scale, Score: gather(x.Score, rows),
				Cost: gather(x.Cost, rows), States: x.States, StateScore: gatherAll(x.StateScore, rows), Features: gatherAll(x.Features, rows),
				Place: func(k int) string { return x.rowName(int(rows[k])) },
			},
			Lineage{gather(x.Truth.Track, rows), gather(x.Truth.Parent, rows), gather(x.Truth.OtherParent, rows)},
		})
	}
	return parts
}
