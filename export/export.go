// Package export writes programs in the file formats that other solvers read, and reads their solutions.
//
// Readers disagree on the sign of an objective's constant, so it is written as the cost of a column named "offset",
// which is fixed at 1. Numbers keep every digit.
package export

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/formulation"
)

// Format names a file format.
type Format string

// The formats.
const (
	MPS Format = "mps" // free MPS, with a QUADOBJ section for a QP
	LP  Format = "lp"  // the LP format of CPLEX, Gurobi, Xpress and HiGHS
)

// Formats lists every format.
func Formats() []Format { return []Format{MPS, LP} }

const offsetName = "offset"

// Write writes p. The names must differ from each other and from "offset" and "cost", start with a letter other than e,
// and hold only letters, digits and underscores.
func Write(w io.Writer, p *backend.Program, names formulation.Names, format Format) error {
	if err := driver.Validate(p); err != nil {
		return err
	}
	if len(names.Columns) != len(p.Cost) || len(names.Rows) != p.Rows.Len() {
		return fmt.Errorf("%d and %d names for %d columns and %d rows", len(names.Columns), len(names.Rows), len(p.Cost), p.Rows.Len())
	}
	out := &writer{Writer: bufio.NewWriterSize(w, 1<<18), Program: p, names: names.Columns, rowNames: names.Rows}
	switch format {
	case MPS:
		out.writeMPS()
	case LP:
		out.writeLP()
	default:
		return fmt.Errorf("unknown format %q; the formats are %v", format, Formats())
	}
	return out.Flush()
}

type writer struct {
	*bufio.Writer
	*backend.Program
	names, rowNames []string
	terms           int // on the current line of an LP file
}

// put writes the words. The first error comes back from Flush.
func (w *writer) put(words ...string) {
	for _, word := range words {
		_, _ = w.WriteString(word)
	}
}

// number is short for the small whole numbers that most entries are; they include −0, which becomes 0.
func number(x float64) string {
	whole := int8(x)
	if float64(whole) == x {
		return strconv.Itoa(int(whole))
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

func finite(x float64) bool { return !math.IsInf(x, 0) }

// quadratic yields the entries of the Hessian's lower triangle, by the names of their column and row.
func (w *writer) quadratic(yield func(column, row string, value float64)) {
	for j := range w.Hessian.Len() {
		index, value := w.Hessian.Vector(j)
		for e, i := range index {
			yield(w.names[j], w.names[i], value[e])
		}
	}
}
