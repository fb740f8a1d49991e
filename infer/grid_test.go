package infer_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// randomGrid has Potts costs, except under every seventh seed. Ties, hard and huge costs and the neighbourhood vary.
func randomGrid(seed uint64, shape ...int) *mrf.Grid {
	random := rand.New(rand.NewPCG(seed, 9))
	labels, whole, strength := 1+random.IntN(4), random.IntN(2) == 0, 2*random.Float64()
	rare := []float64{0, 1, math.Inf(1), 1e9, -1e12}[random.IntN(5)]
	number := func(size float64) float64 {
		if whole {
			return math.Round(size * random.Float64())
		}
		return size * random.Float64()
	}
	g, pixels := &mrf.Grid{ID: "grid", Shape: shape}, 1
	for _, length := range shape {
		pixels *= length
	}
	for range pixels * labels {
		g.Unary = append(g.Unary, number(4))
		if random.IntN(3*labels*labels) == 0 && (pixels < 10 || len(g.Unary)%labels != 0) {
			g.Unary[len(g.Unary)-1] = rare
		}
	}
	steps := [][3]int{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}, {0, 1, -1}, {1, -1, 1}, {1, 1, -1}, {0, 1, 1}}
	for _, step := range steps[:2+random.IntN(6)] {
		same := float64(random.IntN(3) - 1)
		d := mrf.Direction{Step: step, Weights: make([]float64, []int{1, pixels}[random.IntN(2)])}
		d.Table = mrf.NewTable("", labels, labels, func(a, b int) float64 {
			if seed%7 == 0 {
				return same + math.Abs(float64(a-b))
			}
			return same + float64(min(1, max(a-b, b-a)))
		})
		for i := range d.Weights {
			d.Weights[i] = number(strength)
		}
		if same == 0 && random.IntN(8) == 0 {
			d.Weights[random.IntN(len(d.Weights))] = []float64{1e18, -1}[random.IntN(2)]
		}
		g.Directions = append(g.Directions, d)
	}
	return g
}

func TestTinyGridsEqualEnumeration(t *testing.T) {
	shapes := [][]int{{1, 1}, {1, 5}, {5, 1}, {2, 3}, {2, 1, 3}, {2, 3, 1}, {1, 3, 2}}
	for seed := range uint64(mrftest.Size(1000, 4000)) {
		g := randomGrid(seed, shapes[seed/7%7]...)
		p := g.Problem()
		result, err := infer.SolveGrid(t.Context(), g, infer.Settings{})
		if err != nil || p.Validate() != nil || g.Stakes() != p.Stakes() {
			t.Fatalf("seed %d: %v, %v, and the stakes are %v and %v", seed, err, p.Validate(), g.Stakes(), p.Stakes())
		}
		mrftest.Check(t, p, result, mrftest.Optimum(p))
		if listed := solve(t, p, infer.Settings{}); result.Status != listed.Status {
			t.Fatalf("seed %d: %s, but %s when listed", seed, result.Status, listed.Status)
		}
	}
}

func TestGridsOfSeveralBlocksEqualTheirListings(t *testing.T) {
	for seed := range uint64(mrftest.Size(12, 30)) {
		g := randomGrid(seed, [][]int{{3, 300}, {140, 4}, {18, 18, 2}}[seed%3]...)
		p, settings := g.Problem(), infer.Settings{Workers: 1, Gap: 0.02 * float64(seed%2)}
		if _, labels := g.Counts(); labels > 2 {
			settings.Gap = 0.02
		}
		listed := solve(t, p, settings)
		one, err := infer.SolveGrid(t.Context(), g, settings)
		energy, _ := p.Energy(mrf.Solution{Labels: one.Labels})
		if err != nil || energy != one.Energy || one.Gap > max(settings.Gap, mrf.Tolerance) ||
			!mrftest.AtMost(p, one.LowerBound, listed.Energy, 1e-9) || !mrftest.AtMost(p, listed.LowerBound, one.Energy, 1e-9) {
			t.Fatalf("seed %d: from %v to %v (%v), %v; when listed, from %v to %v", seed, one.LowerBound, one.Energy, energy, err, listed.LowerBound, listed.Energy)
		}
		settings.Workers = 4
		if four, _ := infer.SolveGrid(t.Context(), g, settings); !slices.Equal(one.Labels, four.Labels) {
			t.Errorf("seed %d: the answer depends on the cores", seed)
		}
	}
}

func TestAGridThatIsCutShortHasAnAnswerAndABound(t *testing.T) {
	for _, seed := range []uint64{1, 2, 3, 4} {
		g := randomGrid(seed, 20, 20, 20)
		p, before := g.Problem(), math.Inf(1)
		best := solve(t, p, infer.Settings{Method: infer.Expansion})
		for polls := int64(0); polls < 100; polls += 1 + polls {
			result, err := infer.SolveGrid(mrftest.CancelAfter(t, polls), g, infer.Settings{Workers: 1, TimeLimit: infer.NoTimeLimit})
			if err != nil || result.Energy > before || result.LowerBound > best.Energy || math.IsInf(result.LowerBound, 0) {
				t.Fatalf("seed %d, %d polls: from %v to %v after %v, and %v is possible; %v", seed, polls, result.LowerBound, result.Energy, before, best.Energy, err)
			}
			before = result.Energy
		}
	}
}

