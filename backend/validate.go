package backend

import (
	"errors"
	"fmt"
	"math"
)

// ErrInvalid means that a program, or a change to one, is malformed.
var ErrInvalid = errors.New("invalid program")

// MaxEntry is the magnitude from which a matrix entry is refused.
const MaxEntry = 1e15

// Validator checks programs and changes to them, since the libraries accept a NaN and then report an optimum.
// Crossed bounds are valid, and make a program infeasible. The zero value is ready, and reuses its memory.
type Validator struct {
	seen  []uint64 // for each index, the last list that had it
	lists uint64
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Program checks a whole program.
func (v *Validator) Program(p *Program) error {
	n := len(p.Cost)
	if math.IsNaN(p.Offset) || math.IsInf(p.Offset, 0) {
		return invalid("the offset is %v", p.Offset)
	}
	if problem := v.indices(p.Integer, n); problem != "" {
		return invalid("integer columns: %s", problem)
	}
	return errors.Join(checkCosts(p.Cost, n), checkBounds("column", p.Lower, p.Upper, n),
		v.Rows(&p.Rows, n), v.hessian(&p.Hessian, n))
}

// Costs checks new costs for some of n columns.
func (v *Validator) Costs(columns []int32, cost []float64, n int) error {
	if problem := v.indices(columns, n); problem != "" {
		return invalid("columns: %s", problem)
	}
	return checkCosts(cost, len(columns))
}

// Bounds checks new bounds for some of n columns.
func (v *Validator) Bounds(columns []int32, lower, upper []float64, n int) error {
	if problem := v.indices(columns, n); problem != "" {
		return invalid("columns: %s", problem)
	}
	return checkBounds("listed column", lower, upper, len(columns))
}

// Rows checks rows over the given number of columns.
func (v *Validator) Rows(rows *Rows, columns int) error {
	return errors.Join(checkBounds("row", rows.Lower, rows.Upper, rows.Len()), v.sparse("row", &rows.Sparse, columns))
}

// Columns checks columns over the given number of rows.
func (v *Validator) Columns(columns *Columns, rows int) error {
	n := columns.Len()
	return errors.Join(checkCosts(columns.Cost, n), checkBounds("column", columns.Lower, columns.Upper, n),
		v.sparse("column", &columns.Sparse, rows))
}

// Deletion checks a list of some of n rows to delete.
func (v *Validator) Deletion(rows []int32, n int) error {
	if problem := v.indices(rows, n); problem != "" {
		return invalid("rows to delete: %s", problem)
	}
	for k := 1; k < len(rows); k++ {
		if rows[k] < rows[k-1] {
			return invalid("rows to delete: %d comes after %d", rows[k], rows[k-1])
		}
	}
	return nil
}

// indices says why list is not a set of indices below n, or returns "".
func (v *Validator) indices(list []int32, n int) string {
	if len(v.seen) < n {
		v.seen = append(v.seen, make([]uint64, n-len(v.seen))...)
	}
	v.lists++
	for _, i := range list {
		if i < 0 || int(i) >= n {
			return fmt.Sprintf("index %d is not in [0, %d)", i, n)
		}
		if v.seen[i] == v.lists {
			return fmt.Sprintf("index %d appears twice", i)
		}
		v.seen[i] = v.lists
	}
	return ""
}

func (v *Validator) sparse(kind string, s *Sparse, n int) error {
	if len(s.Index) != len(s.Value) {
		return invalid("%ss have %d indices and %d values", kind, len(s.Index), len(s.Value))
	}
	var start int32
	for k, end := range s.End {
		if end < start || int(end) > len(s.Index) {
			return invalid("%s %d ends at entry %d, outside [%d, %d]", kind, k, end, start, len(s.Index))
		}
		if problem := v.indices(s.Index[start:end], n); problem != "" {
			return invalid("%s %d: %s", kind, k, problem)
		}
		for _, value := range s.Value[start:end] {
			if !(math.Abs(value) < MaxEntry) {
				return invalid("%s %d has the entry %v", kind, k, value)
			}
		}
		start = end
	}
	if int(start) != len(s.Index) {
		return invalid("%s %d is not finished", kind, s.Len())
	}
	return nil
}

func (v *Validator) hessian(h *Sparse, n int) error {
	if h.Len() != 0 && h.Len() != n {
		return invalid("the Hessian has %d columns, not %d", h.Len(), n)
	}
	if err := v.sparse("Hessian column", h, n); err != nil {
		return err
	}
	for j := range h.Len() {
		index, _ := h.Vector(j)
		for _, i := range index {
			if int(i) < j {
				return invalid("Hessian column %d has an entry above the diagonal", j)
			}
		}
	}
	return nil
}

func checkCosts(cost []float64, n int) error {
	if len(cost) != n {
		return invalid("%d costs for %d columns", len(cost), n)
	}
	for j, c := range cost {
		if !(math.Abs(c) <= math.MaxFloat64) {
			return invalid("cost %d is %v", j, c)
		}
	}
	return nil
}

func checkBounds(kind string, lower, upper []float64, n int) error {
	if len(lower) != n || len(upper) != n {
		return invalid("%d lower and %d upper bounds for %d %ss", len(lower), len(upper), n, kind)
	}
	for k := range lower {
		if !(lower[k] <= math.MaxFloat64 && upper[k] >= -math.MaxFloat64) {
			return invalid("%s %d has the bounds [%v, %v]", kind, k, lower[k], upper[k])
		}
	}
	return nil
}
