//go:build cgo && unix

package cgo

// #include "glue.h"
import "C"

import (
	"context"
	"fmt"
	"io"
	runtimecgo "runtime/cgo"

	"mrfopt/backend"
	"mrfopt/internal/base/buffer"
)

// Model is a program inside a library. It has the methods of a driver.Engine but Solve, and that of a driver.Watcher.
type Model struct {
	// X and Duals have a place for each column and row, for the library to fill.
	X, Duals []float64
	// Entries counts all that the matrix has ever held.
	Entries int

	// c lives in C memory, so that the solvers' callbacks enter Go only to write a log.
	c       *C.model
	library string
	start   []int32
	// done belongs to the context being watched. The watch outlasts a solve, since the next has the same context.
	done    <-chan struct{}
	release func()
}

func newModel(library string) Model {
	return Model{Duals: []float64{}, c: C.model_new(), library: library}
}

// check turns the result of a C function, which is 0 on failure, into an error.
func (m *Model) check(action string, ok C.int) error {
	if ok == 0 {
		return fmt.Errorf("%s failed at %s", m.library, action)
	}
	return nil
}

// vectors returns s as C reads it. The result is valid until the next call.
func (m *Model) vectors(s *backend.Sparse) C.vectors {
	m.start = append(append(m.start[:0], 0), s.End...)
	return C.vectors{C.int(s.Len()), C.int(len(s.Index)), ints(m.start), ints(s.Index), doubles(s.Value)}
}

// fit gives the model the size of p.
func (m *Model) fit(p *backend.Program) {
	m.X, m.Duals, m.Entries = make([]float64, len(p.Cost)), make([]float64, p.Rows.Len()), len(p.Rows.Index)
	m.c.columns = C.int(len(p.Cost))
}

// SetCosts changes the costs of columns.
func (m *Model) SetCosts(columns []int32, cost []float64) error {
	return m.check("changing costs", C.model_set_costs(m.c, C.int(len(columns)), ints(columns), doubles(cost)))
}

// SetBounds changes the bounds of columns.
func (m *Model) SetBounds(columns []int32, lower, upper []float64) error {
	return m.check("changing bounds", C.model_set_bounds(m.c, C.int(len(columns)), ints(columns), doubles(lower), doubles(upper)))
}

// AddRows appends rows.
func (m *Model) AddRows(rows *backend.Rows) error {
	m.Duals, m.Entries = buffer.Resized(m.Duals, len(m.Duals)+rows.Len()), m.Entries+len(rows.Index)
	return m.check("adding rows", C.model_add_rows(m.c, doubles(rows.Lower), doubles(rows.Upper), m.vectors(&rows.Sparse)))
}

// AddColumns appends columns.
func (m *Model) AddColumns(c *backend.Columns) error {
	m.X, m.Entries = buffer.Resized(m.X, len(m.X)+c.Len()), m.Entries+len(c.Index)
	return m.check("adding columns", C.model_add_columns(m.c, doubles(c.Cost), doubles(c.Lower), doubles(c.Upper), m.vectors(&c.Sparse)))
}

// DeleteRows removes rows, given in increasing order.
func (m *Model) DeleteRows(rows []int32) error {
	m.Duals = m.Duals[:len(m.Duals)-len(rows)]
	return m.check("deleting rows", C.model_delete_rows(m.c, C.int(len(rows)), ints(rows)))
}

// Best returns a MIP's incumbent, or nil, and its bound so far. It may be called while the MIP is being solved.
func (m *Model) Best() (x []float64, bound float64) {
	x = make([]float64, len(m.X))
	if C.model_best(m.c, doubles(x), (*C.double)(&bound)) == 0 {
		x = nil
	}
	return x, bound
}

// Close destroys the model.
func (m *Model) Close() error {
	m.unwatch()
	log := runtimecgo.Handle(m.c.log)
	C.model_free(m.c)
	if log != 0 {
		log.Delete()
	}
	return nil
}

// StartLog sends the solver's log to w from now on, unless that is nil. It is called at most once.
func (m *Model) StartLog(w io.Writer) {
	if w != nil {
		C.model_start_log(m.c, C.uintptr_t(runtimecgo.NewHandle(w)))
	}
}

// watch makes solves stop when ctx ends.
func (m *Model) watch(ctx context.Context) {
	if ctx.Done() == m.done {
		return
	}
	m.unwatch()
	c, raised := m.c, make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		C.model_stop(c, 1)
		close(raised)
	})
	m.done = ctx.Done()
	m.release = func() {
		if !stop() {
			<-raised
			C.model_stop(c, 0)
		}
	}
}

func (m *Model) unwatch() {
	if m.release != nil {
		m.release()
	}
	m.done, m.release = nil, nil
}
