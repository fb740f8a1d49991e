package picture

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math"

	"github.com/samber/lo"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf"
)

// mostHues is the most unnamed labels that an image tells apart by hue. More are taken to be levels, such as
// disparities, and run from black to white.
const mostHues = 12

// labelImage is the answer to a problem whose nodes are pixels.
type labelImage struct {
	result *mrf.Result
	// The slices of a volume stand in rows, a pixel apart.
	depth, height, width, columns int
	colours                       color.Palette
	legend                        []chart.Key
}

func newLabelImage(p *mrf.Problem, r *mrf.Result) *labelImage {
	m := &labelImage{result: r, height: p.Shape[len(p.Shape)-2], width: p.Shape[len(p.Shape)-1]}
	m.depth = len(p.Unary) / (m.height * m.width)
	m.columns = min(m.depth, int(math.Ceil(math.Sqrt(float64(m.depth*m.height)/float64(m.width)))))
	labels := len(lo.MaxBy(p.Unary, func(x, y []float64) bool { return len(x) > len(y) }))
	if labels <= mostHues || len(p.Labels) > 0 {
		m.colours, m.legend = lo.Times(labels, func(a int) color.Color { return fill(a) }), labelKeys(p, r.Labels)
		return m
	}
	const steps = 4
	m.colours = lo.Times(labels, func(a int) color.Color { return color.Gray{Y: uint8(math.Round(255 * float64(a) / float64(labels-1)))} })
	for k := range steps + 1 {
		a := k * (labels - 1) / steps
		m.legend = append(m.legend, colourKey(labelName(p, a), m.colours[a]))
	}
	return m
}

func (m *labelImage) size() image.Point {
	rows := (m.depth + m.columns - 1) / m.columns
	return image.Pt(m.columns*(m.width+1)-1, rows*(m.height+1)-1)
}

// pixels returns the image, in which a node is a square of the given side. With up to 256 colours it has a palette,
// whose indices are the labels.
func (m *labelImage) pixels(side int, upsideDown bool) image.Image {
	box := image.Rectangle{Max: m.size().Mul(side)}
	colours := m.colours
	if m.depth > 1 {
		colours = append(colours[:len(colours):len(colours)], color.White)
	}
	index := func(x, y int) int {
		if upsideDown {
			y = box.Dy() - 1 - y
		}
		x, y = x/side, y/side
		z := y/(m.height+1)*m.columns + x/(m.width+1)
		x, y = x%(m.width+1), y%(m.height+1)
		if x == m.width || y == m.height || z >= m.depth {
			return len(m.colours)
		}
		return m.result.Labels[(z*m.height+y)*m.width+x]
	}
	if len(colours) > 256 {
		pixels := image.NewRGBA(box)
		for k := range box.Dx() * box.Dy() {
			pixels.Set(k%box.Dx(), k/box.Dx(), colours[index(k%box.Dx(), k/box.Dx())])
		}
		return pixels
	}
	pixels := image.NewPaletted(box, colours)
	for k := range pixels.Pix {
		pixels.Pix[k] = uint8(index(k%box.Dx(), k/box.Dx()))
	}
	return pixels
}

// Write implements Figure. A PNG is the labels alone, a pixel for each node. The other formats add the title and the legend.
func (m *labelImage) Write(w io.Writer, format string) error {
	const side = 480 // in points
	if format == "png" {
		return png.Encode(w, m.pixels(1, false))
	}
	size := m.size()
	longer := max(size.X, size.Y)
	// A viewer would blur a small image, and the PDF canvas of gonum/plot draws the first row at the bottom.
	pixels := m.pixels(max(1, 2*side/longer), format == "pdf")
	drawn := vg.Point{X: vg.Length(size.X), Y: vg.Length(size.Y)}.Scale(side / vg.Length(longer))
	centred := func(c draw.Canvas) {
		c.DrawImage(vg.Rectangle{Min: c.Center().Sub(drawn.Scale(0.5)), Max: c.Center().Add(drawn.Scale(0.5))}, pixels)
	}
	return figure(m.result, centred, drawn.Add(vg.Point{Y: margin}), m.legend).Write(w, format)
}
