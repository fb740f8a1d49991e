package picture

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/spatial/r2"

	"mrfopt/infer"
	"mrfopt/mrf"
)

const markup = `</text><script>"&amp;\`

func example() (*mrf.Problem, *mrf.Result) {
	table := mrf.NewTable("", 2, 2, func(int, int) float64 { return -1 }).Times(1)
	return &mrf.Problem{
			Labels: []string{markup, "b\x00"}, Unary: [][]float64{{0, 0}, {0, 0}, {0, 0}}, MaxDegree: []int{1},
			Pairs: []mrf.Pair{{I: 1, J: 0, Cost: table}, {I: 1, J: 2, Cost: table, Fixed: true}},
		},
		&mrf.Result{ID: markup, Status: mrf.Optimal, Labels: []int{0, 1, 1}, Edges: [][2]int{{1, 0}}, Energy: -2, LowerBound: -2}
}

func written(t *testing.T, figure Figure, format string) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	if err := figure.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return &out
}

func drawn(t *testing.T, p *mrf.Problem, r *mrf.Result, format string) *bytes.Buffer {
	t.Helper()
	figure, err := Solution(p, r)
	if err != nil {
		t.Fatal(err)
	}
	return written(t, figure, format)
}

// texts parses an SVG, and returns its character data.
func texts(t *testing.T, svg *bytes.Buffer) (all []string) {
	t.Helper()
	if strings.Contains(svg.String(), "NaN") || strings.Contains(svg.String(), "Inf") {
		t.Error("the SVG has a coordinate that is not finite")
	}
	for decoder := xml.NewDecoder(svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			all = append(all, string(text))
		}
	}
}

func TestTextStaysTextWhereverNodesAre(t *testing.T) {
	for _, place := range []func(*mrf.Problem){
		func(*mrf.Problem) {},
		func(p *mrf.Problem) { p.Positions = make([][2]float64, 3) },
		func(p *mrf.Problem) { p.Positions, p.Depths = make([][2]float64, 3), []float64{0, 1, 2} },
		func(p *mrf.Problem) { p.Positions = [][2]float64{{-1.7e308, 0}, {1.7e308, 0}, {0, 1e-320}} },
		func(p *mrf.Problem) { p.Boxes = [][4]float64{{0, 0, 0, 0}, {1.7e308, 1, 1.7e308, -5}, {1, 1, 1, 1}} },
	} {
		p, r := example()
		place(p)
		got := texts(t, drawn(t, p, r, "svg"))
		for _, want := range []string{markup + ": energy -2, optimal", markup + " (1)", "b\ufffd (2)", "chosen edge (1)", "fixed pair"} {
			if !slices.Contains(got, want) {
				t.Errorf("no %q in %q", want, got)
			}
		}
		var out strings.Builder
		if err := WriteDOT(&out, p, r); err != nil {
			t.Fatal(err)
		}
		parsable := strings.ReplaceAll(out.String(), "\ufffd", "?") // Graphviz takes this character, and gonum does not.
		if _, err := dot.ParseString(parsable); err != nil || !strings.Contains(out.String(), "1 -- 0;") || !strings.Contains(out.String(), `\"&amp;amp;\\"`) {
			t.Errorf("%v in:\n%s", err, &out)
		}
	}
}

func TestPositionsRunUpAndBoxesDown(t *testing.T) {
	for _, boxes := range []bool{false, true} {
		p, r := example()
		if p.Positions = [][2]float64{{0, 10}, {0, 0}, {5, 0}}; boxes {
			p.Boxes = [][4]float64{{0, 10, 1, 1}, {0, 0, 1, 1}, {5, 0, 1, 1}}
		}
		image, err := png.Decode(drawn(t, p, r, "png"))
		if err != nil {
			t.Fatal(err)
		}
		var lowest [2]int
		for y := range image.Bounds().Dy() {
			for x := range image.Bounds().Dx() {
				for label := range lowest {
					if color.RGBAModel.Convert(image.At(x, y)) == fill(label) {
						lowest[label] = y
					}
				}
			}
		}
		if slices.Contains(lowest[:], 0) || (lowest[0] > lowest[1]) != boxes {
			t.Errorf("boxes %v: the labels reach down to rows %v", boxes, lowest)
		}
	}
}

func TestAnotherProblemsResultIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*mrf.Result){
		"no answer":            func(r *mrf.Result) { r.Status = mrf.Infeasible },
		"2 labels for 3":       func(r *mrf.Result) { r.Labels = r.Labels[:2] },
		"no label 5":           func(r *mrf.Result) { r.Labels[0] = 5 },
		"not an optional pair": func(r *mrf.Result) { r.Edges = [][2]int{{0, 9}} },
		"states the energy":    func(r *mrf.Result) { r.Energy = 3 },
	} {
		p, r := example()
		spoil(r)
		if _, err := Solution(p, r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestArrangeKeepsEdgesShortAndNodesApart(t *testing.T) {
	edges := [][2]int{{37, 36}, {36, 38}, {38, 39}, {40, 41}, {41, 42}, {42, 40}} // a path and a cycle; 43 is alone
	for i := range 36 {                                                           // a grid
		if i%6 < 5 {
			edges = append(edges, [2]int{i, i + 1})
		}
		if i < 30 {
			edges = append(edges, [2]int{i, i + 6})
		}
	}
	points := arrange(44, edges)
	for i := range points {
		for j := range i {
			joined := slices.Contains(edges, [2]int{i, j}) || slices.Contains(edges, [2]int{j, i})
			if d := r2.Norm(r2.Sub(points[i], points[j])); !(d > 0.7) || joined && d > 1.5 {
				t.Errorf("nodes %d and %d are %g apart", i, j, d)
			}
		}
	}
}

func TestProgress(t *testing.T) {
	inf := math.Inf(1)
	_, solved := example()
	solved.Elapsed = time.Second
	reports := []infer.Progress{{Energy: 1, LowerBound: -inf, Gap: inf}, {Elapsed: time.Millisecond, Energy: -1, LowerBound: -3, Gap: 2}}
	if got := texts(t, written(t, Progress(reports, solved), "svg")); !slices.Contains(got, "-3") || !slices.Contains(got, "100") {
		t.Errorf("the axes do not reach the first bound and gap: %q", got)
	}
	texts(t, written(t, Progress(nil, solved), "svg"))
	texts(t, written(t, Progress(nil, &mrf.Result{Status: mrf.Unknown, Energy: inf, LowerBound: -inf, Gap: inf}), "svg"))
}
