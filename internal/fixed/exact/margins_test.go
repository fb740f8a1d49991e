package exact

import (
	"math"
	"slices"
	"testing"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/fixed"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// checkMargins runs elimination and regions alone. From an optimal start the bounds must meet.
func checkMargins(t *testing.T, p *mrf.Problem, start []int, want []float64) {
	t.Helper()
	energy, _ := p.Energy(mrf.Solution{Labels: start})
	optimum, tolerance := slices.Min(want), 1e-8*p.Stakes().Magnitude
	for _, mostVisits := range []float64{1e9, math.SmallestNonzeroFloat64} {
		m := marginSolver{
			solver:  newSolver(t.Context(), Options{Goal: fixed.Goal{Start: start}, MemoryLimit: plenty}),
			problem: p, goal: margin.Goal{Tolerance: tolerance / 10, Gap: max(energy-optimum, 0), Workers: 2}, mostVisits: mostVisits,
		}
		table, err := m.solve(t.Context(), 0)
		if err != nil {
			t.Fatal(err)
		}
		for entry, value := range want {
			lower, upper := max(energy+table.Lower[entry], optimum), energy+table.Upper[entry]
			if !(lower <= value+tolerance && value <= upper+tolerance) || energy == optimum && upper > lower+tolerance {
				t.Fatalf("%s, %g visits: entry %d is %v, and its bounds are %v and %v", p.ID, mostVisits, entry, value, lower, upper)
			}
		}
	}
}

func TestMarginsEqualEnumeration(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2000) {
		p := mrftest.Random(seed, []mrftest.Shape{{Nodes: 7, Labels: 3, Fixed: true, Factors: true}, {Nodes: 5, Labels: 4, Factors: true}}[seed%2])
		start, optimum := mrftest.Best(p)
		if optimum == inf || p.Stakes().Ceiling < inf {
			continue
		}
		if other, found := mrftest.Answer(seed, p); found && seed%3 == 0 {
			start = other
		}
		checkMargins(t, p, start.Labels, slices.Concat(mrftest.MinMarginals(p)...))
	}
}

func TestMarginsEqualDynamicProgramming(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		shape := [][3]int{{36, 2, 6}, {20, 3, 4}, {14, 6, 2}}[seed%3]
		p := band(seed, shape[0], shape[1], shape[2])
		start := Solve(t.Context(), p, Options{MemoryLimit: plenty}).Labels
		if start == nil {
			continue
		}
		var want []float64
		for i, costs := range p.Unary {
			for a, cost := range costs {
				p.Unary[i] = slices.Repeat([]float64{inf}, len(costs))
				p.Unary[i][a] = cost
				want = append(want, bandOptimum(p, shape[2]))
			}
			p.Unary[i] = costs
		}
		checkMargins(t, p, start, want)
	}
}
