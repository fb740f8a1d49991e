package star

import (
	"testing"

	"mrfopt/internal/costs/soft"
	"mrfopt/mrf/generate"
)

func BenchmarkSweep(b *testing.B) {
	for _, spec := range []generate.Spec{
		{Family: generate.Crowd, Nodes: 4000, Labels: 5, MaxDegree: 2, Pairs: 16000},
		{Family: generate.Linear, Nodes: 20, Labels: 5, MaxDegree: 2},
		{Family: generate.Potts, Nodes: 30, Labels: 12, MaxDegree: 4},
	} {
		b.Run(spec.ID(), func(b *testing.B) {
			p, err := generate.Problem(spec)
			if err != nil {
				b.Fatal(err)
			}
			d := NewDual(compiled(b, p).Model, 1)
			d.ActivateAll(0)
			d.Bound(b.Context(), 0, nil)
			d.Focus(b.Context(), 100)
			for b.Loop() {
				d.Sweep(b.Context(), Step{Kernel: soft.New(0.05), Stride: 1.5})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*2*len(d.Edges)), "ns/half")
		})
	}
}
