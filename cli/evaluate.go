package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"mrfopt/learn/metrics"
	"mrfopt/learn/predictor"
)

func evaluateCommand() *cobra.Command {
	var f dataFlags
	cmd := &cobra.Command{
		Use:   "evaluate MODEL DATA...",
		Short: "Score a trained model on labelled data",
		Long: `Score a model: accuracy, each class's accuracy, precision, recall and F1, a
confusion matrix, and the F1 of edges and groups where those are known. For a
tracker, score identities, links and divisions.`,
		Example: `  mrfopt evaluate model.json people.csv
  mrfopt evaluate model.json people.csv --subset train --method lp-m --json`,
		Args: cobra.MinimumNArgs(2),
	}
	asJSON := cmd.Flags().Bool("json", false, "write the scores as JSON, in fractions")
	f.add(cmd, "test")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a, err := f.open(cmd, args)
		if err != nil {
			return err
		}
		if a.tracker != nil {
			return a.evaluateTracker(cmd, args[1:], *asJSON)
		}
		answers, err := a.answers(cmd)
		if err != nil {
			return err
		}
		report, err := a.Score(answers)
		if err != nil {
			return err
		}
		return writeRows(cmd, *asJSON, []*predictor.Report{report}, printReport)
	}
	return cmd
}

// sheetWriter aligns rows of cells.
type sheetWriter struct{ *tabwriter.Writer }

func newSheetWriter(w io.Writer) sheetWriter {
	return sheetWriter{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
}

func (s sheetWriter) row(parts ...[]string) {
	cells := slices.Concat(parts...)
	for k, cell := range cells {
		cells[k] = strings.Join(strings.Fields(printable(cell)), " ")
	}
	fmt.Fprintln(s, strings.Join(cells, "\t"))
}

func cells(texts ...string) []string { return texts }

func percents(shares ...float64) []string {
	return lo.Map(shares, func(share float64, _ int) string { return fmt.Sprintf("%.1f", 100*share) })
}

var scoreHeads = cells("precision", "recall", "F1")

func scoreCells(s metrics.Scores) []string { return percents(s.Precision, s.Recall, s.F1) }

func secondsText(seconds float64) string {
	return timeText(time.Duration(seconds * float64(time.Second)))
}

func printReport(w io.Writer, only []*predictor.Report) error {
	s, r := newSheetWriter(w), only[0]
	fmt.Fprintf(s, "%d frames: mean energy %.6g, %.1f%% proved optimal, %s each\n", r.Frames, r.MeanEnergy, 100*r.Proved, secondsText(r.SecondsPerFrame))
	if r.Labels != nil {
		fmt.Fprintf(s, "\naccuracy %.2f%% of %d labels, and %.2f%% of whole frames\n", 100*r.Accuracy, r.Count, 100*r.FrameAccuracy)
		s.labels(r.Labels)
	}
	if r.Scene != nil {
		fmt.Fprintf(s, "\naccuracy %.2f%% of %d scenes\n", 100*r.Scene.Accuracy, r.Scene.Count)
		s.labels(r.Scene)
	}
	if r.Edges != nil {
		s.row()
		s.row(cells(""), scoreHeads)
		s.row(cells("edges"), scoreCells(*r.Edges))
		s.row(cells("groups"), scoreCells(*r.Groups))
		s.row(cells("groups, two thirds shared"), scoreCells(*r.TolerantGroups))
	}
	return s.Flush()
}

// labels writes each class's scores, and beside them its row of the confusion matrix.
func (s sheetWriter) labels(sheet *metrics.Labels) {
	const widest = 40 // classes; --json has the matrix at any size
	heads, matrix := cells("count", "precision", "accuracy", "F1"), make([][]string, len(sheet.Classes))
	if len(sheet.Classes) <= widest {
		heads = append(heads, "predicted as:")
		for a, class := range sheet.Classes {
			heads, matrix[a] = append(heads, class.Label), cells("")
			for _, count := range sheet.Confusion[a] {
				matrix[a] = append(matrix[a], strconv.Itoa(count))
			}
		}
	}
	s.row()
	s.row(cells(""), heads)
	for a, class := range sheet.Classes {
		s.row(cells(class.Label, strconv.Itoa(class.Count)), scoreCells(class.Scores), matrix[a])
	}
	s.row(cells("mean", ""), scoreCells(sheet.Scores))
}

// printComparison writes the layout of Table 2 in Wang et al. for the nodes and for the scenes, and then the graphs.
func printComparison(w io.Writer, rows []predictor.Row) error {
	s := newSheetWriter(w)
	scored, failed := lo.FilterReject(rows, func(row predictor.Row, _ int) bool { return row.Report != nil })
	s.table2("nodes", scored, func(row predictor.Row) *metrics.Labels { return row.Labels })
	s.table2("scenes", scored, func(row predictor.Row) *metrics.Labels { return row.Scene })
	for k, row := range slices.DeleteFunc(scored, func(row predictor.Row) bool { return row.Edges == nil }) {
		if k == 0 {
			s.row(cells("graphs", "edge precision", "recall", "F1", "group precision", "recall", "F1", "tolerant F1"))
		}
		if row.Threshold > 0 {
			row.Name += fmt.Sprintf(" %.3g", row.Threshold)
		}
		s.row(cells(row.Name), scoreCells(*row.Edges), scoreCells(*row.Groups), percents(row.TolerantGroups.F1))
	}
	for _, row := range failed {
		s.row(cells(row.Name + " failed: " + row.Error))
	}
	return s.Flush()
}

func (s sheetWriter) table2(title string, rows []predictor.Row, part func(predictor.Row) *metrics.Labels) {
	for k, row := range lo.Filter(rows, func(row predictor.Row, _ int) bool { return part(row) != nil }) {
		sheet := part(row)
		classes, accuracies := lo.UnzipBy2(sheet.Classes, func(c metrics.Class) (string, float64) { return c.Label, c.Accuracy })
		if k == 0 {
			s.row(cells(title), classes, scoreHeads, cells("accuracy", "energy", "time"))
			defer s.row()
		}
		s.row(cells(row.Name), percents(accuracies...), scoreCells(sheet.Scores), percents(sheet.Accuracy),
			cells(fmt.Sprintf("%.3f", row.MeanEnergy), secondsText(row.SecondsPerFrame)))
	}
}
