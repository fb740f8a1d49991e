package track

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"mrfopt/internal/base/parallel"
)

// none stands for a missing row.
const none = -1

// maxAxes is the most coordinates of a detection. A box has four: its centre, and the logarithms of its width and height.
const maxAxes = 4

// sampleSize is about the number of detections from which a statistic is estimated.
const sampleSize = 500

var inf = math.Inf(1)

// movie is the detections by frame, with what can be measured before anything is linked.
type movie struct {
	*Detections
	workers int
	// logits says that the scores are no probabilities.
	logits bool
	// A detection has axes coordinates, of which the first spatial ones are its place.
	axes, spatial int
	coordinates   []float64
	// frames has those that are not empty, and ticks their times in steps. frameOf has the frame of each row.
	frames  []index
	step    float64
	ticks   []int
	frameOf []int32
	// low and high are the corners of the field, and spacing is the usual distance between neighbours, in units.
	low, high point
	spacing   float64
	// spread is the covariance of the coordinates, in the median unit.
	spread *mat.SymDense
}

// scaled returns the detections in one unit. A third axis that never varies, as programs write for a flat image, is
// dropped: every link would seem to predict it perfectly, which would favour links over all else.
func (d Detections) scaled() *Detections {
	scale := func(column []float64, a int) []float64 {
		return floats.ScaleTo(make([]float64, len(column)), d.Scale[a], column)
	}
	if len(d.Scale) > 0 {
		d.Position, d.Size = lo.Map(d.Position, scale), lo.Map(d.Size, scale)
	}
	if len(d.Position) == 3 && slices.Min(d.Position[2]) == slices.Max(d.Position[2]) {
		d.Position = d.Position[:2]
	}
	return &d
}

func newMovie(d *Detections, workers int) *movie {
	d = d.scaled()
	m := &movie{Detections: d, workers: workers, axes: len(d.Position) + len(d.Size), spatial: len(d.Position)}
	m.coordinates = make([]float64, len(d.Frame)*m.axes)
	for a, column := range d.Position {
		m.low[a], m.high[a] = slices.Min(column), slices.Max(column)
		for i, x := range column {
			m.coordinates[i*m.axes+a] = x
		}
	}
	for a, column := range d.Size {
		for i, size := range column {
			m.coordinates[i*m.axes+m.spatial+a] = math.Log(size)
			m.low[a], m.high[a] = min(m.low[a], d.Position[a][i]-size/2), max(m.high[a], d.Position[a][i]+size/2)
		}
	}
	m.logits = d.Score != nil && areLogits(d.Score)
	m.sortFrames()
	if m.axes > 0 {
		m.measureCrowd()
	}
	return m
}

// setClock sets the step and the ticks, and returns the distinct times in order. A step is the lower quartile of their
// intervals, so frames may be numbered by tens or timed in seconds, and some may be empty.
func (m *movie) setClock() (times []float64) {
	const longest = 1 << 30 // steps between two frames
	times = slices.Compact(slices.Sorted(slices.Values(slices.Compact(slices.Clone(m.Frame)))))
	intervals := floats.SubTo(make([]float64, len(times)-1), times[1:], times[:len(times)-1])
	m.step, m.ticks = quantile(slices.Clone(intervals), 0.25), make([]int, len(times))
	for f, interval := range intervals {
		m.ticks[f+1] = m.ticks[f] + int(min(max(math.Round(interval/m.step), 1), longest))
	}
	return times
}

// quantile sorts the values. It returns 0 if there are none.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return stat.Quantile(share, stat.Empirical, values, nil)
}

func (m *movie) sortFrames() {
	times := m.setClock()
	m.frames, m.frameOf = make([]index, len(times)), make([]int32, len(m.Frame))
	for i, time := range m.Frame {
		f, _ := slices.BinarySearch(times, time)
		m.frameOf[i], m.frames[f] = int32(f), append(m.frames[f], site{point: m.place(int32(i)), row: int32(i)})
	}
	parallel.For(m.workers, len(m.frames), func(_, f int) { m.frames[f].build() })
}

func (m *movie) measureCrowd() {
	var distances, coordinates, units []float64
	for i := range m.sample {
		place := m.place(i)
		if found := m.frames[m.frameOf[i]].nearest(&place, inf, make([]neighbour, 2)); len(found) == 2 && found[1].distance > 0 {
			distances = append(distances, math.Sqrt(found[1].distance)/m.unit(i))
		}
		coordinates, units = append(coordinates, m.at(i)...), append(units, m.unit(i))
	}
	unit := quantile(units, 0.5)
	for own := range slices.Chunk(coordinates, m.axes) {
		floats.Scale(1/unit, own[:m.spatial])
	}
	m.spacing, m.spread = quantile(distances, 0.5), mat.NewSymDense(m.axes, nil)
	if len(m.Frame) > 1 {
		stat.CovarianceMatrix(m.spread, mat.NewDense(len(coordinates)/m.axes, m.axes, coordinates), nil)
	}
}

// sample yields sampleSize rows, or all if there are fewer. They are spread over the frames and over the field.
func (m *movie) sample(yield func(int32) bool) {
	stride, next := max(1, float64(len(m.Frame))/sampleSize), 0.0
	for _, frame := range m.frames {
		for ; int(next) < len(frame); next += stride {
			if !yield(frame[int(next)].row) {
				return
			}
		}
		next -= float64(len(frame))
	}
}

// at returns the coordinates of a detection.
func (m *movie) at(i int32) []float64 { return m.coordinates[int(i)*m.axes:][:m.axes] }

func (m *movie) place(i int32) (p point) {
	copy(p[:], m.at(i)[:m.spatial])
	return p
}

// unit returns the length in which a detection's moves are measured. For a box that is its height, so that near and far
// objects move alike.
func (m *movie) unit(i int32) float64 {
	if len(m.Size) == 0 {
		return 1
	}
	return m.Size[1][i]
}

func (m *movie) distance(i, j int32) float64 {
	from, to := m.place(i), m.place(j)
	return math.Sqrt(from.squaredDistance(&to))
}

// isLast reports whether a detection is in the last frame of a direction.
func (m *movie) isLast(direction int, i int32) bool {
	return int(m.frameOf[i]) == [2]int{len(m.frames) - 1, 0}[direction]
}

// gap returns the number of steps from one detection to another.
func (m *movie) gap(i, j int32) int { return m.ticks[m.frameOf[j]] - m.ticks[m.frameOf[i]] }
