package infer_test

import (
	"math"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/backend/lpsolve"
	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

var anyShape = mrftest.Shape{Nodes: 6, Labels: 3, Optional: true, Fixed: true, Factors: true}

func solve(t testing.TB, p *mrf.Problem, settings infer.Settings) mrf.Result {
	t.Helper()
	result, err := infer.Solve(t.Context(), p, settings)
	if err != nil {
		t.Fatalf("%s: %s: %v", p.ID, settings.Method, err)
	}
	return result
}

// onEachLibrary runs test on every backend that has an LP and a MIP solver.
func onEachLibrary(t *testing.T, test func(t *testing.T, b backend.Backend)) {
	for _, b := range []backend.Backend{highs.Backend{}, lpsolve.Backend{}} {
		t.Run(b.Name(), func(t *testing.T) {
			backendtest.Require(t, b)
			t.Parallel()
			test(t, b)
		})
	}
}

func TestExactEqualsEnumeration(t *testing.T) {
	test := func(t *testing.T, b backend.Backend) {
		for seed := range mrftest.Size[uint64](800, 4000) {
			p := mrftest.Random(seed, anyShape)
			mrftest.CheckProved(t, p, solve(t, p, infer.Settings{Method: infer.Exact, Backend: b}), mrftest.Optimum(p))
		}
	}
	test(t, nil)
	onEachLibrary(t, test)
}

func TestExactEqualsEnumerationWithPorts(t *testing.T) {
	test := func(t *testing.T, b backend.Backend) {
		infeasible, dear := 0, 0
		for seed := range mrftest.Size[uint64](600, 3000) {
			p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: seed%2 == 0, Factors: seed%4 == 0, Ports: true})
			best, optimum := mrftest.Best(p)
			result := solve(t, p, infer.Settings{Method: infer.Exact, Backend: b})
			if math.IsInf(p.Stakes().Ceiling, 1) {
				mrftest.CheckProved(t, p, result, optimum)
			} else if mrftest.Check(t, p, result, optimum); !mrftest.AtMost(p, result.Energy, optimum, mrf.Tolerance) {
				// A port's weights can keep its huge costs in the problem, and their rounding then prevents a proof.
				t.Fatalf("%s: the optimum is %v, but the result %+v", p.ID, optimum, result)
			}
			if math.IsInf(optimum, 1) {
				infeasible++
			}
			for _, e := range best.Pairs {
				if pair := p.Pairs[e]; !pair.Required && pair.Cost.At(best.Labels[pair.I], best.Labels[pair.J]) > 0 {
					dear++
				}
			}
		}
		if min(infeasible, dear) < mrftest.Size(15, 100) {
			t.Errorf("only %d problems are infeasible, and %d edges of positive cost are needed", infeasible, dear)
		}
	}
	test(t, nil)
	onEachLibrary(t, test)
}

func TestMILPEqualsEnumeration(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		shape := anyShape
		shape.Nodes = 4
		for seed := range mrftest.Size[uint64](60, 300) {
			p := mrftest.Random(seed, shape)
			result, optimum := solve(t, p, infer.Settings{Method: infer.MILP, Backend: b}), mrftest.Optimum(p)
			if mrftest.Check(t, p, result, optimum); !mrftest.AtMost(p, result.Energy, optimum, mrf.Tolerance) {
				t.Fatalf("%s: the optimum is %v, but the result %+v", p.ID, optimum, result)
			}
		}
	})
}

func TestRelaxationsTightenInOrder(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		strict := [3]int{}
		for seed := range mrftest.Size[uint64](300, 1500) {
			p := mrftest.Random(seed, anyShape)
			optimum := mrftest.Optimum(p)
			bound := func(method infer.Method, literal bool) float64 {
				result := solve(t, p, infer.Settings{Method: method, Backend: b, Literal: literal})
				mrftest.Check(t, p, result, optimum)
				return result.LowerBound
			}
			chain := []float64{bound(infer.LPW, false), bound(infer.LPM, false), bound(infer.LPStar, false), optimum}
			literal := bound(infer.LPM, true)
			if hasHugeCost(p, optimum) {
				continue // The LPs lower such costs, so their bounds are valid but not tight.
			}
			const tolerance = 1e-5
			if !mrftest.AtMost(p, literal, chain[1], tolerance) || !mrftest.AtMost(p, chain[1], literal, tolerance) {
				t.Fatalf("%s: LP-M is %v as printed and %v in compact form", p.ID, literal, chain[1])
			}
			for k := range strict {
				if !mrftest.AtMost(p, chain[k], chain[k+1], tolerance) {
					t.Fatalf("%s: lp-w, lp-m, lp-star and the optimum are %v", p.ID, chain)
				}
				if !mrftest.AtMost(p, chain[k+1], chain[k], tolerance) {
					strict[k]++
				}
			}
		}
		if min(strict[0], strict[1], strict[2]) == 0 {
			t.Errorf("some relaxation never differs from the next: %v", strict)
		}
	})
}

// hasHugeCost reports whether the optimum pays a cost that dwarfs the others.
func hasHugeCost(p *mrf.Problem, optimum float64) bool {
	return p.Gap(0, -math.Abs(optimum)) > 1e7 && !math.IsInf(optimum, 1)
}
