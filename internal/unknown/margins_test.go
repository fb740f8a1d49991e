package unknown

import (
	"math"
	"slices"
	"testing"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// trueMargins returns what Margins must bound, and the pairs to ask for.
func trueMargins(p *mrf.Problem, start mrf.Solution) (want []float64, pairs []int) {
	want = slices.Concat(mrftest.MinMarginals(p)...)
	edges := mrftest.EdgeMarginals(p)
	for e, pair := range p.Pairs {
		if pair.Fixed {
			continue
		}
		other := edges[len(pairs)][1]
		if slices.Contains(start.Pairs, e) {
			other = edges[len(pairs)][0]
		}
		want, pairs = append(want, other), append(pairs, e)
	}
	return want, pairs
}

// From an optimal start the bounds must meet. From any other they must still hold.
func TestMarginsEqualEnumeration(t *testing.T) {
	for seed := range uint64(400) {
		p := tiny(seed)
		start, optimum := mrftest.Best(p)
		stakes := p.Stakes()
		if optimum == inf || stakes.Ceiling < inf {
			continue
		}
		if other, found := mrftest.Answer(seed, p); found && seed%3 == 0 {
			start = other
		}
		energy, _ := p.Energy(start)
		want, pairs := trueMargins(p, start)
		settings, tolerance := options(p), 1e-8*stakes.Magnitude
		settings.Start, settings.Prove = &start, true
		for _, regions := range []bool{false, true} {
			m := &margins{Options: settings, alwaysRegions: regions}
			table, err := m.solve(t.Context(), p, pairs, margin.Goal{Tolerance: tolerance / 10, Gap: energy - optimum, Workers: 1})
			if err != nil {
				t.Fatal(err)
			}
			for entry, value := range want {
				lower, upper := max(energy+table.Lower[entry], optimum), energy+table.Upper[entry]
				slack := tolerance + 1e-12*(math.Abs(value)+math.Abs(energy))
				if !(lower <= value+slack && value <= upper+slack) || energy == optimum && upper > lower+slack {
					t.Fatalf("%s, regions %v: entry %d is %v, and its bounds are %v and %v", p.ID, regions, entry, value, lower, upper)
				}
			}
		}
	}
}
