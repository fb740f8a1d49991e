package picture

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf"
)

// Lengths, in points.
const (
	margin        vg.Length = 12
	largestRadius vg.Length = 10
	titleHeight   vg.Length = 44
)

// numberedNodes is the most nodes whose numbers are shown.
const numberedNodes = 500

// scene is the drawing of an answer. Its coordinates fill a rectangle from the origin, whose longer side is 1.
type scene struct {
	labels  []int
	tracks  tracks
	plain   [][2]int // the chosen edges with no direction
	fixed   [][2]int
	centres []r2.Vec
	boxes   []r2.Box
	extent  r2.Vec
	side    vg.Length // of the unit square
	radius  vg.Length
}

func newScene(p *mrf.Problem, solution mrf.Solution, fixed [][2]int) *scene {
	s := &scene{labels: solution.Labels, fixed: fixed}
	s.tracks, s.plain = findTracks(p, solution.Pairs)
	n := len(p.Unary)
	var points []r2.Vec
	switch {
	case len(p.Boxes) > 0:
		for _, box := range p.Boxes { // In an image, y runs down. Halving keeps the sums finite.
			points = append(points, r2.Vec{X: box[0] / 2, Y: -box[1] / 2}, r2.Vec{X: box[0]/2 + box[2]/2, Y: -box[1]/2 - box[3]/2})
		}
	case len(p.Positions) > 0:
		points = lo.Map(p.Positions, func(at [2]float64, _ int) r2.Vec { return r2.Vec{X: at[0], Y: at[1]} })
	default:
		points = s.layOut()
	}
	s.extent, s.centres = normalise(points), points
	if len(p.Boxes) > 0 {
		s.boxes = lo.Map(lo.Chunk(points, 2), func(corners []r2.Vec, _ int) r2.Box { return bounds(corners) })
		s.centres = lo.Map(s.boxes, func(box r2.Box, _ int) r2.Vec { return box.Center() })
	}
	s.side = vg.Length(min(1200, 300+20*math.Sqrt(float64(n))))
	s.radius = min(largestRadius, max(0.6, 0.42*s.side*vg.Length(spacing(s.centres))))
	if s.tracks.count > 0 {
		s.fitArrows()
	}
	return s
}

// fitArrows sizes the nodes so that a typical arrow shows between them. The nodes of different frames may overlap.
func (s *scene) fitArrows() {
	lengths := lo.Map(s.tracks.arrows, func(ends [2]int, _ int) float64 { return r2.Norm(r2.Sub(s.centres[ends[0]], s.centres[ends[1]])) })
	slices.Sort(lengths)
	s.radius = min(1.2*s.radius, largestRadius, max(0.6, 0.2*s.side*vg.Length(lengths[len(lengths)/2])))
}

// layOut places nodes that have no place of their own.
func (s *scene) layOut() []r2.Vec {
	points := s.tracks.lineages()
	if points == nil {
		return arrange(len(s.labels), slices.Concat(s.tracks.arrows, s.plain, s.fixed))
	}
	s.fixed = nil // They would cross the whole picture.
	return points
}

// bounds returns the smallest box that holds the points.
func bounds(points []r2.Vec) r2.Box {
	x, y := lo.UnzipBy2(points, func(v r2.Vec) (float64, float64) { return v.X, v.Y })
	return r2.NewBox(lo.Min(x), lo.Min(y), lo.Max(x), lo.Max(y))
}

// normalise moves and scales the points into the unit square, and returns their extent.
func normalise(points []r2.Vec) r2.Vec {
	box := bounds(points)
	half := func(v r2.Vec) r2.Vec { return r2.Sub(r2.Scale(0.5, v), r2.Scale(0.5, box.Min)) } // cannot overflow
	longer := max(half(box.Max).X, half(box.Max).Y, math.SmallestNonzeroFloat64)
	for k, v := range points {
		points[k] = r2.Vec{X: half(v).X / longer, Y: half(v).Y / longer}
	}
	return bounds(points).Max
}

// spacing returns the lower quartile of the distance to the nearest other point, over a sample of the points.
func spacing(points []r2.Vec) float64 {
	const sample = 200
	nearest := []float64{1}
	for k := 0; k < len(points); k += 1 + len(points)/sample {
		least := 1.0
		for _, other := range points {
			if other != points[k] {
				least = min(least, r2.Norm2(r2.Sub(points[k], other)))
			}
		}
		nearest = append(nearest, least)
	}
	slices.Sort(nearest)
	return math.Sqrt(nearest[len(nearest)/4])
}