func TestBadGridsAreRefused(t *testing.T) {
	for field, spoil := range map[string]func(*mrf.Grid){
		"shape":                 func(g *mrf.Grid) { g.Shape[0] = 7 },
		"unary[0][0]":           func(g *mrf.Grid) { g.Unary[0] = math.NaN() },
		"directions[1].step":    func(g *mrf.Grid) { g.Directions[1].Step = [3]int{0, -1, 1} },
		"directions[0].table":   func(g *mrf.Grid) { g.Directions[0].Table = nil },
		"directions[0].weights": func(g *mrf.Grid) { g.Directions[0].Weights = nil },
		"pairs[0].weight":       func(g *mrf.Grid) { g.Directions[0].Weights[0] = math.NaN() },
	} {
		g := randomGrid(1, 2, 3)
		spoil(g)
		result, err := infer.SolveGrid(t.Context(), g, infer.Settings{})
		if fault, ok := errors.AsType[*mrf.FieldError](err); !ok || fault.Field != field || result.Status != mrf.Failed {
			t.Errorf("%s: %s, %v", field, result.Status, err)
		}
	}
	if _, err := infer.SolveGrid(t.Context(), randomGrid(1, 100, 100), infer.Settings{MemoryLimit: 100_000}); !errors.Is(err, infer.ErrTooLarge) {
		t.Errorf("within 100 kB: %v", err)
	}
}

func TestAGridWithHardOrHugeCostsIsCheckedWithNoPairsListed(t *testing.T) {
	const side, bytesPerPixel = 300, 160 // The pairs of a pixel take 192.
	for name, change := range map[string]func(*mrf.Grid){
		"an infinite cost": func(g *mrf.Grid) { g.Directions[0].Table.Cost[1] = math.Inf(1) },
		"a faulty weight":  func(g *mrf.Grid) { g.Directions[0].Weights[0] = math.NaN() },
		"a scribble":       func(g *mrf.Grid) { g.Unary[0] = 1e12 },
	} {
		g := &mrf.Grid{Shape: []int{side, side}, Unary: slices.Repeat([]float64{0, 1}, side*side)}
		for _, step := range [][3]int{{0, 0, 1}, {0, 1, 0}, {0, 1, 1}, {0, 1, -1}} {
			differ := mrf.NewTable("", 2, 2, func(a, b int) float64 { return float64(a ^ b) })
			g.Directions = append(g.Directions, mrf.Direction{Step: step, Table: differ, Weights: []float64{1}})
		}
		change(g)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if g.Validate() == nil {
			g.Stakes()
		}
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > bytesPerPixel*side*side {
			t.Errorf("with %s, it took %d bytes", name, taken)
		}
	}
}

// Huge weights make the cuts' proof void, so that the grid is solved again with its pairs listed.
func TestHugeWeightsLoseNoAnswerAndReportNoFalseBound(t *testing.T) {
	for seed := range uint64(300) {
		g := randomGrid(seed, 2, 3)
		g.Directions[0].Weights[0] = 1e18
		p, reported := g.Problem(), math.Inf(1)
		optimum := mrftest.Optimum(p)
		ctx, stop := context.WithCancel(t.Context())
		result, err := infer.SolveGrid(ctx, g, infer.Settings{Progress: func(of infer.Progress) {
			if !mrftest.AtMost(p, of.LowerBound, optimum, 1e-9) {
				t.Errorf("seed %d: the bound %v is above the optimum %v", seed, of.LowerBound, optimum)
			}
			reported = min(reported, of.Answer().Energy)
			stop()
		}})
		stop()
		if err != nil || result.Energy > reported {
			t.Errorf("seed %d: the energy is %v after %v; %v", seed, result.Energy, reported, err)
		}
	}
}

func TestAHugeWeightThatMustBePaidSpoilsNoOtherPixel(t *testing.T) {
	forbidden := math.Inf(1)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := &mrf.Grid{Shape: []int{1, 6}, Unary: []float64{0, forbidden, forbidden, 0}}
		for range 8 {
			g.Unary = append(g.Unary, 4*random.Float64())
		}
		differ := mrf.NewTable("", 2, 2, func(a, b int) float64 { return float64(a ^ b) })
		g.Directions = []mrf.Direction{{Step: [3]int{0, 0, 1}, Table: differ, Weights: []float64{1e18, 0, 1e18, 1, 1e18, 0}}}
		result, err := infer.SolveGrid(t.Context(), g, infer.Settings{})
		if listed := solve(t, g.Problem(), infer.Settings{}); err != nil || !slices.Equal(result.Labels, listed.Labels) {
			t.Fatalf("seed %d: %v is %s, but %v when listed; %v", seed, result.Labels, result.Status, listed.Labels, err)
		}
	}
}
