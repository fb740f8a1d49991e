package track

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
)

// Detections is what was found in the frames of one video. Each slice is a column, with an entry for each row.
type Detections struct {
	// Frame is the number or the time of the frame. The rows may stand in any order.
	Frame []float64
	// Position has up to three axes. For boxes it has their centres, and Size their widths and heights.
	// It may be empty if Options.Links has costs.
	Position, Size [][]float64
	// Scale, if not nil, multiplies each axis, so that all have one unit.
	Scale []float64
	// Score, if there is one, is the chance that a detection is real, or its logit if any lies outside 0 to 1.
	// Cost is added to the cost of keeping it. With neither, and with no rivals, all are kept.
	Score, Cost []float64
	// States names the states, and StateScore has a column for each: probabilities or logits, as Score has.
	States     []string
	StateScore [][]float64
	// Features are further numbers, for a Model. NaN is a missing value.
	Features [][]float64
	// Place, if not nil, names a row in messages.
	Place func(row int) string
}

// Table is a source of columns, such as a data.Grid.
type Table interface {
	// Has reports whether there is such a column. Numbers gives NaN for a missing value, and Names an empty string.
	Has(column string) bool
	Numbers(column string) ([]float64, error)
	Names(column string) ([]string, error)
	// Place names a row in messages.
	Place(row int) string
}

// Columns says how to read a table. Those left empty are found by their usual names, or are not used.
type Columns struct {
	// Frame is by default "frame" or "t", and Score "score".
	Frame string `json:"frame,omitempty"`
	Score string `json:"score,omitempty"`
	Cost  string `json:"cost,omitempty"`
	// Position is by default x, y and z. SizedBox is by default left, top, width and height; Box ends in right and bottom instead.
	Position []string `json:"position,omitempty"`
	SizedBox []string `json:"sized_box,omitempty"`
	Box      []string `json:"box,omitempty"`
	// Scale multiplies each axis, so that all have one unit.
	Scale []float64 `json:"scale,omitempty"`
	// State holds the names of states, some of them wrong. StateScores has a column for each state instead.
	State       string   `json:"state,omitempty"`
	StateScores []string `json:"state_scores,omitempty"`
	Features    []string `json:"features,omitempty"`
}

var usualAxes, usualBox = []string{"x", "y", "z"}, []string{"left", "top", "width", "height"}

// Wanted lists the columns by which a table's header is known.
func (c Columns) Wanted() []string {
	return slices.Concat([]string{cmp.Or(c.Frame, "frame"), cmp.Or(c.Frame, "t"), cmp.Or(c.Score, "score"), c.Cost, c.State},
		usualAxes, usualBox, c.Position, c.SizedBox, c.Box, c.StateScores, c.Features)
}

// find returns the columns with the usual names that the table has filled in.
func (c Columns) find(t Table) Columns {
	lacks := func(column string) bool { return !t.Has(column) }
	if c.Frame == "" && lacks("frame") && t.Has("t") {
		c.Frame = "t"
	}
	c.Frame = cmp.Or(c.Frame, "frame")
	if c.Score == "" && t.Has("score") {
		c.Score = "score"
	}
	switch {
	case len(c.Position)+len(c.SizedBox)+len(c.Box) > 0:
	case t.Has("z"):
		c.Position = usualAxes
	case !slices.ContainsFunc(usualBox, lacks):
		c.SizedBox = usualBox
	case t.Has("x") || t.Has("y"):
		c.Position = usualAxes[:2]
	}
	return c
}

// Over returns the columns of base, with those that c names in their place.
func (c Columns) Over(base Columns) Columns {
	c.Frame, c.Score, c.Cost = cmp.Or(c.Frame, base.Frame), cmp.Or(c.Score, base.Score), cmp.Or(c.Cost, base.Cost)
	c.Scale, c.Features = lo.CoalesceSliceOrEmpty(c.Scale, base.Scale), lo.CoalesceSliceOrEmpty(c.Features, base.Features)
	if len(c.Position)+len(c.SizedBox)+len(c.Box) == 0 {
		c.Position, c.SizedBox, c.Box = base.Position, base.SizedBox, base.Box
	}
	if c.State == "" && len(c.StateScores) == 0 {
		c.State, c.StateScores = base.State, base.StateScores
	}
	return c
}

// columnReader keeps the first fault in the columns that were asked for.
type columnReader struct {
	Table
	err error
}

// numbers returns a column that must be complete, or nil if the name is empty.
func (r *columnReader) numbers(name string) (column []float64) {
	if name != "" && r.err == nil {
		column, r.err = r.Numbers(name)
		r.refuse(name, slices.IndexFunc(column, math.IsNaN), "the value is missing")
	}
	return column
}

// all returns several columns that must be complete.
func (r *columnReader) all(names []string) [][]float64 {
	return lo.Map(names, func(name string, _ int) []float64 { return r.numbers(name) })
}

// states returns Detections.States and StateScore for a column of names.
func (r *columnReader) states(name string) (states []string, scores [][]float64) {
	var seen []string
	if seen, r.err = r.Names(name); r.err != nil {
		return nil, nil
	}
	states, scores, err := ScoreStates(seen)
	if err != nil {
		r.refuse(name, 0, err.Error())
	}
	return states, scores
}

// refuse records a fault of a cell, unless the row is negative.
func (r *columnReader) refuse(column string, row int, cause string) {
	if row >= 0 && r.err == nil {
		r.err = fmt.Errorf("%s: column %s: %s", r.Place(row), column, cause)
	}
}

