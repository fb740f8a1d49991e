package data

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/samber/lo"

	"mrfopt/internal/exchange/files"
)

// Grid is a whole table, for those who read it by columns and write its rows back.
type Grid struct {
	sheet *sheet
	name  string
	// cells holds the rows one after another, and lines has the number of each one's line.
	cells []string
	lines []int
}

// ReadGrid reads a table, which may be compressed. Its header is the line that has the most of the wanted columns.
func ReadGrid(r io.Reader, name string, wanted []string) (*Grid, error) {
	g := &Grid{name: name}
	return g, new(Set).parse(r, name, func(text []byte) error {
		s, err := openSheet(string(text), wanted, new(Columns))
		if err != nil {
			return err
		}
		width := len(s.names)
		rows := min(strings.Count(s.body, "\n"), len(s.body)/width) + 1
		g.sheet, g.cells, g.lines = s, make([]string, 0, rows*width), make([]int, 0, rows)
		for s.next() {
			g.cells, g.lines = append(g.cells, s.row[:min(len(s.row), width)]...), append(g.lines, s.records.line)
			g.cells = append(g.cells, make([]string, len(g.lines)*width-len(g.cells))...)
		}
		return s.err
	})
}

// Has reports whether there is such a column, in any letter case.
func (g *Grid) Has(column string) bool { return g.sheet.has(column) }

// Place names a row, counted from 0, in messages.
func (g *Grid) Place(row int) string { return fmt.Sprintf("%s: line %d", g.name, g.lines[row]) }

// Numbers returns a column, with NaN for its missing values.
func (g *Grid) Numbers(column string) ([]float64, error) {
	return readColumn(g, column, (*sheet).number)
}

// Names returns a column of labels or ids, with nothing for its missing values.
func (g *Grid) Names(column string) ([]string, error) {
	return readColumn(g, column, func(s *sheet, place int) string { return s.naming.className(s.name(place)) })
}

func readColumn[T any](g *Grid, column string, read func(*sheet, int) T) ([]T, error) {
	s, values := *g.sheet, make([]T, len(g.lines))
	s.records = new(records)
	place := s.column(column)
	for row := 0; row < len(values) && s.err == nil; row++ {
		s.row, s.records.line = g.row(row), g.lines[row]
		values[row] = read(&s, place)
	}
	if s.err != nil {
		return nil, fmt.Errorf("%s: %w", g.name, s.err)
	}
	return values, nil
}

func (g *Grid) row(k int) []string { return g.cells[k*len(g.sheet.names):][:len(g.sheet.names)] }

// Column is a column to be written.
type Column struct {
	Name string
	Cell func(row int) string
}

// WriteTable writes a header and so many rows. A cell that a spreadsheet would run as a formula stays text.
func WriteTable(w io.Writer, separator rune, rows int, columns []Column) error {
	out, cells := csv.NewWriter(w), lo.Map(columns, func(c Column, _ int) string { return files.AsText(c.Name) })
	out.Comma = separator
	for row := 0; out.Write(cells) == nil && row < rows; row++ {
		for k, column := range columns {
			cells[k] = files.AsText(column.Cell(row))
		}
	}
	out.Flush()
	return out.Error()
}

// Write writes the table with more columns. It keeps its separator, unless that does not suit the extension of the file.
// A column of its own that has the name of a new one is kept, with "input_" before its name.
func (g *Grid) Write(w io.Writer, ext string, more []Column) error {
	isNew := among(lo.Map(more, func(c Column, _ int) string { return c.Name }))
	own := lo.Map(g.sheet.spelled, func(name string, k int) Column {
		for renamed := false; isNew(name) || renamed && g.Has(name); renamed = true {
			name = "input_" + name
		}
		return Column{name, func(row int) string { return g.row(row)[k] }}
	})
	separator := g.sheet.separator
	if ext == ".tsv" {
		separator = '\t'
	} else if ext == ".csv" && separator != ';' {
		separator = ','
	}
	return WriteTable(w, separator, len(g.lines), append(own, more...))
}
