package backendtest

import (
	"errors"
	"math"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/native"
)

// The driver answers these before any solver is reached, so one backend stands for all.
var anyBackend = native.Backend{}

func TestTheDriverRefusesInvalidInput(t *testing.T) {
	nan := math.NaN()
	entries := func(value float64, index ...int32) (rows backend.Rows) {
		for _, j := range index {
			rows.Put(j, value)
		}
		rows.Add(0, 1)
		return rows
	}
	for name, spoil := range map[string]func(*backend.Program){
		"NaN cost":       func(p *backend.Program) { p.Cost[0] = nan },
		"infinite cost":  func(p *backend.Program) { p.Cost[0] = inf },
		"NaN bound":      func(p *backend.Program) { p.Upper[0] = nan },
		"NaN side":       func(p *backend.Program) { p.Rows.Lower[0] = nan },
		"missing bound":  func(p *backend.Program) { p.Lower = p.Lower[1:] },
		"NaN entry":      func(p *backend.Program) { p.Rows = entries(nan, 0) },
		"repeated entry": func(p *backend.Program) { p.Rows = entries(1, 0, 0) },
		"no such column": func(p *backend.Program) { p.Rows = entries(1, 99) },
		"unfinished row": func(p *backend.Program) { p.Rows.Put(0, 1) },
	} {
		p := smallProgram(anyBackend, 0)
		spoil(p)
		if _, err := optimum(t.Context(), anyBackend, p); !errors.Is(err, backend.ErrInvalid) {
			t.Errorf("%s gave the error %v, want ErrInvalid", name, err)
		}
	}

	p := smallProgram(anyBackend, 0)
	session := open(t, anyBackend, p)
	solve(t, session)
	for name, err := range map[string]error{
		"NaN cost":         session.SetCosts([]int32{0, 1}, []float64{9, nan}),
		"repeated column":  session.SetCosts([]int32{0, 0}, []float64{1, 2}),
		"missing bound":    session.SetBounds([]int32{0}, nil, []float64{1}),
		"negative column":  session.SetBounds([]int32{-1}, []float64{0}, []float64{1}),
		"no such column":   session.AddRows(new(entries(1, 99))),
		"missing cost":     session.AddColumns(&backend.Columns{Sparse: entries(1, 0).Sparse}),
		"rows in no order": session.DeleteRows([]int32{1, 0}),
		"no such row":      session.DeleteRows([]int32{99}),
	} {
		if !errors.Is(err, backend.ErrInvalid) {
			t.Errorf("%s gave the error %v, want ErrInvalid", name, err)
		}
	}
	checkOptimal(t, p, solve(t, session)) // A refused change changes nothing.
}

func TestTheDriverRefusesAClosedSession(t *testing.T) {
	session := open(t, anyBackend, smallProgram(anyBackend, 0))
	solve(t, session)
	must(t, session.Close())
	if _, err := session.Solve(t.Context(), backend.Limits{}); err == nil {
		t.Error("a closed session solved")
	}
	if session.SetCosts([]int32{0}, []float64{1}) == nil {
		t.Error("a closed session took a change")
	}
}