// edgeKeys explains the kinds of line that a scene has.
func (s *scene) edgeKeys() (keys []chart.Key) {
	add := func(edges [][2]int, name string, style draw.LineStyle) {
		if len(edges) > 0 {
			keys = append(keys, chart.Key{Name: name, Marks: []plot.Thumbnailer{&plotter.Line{LineStyle: style}}})
		}
	}
	links := fmt.Sprintf("link (%d, in %s)", len(s.tracks.arrows), english.Plural(s.tracks.count, "track", ""))
	add(s.tracks.arrows, links, draw.LineStyle{Color: trackInk(0), Width: 1.5})
	add(s.plain, fmt.Sprintf("chosen edge (%d)", len(s.plain)), edgeStyle(largestRadius))
	add(s.fixed, "fixed pair", fixedStyle(largestRadius))
	return keys
}

func (s *scene) draw(c draw.Canvas) {
	place := func(v r2.Vec) vg.Point {
		return c.Center().Add(vg.Point{X: vg.Length(v.X - s.extent.X/2), Y: vg.Length(v.Y - s.extent.Y/2)}.Scale(s.side))
	}
	for i, box := range s.boxes {
		c.SetLineStyle(draw.LineStyle{Color: fill(s.labels[i]), Width: s.radius / 6})
		c.Stroke(vg.Rectangle{Min: place(box.Min), Max: place(box.Max)}.Path())
	}
	connect := func(edges [][2]int, style draw.LineStyle) {
		c.SetLineStyle(style)
		for chunk := range slices.Chunk(edges, 256) { // A path for each edge would be slow, and one for all too long.
			var path vg.Path
			for _, edge := range chunk {
				path.Move(place(s.centres[edge[0]]))
				path.Line(place(s.centres[edge[1]]))
			}
			c.Stroke(path)
		}
	}
	connect(s.fixed, fixedStyle(s.radius))
	connect(s.plain, edgeStyle(s.radius))
	for _, ends := range s.tracks.arrows {
		arrow(c, place(s.centres[ends[0]]), place(s.centres[ends[1]]), s.radius, min(2, max(0.5, s.radius/2.5)), trackInk(s.tracks.of[ends[0]]))
	}
	numbered := s.radius >= 6 && len(s.centres) <= numberedNodes
	for i, label := range s.labels {
		c.DrawGlyphNoClip(disc(lo.Ternary(s.tracks.skips(i) && !numbered, 0.6*s.radius, s.radius), fill(label)), place(s.centres[i]))
		if number := strconv.Itoa(i); numbered {
			face := font.DefaultCache.Lookup(chart.Font(0), s.radius*min(1.1, 2.8/vg.Length(len(number))))
			c.SetColor(ink(label))
			c.FillString(face, place(s.centres[i]).Sub(vg.Point{X: face.Width(number) / 2, Y: 0.35 * face.Font.Size}), number)
		}
	}
}

func edgeStyle(radius vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: edgeInk, Width: max(0.3, radius/5)}
}

func fixedStyle(radius vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: fixedInk, Width: max(0.2, radius/8), Dashes: lo.Ternary(radius >= 4, []vg.Length{4, 2}, nil)}
}

func disc(radius vg.Length, colour color.Color) draw.GlyphStyle {
	return draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}
}

// arrow draws a line whose head ends at the given clearance from its second point. A very short one has no head.
func arrow(c draw.Canvas, from, to vg.Point, clearance, width vg.Length, colour color.Color) {
	along := to.Sub(from)
	length := vg.Length(math.Hypot(float64(along.X), float64(along.Y)))
	head := min(4*width, length-2*clearance)
	if head > width {
		unit := along.Scale(1 / length)
		tip := to.Sub(unit.Scale(clearance))
		to = tip.Sub(unit.Scale(head))
		across := vg.Point{X: -unit.Y, Y: unit.X}.Scale(0.45 * head)
		c.FillPolygon(colour, []vg.Point{tip, to.Add(across), to.Sub(across)})
	}
	c.StrokeLine2(draw.LineStyle{Color: colour, Width: width}, from.X, from.Y, to.X, to.Y)
}
