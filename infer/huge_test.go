package infer_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// The ordinary costs are near 1, so an answer that is called optimal must be within about the tolerance in absolute terms.
func TestEveryMethodKeepsTheContractOnHugeCosts(t *testing.T) {
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		seeds := mrftest.Size[uint64](80, 160)
		if settings.Method == infer.Exact {
			seeds *= 15
		}
		feasible, proved := 0, 0
		for seed := range seeds {
			p := mrftest.Huge(seed, contractShapes[seed%uint64(len(contractShapes))])
			result, err := infer.Solve(t.Context(), p, settings)
			if refused(t, p, settings, err) {
				continue
			}
			best, optimum := mrftest.Best(p)
			mrftest.Check(t, p, result, optimum)
			if !math.IsInf(optimum, 1) {
				feasible++
			}
			if result.Status != mrf.Optimal {
				continue
			}
			proved++
			answer, _ := p.SolutionOf(result)
			if loss := mrftest.Difference(p, answer, best); loss > 1e-4 {
				t.Errorf("%s: %+v is called optimal, but loses %g", p.ID, result, loss)
			}
		}
		if settings.Method == infer.Exact && proved < feasible*97/100 {
			t.Errorf("%d of %d are proved", proved, feasible)
		}
	})
}

// Products of probabilities reach these sizes, down to where float64 loses digits.
func TestEveryMethodKeepsTheContractOnTinyCosts(t *testing.T) {
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		for _, scale := range []float64{1e-280, 1e-305, 1e-312, 1e-322} {
			for seed := range mrftest.Size[uint64](20, 40) {
				p := mrftest.Scaled(seed, contractShapes[seed%uint64(len(contractShapes))], scale)
				result, err := infer.Solve(t.Context(), p, settings)
				switch {
				case refused(t, p, settings, err):
				case settings.Method == infer.Exact && scale > 1e-310:
					mrftest.CheckProved(t, p, result, mrftest.Optimum(p))
				default:
					mrftest.Check(t, p, result, mrftest.Optimum(p))
				}
			}
		}
	})
}

func TestADominatingCostLeavesTheRestOfTheAnswerAlone(t *testing.T) {
	constant := func(cost float64) mrf.Weighted {
		return mrf.NewTable("", 5, 5, func(_, _ int) float64 { return cost }).Times(1)
	}
	for name, spoil := range map[string]func(p *mrf.Problem, huge float64){
		"a forced edge": func(p *mrf.Problem, huge float64) { p.Pairs[5].Cost = constant(-huge) },
		"more forced edges than a node may have": func(p *mrf.Problem, huge float64) {
			for e, forced := 0, 0; forced < 3; e++ {
				if p.Pairs[e].I == 0 {
					p.Pairs[e].Cost = constant(-huge)
					forced++
				}
			}
		},
		"a constant": func(p *mrf.Problem, huge float64) { p.Pairs[5].Cost, p.Pairs[5].Fixed = constant(huge), true },
		"a forbidden label": func(p *mrf.Problem, huge float64) {
			p.Unary[3][slices.Index(p.Unary[3], slices.Min(p.Unary[3]))] = huge
		},
	} {
		var want mrf.Solution
		for _, huge := range mrftest.Size([]float64{100, 1e9, 1e20}, []float64{100, 1e4, 1e6, 1e9, 1e20, math.MaxFloat32}) {
			p, err := generate.Problem(generate.Spec{Family: generate.Potts, Nodes: 30, Labels: 5, MaxDegree: 2, Seed: 4})
			if err != nil {
				t.Fatal(err)
			}
			spoil(p, huge)
			result := solve(t, p, infer.Settings{})
			got, _ := p.SolutionOf(result)
			if want.Labels == nil {
				want = got
			}
			if loss := mrftest.Difference(p, got, want); result.Status != mrf.Optimal || math.Abs(loss) > 1e-9 {
				t.Errorf("%s of size %g: the status is %s, and the answer loses %g", name, huge, result.Status, loss)
			}
		}
	}
}

// The ordinary costs are too tiny for the huge ones to count as dominating, so the rounding allowed exceeds the energy.
func TestAnOpenGapIsNotTakenForRounding(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := mrftest.Image(3, 4, mrftest.DistanceTable(2, 1, 1), func(*rand.Rand) float64 { return 1e-9 * random.Float64() })
		for i, costs := range p.Unary {
			clear(costs)
			if i%3 != 0 {
				costs[random.IntN(2)] = 1e11
			}
		}
		optimum := mrftest.Optimum(p)
		stopped, err := infer.Solve(cancelled, p, infer.Settings{Method: infer.DD})
		if err != nil || stopped.LowerBound > optimum*(1+mrf.Tolerance) {
			t.Fatalf("seed %d: the optimum is %v, the result %+v, and the error %v", seed, optimum, stopped, err)
		}
	}
}

// Two nodes that both take label 1 pay 1e11 each and earn as much back, so only the tiny costs decide.
func TestTinyCostsBesideCancellingHugeOnesGetNoFalseProof(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := &mrf.Problem{}
		for i := range 8 {
			p.Unary = append(p.Unary, []float64{1e-9 * random.Float64(), 1e11})
			if i%2 == 1 {
				reward := &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{0, 1e11, 1e11, -2e11}}
				p.Pairs = append(p.Pairs, mrf.Pair{I: i - 1, J: i, Cost: reward.Times(1), Fixed: true})
			}
			if i%2 == 0 && i > 0 {
				p.Pairs = append(p.Pairs, mrf.Pair{I: i - 1, J: i, Cost: mrftest.DistanceTable(2, 1, 1).Times(1e-9), Fixed: true})
			}
		}
		p.Unary[0][0] = -2e-9
		mrftest.Check(t, p, solve(t, p, infer.Settings{}), mrftest.Optimum(p))
	}
}

// Huge weights join nodes that forbid each other's labels, so no answer avoids every penalty.
func TestAGapIsReachedBesideUnavoidablePenalties(t *testing.T) {
	const gap = 2
	cost := func(random *rand.Rand) float64 {
		return []float64{1e9, random.Float64(), random.Float64()}[random.IntN(3)]
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := mrftest.Image(4, 30, mrftest.DistanceTable(4, 1, 1), cost)
		for _, costs := range p.Unary {
			for a := range costs {
				costs[a] = cost(random)
			}
		}
		if result := solve(t, p, infer.Settings{Gap: gap}); result.Gap > gap {
			t.Errorf("seed %d: the gap is %g", seed, result.Gap)
		}
	}
}
