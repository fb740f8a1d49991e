package unknown

import (
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

func TestTheStartIsTheFirstIncumbent(t *testing.T) {
	for seed := range uint64(3000) {
		p := tiny(seed)
		start, found := mrftest.Answer(seed, p)
		if !found {
			continue
		}
		settings := options(p)
		settings.Start = &start
		want, _ := p.Energy(start)
		got, err := p.Energy(prepared(t, p, settings).outcome().Solution)
		if err != nil || !mrftest.AtMost(p, got, want, 1e-9) {
			t.Fatalf("%s: a start of energy %v became one of %v; error %v", p.ID, want, got, err)
		}
	}
}

// Costs that cannot gain have no part in the cost step, so an incumbent that paid one would be rounded to a false proof.
func TestAStartPaysNoEdgeThatCannotPay(t *testing.T) {
	table := &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{0.25, -2, -2, -2}}
	p := &mrf.Problem{Unary: [][]float64{{0, 0}, {0, 0}}, MaxDegree: []int{1}, Pairs: []mrf.Pair{{I: 0, J: 1, Cost: table.Times(1)}}}
	compiled, err := star.Compile(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	if adopted := compiled.Adopt(mrf.Solution{Labels: []int{0, 0}, Pairs: []int{0}}); adopted.Energy != 0 {
		t.Errorf("it became %+v", adopted)
	}
}
