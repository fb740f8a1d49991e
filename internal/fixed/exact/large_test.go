package exact

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/packed"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// asLarge sends any problem of pairs through packed TRW-S, graph cuts and pieces.
func asLarge(s *solver) {
	s.isLarge = func(p *mrf.Problem) bool { return len(p.Unary) > 0 && len(p.Factors) == 0 }
}

func asSmall(*mrf.Problem) bool { return false }

func TestLargeSearchEqualsEnumeration(t *testing.T) {
	t.Parallel()
	for seed := range uint64(1500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 7, Labels: 2 + int(seed%2), Fixed: true})
		check(t, p, mrftest.Optimum(p), 0, asLarge)
	}
}

func TestPiecesEqualDynamicProgramming(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	log := engine.NewLog(&text, "")
	for seed := range uint64(60) {
		shape := [][3]int{{400, 2, 4}, {300, 5, 2}, {100, 12, 2}}[seed%3]
		p := band(seed, shape[0], shape[1], shape[2])
		p.Factors = nil
		optimum := bandOptimum(p, shape[2])
		if optimum > 1e6*p.Stakes().Total { // the rounding of the dynamic program exceeds the ordinary costs
			continue
		}
		check(t, p, optimum, 0, func(s *solver) {
			asLarge(s)
			s.options.Log, s.options.Workers = log, 2
		})
	}
	log.Close()
	if !regexp.MustCompile(`(?m)^pieces .* [1-9]\d+ +[1-9]\d+$`).MatchString(text.String()) {
		t.Error("the pieces found few incumbents or bounds")
	}
}

func TestMemoryLimitEndsALargeSearch(t *testing.T) {
	t.Parallel()
	p := spinGlass(100)
	dual, point := packed.Bytes(p)
	found := Solve(t.Context(), p, Options{MemoryLimit: dual + point + expansion.Bytes(p)})
	if found.Refusal != nil || found.Stop != mrf.MemoryLimit || found.Labels == nil || found.Bound == -inf {
		t.Errorf("it stopped with %q and the bound %v", found.Stop, found.Bound)
	}
}

func TestTheWholeModelFollowsAPieceThatDoesNotFit(t *testing.T) {
	p := grid(70, differ(5), func(*rand.Rand) float64 { return -1 })
	for i := 70; i+1 < len(p.Unary); i++ { // diagonals, which make the relaxation loose everywhere
		p.Pairs = append(p.Pairs, mrf.Pair{I: i - 70, J: i + 1, Cost: p.Pairs[0].Cost, Fixed: true})
	}
	var text strings.Builder
	log := engine.NewLog(&text, "")
	Solve(&mrftest.Countdown{Context: t.Context(), Left: 3000}, p, Options{MemoryLimit: 32 << 20, Goal: fixed.Goal{Log: log}})
	log.Close()
	if !regexp.MustCompile(`(?ms)^pieces .*^presolve `).MatchString(text.String()) {
		t.Errorf("the log is\n%s", text.String())
	}
}

func TestStructuredTablesEqualDynamicProgramming(t *testing.T) {
	t.Parallel()
	const labels = 20
	for k, cost := range []func(d float64) float64{
		func(d float64) float64 { return min(d, 1) },
		func(d float64) float64 { return min(d, 14) / 5 },
		func(d float64) float64 { return d * d / 30 },
		func(d float64) float64 { return min(d, 3) * (d - min(d, 3)/2) / 10 },
		func(d float64) float64 { return []float64{0, 0.2, 0.3, inf}[int(min(d, 3))] },
		func(d float64) float64 { return -min(d, 4) / 4 },
	} {
		table := mrf.NewTable("", labels, labels, func(a, b int) float64 { return cost(math.Abs(float64(a - b))) })
		p := mrftest.Image(40+k, 2, table, (*rand.Rand).Float64)
		check(t, p, bandOptimum(p, 2), 0, asLarge)
	}
}

// Between a few seeds, the first decodings are worse than one label for all other nodes.
func TestSeededImagesStartFromTheGuess(t *testing.T) {
	p := grid(80, differ(3), func(r *rand.Rand) float64 { return 0.01 + math.Pow(r.Float64(), 4) })
	for i, costs := range p.Unary {
		clear(costs)
		if i%97 == 0 {
			costs[i%3], costs[(i+1)%3] = 100, 100
		}
	}
	guessed, _ := p.Energy(mrf.Solution{Labels: fixed.Guess(p)})
	var energies []float64
	report := func(energy, _ float64) { energies = append(energies, energy) }
	Solve(t.Context(), p, Options{MemoryLimit: plenty, Goal: fixed.Goal{Gap: 0.1, Report: report}})
	if len(energies) < 3 || slices.Min(energies[:3]) != guessed {
		t.Errorf("the guess has the energy %v, and the reports %v", guessed, energies)
	}
}

// On these images the decodings are poor until the sweeps converge, so the sweeps look stalled beside the gap.
func TestImagesThatSweepsProveTakeLittleMoreWorkThanSweeps(t *testing.T) {
	t.Parallel()
	const mostTimes = 5
	for _, side := range []int{30, 62} { // for the portfolio, and for the pieces
		p := mrftest.Image(side, side, mrftest.DistanceTable(17, 2, inf), func(r *rand.Rand) float64 { return r.Float64() / 4 })
		record, sweeps := fixed.NewRecord(p, fixed.Goal{Size: math.Abs}), work.NewMeter(t.Context())
		packed.TRWS(p, record, &sweeps, 1)
		found := Solve(&mrftest.Countdown{Context: t.Context(), Left: 20_000}, p, Options{MemoryLimit: plenty})
		gap := p.Gap(energyAndBound(p, found))
		if gap > mrf.Tolerance || found.Work > mostTimes*sweeps.Spent {
			t.Errorf("%s: the gap is %v after the work %d, where trws takes %d", p.ID, gap, found.Work, sweeps.Spent)
		}
	}
}
