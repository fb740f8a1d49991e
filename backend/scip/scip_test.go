package scip

import (
	"errors"
	"strings"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
)

func TestConformance(t *testing.T) { backendtest.Run(t, Backend{}) }

func BenchmarkLP(b *testing.B) { backendtest.Benchmark(b, Backend{}, 4, 20, 200, 1500) }

func TestOptions(t *testing.T) {
	tuned := backendtest.Tuned(t, Backend{}, "lp/presolving=false", "presolving/maxrounds=0", "limits/nodes=7", "numerics/feastol=1e-7", "lp/pricing=s")
	lp := &backend.Program{}
	lp.AddVariable(1, 0, 1)
	if _, err := backend.Solve(t.Context(), tuned, lp, backend.Limits{}); !errors.Is(err, backend.ErrOption) {
		t.Errorf("an LP gave the error %v", err)
	}
	for _, c := range [][3]string{
		{"limits/time", "1", "mrfopt sets limits/time itself"},
		{"limit/nodes", "1", "the nearest is limits/nodes"},
		{"limits/nodes", "1.5", `does not take "1.5"`},
		{"presolving/maxrounds", "-7", `does not take "-7"`},
		{"lp/presolving", "maybe", `does not take "maybe"`},
		{"lp/pricing", "?", `does not take "?"`},
	} {
		_, err := Backend{}.Tune(backend.Tuning{Options: map[string]string{c[0]: c[1]}})
		if !errors.Is(err, backend.ErrOption) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s=%s gave the error %v", c[0], c[1], err)
		}
	}
}
