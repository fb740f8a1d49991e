package picture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"mrfopt/internal/exchange/chart"
	"mrfopt/track"
)

// Lineage draws tracks twice: as they lie in the image, with y running down, and as trees against time. A track and its
// descendants have one colour, and a ring marks each division.
func Lineage(d *track.Detections, l track.Lineage) (Figure, error) {
	const side = 440
	links, err := l.Links(d)
	switch {
	case err != nil:
		return nil, err
	case len(d.Position) < 2:
		return nil, errors.New("a picture of tracks needs the columns x and y, or boxes")
	case len(d.Frame) > maxElements:
		return nil, fmt.Errorf("%d detections are too many for a picture, whose limit is %d", len(d.Frame), maxElements)
	}
	slices.SortStableFunc(links, func(x, y track.Link) int { return cmp.Compare(d.Frame[x.From], d.Frame[y.From]) })
	t := tracks{arrows: lo.Map(links, func(link track.Link, _ int) [2]int { return [2]int{int(link.From), int(link.To)} })}
	t.number(len(d.Frame))
	next, _ := successors(len(d.Frame), t.arrows)
	rows, _ := t.rows(next, lo.Map(t.arrows, func(arrow [2]int, _ int) int { return arrow[0] }))
	branches := lo.PartitionBy(t.arrows, func(arrow [2]int) [2]int { return [2]int{l.Track[arrow[0]], l.Track[arrow[1]]} })
	field, trees := chart.New("tracks, with a ring at each division", "x", "y"), chart.New("lineages", "frame", "")
	for p, axes := range map[*plot.Plot][][]float64{field: d.Position, trees: {d.Frame, rows}} {
		at := func(i int) plotter.XY { return plotter.XY{X: axes[0][i], Y: axes[1][i]} }
		for _, branch := range branches {
			line := append(plotter.XYs{at(branch[0][0])}, lo.Map(branch, func(arrow [2]int, _ int) plotter.XY { return at(arrow[1]) })...)
			p.Add(&plotter.Line{XYs: line, LineStyle: draw.LineStyle{Color: trackInk(t.of[branch[0][0]]), Width: 0.9}})
		}
		lone := lo.FilterMap(t.of, func(family, i int) (plotter.XY, bool) { return at(i), family < 0 && p == field })
		mothers := lo.FilterMap(next, func(own []int, i int) (plotter.XY, bool) { return at(i), len(own) > 1 })
		p.Add(&plotter.Scatter{XYs: lone, GlyphStyle: disc(1, fixedInk)})
		p.Add(&plotter.Scatter{XYs: mothers, GlyphStyle: draw.GlyphStyle{Color: edgeInk, Radius: 3, Shape: draw.RingGlyph{}}})
		p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
	trees.HideY()
	// The plot is square, so equal ranges keep the image's proportions.
	span := max(field.X.Max-field.X.Min, field.Y.Max-field.Y.Min)
	field.X.Max, field.Y.Max = field.X.Min+span, field.Y.Min+span
	return chart.Figure{Plots: [][]*plot.Plot{{field, trees}}, Width: vg.Length(side), Height: side + 24}, nil
}