// Read returns the detections of a table.
func (c Columns) Read(t Table) (*Detections, error) {
	c = c.find(t)
	r, box := &columnReader{Table: t}, slices.Concat(c.Box, c.SizedBox)
	switch {
	case len(box) > 0 && (len(box) != 4 || len(c.Position) > 0):
		return nil, errors.New("give either a position, or one box of 4 columns")
	case c.State != "" && len(c.StateScores) > 0:
		return nil, errors.New("give a column of states or their scores, not both")
	}
	d := &Detections{
		Frame: r.numbers(c.Frame), Position: r.all(slices.Concat(c.Position, box)), Scale: c.Scale, Score: r.numbers(c.Score), Cost: r.numbers(c.Cost),
		States: c.StateScores, StateScore: r.all(c.StateScores), Features: make([][]float64, len(c.Features)), Place: t.Place,
	}
	for k := 0; k < len(c.Features) && r.err == nil; k++ {
		d.Features[k], r.err = t.Numbers(c.Features[k])
	}
	if c.State != "" && len(d.Frame) > 0 && r.err == nil {
		d.States, d.StateScore = r.states(c.State)
	}
	if len(box) > 0 && r.err == nil {
		d.Position, d.Size = d.Position[:2], d.Position[2:]
	}
	for a, size := range d.Size {
		if len(c.Box) > 0 {
			floats.Sub(size, d.Position[a])
		}
		floats.AddScaled(d.Position[a], 0.5, size)
		r.refuse(box[2+a], slices.IndexFunc(size, func(x float64) bool { return x <= 0 }), "the box has no area")
	}
	return d, r.err
}

// rows returns a column of the numbers of rows.
func (r *columnReader) rows(name string) (rows []int32) {
	for k, x := range r.numbers(name) {
		if rows = append(rows, int32(x)); float64(rows[k]) != x {
			r.refuse(name, k, "it is not the number of a row")
		}
	}
	return rows
}

// ReadLinks returns Options.Links from a table with the columns from, to and perhaps cost.
func ReadLinks(t Table) ([]Link, error) {
	r := &columnReader{Table: t}
	from, to, links := r.rows("from"), r.rows("to"), []Link{}
	costs := slices.Repeat([]float64{math.NaN()}, len(from))
	if t.Has("cost") {
		costs = r.numbers("cost")
	}
	for k := 0; k < len(from) && r.err == nil; k++ {
		links = append(links, Link{from[k], to[k], costs[k]})
	}
	return links, r.err
}

// ReadRivals returns Options.Rivals from a table with the columns set and row.
func ReadRivals(t Table) ([][]int32, error) {
	names, err := t.Names("set")
	r := &columnReader{t, err}
	r.refuse("set", slices.Index(names, ""), "the value is missing")
	places, different := numberNames(names)
	rows, sets := r.rows("row"), make([][]int32, len(different))
	for k := 0; k < len(rows) && r.err == nil; k++ {
		sets[places[k]] = append(sets[places[k]], rows[k])
	}
	return sets, r.err
}

// rowName names a row in messages.
func (d *Detections) rowName(row int) string {
	if d.Place == nil {
		return fmt.Sprint("row ", row)
	}
	return d.Place(row)
}

func (d *Detections) check() error {
	const largest = 1e30
	switch {
	case len(d.Frame) == 0:
		return errors.New("there are no detections")
	case len(d.Position) > len(point{}) || len(d.Size) > 0 && (len(d.Size) != 2 || len(d.Position) != 2):
		return errors.New("a position has up to 3 axes, and a box has 2")
	case len(d.States) != len(d.StateScore) || len(d.States) > maxStates:
		return fmt.Errorf("each of up to %d states needs a column of scores", maxStates)
	case len(d.Scale) > 0 && (len(d.Scale) != len(d.Position) || !lo.EveryBy(d.Scale, func(x float64) bool { return x > 0 && x <= largest })):
		return fmt.Errorf("the scale needs a number above 0 for each of the %d axes", len(d.Position))
	}
	columns := slices.Concat([][]float64{d.Frame, d.Score, d.Cost}, d.Position, d.Size, d.StateScore, d.Features)
	columns = slices.DeleteFunc(columns, func(column []float64) bool { return column == nil })
	for k, column := range columns {
		if len(column) != len(d.Frame) {
			return fmt.Errorf("a column has %d rows, and that of the frames has %d", len(column), len(d.Frame))
		}
		isFeature := k >= len(columns)-len(d.Features)
		if row := slices.IndexFunc(column, func(x float64) bool { return math.Abs(x) > largest || math.IsNaN(x) && !isFeature }); row >= 0 {
			return fmt.Errorf("%s: %g is not a number within ±%g", d.rowName(row), column[row], largest)
		}
	}
	if len(d.Size) > 0 && min(slices.Min(d.Size[0]), slices.Min(d.Size[1])) <= 0 {
		return errors.New("a box has no area")
	}
	return nil
}

// gather returns some entries of a column, or nil if that is nil.
func gather[T any, Row int | int32](column []T, rows []Row) []T {
	if column == nil {
		return nil
	}
	return lo.Map(rows, func(i Row, _ int) T { return column[i] })
}

func gatherAll(columns [][]float64, rows []int32) [][]float64 {
	return lo.Map(columns, func(column []float64, _ int) []float64 { return gather(column, rows) })
}

// areLogits reports whether scores cannot be probabilities.
func areLogits(columns ...[]float64) bool {
	return slices.ContainsFunc(columns, func(column []float64) bool { return slices.Min(column) < 0 || slices.Max(column) > 1 })
}
