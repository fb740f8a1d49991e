package bench

import (
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf"
)

// Figure is a drawing.
type Figure interface {
	// Write draws it as "svg", "png" or "pdf".
	Write(w io.Writer, format string) error
}

// The size of a plot, in points.
const plotWidth, plotHeight = 300, 250

func (s *Study) figure(rows ...[]*plot.Plot) Figure {
	figure := chart.Figure{Plots: rows, Width: plotWidth, Height: plotHeight}
	for k, solver := range s.Solvers {
		name := solver.String()
		if missing := s.count(k, Run.unanswered); missing > 0 {
			name += fmt.Sprintf(" (! no answer to %d of %d)", missing, len(s.Trials))
		}
		figure.Legend = append(figure.Legend, chart.SeriesKey(name, len(figure.Legend)))
	}
	return figure
}

// Scaling draws the excess, time and memory against the number of nodes.
func (s *Study) Scaling() Figure {
	s = s.ranked()
	return s.figure([]*plot.Plot{s.excessPlot("Energy"), s.timePlot("Time (geometric mean)"), s.bySize("Memory", "peak (MB)", peakMB, largest)})
}

func (s *Study) excessPlot(title string) *plot.Plot {
	return s.bySize(title, "mean excess over the optimum (%)", excessPercent, mean)
}

func (s *Study) timePlot(title string) *plot.Plot {
	label := "seconds" // A longer label would shift a logarithmic plot.
	if s.CPUTime {
		label = "CPU " + label
	}
	p := s.bySize(title, label, s.seconds, geometricMean)
	chart.Logarithmic(&p.Y)
	return p
}

// bySize plots, for each solver, a statistic of a measure over the problems of each size. Where a solver has left one of
// them unanswered, it gets a mark, and its line has a break if another solver answered it.
func (s *Study) bySize(title, label string, measure func(Run) float64, summarise func([]float64) float64) *plot.Plot {
	p := chart.New(title, "nodes", label)
	chart.Grid(p)
	stretches := make([]plotter.XYs, len(s.Solvers))
	endStretch := func(k int) {
		if len(stretches[k]) > 0 {
			p.Add(chart.Series(k, stretches[k]))
		}
		stretches[k] = nil
	}
	for _, nodes := range s.sizes() {
		x, part := float64(nodes), s.where(func(t Trial) bool { return t.Nodes == nodes })
		p.X.Min, p.X.Max = min(p.X.Min, x), max(p.X.Max, x)
		for k := range s.Solvers {
			if y := part.statistic(k, measure, summarise); finite(y) {
				stretches[k] = append(stretches[k], plotter.XY{X: x, Y: y})
			} else {
				endStretch(k)
			}
			if part.count(k, Run.unanswered) > 0 {
				p.Add(unansweredMark{x, k})
			}
		}
	}
	for k := range s.Solvers {
		endStretch(k)
	}
	if p.X.Min > 0 && p.X.Max > 20*p.X.Min {
		chart.Logarithmic(&p.X)
	}
	return p
}

// unansweredMark is a "!" in a solver's colour, near the top of a plot.
type unansweredMark struct {
	nodes  float64
	solver int
}

// Plot implements plot.Plotter.
func (m unansweredMark) Plot(c draw.Canvas, p *plot.Plot) {
	style := p.Title.TextStyle
	style.Color = chart.Color(m.solver)
	c.FillText(style, vg.Point{X: c.X(p.X.Norm(m.nodes)), Y: c.Max.Y - vg.Length(m.solver%8)*style.Font.Size}, "!")
}

// Profile draws the performance profile of Dolan and Moré: the share of the problems that each solver finishes within
// a factor of the fastest. Beside it is the share on which it comes within a distance of the optimum.
func (s *Study) Profile() Figure {
	s = s.ranked()
	const exact = 0.01 // the percentage at which the plot starts
	slowness, excess := make([][]float64, len(s.Solvers)), make([][]float64, len(s.Solvers))
	for _, trial := range s.Trials {
		times := make([]float64, len(trial.Runs))
		for k, run := range trial.Runs {
			times[k] = s.seconds(run)
			if run.Stop == mrf.TimeLimit || run.Stop == mrf.MemoryLimit || run.Refuted {
				times[k] = math.Inf(1)
			}
			excess[k] = append(excess[k], max(excessPercent(run), exact))
		}
		if trial.hasIdleRun() {
			continue
		}
		for k, seconds := range times {
			slowness[k] = append(slowness[k], seconds/slices.Min(times))
		}
	}
	return s.figure([]*plot.Plot{
		cumulative("Time to finish", "times the fastest solver's", 1, slowness),
		cumulative("Quality", "excess over the optimum (%)", exact, excess),
	})
}

// cumulative plots the share of each series that is at most x, from least on. What is not finite never counts.
func cumulative(title, label string, least float64, series [][]float64) *plot.Plot {
	const marksOnProfile = 3
	p := chart.New(title, label, "share of problems")
	chart.Grid(p)
	most := 10 * least
	for _, values := range series {
		for _, value := range values {
			if finite(value) {
				most = max(most, 1.2*value)
			}
		}
	}
	for k, values := range series {
		points, share := plotter.XYs{{X: least}}, 0.0
		for _, value := range slices.Sorted(slices.Values(values)) {
			if finite(value) {
				share += 1 / float64(len(values))
				if value > points[len(points)-1].X*1.01 { // finer steps cannot be seen
					points = append(points, plotter.XY{X: value})
				}
				points[len(points)-1].Y = share
			}
		}
		line, marks := chart.Series(k, append(points, plotter.XY{X: most, Y: share}))
		line.StepStyle, marks.XYs = plotter.PostStep, nil
		for place := (float64(k) + 0.5) / float64(len(series)); place < marksOnProfile; place++ { // apart, so that equal lines all show
			x := least * math.Pow(most/least, place/marksOnProfile)
			next := slices.IndexFunc(line.XYs, func(point plotter.XY) bool { return point.X > x })
			marks.XYs = append(marks.XYs, plotter.XY{X: x, Y: line.XYs[next-1].Y})
		}
		p.Add(line, marks)
	}
	p.Y.Min, p.Y.Max = 0, 1.02
	chart.Logarithmic(&p.X)
	return p
}
