package star

import (
	"testing"

	"mrfopt/internal/costs/soft"
	"mrfopt/mrf"
)

// Node 0 demands two edges, of which only one has multipliers, so none of its labels is near its star's value. That
// edge is far too dear for itself, and comes into focus only because node 1 is ambiguous about it.
func TestSweepOfANodeWithNoLabelNearItsBest(t *testing.T) {
	p := &mrf.Problem{Unary: [][]float64{{0, 1, inf}, {inf, inf, 0}, {inf, inf, 0}}}
	exactlyTwo := p.AddPort(mrf.Port{Name: "two", Cost: [][]float64{{inf, inf, 0}, {inf, inf, 0}, {0}}})
	free := p.AddPort(mrf.Port{Name: "free", Cost: [][]float64{{0, 0}}})
	table := mrf.NewTable("", 3, 3, func(int, int) float64 { return -1 })
	for j := 1; j <= 2; j++ {
		p.Pairs = append(p.Pairs, mrf.Pair{I: 0, J: j, Cost: table.Times(1), Ports: [2]mrf.PortID{exactlyTwo, free}})
	}
	if err := p.Validate(); err != nil {
		t.Fatal(err)
	}
	m := compiled(t, p)
	defer func(before bool) { vectorised = before }(vectorised)
	for _, vectorised = range []bool{vectorised, false} {
		d := NewDual(m.Model, 1)
		d.Activate(0)
		copy(d.multipliers(0, 0), []float64{10, 10, 10})
		clear(d.multipliers(0, 1))
		d.Bound(t.Context(), 0, nil)
		d.Focus(t.Context(), 0.5)
		if !d.Ambiguous()[0] {
			t.Fatal("node 0 is not in focus")
		}
		d.Sweep(t.Context(), Step{Kernel: soft.New(0.1), Stride: 1})
		d.Unfocus()
		if bound := m.Offset + d.Bound(t.Context(), 0, nil); !(bound <= -2+1e-9) {
			t.Errorf("the bound is %v, and the optimum -2", bound)
		}
	}
}
