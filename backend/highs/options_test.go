package highs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/driver"
)

func TestBadOptionsAreRefusedWithTheirCause(t *testing.T) {
	backendtest.Require(t, Backend{})
	for _, c := range [][3]string{
		{"thread", "2", "the nearest is threads"},
		{"threads", "many", `does not take "many"`},
		{"threads", "", "does not take"},
		{"solver", "magic", `does not take "magic"`},
		{"kkt_tolerance", "-1", "does not take"},
		{"time_limit", "5", "the time limit"},
		{"mip_rel_gap", "0.1", "the gap"},
	} {
		_, err := Backend{}.Tune(backend.Tuning{Options: map[string]string{c[0]: c[1]}})
		if !errors.Is(err, backend.ErrOption) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s=%s gave the error %v", c[0], c[1], err)
		}
	}
}

// triangle returns the LP or MIP of packing three columns, no two of which may sum to more than 1.
func triangle(integer ...int32) *backend.Program {
	p := &backend.Program{Integer: integer}
	for j := range int32(3) {
		p.AddVariable(-1, 0, 1)
		p.Rows.Put(j, 1)
		p.Rows.Put((j+1)%3, 1)
		p.Rows.Add(0, 1)
	}
	return p
}

func solve(t *testing.T, b backend.Backend, p *backend.Program, limits backend.Limits) (backend.Solution, error) {
	session, err := b.Open(t.Context(), p)
	if err != nil {
		return backend.Solution{}, err
	}
	solution, err := session.Solve(t.Context(), limits)
	return solution, errors.Join(err, session.Close())
}

func TestTheOptionChoosesTheAlgorithm(t *testing.T) {
	backendtest.Require(t, Backend{})
	for solver, inLog := range map[string]string{"simplex": "dual simplex", "ipm": "IPX", "pdlp": "PDLP", "hipdlp": "PDLP"} {
		var log strings.Builder
		b, err := Backend{}.Tune(backend.Tuning{Options: map[string]string{"solver": solver}, Log: &log})
		if err != nil {
			t.Fatal(err)
		}
		s, err := solve(t, b, triangle(), backend.Limits{})
		if err != nil || s.Stop != backend.Optimal || s.Bound > -1.5 || s.Bound < -1.5001 || !strings.Contains(log.String(), inLog) {
			t.Errorf("%s gave %+v and the error %v, with the log\n%s", solver, s, err, &log)
		}
	}
}

func TestFirstOrderMethodsStopAtTheDeadline(t *testing.T) {
	// Each column must be 1% above the last, so a first-order method needs very many steps to reach the far end.
	p := new(backend.Program)
	p.AddVariable(0, 1, 1)
	for j := range int32(2000) {
		p.AddVariable(1, 0, 1e12)
		p.Rows.Put(j, -1.01)
		p.Rows.Put(j+1, 1)
		p.Rows.Add(0, 1e12)
	}
	for _, option := range []string{"solver=pdlp", "solver=hipdlp"} {
		session, err := backendtest.Tuned(t, Backend{}, option).Open(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		s, err := session.Solve(ctx, backend.Limits{})
		if err := errors.Join(err, session.Close()); err != nil || s.Stop != backend.Cancelled || ctx.Err() == nil {
			t.Errorf("%s stopped with %q and the error %v", option, s.Stop, err)
		}
		cancel()
		for start := time.Now(); driver.Busy(); time.Sleep(10 * time.Millisecond) {
			if time.Since(start) > 20*time.Second {
				t.Fatalf("%s runs on", option)
			}
		}
	}
}

// HiGHS fails a run on an OS thread whose last run had another number of threads.
func TestThreadCountsMix(t *testing.T) {
	backends := []backend.Backend{Backend{}, backendtest.Tuned(t, Backend{}, "threads=2"), backendtest.Tuned(t, Backend{}, "threads=3")}
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for k := range 30 {
				p, want := triangle(), -1.5
				if k%5 == 0 {
					p, want = triangle(0, 1, 2), -1
				}
				var log strings.Builder
				b := backends[(worker+k)%3]
				if b != backends[0] {
					b, _ = Backend{}.Tune(backend.Tuning{Options: map[string]string{"threads": fmt.Sprint(1 + (worker+k)%3)}, Log: &log})
				}
				// The driver would hide a failed run by repeating it, so the log must be clean too.
				if s, err := solve(t, b, p, backend.Limits{}); err != nil || s.Objective != want || strings.Contains(log.String(), "ERROR") {
					t.Errorf("got %+v and the error %v, with the log\n%s", s, err, &log)
				}
			}
		})
	}
	group.Wait()
}
