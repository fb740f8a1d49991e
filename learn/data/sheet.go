package data

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// titleLines is how far down the header may be.
const titleLines = 50

// sheet is a CSV or TSV file, read a row at a time.
type sheet struct {
	reader *csv.Reader
	// header holds the columns' names in lower case, and above counts the lines before it.
	header []string
	above  int
	places map[string]int
	row    []string
	// err is the first fault in the cells that were asked for.
	err error
}

func columnName(cell string) string { return strings.ToLower(Fold(cell)) }

func newReader(text []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return r
}

// openSheet takes as the header the first line, under any separator, that has the most of the wanted columns.
func openSheet(text []byte, wanted []string) (*sheet, error) {
	best, bestScore, rest := new(sheet), -1, text
	for above := 0; above < titleLines && len(rest) > 0; above++ {
		line, next, _ := bytes.Cut(rest, []byte("\n"))
		for _, separator := range ",\t;|" {
			if bytes.Count(line, []byte{byte(separator)}) >= MaxColumns {
				return nil, fmt.Errorf("line %d: it has more than %d columns", above+1, MaxColumns)
			}
			cells, _ := newReader(line, separator).Read() // a line that cannot be split has no cells, and is no header
			s := &sheet{above: above, places: map[string]int{}}
			for k, cell := range cells {
				s.header = append(s.header, columnName(cell))
				s.places[s.header[k]] = k
			}
			score := 0
			for _, name := range wanted {
				if s.has(name) {
					score++
				}
			}
			if score > bestScore || score == bestScore && len(s.places) > len(best.places) && (score == 0 || above == best.above) {
				best, bestScore, s.reader = s, score, newReader(rest, separator)
			}
		}
		rest = next
	}
	if _, err := best.reader.Read(); err != nil {
		return nil, fmt.Errorf("no header: %w", err)
	}
	return best, nil
}

func (s *sheet) has(name string) bool {
	_, found := s.places[columnName(name)]
	return found && name != ""
}

// column returns the place of a column, or −1 if the name is empty.
func (s *sheet) column(name string) int {
	place := s.places[columnName(name)]
	switch {
	case name == "" || s.err != nil:
		return -1
	case !s.has(name):
		s.err = fmt.Errorf("there is no column %q; line %d, taken as the header, has %.300s", name, s.above+1, fmt.Sprintf("%q", s.header))
		return -1
	case len(s.places) < len(s.header) && slices.Index(s.header, s.header[place]) != place:
		s.err = fmt.Errorf("line %d: two columns are named %q", s.above+1, name)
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
	places := make([]int, len(names))
	for k, name := range names {
		places[k] = s.column(name)
	}
	return places
}

// next moves to the next row that is neither empty nor the header again. At the end, or after a fault, it returns false.
func (s *sheet) next() bool {
	for s.err == nil {
		row, err := s.reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			s.err = fmt.Errorf("line %d: %w", s.above+fault.StartLine, fault.Err)
		}
		if s.row = row; err != nil {
			return false
		}
		filled := 0
		for k := range row {
			if row[k] = strings.TrimSpace(row[k]); row[k] != "" {
				filled = k + 1
			}
		}
		switch {
		case filled == 0 || slices.EqualFunc(row, s.header, strings.EqualFold):
		case filled > len(s.header) || len(row) < len(s.header) && slices.ContainsFunc(s.header[len(row):], isNamed):
			s.fail(-1, fmt.Errorf("it has %d cells, but the header has %d", len(row), len(s.header)))
		default:
			return true
		}
	}
	return false
}

func isNamed(column string) bool { return column != "" }

// fail records a fault of the current row, in the column unless that is −1.
func (s *sheet) fail(column int, err error) {
	if s.err != nil {
		return
	}
	if column >= 0 {
		err = fmt.Errorf("column %s: %w", s.header[column], err)
	}
	line, _ := s.reader.FieldPos(0)
	s.err = fmt.Errorf("line %d: %w", s.above+line, err)
}

func (s *sheet) text(column int) string {
	if column < 0 {
		return ""
	}
	return s.row[column]
}

// number returns NaN for a missing value. A comma is a decimal mark only where semicolons part the cells.
func (s *sheet) number(column int) float64 {
	cell := s.text(column)
	if s.reader.Comma == ';' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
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

// key returns the folded cells of the columns as one string. None may be empty.
func (s *sheet) key(columns []int) string {
	key := ""
	for _, column := range columns {
		if s.row[column] == "" {
			s.fail(column, errors.New("it is empty; every row must name its frame"))
		}
		key += Fold(s.row[column]) + "\x00"
	}
	return key
}
