package picture

import (
	"slices"
	"time"

	"github.com/samber/lo"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"mrfopt/infer"
	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf"
)

// Progress plots the energy and the bound over time, and their gap on a logarithmic scale. The reports are those that
// infer.Settings.Progress received during the solve whose result is r.
func Progress(reports []infer.Progress, r *mrf.Result) Figure {
	reports = append(slices.Clip(reports), infer.Progress{Elapsed: r.Elapsed, Energy: r.Energy, LowerBound: r.LowerBound, Gap: r.Gap})
	unit, unitName := time.Second, "seconds"
	if r.Elapsed < time.Second {
		unit, unitName = time.Millisecond, "milliseconds"
	}
	values, gaps := chart.New(title(r), unitName, "energy"), chart.New("Certified gap", unitName, "gap (%)")
	for _, p := range []*plot.Plot{values, gaps} {
		chart.Grid(p)
		p.X.Min, p.X.Max = 0, float64(r.Elapsed)/float64(unit)
	}
	addSteps(values, 0, unit, reports, func(p infer.Progress) float64 { return p.Energy })
	addSteps(values, 1, unit, reports, func(p infer.Progress) float64 { return p.LowerBound })
	// A closed gap has no logarithm, so the line ends at the tolerance of a proof.
	addSteps(gaps, 2, unit, reports, func(p infer.Progress) float64 { return 100 * max(p.Gap, mrf.Tolerance) })
	chart.Logarithmic(&gaps.Y)
	width := max(360, values.Title.TextStyle.Width(values.Title.Text)+2*margin)
	legend := lo.Map([]string{"best energy", "lower bound", "gap"}, chart.SeriesKey)
	return chart.Figure{Plots: [][]*plot.Plot{{values}, {gaps}}, Width: width, Height: 200, Legend: legend}
}

// addSteps draws a value that holds from each report to the next, with a mark at the end.
func addSteps(p *plot.Plot, series int, unit time.Duration, reports []infer.Progress, of func(infer.Progress) float64) {
	points := lo.FilterMap(reports, func(report infer.Progress, _ int) (plotter.XY, bool) {
		return plotter.XY{X: float64(report.Elapsed) / float64(unit), Y: of(report)}, plotter.CheckFloats(of(report)) == nil
	})
	if len(points) > 0 {
		line, marks := chart.Series(series, points)
		line.StepStyle, marks.XYs = plotter.PostStep, points[len(points)-1:]
		p.Add(line, marks)
	}
}
