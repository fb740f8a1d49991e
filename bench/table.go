package bench

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"mrfopt/internal/exchange/chart"
)

// Table is a report. Its rows are as long as its header.
type Table struct {
	Header []string
	Rows   [][]Cell
}

// Cell is a value of a table, in full for files and in short for people. A missing number is empty in full.
type Cell struct {
	Full, Short string
	// Class and Note are its style and a remark under it, on the HTML page.
	Class, Note string
}

// text keeps a user's words from running as a spreadsheet's formula, or controlling a terminal.
func text[T ~string](words T) Cell {
	full := string(words)
	trimmed := strings.TrimSpace(full)
	if trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
		full = "'" + full
	}
	return Cell{Full: full, Short: chart.Text(string(words))}
}

func whole(n int) Cell { return Cell{Full: strconv.Itoa(n), Short: strconv.Itoa(n)} }

// number shows people about the given count of digits, and no exponent for a number of ordinary size.
func number(x float64, digits int) Cell {
	if !finite(x) {
		return Cell{Short: "-"}
	}
	x += 0 // −0 becomes 0.
	short := strconv.FormatFloat(x, 'g', digits, 64)
	size := math.Abs(x)
	if size >= math.Pow10(digits)-1 && size < 1e9 {
		short = strconv.FormatFloat(x, 'f', 0, 64)
	}
	return Cell{Full: strconv.FormatFloat(x, 'g', -1, 64), Short: short}
}

// percent is a percentage, in which people are not shown rounding error.
func percent(x float64) Cell {
	cell := number(x, 3)
	if math.Abs(x) < 1e-4 {
		cell.Short = "0"
	}
	return cell
}

func (t *Table) add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

func (t *Table) records(show func(Cell) string) [][]string {
	records := [][]string{t.Header}
	for _, row := range t.Rows {
		record := make([]string, len(row))
		for k, cell := range row {
			record[k] = show(cell)
		}
		records = append(records, record)
	}
	return records
}

// WriteCSV writes the table in full.
func (t *Table) WriteCSV(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(t.records(func(c Cell) string { return c.Full }))
}

// WriteText writes the table in aligned columns.
func (t *Table) WriteText(w io.Writer) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, record := range t.records(func(c Cell) string { return c.Short }) {
		fmt.Fprintln(aligned, strings.Join(record, "\t"))
	}
	return aligned.Flush()
}
