package lpsolve

import (
	"errors"
	"strings"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
)

func TestConformance(t *testing.T) { backendtest.Run(t, Backend{}) }

func BenchmarkLP(b *testing.B) { backendtest.Benchmark(b, Backend{}, 4, 20, 200) }

func TestOptions(t *testing.T) {
	backendtest.Require(t, Backend{})
	for name, value := range map[string]string{"scaling": "much", "pivoting": "-1", "epsint": "2", "presolve": "1"} {
		if _, err := (Backend{}).Tune(backend.Tuning{Options: map[string]string{name: value}}); !errors.Is(err, backend.ErrOption) {
			t.Errorf("%s=%s gave the error %v", name, value, err)
		}
	}
	// lp_solve must know every option. With epsint = 0.4 it takes 0.3 for a whole number.
	options := []string{"epsint=0.4", "epsb=1e-10", "epsd=1e-9", "epsel=1e-12", "epsperturb=1e-5", "epspivot=2e-7", "maxpivot=100", "simplextype=6"}
	for _, name := range strings.Fields("anti_degen basiscrash bb_rule improve maxpivot pivoting scaling simplextype") {
		options = append([]string{name + "=0"}, options...)
	}
	p := &backend.Program{Integer: []int32{0}}
	p.Rows.Put(p.AddVariable(-1, 0, 1), 1)
	p.Rows.Add(0, 0.3)
	for want, b := range map[float64]backend.Backend{0: Backend{}, -0.3: backendtest.Tuned(t, Backend{}, options...)} {
		session, err := b.Open(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		s, err := session.Solve(t.Context(), backend.Limits{})
		if errors.Join(err, session.Close()) != nil || s.Objective != want {
			t.Errorf("got %+v and the error %v, want %v", s, err, want)
		}
	}
}

// Scaling is also what a careful engine uses.
func TestConformanceWithScaling(t *testing.T) {
	backendtest.Run(t, backendtest.Tuned(t, Backend{}, "scaling=196"))
}
