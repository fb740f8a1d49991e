package predictor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"

	"mrfopt/infer"
	"mrfopt/learn/data"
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
	// over returns the spread of a score over the folds that have it.
	over := func(score func(own, other Report) (float64, bool)) *Spread {
		values := lo.FilterMap(s.Folds, func(row Row, k int) (float64, bool) {
			return score(lo.FromPtr(row.Report), lo.FromPtr(reference.Folds[k].Report))
		})
		if len(values) == 0 {
			return nil
		}
		mean, deviation := stat.MeanStdDev(values, nil)
		return &Spread{mean, lo.Ternary(len(values) > 1, deviation, 0)}
	}
	s.Accuracy = over(func(r, _ Report) (float64, bool) { return lo.FromPtr(r.Labels).Accuracy, r.Labels != nil })
	s.F1 = over(func(r, _ Report) (float64, bool) { return lo.FromPtr(r.Labels).F1, r.Labels != nil })
	s.SceneF1 = over(func(r, _ Report) (float64, bool) { return lo.FromPtr(r.Scene).F1, r.Scene != nil })
	s.EdgeF1 = over(func(r, _ Report) (float64, bool) { return lo.FromPtr(r.Edges).F1, r.Edges != nil })
	s.GroupF1 = over(func(r, _ Report) (float64, bool) { return lo.FromPtr(r.Groups).F1, r.Groups != nil })
	s.TolerantGroupF1 = over(func(r, _ Report) (float64, bool) { return lo.FromPtr(r.TolerantGroups).F1, r.TolerantGroups != nil })
	s.F1Difference = over(func(r, other Report) (float64, bool) {
		return lo.FromPtr(r.Labels).F1 - lo.FromPtr(other.Labels).F1, s != reference && r.Labels != nil && other.Labels != nil
	})
}
