package predictor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"mrfopt/infer"
	"mrfopt/learn/data"
	"mrfopt/learn/metrics"
)

// Validation cross-validates a recipe. Everything that is learned or chosen, the strength included, comes from the
// training part of a fold alone.
type Validation struct {
	Set    *data.Set
	Frames []*data.Frame
	Recipe Recipe
	// Folds is the number of folds. They are dealt Repeats times, or once, by seeds from Recipe.Settings.Seed on.
	Folds, Repeats int
	// Compare runs a Comparison with these Methods in each fold.
	Compare bool
	Methods []infer.Method
}

// Spread is the mean and the sample standard deviation of a score over the folds.
type Spread struct {
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
}

// Summary is one row of a comparison over all folds. A score is nil if no fold has it.
type Summary struct {
	Name     string  `json:"name"`
	Accuracy *Spread `json:"accuracy,omitempty"`
	F1       *Spread `json:"f1,omitempty"`
	// F1Difference is this F1 less that of the unknown graph under the first method, fold by fold. Folds differ far
	// more than models do, so this spread is the one that tells whether a difference is real.
	F1Difference    *Spread `json:"f1_difference,omitempty"`
	SceneF1         *Spread `json:"scene_f1,omitempty"`
	EdgeF1          *Spread `json:"edge_f1,omitempty"`
	GroupF1         *Spread `json:"group_f1,omitempty"`
	TolerantGroupF1 *Spread `json:"tolerant_group_f1,omitempty"`
	// Folds has the row of each fold. One without a report failed or did not apply.
	Folds []Row `json:"folds"`
}

// Check reports why the frames cannot make that many folds, if so.
func (v Validation) Check() error {
	_, err := deal(v.Frames, v.Folds, v.Recipe.Settings.Seed)
	return err
}

// Run returns a summary for each row of the comparison, or else one named after the graph.
func (v Validation) Run(ctx context.Context) ([]Summary, error) {
	var summaries []Summary
	total := max(v.Repeats, 1) * v.Folds
	for repeat := range max(v.Repeats, 1) {
		folds, err := deal(v.Frames, v.Folds, v.Recipe.Settings.Seed+uint64(repeat))
		if err != nil {
			return nil, err
		}
		for k, fold := range folds {
			number := repeat*v.Folds + k
			name := fmt.Sprintf("fold %d of %d", number+1, total)
			rows, err := v.runFold(ctx, fold, name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			previous := -1
			for _, row := range rows {
				at := slices.IndexFunc(summaries, func(s Summary) bool { return s.Name == row.Name })
				if at < 0 { // A baseline may apply to only some folds.
					at = previous + 1
					summaries = slices.Insert(summaries, at, Summary{Name: row.Name, Folds: make([]Row, total)})
				}
				summaries[at].Folds[number], previous = row, at
			}
		}
	}
	reference := slices.IndexFunc(summaries, func(s Summary) bool { return slices.Contains(infer.Methods(), infer.Method(s.Name)) })
	for k := range summaries {
		summaries[k].summarise(&summaries[max(reference, 0)])
	}
	return summaries, nil
}

func (v Validation) runFold(ctx context.Context, part fold, name string) ([]Row, error) {
	c := Comparison{Set: v.Set, Train: part.train, Test: part.test, Recipe: v.Recipe, Methods: v.Methods}
	c.Recipe.Begin = func(work string) { v.Recipe.announce(name + ", " + work) }
	v.Recipe.announce(name)
	p, err := c.fit(ctx, c.Set, c.Recipe.Options)
	if err != nil {
		return nil, err
	}
	if v.Compare {
		return c.Run(ctx, p)
	}
	report, err := c.score(ctx, p, cmp.Or(c.Recipe.Settings.Inference.Method, infer.Auto))
	return []Row{{Name: string(p.Encoder.Graph), Report: report}}, err
}

func (s *Summary) summarise(reference *Summary) {
	var accuracy, f1, difference, scene, edges, groups, tolerant []float64
	addF1 := func(values *[]float64, scores *metrics.Scores) {
		if scores != nil {
			*values = append(*values, scores.F1)
		}
	}
	for k, row := range s.Folds {
		if row.Report == nil {
			continue
		}
		if row.Labels != nil {
			accuracy, f1 = append(accuracy, row.Accuracy), append(f1, row.F1)
		}
		other := reference.Folds[k].Report
		if s != reference && row.Labels != nil && other != nil && other.Labels != nil {
			difference = append(difference, row.F1-other.F1)
		}
		if row.Scene != nil {
			scene = append(scene, row.Scene.F1)
		}
		addF1(&edges, row.Edges)
		addF1(&groups, row.Groups)
		addF1(&tolerant, row.TolerantGroups)
	}
	s.Accuracy, s.F1, s.F1Difference, s.SceneF1 = spreadOf(accuracy), spreadOf(f1), spreadOf(difference), spreadOf(scene)
	s.EdgeF1, s.GroupF1, s.TolerantGroupF1 = spreadOf(edges), spreadOf(groups), spreadOf(tolerant)
}

func spreadOf(values []float64) *Spread {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return &Spread{Mean: values[0]}
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	return &Spread{mean, deviation}
}
