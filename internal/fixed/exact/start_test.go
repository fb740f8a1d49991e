package exact

import (
	"testing"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func TestAuxiliaryLabelsKeepTheEnergy(t *testing.T) {
	extended := 0
	for seed := range uint64(1500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 5, Factors: true})
		answer, found := mrftest.Answer(seed, p)
		meter := work.NewMeter(t.Context())
		model := compile(p, &meter)
		if !found || len(model.Unary) == len(p.Unary) {
			continue
		}
		extended++
		uniform := mrf.Solution{Labels: make([]int, len(p.Unary))}
		for _, s := range []mrf.Solution{answer, uniform} {
			want, _ := p.Energy(s)
			got := model.Energy(withAuxiliaryLabels(model, s.Labels))
			if !mrftest.AtMost(p, got, want, 1e-6) || !mrftest.AtMost(p, want, got, 1e-6) {
				t.Fatalf("%s: the energy is %v, not %v", p.ID, got, want)
			}
		}
	}
	if extended < 50 {
		t.Errorf("only %d models have auxiliary nodes", extended)
	}
}

func TestTheStartIsTheFirstIncumbent(t *testing.T) {
	for seed := range uint64(20) {
		p := band(seed, 36, 2, 8)
		start := Solve(t.Context(), p, Options{MemoryLimit: plenty}).Labels
		if start == nil {
			continue
		}
		optimum, _ := p.Energy(mrf.Solution{Labels: start})
		for _, vary := range variants {
			check(t, p, optimum, 0, func(s *solver) {
				vary(s)
				report := s.options.Report
				s.options.Start, s.options.Report = start, func(energy, bound float64) {
					if !mrftest.AtMost(p, energy, optimum, 1e-9) {
						t.Fatalf("%s: it reports %v after a start at %v", p.ID, energy, optimum)
					}
					report(energy, bound)
				}
			})
		}
	}
}
