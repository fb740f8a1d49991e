package picture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"mrfopt/internal/chart"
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
	var t tracks
	for _, link := range links {
		t.arrows = append(t.arrows, [2]int{int(link.From), int(link.To)})
	}
	t.number(len(d.Frame))
	next, predecessors := successors(len(d.Frame), t.arrows)
	order := make([]int, len(d.Frame))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(d.Frame[i], d.Frame[j]) })
	rows, _ := t.rows(next, order)
	field, trees := chart.New("tracks", "x", "y"), chart.New("lineages", "frame", "")
	for p, axes := range map[*plot.Plot][][]float64{field: d.Position, trees: {d.Frame, rows}} {
		at := func(i int) plotter.XY { return plotter.XY{X: axes[0][i], Y: axes[1][i]} }
		lone := &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: fixedInk, Radius: 1, Shape: draw.CircleGlyph{}}}
		rings := &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: edgeInk, Radius: 3, Shape: draw.RingGlyph{}}}
		for i, own := range next {
			if t.of[i] < 0 && p == field {
				lone.XYs = append(lone.XYs, at(i))
			} else if len(own) > 1 {
				rings.XYs = append(rings.XYs, at(i))
			}
			for k := 0; k < len(own) && (len(own) > 1 || predecessors[i] != 1); k++ { // A branch starts here.
				branch, j := plotter.XYs{at(i), at(own[k])}, own[k]
				for ; len(next[j]) == 1 && predecessors[j] == 1; j = next[j][0] {
					branch = append(branch, at(next[j][0]))
				}
				p.Add(&plotter.Line{XYs: branch, LineStyle: draw.LineStyle{Color: trackInk(t.of[i]), Width: 0.9}})
			}
		}
		p.Add(lone, rings)
		p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
	trees.HideY()
	// The plot is square, so equal ranges keep the image's proportions.
	span := max(field.X.Max-field.X.Min, field.Y.Max-field.Y.Min)
	field.X.Max, field.Y.Max = field.X.Min+span, field.Y.Min+span
	return chart.Figure{Plots: [][]*plot.Plot{{field, trees}}, Width: vg.Length(side), Height: side + 24}, nil
}
