package unknown

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/samber/lo"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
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

// The run is cut off after a number of polls, when most margins are still open.
func TestTheLeastSureEdgesAreSettledFirst(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Tracks, Nodes: 800, Labels: 3, Seed: 1})
	settings := options(p)
	settings.Prove = true
	solved, err := Solve(t.Context(), p, settings)
	if err != nil {
		t.Fatal(err)
	}
	const tolerance = 1e-4
	settings.Start = &solved.Solution
	pairs := lo.Range(len(p.Pairs))
	ctx := &mrftest.Countdown{Context: t.Context(), Left: 500_000}
	table, _ := Margins(ctx, p, pairs, settings, margin.Goal{Tolerance: tolerance, SkipLabels: true, Workers: 1})
	lower, upper := table.Lower[table.Labels():], table.Upper[table.Labels():]
	slices.SortFunc(pairs, func(x, y int) int { return cmp.Compare(lower[x], lower[y]) })
	isOpen := func(e int) bool { return upper[e] > lower[e]+2*tolerance }
	if all, least := lo.CountBy(pairs, isOpen), lo.CountBy(pairs[:100], isOpen); all < len(pairs)*3/4 || least > 10 {
		t.Errorf("%d of %d margins are open, and %d of the 100 least", all, len(pairs), least)
	}
}
