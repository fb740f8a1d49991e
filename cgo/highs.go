//go:build cgo && unix

package cgo

// #include "highs.h"
import "C"

import (
	"context"
	"unsafe"

	"mrfopt/backend"
)

// LoadHighs makes the library at path the one in use, and returns its version. It must not be called once a model exists.
func LoadHighs(path string) ([]int32, error) {
	return openLibrary(path, 3, func(library unsafe.Pointer, version *C.int) *C.char { return C.highs_bind(library, version) })
}

// Highs is an instance of HiGHS.
type Highs struct{ Model }

// NewHighs returns a silent instance with no model.
func NewHighs() *Highs {
	h := &Highs{newModel("HiGHS")}
	C.highs_new(h.c)
	return h
}

// Clear removes the model and keeps the options.
func (h *Highs) Clear() error {
	h.unwatch()
	return h.check("clearing the model", C.highs_clear(h.c))
}

// SetOption sets an option of any type from its text.
func (h *Highs) SetOption(name, value string) error {
	return h.check("setting "+name, C.highs_set_option(h.c, cString(name), cString(value)))
}

// OptionNames lists HiGHS's options.
func (h *Highs) OptionNames() []string {
	names := make([]string, C.highs_option_count(h.c))
	for k := range names {
		name := C.highs_option_name(h.c, C.int(k))
		names[k] = C.GoString(name)
		C.free(unsafe.Pointer(name))
	}
	return names
}

// Pass copies a program into the instance.
func (h *Highs) Pass(p *backend.Program) error {
	h.fit(p)
	return h.check("reading the model", C.highs_pass(h.c, C.double(p.Offset), doubles(p.Cost), doubles(p.Lower), doubles(p.Upper),
		ints(integrality(p)), doubles(p.Rows.Lower), doubles(p.Rows.Upper), h.vectors(&p.Rows.Sparse), new(Model).vectors(&p.Hessian)))
}

// HighsOutcome is how a run ended.
type HighsOutcome struct {
	// Status is HiGHS's model status.
	Status int
	// Failed means that the run ended in an error.
	Failed bool
	// Feasible means that X holds a feasible point, and HasDuals that Duals was filled.
	Feasible, HasDuals bool
	Pivots             int
}

// Run solves the model, asking HiGHS to stop when ctx ends.
func (h *Highs) Run(ctx context.Context) HighsOutcome {
	const feasible = 2
	h.watch(ctx)
	o := C.highs_run(h.c, doubles(h.X), doubles(h.Duals))
	return HighsOutcome{Status: int(o.status), Failed: o.result < 0, Feasible: o.primal == feasible, HasDuals: o.dual != 0, Pivots: int(o.pivots)}
}

// HighsBasis is HiGHS's status of each column and row.
type HighsBasis struct{ Columns, Rows []int32 }

// State copies out whatever point, duals and basis the last run left, also after a failure.
func (h *Highs) State(x, duals []float64, basis HighsBasis) {
	C.highs_get_state(h.c, doubles(x), doubles(duals), ints(basis.Columns), ints(basis.Rows))
}

// SetState makes the next run of a QP start from the point and the basis.
func (h *Highs) SetState(x []float64, basis HighsBasis) error {
	return h.check("setting the start", C.highs_set_state(h.c, doubles(x), ints(basis.Columns), ints(basis.Rows)))
}

// MIPBound returns the lower bound that the last run proved on a MIP.
func (h *Highs) MIPBound() float64 { return float64(C.highs_mip_bound(h.c)) }
