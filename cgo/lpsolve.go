//go:build cgo && unix

package cgo

// #include "lpsolve.h"
import "C"

import (
	"context"
	"unsafe"
)

// LoadLPSolve is LoadHighs for lp_solve.
func LoadLPSolve(path string) ([]int32, error) {
	return openLibrary(path, 4, func(library unsafe.Pointer, version *C.int) *C.char { return C.lpsolve_bind(library, version) })
}

// LPSolve is a model in lp_solve.
type LPSolve struct{ Model }

// NewLPSolve returns a silent, empty model with room for the given size. It must be closed, even after an error.
func NewLPSolve(rows, columns int) (*LPSolve, error) {
	l := &LPSolve{newModel("lp_solve")}
	return l, l.check("creating a model", C.lpsolve_new(l.c, C.int(rows), C.int(columns)))
}

// SetMode calls lp_solve's function set_NAME, which must take an int.
func (l *LPSolve) SetMode(name string, mode int) error {
	return l.check("setting "+name, C.lpsolve_set_mode(l.c.solver, cString("set_"+name), C.int(mode)))
}

// SetTolerance calls lp_solve's function set_NAME, which must take a double.
func (l *LPSolve) SetTolerance(name string, tolerance float64) error {
	return l.check("setting "+name, C.lpsolve_set_tolerance(l.c.solver, cString("set_"+name), C.double(tolerance)))
}

// PrepareSearch makes branch and bound record its root bound and incumbents for Best, and prune the nodes that cannot
// improve on an incumbent by more than absoluteGap + relativeGap × |objective|.
func (l *LPSolve) PrepareSearch(absoluteGap, relativeGap float64) {
	C.lpsolve_prepare_search(l.c.solver, l.c, C.double(absoluteGap), C.double(relativeGap))
}

// SetInteger makes columns integer, and sets the objective's constant.
func (l *LPSolve) SetInteger(columns []int32, offset float64) error {
	return l.check("marking integer columns", C.lpsolve_set_integer(l.c.solver, C.int(len(columns)), ints(columns), C.double(offset)))
}

// Run solves the model until ctx ends, and returns lp_solve's status. It fills X if that is 0 or 1, and duals, which
// is empty for a MIP, if it is 0. Only one model may run at a time.
func (l *LPSolve) Run(ctx context.Context, duals []float64) int {
	l.watch(ctx)
	return int(C.lpsolve_run(l.c.solver, doubles(l.X), C.int(len(duals)), doubles(duals)))
}
