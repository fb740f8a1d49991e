package infer_test

import (
	"math"
	"slices"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// energiesUnderLimits solves p with ever more polls of its context, until that gives a proof or has 2¹⁴ of them.
func energiesUnderLimits(t *testing.T, p *mrf.Problem) (energies []float64) {
	t.Helper()
	for polls := int64(0); polls < 1<<14; polls += 1 + polls {
		result, err := infer.Solve(mrftest.CancelAfter(t, polls), p, infer.Settings{Workers: 1, TimeLimit: infer.NoTimeLimit})
		if err != nil {
			t.Fatal(err)
		}
		energies = append(energies, result.Energy)
		if result.Status == mrf.Optimal {
			break
		}
	}
	return energies
}

func generatedProblem(t *testing.T, spec generate.Spec) *mrf.Problem {
	t.Helper()
	p, err := generate.Problem(spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Calling every detection clutter is allowed, and costs 0.
func TestNoLimitGivesWorseThanTheTrivialAnswer(t *testing.T) {
	for _, penalty := range []float64{math.Inf(1), 1e9} {
		p := generatedProblem(t, generate.Spec{Family: generate.Cells, Nodes: 600, Seed: 1})
		for _, pair := range p.Pairs {
			for k := 0; pair.Fixed && k < len(pair.Cost.Table.Cost); k++ {
				pair.Cost.Table.Cost[k] = min(pair.Cost.Table.Cost[k], penalty)
			}
		}
		if energies := energiesUnderLimits(t, p); slices.Max(energies) > 0 {
			t.Errorf("with rivals at %v, the energies are %v", penalty, energies)
		}
	}
}

func TestALongerLimitNeverGivesAWorseAnswer(t *testing.T) {
	for _, spec := range []generate.Spec{
		{Family: generate.Ties, Nodes: 101, Labels: 3, MaxDegree: 3}, {Family: generate.Crowd, Nodes: 400, Labels: 3, MaxDegree: 2},
		{Family: generate.Cells, Nodes: 600}, {Family: generate.Tracks, Nodes: 600, Labels: 4},
	} {
		spec.Seed = 2
		p := generatedProblem(t, spec)
		energies := energiesUnderLimits(t, p)
		for k := 1; k < len(energies); k++ {
			if !mrftest.AtMost(p, energies[k], energies[k-1], 1e-9) {
				t.Fatalf("%s: the energies are %v", p.ID, energies)
			}
		}
		if energies[len(energies)-1] >= energies[0] {
			t.Errorf("%s: the limits are too alike to test anything: %v", p.ID, energies)
		}
	}
}

func TestLimitsThatCannotBindNeedNoLP(t *testing.T) {
	p := generatedProblem(t, generate.Spec{Family: generate.Crowd, Nodes: 150, Labels: 4, MaxDegree: 149, Seed: 1})
	if result := solve(t, p, infer.Settings{}); result.Status != mrf.Optimal || result.Backend != "none" {
		t.Errorf("%s on %s", result.Status, result.Backend)
	}
}

func TestTinyCostsBesideCancellingOrdinaryOnes(t *testing.T) {
	reward := mrf.NewTable("", 2, 2, func(int, int) float64 { return -1 }).Times(1)
	for _, degree := range []int{1, 2} { // The limit binds in the first only.
		p := &mrf.Problem{
			Unary: [][]float64{{2e-17, 1e-17}, {1, 1}, {0, 0}}, MaxDegree: []int{degree, 1, 1},
			Pairs: []mrf.Pair{{I: 0, J: 1, Cost: reward}, {I: 0, J: 2, Cost: reward.Table.Times(0)}},
		}
		for _, method := range []infer.Method{infer.Auto, infer.Dual, infer.LPM, infer.LPWBranch, infer.LPStar} {
			if result := solve(t, p, infer.Settings{Method: method}); result.LowerBound > 1e-17 || result.Status == mrf.Optimal && result.Energy > 1e-17 {
				t.Errorf("%s at degree %d: %s, from %v to %v", method, degree, result.Status, result.LowerBound, result.Energy)
			}
		}
	}
}

// Three rivals, of which at most one is used, each prefer either class to being left out.
func TestWithNoTimeRivalsOfTwoClassesGiveWay(t *testing.T) {
	rivals := mrf.NewTable("", 3, 3, func(a, b int) float64 {
		if a > 0 && b > 0 {
			return math.Inf(1)
		}
		return 0
	}).Times(1)
	p := &mrf.Problem{
		Unary: [][]float64{{0, -1, -2}, {0, -3, -2}, {0, -2, -4}}, MaxDegree: []int{1, 1, 1},
		Pairs: []mrf.Pair{{I: 0, J: 1, Cost: rivals, Fixed: true}, {I: 1, J: 2, Cost: rivals, Fixed: true}, {I: 0, J: 2, Cost: rivals, Fixed: true}},
	}
	for _, method := range []infer.Method{infer.Auto, infer.Dual, infer.LPStar, infer.MILP} {
		result, err := infer.Solve(mrftest.CancelAfter(t, 0), p, infer.Settings{Method: method, TimeLimit: infer.NoTimeLimit})
		if err != nil || result.Energy > 0 {
			t.Errorf("%s: %s with energy %v, %v", method, result.Status, result.Energy, err)
		}
	}
}

// A cost of ending or starting that is huge, of either sign, must not hide the ordinary costs of links.
func TestHugeDegreeCostsEqualEnumeration(t *testing.T) {
	for seed := range uint64(mrftest.Size(300, 700)) {
		p := mrftest.Tracking(seed, 5)
		huge := []float64{1e9, 1e15, -1e15, 1e18, -1e18}[seed%5]
		port := &p.Ports[int(seed/5)%len(p.Ports)]
		port.Weight = nil
		costs := port.Cost[len(port.Cost)-1]
		costs[int(seed/10)%len(costs)] = huge
		best, least := mrftest.Best(p)
		result := solve(t, p, infer.Settings{Method: infer.Exact})
		if result.Status == mrf.Optimal && !mrftest.AtMost(p, result.Energy, least, 1e-6) || !mrftest.AtMost(p, result.LowerBound, least, 1e-9) {
			t.Fatalf("seed %d: %s from %v to %v, but %v costs %v", seed, result.Status, result.LowerBound, result.Energy, best, least)
		}
	}
}

// polls returns how often a solve on one core looks at its context, which counts its work.
func polls(t *testing.T, p *mrf.Problem, limit int64) (mrf.Result, int64) {
	t.Helper()
	ctx := mrftest.CancelAfter(t, limit)
	result, err := infer.Solve(ctx, p, infer.Settings{Workers: 1, TimeLimit: infer.NoTimeLimit})
	if err != nil {
		t.Fatal(err)
	}
	return result, ctx.Late()
}

// A hub pays less for each further edge, so every count of its edges is a case of its own.
func TestAHubWithConcaveCostsStopsWhenAsked(t *testing.T) {
	const spokes = 3000
	p := &mrf.Problem{Unary: slices.Repeat([][]float64{{0, 0.1}}, spokes+1)}
	costs := make([]float64, spokes+1)
	for d := range costs {
		costs[d] = 10 * math.Sqrt(float64(d))
	}
	port := p.AddPort(mrf.Port{Name: "hub", Cost: [][]float64{costs}})
	agree := mrf.NewTable("", 2, 2, func(a, b int) float64 { return []float64{-1, -0.2, -0.2, -1.2}[2*a+b] })
	for i := 1; i <= spokes; i++ {
		p.Pairs = append(p.Pairs, mrf.Pair{I: 0, J: i, Ports: [2]mrf.PortID{port, port}, Cost: agree.Times(float64(1+i%7) / 7)})
	}
	for _, limit := range []int64{0, 10, 100} {
		if result, late := polls(t, p, limit); result.Energy > 0 || late > 200 {
			t.Errorf("after %d polls: energy %v, and %d more polls", limit, result.Energy, late)
		}
	}
}
