// Package picture draws an answer, and the way in which a solve reached it.
package picture

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/samber/lo"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"mrfopt/internal/analysis/score"
	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf"
)

// maxElements is the most nodes and edges together that Solution draws. DOT has no limit.
const maxElements = 500_000

// Figure is a drawing.
type Figure interface {
	// Write draws it as "svg", "png" or "pdf".
	Write(w io.Writer, format string) error
}

// Solution draws the nodes of p, coloured by their labels in r, with the chosen edges and the fixed pairs. An edge
// between two different ports is an arrow, in the colour of its track. Nodes stand at their boxes or else their
// positions. With neither, the edges decide where. A problem with a Shape is drawn as an image of its labels.
func Solution(p *mrf.Problem, r *mrf.Result) (Figure, error) {
	solution, r, err := check(p, r)
	if err != nil {
		return nil, err
	}
	if len(p.Shape) > 0 {
		return newLabelImage(p, r), nil
	}
	fixed := fixedPairs(p)
	count := len(p.Unary) + len(r.Edges) + len(fixed)
	if count > maxElements {
		return nil, fmt.Errorf("%d nodes and edges are too many for a picture, whose limit is %d; write DOT", count, maxElements)
	}
	s := newScene(p, solution, fixed)
	around := 2 * (s.radius + margin)
	size := vg.Point{X: s.side*vg.Length(s.extent.X) + around, Y: s.side*vg.Length(s.extent.Y) + around}
	return figure(r, s.draw, size, append(labelKeys(p, s.labels), s.edgeKeys()...)), nil
}

// drawing is a plotter that has its own coordinates.
type drawing func(draw.Canvas)

// Plot implements plot.Plotter.
func (d drawing) Plot(c draw.Canvas, _ *plot.Plot) { d(c) }

// figure puts the title of a result above a drawing of some size, and a legend beside it.
func figure(r *mrf.Result, d drawing, size vg.Point, legend []chart.Key) Figure {
	canvas := chart.New(title(r), "", "")
	canvas.HideAxes()
	canvas.Add(d)
	width := max(size.X, canvas.Title.TextStyle.Width(canvas.Title.Text)) + 2*margin
	return chart.Figure{Plots: [][]*plot.Plot{{canvas}}, Width: width, Height: size.Y + titleHeight, Legend: legend}
}

// check verifies that r is an answer to p, so that a picture never shows one problem's labels on another's nodes.
// It returns the answer, and r with its energy.
func check(p *mrf.Problem, r *mrf.Result) (mrf.Solution, *mrf.Result, error) {
	if err := p.Validate(); err != nil {
		return mrf.Solution{}, nil, err
	}
	if !score.HasAnswer(r) {
		return mrf.Solution{}, nil, fmt.Errorf("there is no answer to draw: the status is %q", r.Status)
	}
	solution, energy, err := score.Check(p, r)
	if err != nil {
		return solution, nil, fmt.Errorf("the result is not an answer to this problem: %w", err)
	}
	scored := *r
	scored.ID, scored.Energy = cmp.Or(r.ID, p.ID), energy
	return solution, &scored, nil
}

// fixedPairs returns the ends of the fixed pairs and of the factors on two nodes.
func fixedPairs(p *mrf.Problem) [][2]int {
	ends := lo.FilterMap(p.Pairs, func(pair mrf.Pair, _ int) ([2]int, bool) { return [2]int{pair.I, pair.J}, pair.Fixed })
	for _, factor := range p.Factors {
		if len(factor.Scope) == 2 {
			ends = append(ends, [2]int(factor.Scope))
		}
	}
	return ends
}

func title(r *mrf.Result) string {
	text := string(r.Status)
	if !math.IsInf(r.Energy, 0) {
		text = fmt.Sprintf("energy %.6g, %s", r.Energy+0, text)
	}
	if r.Status == mrf.Feasible && !math.IsInf(r.Gap, 0) {
		text += fmt.Sprintf(", gap %.3g%%", 100*r.Gap)
	}
	if r.ID == "" {
		return text
	}
	return shorten(r.ID, 48) + ": " + text
}

func labelName(p *mrf.Problem, label int) string {
	if len(p.Labels) > 0 {
		return p.Labels[label]
	}
	return "label " + strconv.Itoa(label)
}

// shorten makes a user's text fit to draw, in at most limit characters.
func shorten(text string, limit int) string {
	if len([]rune(text)) > limit {
		text = fmt.Sprintf("%.*s…", limit-1, text)
	}
	return chart.Text(text)
}
