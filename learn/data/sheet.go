package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// sheet is a CSV or TSV file, read a row at a time.
type sheet struct {
	*header
	records *records
	// naming says how the cells that are names compare.
	naming *Columns
	row    []string
	// err is the first fault in the cells that were asked for.
	err error
}

func openSheet(text string, wanted []string, naming *Columns) (*sheet, error) {
	h, err := findHeader(text, wanted)
	if err != nil {
		return nil, err
	}
	if hasRowNames(h.body, h.separator, len(h.names)) {
		h.setNames(slices.Insert(h.spelled, 0, ""))
	}
	above := strings.Count(text[:len(text)-len(h.body)], "\n")
	return &sheet{header: h, naming: naming, records: newRecords(h.body, h.separator, len(h.names), above)}, nil
}

// column returns the place of a column, or −1 if the name is empty.
func (s *sheet) column(name string) int {
	place := s.places[columnName(name)]
	switch {
	case name == "" || s.err != nil:
		return -1
	case !s.has(name):
		s.err = fmt.Errorf("there is no column %q; line %d, taken as the header, has %.300s", name, s.line, fmt.Sprintf("%q", s.names))
		return -1
	case len(s.places) < len(s.names) && slices.Index(s.names, s.names[place]) != place:
		s.err = fmt.Errorf("line %d: two columns are named %q", s.line, name)
	}
	return place
}

// optional is column, but gives −1 if the column is absent.
func (s *sheet) optional(name string) int {
	if !s.has(name) {
		return -1
	}
	return s.column(name)
}

func (s *sheet) columns(names []string) []int {
	return lo.Map(names, func(name string, _ int) int { return s.column(name) })
}

// next moves to the next row that is not empty, a comment or the header again. At the end, or after a fault, it returns
// false. A line that starts with "# " is a comment only if it does not fit the header, since a value may start so too.
func (s *sheet) next() bool {
	for s.err == nil {
		if s.row, s.err = s.records.read(); s.row == nil {
			return false
		}
		fits := filled(s.row) <= len(s.names) && len(s.row) >= filled(s.names)
		switch {
		case filled(s.row) == 0 || s.repeatsHeader():
		case fits:
			return true
		case !isComment(s.row[0]):
			s.fail(-1, fmt.Errorf("it has %d cells, but the header has %d", len(s.row), len(s.names)))
		}
	}
	return false
}

func (s *sheet) repeatsHeader() bool {
	return slices.EqualFunc(s.row, s.names, func(cell, name string) bool {
		return strings.EqualFold(strings.TrimLeft(cell, "# "), strings.TrimLeft(name, "# "))
	})
}

// fail records a fault of the current row, in the column unless that is −1.
func (s *sheet) fail(column int, err error) {
	if s.err != nil {
		return
	}
	if column >= 0 {
		err = fmt.Errorf("column %s: %w", s.names[column], err)
	}
	s.err = fmt.Errorf("line %d: %w", s.records.line, err)
}

func (s *sheet) text(column int) string {
	if column < 0 {
		return ""
	}
	return s.row[column]
}

// pointed returns a cell with a point for its decimal comma. A comma is one only where semicolons part the cells.
func (s *sheet) pointed(column int) string {
	if s.separator != ';' {
		return s.text(column)
	}
	return strings.Replace(s.text(column), ",", ".", 1)
}

// name returns a cell that holds a label or an id, with a decimal point if it is a number.
func (s *sheet) name(column int) string {
	cell, pointed := s.text(column), s.pointed(column)
	if pointed == cell || s.naming.Version1Names {
		return cell
	}
	if _, err := number(pointed); err != nil {
		return cell
	}
	return pointed
}

// number returns NaN for a missing value.
func (s *sheet) number(column int) float64 {
	if column < 0 {
		return math.NaN()
	}
	cell := s.pointed(column)
	x, err := number(cell)
	switch {
	case err == nil:
		return x
	case missing(cell):
		return math.NaN()
	case strings.EqualFold(cell, "true"):
		return 1
	case strings.EqualFold(cell, "false"):
		return 0
	case strings.Contains(s.text(column), ","):
		err = fmt.Errorf("%.40q is ambiguous; write numbers with a decimal point and no commas", s.text(column))
	}
	s.fail(column, err)
	return 0
}

// required is number for a value that may not be missing.
func (s *sheet) required(column int) float64 {
	x := s.number(column)
	if math.IsNaN(x) {
		s.fail(column, errors.New("the value is missing"))
	}
	return x
}

// key returns the ids in the columns as one string. None may be empty.
func (s *sheet) key(columns []int) string {
	key := ""
	for _, column := range columns {
		if s.row[column] == "" {
			s.fail(column, errors.New("it is empty; every row must name its frame"))
		}
		key += s.naming.id(s.name(column)) + "\x00"
	}
	return key
}
