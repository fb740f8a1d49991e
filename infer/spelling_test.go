package infer_test

import (
	"reflect"
	"slices"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func TestAPortThatOnlyLimitsIsSolvedAsMaxDegreeIs(t *testing.T) {
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		for seed := range uint64(20) {
			plain := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: seed%2 == 0, Fixed: true})
			ported := *plain
			ported.Pairs = slices.Clone(plain.Pairs)
			port := ported.AddPort(mrf.Port{Name: "side", MaxDegree: append(plain.MaxDegree, 1)[:max(len(plain.MaxDegree), 1)]})
			for e := range ported.Pairs {
				if !ported.Pairs[e].Fixed {
					ported.Pairs[e].Ports = [2]mrf.PortID{port, port}
				}
			}
			want, _ := infer.Solve(t.Context(), plain, settings) // A result holds its error.
			got, _ := infer.Solve(t.Context(), &ported, settings)
			got.Elapsed = want.Elapsed
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: the port gives %+v, and max_degree %+v", plain.ID, got, want)
			}
		}
	})
}
