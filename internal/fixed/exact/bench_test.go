package exact

import (
	"math"
	"math/rand/v2"
	"testing"

	"mrfopt/internal/fixed"
	"mrfopt/mrf"
)

func BenchmarkChain(b *testing.B) {
	p := band(3, 8, 26, 1)
	p.Factors = nil
	for b.Loop() {
		Solve(b.Context(), p, Options{MemoryLimit: plenty})
	}
}

func BenchmarkTiny(b *testing.B) {
	p := grid(2, differ(3), func(*rand.Rand) float64 { return 0.3 })
	for b.Loop() {
		Solve(b.Context(), p, Options{MemoryLimit: plenty})
	}
}

func BenchmarkLargeGrid(b *testing.B) {
	p := grid(500, differ(16), func(*rand.Rand) float64 { return 0.2 })
	for b.Loop() {
		b.ReportMetric(p.Gap(energyAndBound(p, Solve(b.Context(), p, Options{Goal: fixed.Goal{Gap: 0.01}, MemoryLimit: 4 * plenty}))), "gap")
	}
}

// randomGraph returns a graph of the given mean degree, with random unary costs and a table of its own for each pair.
func randomGraph(nodes, labels, degree int, unary float64, entry func(*rand.Rand) float64) *mrf.Problem {
	random, p := rand.New(rand.NewPCG(uint64(nodes), 5)), new(mrf.Problem)
	for j := range nodes {
		p.Unary = append(p.Unary, mrf.NewTable("", 1, labels, func(_, _ int) float64 { return unary * random.Float64() }).Cost)
		for i := range j {
			if random.IntN(nodes-1) < degree {
				table := mrf.NewTable("", labels, labels, func(_, _ int) float64 { return entry(random) })
				p.Pairs = append(p.Pairs, mrf.Pair{I: i, J: j, Cost: table.Times(1), Fixed: true})
			}
		}
	}
	return p
}

// noisyOr returns rare diseases, and positive findings that each depend on five of them.
func noisyOr(diseases, findings int) *mrf.Problem {
	random, p := rand.New(rand.NewPCG(1, 6)), new(mrf.Problem)
	for range diseases {
		p.Unary = append(p.Unary, []float64{0, 2 + 2*random.Float64()})
	}
	for range findings {
		negative := []float64{0.99} // the chance of a negative finding under each labelling
		for range 5 {
			miss := 0.8 * random.Float64()
			for _, chance := range negative {
				negative = append(negative, chance*miss)
			}
		}
		for k, chance := range negative {
			negative[k] = -math.Log(1 - chance)
		}
		p.Factors = append(p.Factors, mrf.Factor{Scope: random.Perm(diseases)[:5], Cost: negative})
	}
	return p
}
