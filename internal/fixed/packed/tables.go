package packed

import (
	"math"
	"slices"

	"mrfopt/internal/fixed/distance"
	"mrfopt/mrf"
)

// form is the structure that all tables of a model have, which decides how its messages are computed.
type form int

const (
	pottsForm     form = iota
	bandForm           // the cost depends on the distance of the labels, and is the largest beyond the reach
	linearForm         // a wide band, whose costs rise linearly beyond the reach
	quadraticForm      // a wide band of quadratic costs
	denseForm
)

// Two entries come before a table's rows: its largest, and in linearForm the rise in cost over a distance of lanes labels.
const (
	largestEntry = iota
	stepEntry
	leadingEntries
)

// tableSet holds the tables. Each is shifted and scaled to lie between 0 and 1, but for +Inf, and is rounded down.
type tableSet struct {
	// Table t starts at entries[t × tableSize], and its row a at firstRow + a × rowStep from there. If the cost depends on
	// distance alone, all rows are windows on one list, and rowStep is −1.
	entries                      []float32
	tableSize, firstRow, rowStep int
	// mostLabels is the number of rows.
	mostLabels int
	form       form
	// reach is the greatest distance that the band kernel reads, and guardWidth the room that it needs around a row.
	reach, guardWidth int
	// ceiling is the largest cost of a pair, in units. Forbidden entries have it too.
	ceiling float32
}

// cost returns the cost of an entry in units.
func (t *tableSet) cost(weight, entry float32) int32 { return int32(min(weight*entry, t.ceiling)) }

func (t *tableSet) table(table int32) []float32 {
	return t.entries[int(table)*t.tableSize:][:t.tableSize]
}

func (t *tableSet) tableRow(table int32, a int) []float32 {
	return t.table(table)[t.firstRow+a*t.rowStep:]
}

// signedTable is a table under the sign of a weight.
type signedTable struct {
	*mrf.Table
	sign float64
}

func signed(cost mrf.Weighted) signedTable {
	if cost.Weight < 0 {
		return signedTable{cost.Table, -1}
	}
	return signedTable{cost.Table, 1}
}

// source is a distinct table of the problem, with what packing needs to know of it.
type source struct {
	signedTable
	// least is the least entry, and span how far the greatest finite one lies above it.
	least, span float64
	forbids     bool
	// profile is nil unless the cost depends on distance alone, and lies between that of the least and the greatest.
	profile distance.Profile
}

func newSource(t signedTable) source {
	s, greatest := source{signedTable: t, least: inf}, -inf
	for _, cost := range t.Cost {
		if cost == inf {
			s.forbids = true
		} else {
			s.least, greatest = min(s.least, t.sign*cost), max(greatest, t.sign*cost)
		}
	}
	if s.least == inf {
		s.least = 0
	}
	s.span = max(greatest-s.least, 0)
	profile := distance.ProfileOf(t.Cost, t.Rows, t.Cols, t.sign)
	if profile != nil && slices.Min(profile) == profile[0] && slices.Max(profile) == profile[len(profile)-1] {
		s.profile = profile
	}
	return s
}

// scaled returns a cost under the sign as an entry of the table set.
func (s *source) scaled(cost float64) float32 {
	if cost == s.least {
		return 0
	}
	return roundDown((cost - s.least) / s.span)
}

// roundDown returns the greatest float32 that is at most x, which is not negative.
func roundDown(x float64) float32 {
	rounded := float32(x)
	if float64(rounded) > x {
		return math.Float32frombits(math.Float32bits(rounded) - 1)
	}
	return rounded
}

// commonForm returns the fastest form that fits all the tables, and the greatest distance that its band must read.
func commonForm(sources []source, widestQuadraticBand int) (common form, reach int) {
	beforeTail, quadratic := 0, true
	for _, s := range sources {
		if s.profile == nil {
			return denseForm, 0
		}
		head, _ := s.profile.LinearTail(lanes)
		_, isQuadratic := s.profile.AsPowerLaw(2)
		reach, beforeTail, quadratic = max(reach, s.profile.Reach()), max(beforeTail, head), quadratic && isQuadratic
	}
	switch {
	case reach == 0:
		return pottsForm, 0
	case reach > widestQuadraticBand && quadratic:
		return quadraticForm, 0
	case beforeTail+2 < reach: // Extending a band takes one pass in each direction.
		return linearForm, beforeTail
	}
	return bandForm, reach
}

// newTableSet returns the tables with no ceiling yet. Source k becomes table k, or if they are dense 2k, and 2k + 1 is
// its transpose.
func newTableSet(sources []source, mostLabels, widestQuadraticBand int) tableSet {
	width := padded(mostLabels)
	t := tableSet{mostLabels: mostLabels}
	t.form, t.reach = commonForm(sources, widestQuadraticBand)
	t.guardWidth = padded(t.reach)
	if t.form == denseForm {
		t.tableSize, t.firstRow, t.rowStep = leadingEntries+mostLabels*width, leadingEntries, width
		t.entries = make([]float32, 2*len(sources)*t.tableSize)
	} else {
		t.tableSize, t.firstRow, t.rowStep = leadingEntries+2*width, leadingEntries+width, -1
		t.entries = make([]float32, len(sources)*t.tableSize)
	}
	for k := range sources {
		if t.form == denseForm {
			t.fillDense(int32(2*k), &sources[k])
		} else {
			t.fillProfile(int32(k), &sources[k])
		}
	}
	return t
}

func (t *tableSet) fillProfile(table int32, s *source) {
	entries := t.table(table)
	for k := range entries {
		d := max(k-t.firstRow, t.firstRow-k)
		entries[k] = s.scaled(s.profile[min(d, len(s.profile)-1)])
	}
	if t.form == linearForm && s.span > 0 {
		_, step := s.profile.LinearTail(lanes)
		entries[stepEntry] = roundDown(step / s.span)
	}
}

// fillDense fills a table and its transpose. The entries of labels that do not exist are the largest.
func (t *tableSet) fillDense(table int32, s *source) {
	both, largest := t.entries[int(table)*t.tableSize:][:2*t.tableSize], s.scaled(s.least+s.span)
	if s.forbids {
		largest = float32(inf)
	}
	for k := range both {
		both[k] = largest
	}
	for a := range s.Rows {
		for b, cost := range s.Cost[a*s.Cols:][:s.Cols] {
			entry := s.scaled(s.sign * cost)
			t.tableRow(table, a)[b], t.tableRow(table+1, b)[a] = entry, entry
		}
	}
}

// padded returns the least multiple of lanes that is at least n.
func padded(n int) int { return (n + lanes - 1) / lanes * lanes }
