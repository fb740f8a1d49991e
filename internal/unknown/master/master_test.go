package master

import (
	"math"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/backend/lpsolve"
	"mrfopt/internal/mrftest"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// opened returns the LP of p with no column, and the model's offset.
func opened(t *testing.T, solver backend.Backend, p *mrf.Problem) (*LP, float64) {
	t.Helper()
	backendtest.Require(t, solver)
	m, err := star.Compile(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	lp, err := Open(t.Context(), solver, star.NewDual(m.Model, 1), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := lp.Close(); err != nil {
			t.Error(err)
		}
	})
	return lp, m.Offset
}

func solved(t *testing.T, lp *LP) float64 {
	t.Helper()
	bounds, err := lp.Solve(t.Context(), inf, 0)
	if err != nil || lp.X == nil {
		t.Fatalf("no point; error %v", err)
	}
	return bounds.Best
}

func triangle() *mrf.Problem {
	reward := &mrf.Table{Rows: 1, Cols: 1, Cost: []float64{-1}}
	return &mrf.Problem{
		Unary: [][]float64{{0}, {0}, {0}}, MaxDegree: []int{1},
		Pairs: []mrf.Pair{{I: 0, J: 1, Cost: reward.Times(1)}, {I: 1, J: 2, Cost: reward.Times(1)}, {I: 0, J: 2, Cost: reward.Times(1)}},
	}
}

func TestPricingAndOneCutSolveATriangle(t *testing.T) {
	for _, solver := range []backend.Backend{highs.Backend{}, lpsolve.Backend{}} {
		lp, _ := opened(t, solver, triangle())
		if bound := solved(t, lp); math.Abs(bound+1.5) > 1e-9 || len(lp.Columns()) != 3 {
			t.Errorf("%s: %d columns give %v, want 3 and -1.5", solver.Name(), len(lp.Columns()), bound)
		}
		if added, err := lp.Separate(t.Context(), 5, 2, 5); !added || err != nil {
			t.Fatalf("%s: no cut; error %v", solver.Name(), err)
		}
		if bound := solved(t, lp); math.Abs(bound+1) > 1e-9 {
			t.Errorf("%s: with cuts the bound is %v, want -1", solver.Name(), bound)
		}
	}
}

func TestAnotherProgramTakesOverColumnsAndCuts(t *testing.T) {
	lp, _ := opened(t, highs.Backend{}, triangle())
	solved(t, lp)
	if _, err := lp.Separate(t.Context(), 5, 2, 5); err != nil {
		t.Fatal(err)
	}
	other, err := Open(t.Context(), highs.Backend{}, lp.dual.Clone(), lp.Columns(), lp.Cuts(5))
	if err != nil {
		t.Fatal(err)
	}
	if bound := solved(t, other); math.Abs(bound+1) > 1e-9 || len(other.Columns()) != len(lp.Columns()) || other.Close() != nil {
		t.Errorf("%d columns give the bound %v", len(other.Columns()), bound)
	}
}

// From no column at all, also where labels demand edges, rounds of cuts never pass the optimum and nearly always reach it.
func TestCutsAreValid(t *testing.T) {
	feasible, reached, cut := 0, 0, 0
	for seed := range uint64(1500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: seed%3 == 0, Ports: seed%2 == 0})
		optimum := mrftest.Optimum(p)
		if stakes := p.Stakes(); optimum == inf || stakes.Magnitude > 1e6*stakes.Smallest {
			continue
		}
		lp, offset := opened(t, highs.Backend{}, p)
		bound := offset + solved(t, lp)
		for range 10 {
			added, err := lp.Separate(t.Context(), 5, 2, 2)
			if err != nil {
				t.Fatal(err)
			}
			if !added {
				break
			}
			cut++
			bound = offset + solved(t, lp)
		}
		if !mrftest.AtMost(p, bound, optimum, 1e-7) {
			t.Fatalf("%s: the bound %v passes the optimum %v", p.ID, bound, optimum)
		}
		feasible++
		if mrftest.AtMost(p, optimum, bound, 1e-6) {
			reached++
		}
	}
	if cut < 10 || reached < feasible*95/100 {
		t.Errorf("after %d rounds of cuts, %d of %d bounds reach the optimum", cut, reached, feasible)
	}
}

// Columns that are priced late, and cuts whose parents have been dropped, must get the same coefficients in the
// program and in the dual. Otherwise the bound stays below the LP's value, and the search branches in vain.
func TestBoundMeetsTheValueUnderCutsFromCuts(t *testing.T) {
	highest := 0
	for seed := range uint64(3) {
		p, err := generate.Problem(generate.Spec{Family: generate.Crowd, Nodes: 70, Labels: 5, MaxDegree: 3, Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		lp, _ := opened(t, highs.Backend{}, p)
		for round, added := 0, true; added && round < 20; round++ {
			bounds, err := lp.Solve(t.Context(), inf, 0)
			if err != nil || !bounds.Complete || math.Abs(bounds.Value-bounds.Last) > 1e-6 {
				t.Fatalf("%s, round %d: %+v, error %v", p.ID, round, bounds, err)
			}
			added, err = lp.Separate(t.Context(), 30, 5, 2)
			if err != nil {
				t.Fatal(err)
			}
			for _, cut := range lp.Cuts(math.MaxInt) {
				highest = max(highest, cut.rank)
			}
		}
	}
	if highest < 3 {
		t.Errorf("the highest rank is %d", highest)
	}
}
