package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"

	"mrfopt/learn/predictor"
)

// mostFolds limits --folds and --repeats.
const mostFolds = 1000

// validation returns that of --folds, which divides the training frames of the comparison.
func (f *trainFlags) validation() predictor.Validation {
	c := f.comparison
	return predictor.Validation{Set: c.Set, Frames: c.Train, Recipe: c.Recipe, Folds: f.folds, Repeats: f.repeats, Compare: f.compare, Methods: c.Methods}
}

// crossValidate prints the scores of --folds.
func (f *trainFlags) crossValidate(run *trainingRun) error {
	summaries, err := f.validation().Run(run.cmd.Context())
	run.line.clear()
	if err != nil {
		return err
	}
	return writeRows(run.cmd, f.asJSON, summaries, printSummaries)
}

func printSummaries(w io.Writer, summaries []predictor.Summary) error {
	heads := cells("accuracy", "F1", "F1 difference", "scene F1", "edge F1", "group F1", "tolerant group F1")
	table := lo.Map(summaries, func(s predictor.Summary, _ int) []string {
		return lo.Map([]*predictor.Spread{s.Accuracy, s.F1, s.F1Difference, s.SceneF1, s.EdgeF1, s.GroupF1, s.TolerantGroupF1}, spreadText)
	})
	isUsed := func(_ string, column int) bool {
		return slices.ContainsFunc(table, func(row []string) bool { return row[column] != "" })
	}
	s := newSheetWriter(w)
	fmt.Fprintf(s, "mean ± standard deviation over %d folds, in percent\n\n", len(summaries[0].Folds))
	s.row(cells(""), lo.Filter(heads, isUsed), cells("strength"))
	for k, summary := range summaries {
		s.row(cells(summary.Name), lo.Filter(table[k], isUsed), cells(strengthsText(summary.Folds)))
	}
	for _, summary := range summaries {
		for k, row := range summary.Folds {
			if row.Error != "" {
				s.row(cells(fmt.Sprintf("%s failed in fold %d: %s", row.Name, k+1, row.Error)))
			}
		}
	}
	return s.Flush()
}

func spreadText(s *predictor.Spread, _ int) string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf("%.1f ± %.1f", 100*s.Mean, 100*s.Deviation)
}

// strengthsText gives the range of the strengths that the folds were trained with.
func strengthsText(folds []predictor.Row) string {
	strengths := lo.Compact(lo.Map(folds, func(row predictor.Row, _ int) float64 { return lo.FromPtr(row.Report).Strength }))
	switch {
	case len(strengths) == 0:
		return ""
	case slices.Min(strengths) == slices.Max(strengths):
		return fmt.Sprintf("%.4g", strengths[0])
	}
	return fmt.Sprintf("%.4g to %.4g", slices.Min(strengths), slices.Max(strengths))
}
