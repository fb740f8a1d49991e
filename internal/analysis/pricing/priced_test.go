package pricing

import (
	"testing"

	"mrfopt/mrf"
)

func TestPairsWithEqualCostsAndPricesShareATable(t *testing.T) {
	table := mrf.NewTable("", 2, 2, func(a, b int) float64 { return float64(a + b) })
	p := &mrf.Problem{Unary: [][]float64{{0, 0}}, Constraints: []mrf.Constraint{{Max: new(1.0)}}}
	for e, coefficient := range []float64{1, 1, 2} {
		p.Unary, p.Pairs = append(p.Unary, p.Unary[0]), append(p.Pairs, mrf.Pair{I: e, J: e + 1, Cost: table.Times(3)})
		p.Constraints[0].Edges = append(p.Constraints[0].Edges, mrf.EdgeTerm{Pair: e, Coefficient: coefficient})
	}
	priced, _ := NewMaster(p, mrf.Solution{Labels: make([]int, len(p.Unary))}, 1).Priced([]float64{10})
	first, second, third := priced.Pairs[0].Cost, priced.Pairs[1].Cost, priced.Pairs[2].Cost
	if first != second || first.At(0, 1) != 13 || third.At(0, 1) != 23 {
		t.Errorf("the costs are %v, %v and %v", first, second, third)
	}
}
