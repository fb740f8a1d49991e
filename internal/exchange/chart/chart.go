// Package chart gives the project's plots one style, and writes them.
package chart

import (
	"fmt"
	"image/color"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Formats lists the extensions, without the dot, that Write takes.
func Formats() []string { return []string{"svg", "png", "pdf"} }

// palette is Okabe and Ito's, which colour-blind readers can tell apart, with grey in place of yellow.
var palette = [...]uint32{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00, 0x56b4e9, 0x000000, 0x888888}

var glyphs = [...]draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.PlusGlyph{},
}

// Color returns the colour of series k, which is not negative.
func Color(k int) color.Color {
	rgb := palette[k%len(palette)]
	return color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}

// Text makes a user's text fit to draw on one line. The SVG writer escapes markup, but XML has no way to hold a control
// character or a noncharacter. Invisible characters stay: joiners and direction marks are part of the spelling.
func Text(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point) {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

// Font returns the plots' typeface at a size in points.
func Font(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// New returns an empty plot with a title and the names of its axes.
func New(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = Text(title), Text(x), Text(y)
	p.Title.TextStyle.Font, p.Title.Padding, p.Legend.TextStyle.Font = Font(12), 4, Font(10)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = Font(10), Font(9)
		axis.Tick.Marker = plain(plot.DefaultTicks{})
	}
	return p
}

// Grid adds faint lines at the ticks, under whatever is added later.
func Grid(p *plot.Plot) {
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xe4}, color.Gray{Y: 0xe4}
	p.Add(grid)
}

// Logarithmic gives an axis a logarithmic scale. Call it once the plot has its data, which must be positive.
func Logarithmic(axis *plot.Axis) {
	if axis.Min > axis.Max { // no data
		axis.Min, axis.Max = 1, 1
	}
	axis.Max = max(axis.Max, 10*axis.Min)
	axis.Scale, axis.Tick.Marker = plot.LogScale{}, plain(plot.LogTicks{})
}

// plain labels ticks with no trailing zeros, and with an exponent only where that is much shorter.
func plain(ticker plot.Ticker) plot.Ticker {
	return plot.TickerFunc(func(least, most float64) []plot.Tick {
		// A tick outside the axis is not drawn, but would be given room.
		ticks := slices.DeleteFunc(ticker.Ticks(least, most), func(tick plot.Tick) bool { return tick.Value < least || tick.Value > most })
		for k, tick := range ticks {
			if !tick.IsMinor() {
				ticks[k].Label = strconv.FormatFloat(tick.Value, 'g', 7, 64)
			}
		}
		return ticks
	})
}

// Series returns a line and its marks in the style of series k. The points must be finite.
func Series(k int, points plotter.XYs) (*plotter.Line, *plotter.Scatter) {
	dashes := [][]vg.Length{nil, {4, 2}, {1, 2}}[k/len(palette)%3]
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: Color(k), Width: 1.2, Dashes: dashes}},
		&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: Color(k), Radius: 2.2, Shape: glyphs[k%len(glyphs)]}}
}

// Key is an entry of a legend.
type Key struct {
	Name  string
	Marks []plot.Thumbnailer
}

// SeriesKey returns the key of series k.
func SeriesKey(name string, k int) Key {
	line, marks := Series(k, nil)
	return Key{name, []plot.Thumbnailer{line, marks}}
}

// Figure is a grid of plots.
type Figure struct {
	// Plots holds the rows, all of one length.
	Plots [][]*plot.Plot
	// Width and Height are those of each plot.
	Width, Height vg.Length
	// Legend stands in a column to the right of the plots.
	Legend []Key
}

// Write draws the figure in one of Formats.
func (f Figure) Write(w io.Writer, format string) error {
	const padding, widerFont = 10, 1.25 // A viewer of SVG may lack the typeface.
	legend, legendWidth := plot.NewLegend(), vg.Length(0)
	legend.Top, legend.Left, legend.TextStyle.Font, legend.Padding, legend.YOffs = true, true, Font(10), 3, -3*padding
	for _, key := range f.Legend {
		legend.Add(Text(key.Name), key.Marks...)
		legendWidth = max(legendWidth, widerFont*legend.TextStyle.Width(Text(key.Name))+legend.ThumbnailWidth+padding)
	}
	tiles := draw.Tiles{
		Rows: len(f.Plots), Cols: len(f.Plots[0]), PadX: padding, PadY: padding,
		PadTop: padding, PadBottom: padding, PadLeft: padding, PadRight: padding + legendWidth,
	}
	width, height := f.Width*vg.Length(tiles.Cols), max(f.Height*vg.Length(tiles.Rows), legend.Rectangle(draw.Canvas{}).Size().Y+5*padding)
	canvas, err := draw.NewFormattedCanvas(width+legendWidth, height, format)
	if err != nil {
		return fmt.Errorf("%w; the formats are %v", err, Formats())
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	for r, row := range plot.Align(f.Plots, tiles, whole) {
		for c, tile := range row {
			f.Plots[r][c].Draw(tile)
		}
	}
	legend.Draw(draw.Crop(whole, width, 0, 0, 0))
	_, err = canvas.WriteTo(w)
	return err
}
