package backendtest

import (
	"context"
	"errors"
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
