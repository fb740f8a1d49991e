package star

import (
	"math"
	"math/rand/v2"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// randomTree has ports with convex degree costs, some of which demand an edge, and a random table for each pair.
func randomTree(seed uint64) *mrf.Problem {
	const nodes, labels = 5, 3
	random, p := rand.New(rand.NewPCG(seed, 0)), new(mrf.Problem)
	ports := [2]mrf.PortID{
		p.AddPort(mrf.Port{Name: "out", Cost: [][]float64{{0}, {1, 0, 0.5}, {inf, 0, -0.25}}}),
		p.AddPort(mrf.Port{Name: "in", Cost: [][]float64{{0}, {2, 0}, {1, 0}}}),
	}
	for i := range nodes {
		p.Unary = append(p.Unary, []float64{0, random.NormFloat64() - 1, random.NormFloat64() - 1})
		if i > 0 {
			table := mrf.NewTable("", labels, labels, func(int, int) float64 { return random.NormFloat64() })
			p.Pairs = append(p.Pairs, mrf.Pair{I: random.IntN(i), J: i, Ports: ports, Cost: table.Times(1)})
		}
	}
	return p
}

func TestPropagationIsExactOnTrees(t *testing.T) {
	for seed := range uint64(300) {
		p := randomTree(seed)
		c := compiled(t, p)
		labels := NewDual(c.Model, 1).Propagate(t.Context(), 10, 0)
		if got, want := c.Offset+c.Match(t.Context(), labels, nil).Energy, mrftest.Optimum(p); !(math.Abs(got-want) <= 1e-9) {
			t.Fatalf("seed %d: the energy is %v, and the optimum %v", seed, got, want)
		}
	}
}
