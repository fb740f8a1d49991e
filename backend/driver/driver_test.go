package driver_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/driver"
)

// fake is a backend whose engines give the answers of a function.
type fake struct {
	box
	driver.Cold
	answer  func() (backend.Solution, error)
	careful []bool  // for each engine loaded
	scale   float64 // of the last engine's objective
	closed  atomic.Int64
}

func (*fake) Classes() backend.Class { return backend.LP | backend.MIP }

func (f *fake) Solve(context.Context, backend.Limits) (backend.Solution, error) { return f.answer() }

func (f *fake) Best() ([]float64, float64) { return []float64{3}, 0.5 * f.scale }

func (f *fake) Close() error {
	f.closed.Add(1)
	return nil
}

// open starts a session on min x with x ≥ 1 and 0 ≤ x ≤ 5.
func (f *fake) open(t *testing.T, integer ...int32) backend.Session {
	p := &backend.Program{Integer: integer}
	p.Rows.Put(p.AddVariable(1, 0, 5), 1)
	p.Rows.Add(1, math.Inf(1))
	session, err := driver.Open(f, p, func(scaled *backend.Program, careful bool) (driver.Engine, error) {
		f.careful, f.scale = append(f.careful, careful), scaled.Cost[0]
		return f, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// scripted gives each answer in turn, and fails on an empty one.
func scripted(answers ...backend.Solution) *fake {
	return &fake{answer: func() (backend.Solution, error) {
		next := answers[0]
		answers = answers[1:]
		if next.Stop == "" {
			return next, errors.New("numerical failure")
		}
		return next, nil
	}}
}

func optimal(x, dual float64) backend.Solution {
	return backend.Solution{Stop: backend.Optimal, X: []float64{x}, Duals: []float64{dual}, Bound: x}
}

func TestWrongAnswersAreRetried(t *testing.T) {
	right := optimal(1, 1)
	for name, wrong := range map[string]backend.Solution{
		"failure": {}, "infeasible point": optimal(0, 0), "not optimal": optimal(2, 1),
		"NaN point": optimal(math.NaN(), 1), "NaN dual": optimal(1, math.NaN()), "no point": {Stop: backend.Optimal},
	} {
		f := scripted(right, wrong, wrong, right, wrong, wrong, wrong)
		session := f.open(t)
		for range 2 {
			if s, err := session.Solve(t.Context(), backend.Limits{}); err != nil || s.Objective != 1 {
				t.Errorf("%s: got %v and the error %v", name, s, err)
			}
		}
		if !slices.Equal(f.careful, []bool{false, false, true}) {
			t.Errorf("%s: engines were careful as %v", name, f.careful)
		}
		if s, err := session.Solve(t.Context(), backend.Limits{}); err == nil || s.X != nil || int(f.closed.Load()) != len(f.careful) {
			t.Errorf("%s three times: got %v and the error %v, and closed %d engines", name, s, err, f.closed.Load())
		}
	}
}

func TestInfeasibleMIPIsDoubted(t *testing.T) {
	f := scripted(backend.Solution{Stop: backend.Infeasible}, optimal(1, 0))
	s, err := f.open(t, 0).Solve(t.Context(), backend.Limits{})
	if err != nil || s.Objective != 1 || !slices.Equal(f.careful, []bool{false, true}) {
		t.Errorf("got %v and the error %v, from engines careful as %v", s, err, f.careful)
	}
}

func TestStuckEngineIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{answer: func() (backend.Solution, error) {
			time.Sleep(time.Hour)
			return optimal(1, 0), nil
		}}
		session := f.open(t, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		s, err := session.Solve(ctx, backend.Limits{})
		if err != nil || s.Stop != backend.Cancelled || s.Objective != 3 || math.Abs(s.Bound-0.5) > 1e-6 || time.Since(start) > 1100*time.Millisecond {
			t.Errorf("got %v and the error %v after %v", s, err, time.Since(start))
		}
		if err := session.Close(); err != nil || f.closed.Load() != 0 || !driver.Busy() {
			t.Errorf("closing gave the error %v, and closed %d running engines", err, f.closed.Load())
		}
		time.Sleep(time.Hour)
		synctest.Wait()
		if f.closed.Load() != 1 || driver.Busy() {
			t.Errorf("the engine was closed %d times", f.closed.Load())
		}
	})
}
