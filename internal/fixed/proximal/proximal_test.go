package proximal_test

import (
	"context"
	"math"
	"testing"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/proximal"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// ascend runs the method with a slave for each term, and no local search.
func ascend(ctx context.Context, p *mrf.Problem) *fixed.Record {
	var slaves []proximal.Slave
	for term := range factor.All(p) {
		slaves = append(slaves, proximal.Slave{Nodes: term.Scope, Minimise: term.Minimise})
	}
	record := fixed.NewRecord(p, fixed.Goal{Size: math.Abs})
	proximal.Ascend(ctx, p, slaves, record, func([]int) {})
	return record
}

// triangle returns three binary nodes, whose pairs cost the weight where their labels are equal.
func triangle(weight float64, unary ...[]float64) *mrf.Problem {
	equal := (&mrf.Table{Rows: 2, Cols: 2, Cost: []float64{1, 0, 0, 1}}).Times(weight)
	p := &mrf.Problem{Unary: unary}
	for i := range 3 {
		p.Pairs = append(p.Pairs, mrf.Pair{I: i, J: (i + 1) % 3, Cost: equal, Fixed: true})
	}
	return p
}

func TestBoundReachesTheLocalLP(t *testing.T) {
	// Attractive pairs make the LP tight: all nodes take label 1.
	record := ascend(t.Context(), triangle(-2, []float64{0, 1}, []float64{0, 1}, []float64{3, 0}))
	if record.Energy != -4 || math.Abs(record.Bound+4) > 1e-5 {
		t.Errorf("attractive: the energy is %v and the bound %v, want -4", record.Energy, record.Bound)
	}
	// With repulsive ones, the LP puts half on each label and pays no pair. The optimum pays one.
	record = ascend(t.Context(), triangle(5, []float64{0, 1}, []float64{0, 2}, []float64{3, 0}))
	if math.Abs(record.Bound-3) > 1e-5 || record.Energy < 5 {
		t.Errorf("repulsive: the energy is %v and the bound %v, want at least 5 and 3", record.Energy, record.Bound)
	}
}

func TestBoundIsValidWheneverItStops(t *testing.T) {
	for seed := range uint64(1000) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Fixed: true, Factors: true})
		record, optimum := ascend(&mrftest.Countdown{Context: t.Context(), Left: int(seed)}, p), mrftest.Optimum(p)
		if record.Bound > optimum+1e-13*p.Stakes().Magnitude || record.Energy < optimum {
			t.Fatalf("%s: the optimum is %v, but the energy %v and the bound %v", p.ID, optimum, record.Energy, record.Bound)
		}
	}
}
