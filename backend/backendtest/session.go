package backendtest

import (
	"context"
	"errors"
	"math"
	"sync"
	"testing"

	"mrfopt/backend"
)

func testInfo(t *testing.T, b backend.Backend) {
	info, err := b.Load()
	must(t, err)
	if b.Name() == "" || b.Classes() == 0 || info.Version == "" {
		t.Errorf("the name is %q, the classes %q and the version %q", b.Name(), b.Classes(), info.Version)
	}
}

func testRefusal(t *testing.T, b backend.Backend) {
	for _, class := range []backend.Class{backend.LP, backend.MIP, backend.QP} {
		p, _ := randomProgram(seeded(1), class, 3, 1)
		_, err := optimum(t.Context(), b, p)
		if b.Classes().Has(class) {
			must(t, err)
		} else if !errors.Is(err, backend.ErrUnsupported) {
			t.Errorf("%v gave the error %v, want ErrUnsupported", class, err)
		}
	}
}

func testInvalid(t *testing.T, b backend.Backend) {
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
		p := smallProgram(b, 0)
		spoil(p)
		if _, err := optimum(t.Context(), b, p); !errors.Is(err, backend.ErrInvalid) {
			t.Errorf("%s gave the error %v, want ErrInvalid", name, err)
		}
	}

	p := smallProgram(b, 0)
	session := open(t, b, p)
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

func testClosed(t *testing.T, b backend.Backend) {
	session := open(t, b, smallProgram(b, 0))
	solve(t, session)
	must(t, session.Close())
	if _, err := session.Solve(t.Context(), backend.Limits{}); err == nil {
		t.Error("a closed session solved")
	}
	if session.SetCosts([]int32{0}, []float64{1}) == nil {
		t.Error("a closed session took a change")
	}
}

func testEndedContext(t *testing.T, b backend.Backend) {
	for seed := range 3 {
		p := smallProgram(b, seed)
		session := open(t, b, p)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := session.Solve(ctx, backend.Limits{})
		must(t, err)
		cancel()
		s, err := session.Solve(ctx, backend.Limits{})
		must(t, err)
		if s.Stop != backend.Cancelled {
			t.Errorf("%v stopped as %q", p.Class(), s.Stop)
		}
		checkOptimal(t, p, solve(t, session))
	}
}

func testConcurrent(t *testing.T, b backend.Backend) {
	want := make([]float64, 30)
	for seed := range want {
		var err error
		want[seed], err = optimum(t.Context(), b, smallProgram(b, seed))
		must(t, err)
	}
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for _, seed := range seeded(worker).Perm(len(want)) {
				if got, err := optimum(t.Context(), b, smallProgram(b, seed)); err != nil || !near(got, want[seed]) {
					t.Errorf("seed %d gave %v and the error %v, and alone %v", seed, got, err, want[seed])
				}
			}
		})
	}
	group.Wait()
}
