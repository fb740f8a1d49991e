//go:build cgo && unix

package cgo

// #include "highs.h"
import "C"

import (
	"context"
	"fmt"
	"io"
	"unsafe"
)

// HighsBuild describes a HiGHS library.
type HighsBuild struct {
	Major, Minor, Patch int
	// IntSize is the size of its integers in bytes. The bindings need 4.
	IntSize int
}

// LoadHighs makes the library at path the one in use. It must not be called once an instance exists.
func LoadHighs(path string) (HighsBuild, error) {
	if err := openLibrary(path, func(library unsafe.Pointer) *C.char { return C.highs_bind(library) }); err != nil {
		return HighsBuild{}, err
	}
	b := C.highs_describe()
	return HighsBuild{int(b.major), int(b.minor), int(b.patch), int(b.int_size)}, nil
}

// Highs is an instance of HiGHS.
type Highs struct {
	monitor
	h     *C.highs_instance
	start []int32
}

// NewHighs returns a silent instance with no model.
func NewHighs() *Highs {
	m := newMonitor()
	return &Highs{monitor: m, h: C.highs_new(m.c)}
}

// Free destroys the instance.
func (h *Highs) Free() {
	C.highs_free(h.h)
	h.free()
}

// Clear removes the model and keeps the options.
func (h *Highs) Clear() error {
	h.unwatch()
	return highsError("clearing the model", C.highs_clear(h.h))
}

// highsError turns a status into an error. A warning is not one.
func highsError(action string, status C.int) error {
	if status < 0 {
		return fmt.Errorf("HiGHS failed at %s", action)
	}
	return nil
}

// SetOption sets an option of any type from its text.
func (h *Highs) SetOption(name, value string) error {
	return highsError("setting "+name, C.highs_set_option(h.h, cString(name), cString(value)))
}

// OptionNames lists HiGHS's options.
func (h *Highs) OptionNames() []string {
	names := make([]string, C.highs_option_count(h.h))
	for k := range names {
		name := C.highs_option_name(h.h, C.int(k))
		names[k] = C.GoString(name)
		C.free(unsafe.Pointer(name))
	}
	return names
}

// StartLog sends HiGHS's log to w from now on.
func (h *Highs) StartLog(w io.Writer) error {
	h.logTo(w)
	return highsError("starting its log", C.highs_start_log(h.h))
}

// Pass copies a model into the instance.
func (h *Highs) Pass(m *Model) error {
	var integrality []int32
	if len(m.Integer) > 0 {
		integrality = make([]int32, len(m.Cost))
		for _, j := range m.Integer {
			integrality[j] = 1
		}
	}
	h.start = m.Rows.starts(h.start)
	return highsError("reading the model", C.highs_pass(h.h, C.double(m.Offset),
		C.int(len(m.Cost)), doubles(m.Cost), doubles(m.Lower), doubles(m.Upper), ints(integrality),
		C.int(len(m.RowLower)), doubles(m.RowLower), doubles(m.RowUpper),
		C.int(len(m.Rows.Index)), ints(h.start), ints(m.Rows.Index), doubles(m.Rows.Value),
		C.int(len(m.Hessian.Index)), ints(m.Hessian.starts(nil)), ints(m.Hessian.Index), doubles(m.Hessian.Value)))
}

// SetCosts changes the costs of columns.
func (h *Highs) SetCosts(columns []int32, cost []float64) error {
	return highsError("changing costs", C.highs_set_costs(h.h, C.int(len(columns)), ints(columns), doubles(cost)))
}

// SetBounds changes the bounds of columns.
func (h *Highs) SetBounds(columns []int32, lower, upper []float64) error {
	return highsError("changing bounds",
		C.highs_set_bounds(h.h, C.int(len(columns)), ints(columns), doubles(lower), doubles(upper)))
}

// AddRows appends rows.
func (h *Highs) AddRows(lower, upper []float64, v Vectors) error {
	h.start = v.starts(h.start)
	return highsError("adding rows", C.highs_add_rows(h.h, C.int(len(lower)), doubles(lower), doubles(upper),
		C.int(len(v.Index)), ints(h.start), ints(v.Index), doubles(v.Value)))
}

// AddColumns appends columns.
func (h *Highs) AddColumns(cost, lower, upper []float64, v Vectors) error {
	h.start = v.starts(h.start)
	return highsError("adding columns", C.highs_add_columns(h.h, C.int(len(cost)), doubles(cost), doubles(lower),
		doubles(upper), C.int(len(v.Index)), ints(h.start), ints(v.Index), doubles(v.Value)))
}

// DeleteRows removes rows, given in increasing order.
func (h *Highs) DeleteRows(rows []int32) error {
	return highsError("deleting rows", C.highs_delete_rows(h.h, C.int(len(rows)), ints(rows)))
}

// HighsOutcome is how a run ended.
type HighsOutcome struct {
	// Status is HiGHS's model status.
	Status int
	// Failed means that the run ended in an error.
	Failed bool
	// Feasible means that x holds a feasible point, and HasDuals that duals was filled.
	Feasible, HasDuals bool
	Pivots             int
}

// Run solves the model, asking HiGHS to stop when ctx ends. x and duals have a place for each column and row.
func (h *Highs) Run(ctx context.Context, x, duals []float64) HighsOutcome {
	const feasible = 2
	h.watch(ctx)
	o := C.highs_run(h.h, doubles(x), doubles(duals))
	return HighsOutcome{Status: int(o.status), Failed: o.result < 0, Feasible: o.primal == feasible, HasDuals: o.dual != 0, Pivots: int(o.pivots)}
}

// HighsBasis is HiGHS's status of each column and row.
type HighsBasis struct{ Columns, Rows []int32 }

// State copies out whatever point, duals and basis the last run left, also after a failure.
func (h *Highs) State(x, duals []float64, basis HighsBasis) {
	C.highs_get_state(h.h, doubles(x), doubles(duals), ints(basis.Columns), ints(basis.Rows))
}

// SetState makes the next run of a QP start from the point and the basis.
func (h *Highs) SetState(x []float64, basis HighsBasis) error {
	return highsError("setting the start", C.highs_set_state(h.h, doubles(x), ints(basis.Columns), ints(basis.Rows)))
}

// MIPBound returns the lower bound that the last run proved on a MIP.
func (h *Highs) MIPBound() float64 { return float64(C.highs_mip_bound(h.h)) }
