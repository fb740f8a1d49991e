//go:build cgo && unix

package cgo

// #include "scip.h"
import "C"

import (
	"context"
	"math"
	"strconv"
	"unsafe"

	"mrfopt/backend"
)

// LoadSCIP is LoadHighs for SCIP.
func LoadSCIP(path string) ([]int32, error) {
	return openLibrary(path, 3, func(library unsafe.Pointer, version *C.int) *C.char { return C.scip_bind(library, version) })
}

// SCIPLP is a model in the LP solver that SCIP was built with.
type SCIPLP struct{ Model }

// NewSCIPLP returns a silent, empty LP. It must be closed, even after an error.
func NewSCIPLP() (*SCIPLP, error) {
	s := &SCIPLP{newModel("SCIP")}
	return s, s.check("creating an LP", C.lpi_new(s.c))
}

// Run runs the dual or the primal simplex method until ctx ends.
func (s *SCIPLP) Run(ctx context.Context, primal bool, cutoff float64, iterations int) (backend.Solution, error) {
	s.watch(ctx)
	var pivots C.int
	status := C.lpi_run(s.c, C.bool(primal), C.double(cutoff), C.int(iterations), &pivots, doubles(s.X), doubles(s.Duals))
	stop := [...]backend.Stop{
		C.LPI_OPTIMAL: backend.Optimal, C.LPI_INFEASIBLE: backend.Infeasible, C.LPI_UNBOUNDED: backend.Unbounded,
		C.LPI_CUT_OFF: backend.CutOff, C.LPI_ITERATIONS: backend.Iterations, C.LPI_STOPPED: backend.Cancelled,
	}[status]
	return backend.Solution{Stop: stop, X: s.X, Duals: s.Duals, Pivots: int(pivots)}, s.check("solving an LP", status)
}

// SCIP is an instance of SCIP's solver of MIPs. It takes no changes.
type SCIP struct{ Model }

// NewSCIP returns a silent instance with no model. It must be closed, even after an error.
func NewSCIP() (*SCIP, error) {
	s := &SCIP{newModel("SCIP")}
	return s, s.check("creating an instance", C.scip_new(s.c))
}

// SetOption sets a parameter of any type from its text.
func (s *SCIP) SetOption(name, text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		number = math.NaN()
	}
	if on, err := strconv.ParseBool(text); err == nil {
		number = map[bool]float64{true: 1}[on]
	}
	return s.check("setting "+name, C.scip_set_option(s.c, cString(name), cString(text), C.double(number)))
}

// OptionNames lists SCIP's parameters.
func (s *SCIP) OptionNames() (names []string) {
	for name := C.scip_option_name(s.c, 0); name != nil; name = C.scip_option_name(s.c, C.int(len(names))) {
		names = append(names, C.GoString(name))
	}
	return names
}

// Pass copies a program into the instance.
func (s *SCIP) Pass(p *backend.Program) error {
	s.fit(p)
	return s.check("reading the model", C.scip_pass(s.c, C.double(p.Offset), doubles(p.Cost), doubles(p.Lower), doubles(p.Upper),
		ints(integrality(p)), doubles(p.Rows.Lower), doubles(p.Rows.Upper), s.vectors(&p.Rows.Sparse)))
}

// Run solves the program until ctx ends, and returns SCIP's status. Best then has the answer.
func (s *SCIP) Run(ctx context.Context) int {
	s.watch(ctx)
	return int(C.scip_run(s.c))
}
