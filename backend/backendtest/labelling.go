package backendtest

import (
	"context"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// checkLabelling solves a problem with a fixed graph as a MIP over its local polytope, and compares with enumeration.
// Such programs have many short equations, on which solvers' presolve and pruning go wrong.
func checkLabelling(t *testing.T, b backend.Backend, problem *mrf.Problem) {
	t.Helper()
	first, unary := []int32{0}, []float64{}
	for _, costs := range problem.Unary {
		unary = append(unary, costs...)
		first = append(first, int32(len(unary)))
	}
	p := factor.NodeProgram(first, unary)
	for column := range unary {
		p.Integer = append(p.Integer, int32(column))
		p.Upper[column] = min(p.Upper[column], 1)
	}
	for _, term := range factor.Terms(problem) {
		term.Linearise(p, first)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second) // A solver may loop for ever.
	defer cancel()
	got, err := optimum(ctx, b, p)
	want := mrftest.Optimum(problem)
	if err != nil || !near(got, want) {
		t.Errorf("%s gave %v and the error %v, and enumeration %v", problem.ID, got, err, want)
	}
}

// fixedPair returns a pair of nodes that have two labels each.
func fixedPair(i, j int, costs ...float64) mrf.Pair {
	return mrf.Pair{I: i, J: j, Fixed: true, Cost: (&mrf.Table{Rows: 2, Cols: 2, Cost: costs}).Times(1)}
}

// testIndependentSets has whole costs, from which lp_solve can infer too large a least step of the objective.
func testIndependentSets(t *testing.T, b backend.Backend) {
	for seed := range mrftest.Size(40, 80) {
		rng, problem := seeded(seed), &mrf.Problem{ID: "an independent set"}
		for j := range 4 + rng.IntN(3) {
			problem.Unary = append(problem.Unary, []float64{[]float64{4, 4, 7}[rng.IntN(3)], 0})
			for i := range j {
				if rng.IntN(4) > 0 {
					problem.Pairs = append(problem.Pairs, fixedPair(i, j, 0, 0, 0, inf))
				}
			}
		}
		checkLabelling(t, b, problem)
	}
}

// testPresolveTraps has programs on which the presolve of HiGHS 1.15.1 fails.
func testPresolveTraps(t *testing.T, b backend.Backend) {
	checkLabelling(t, b, &mrf.Problem{
		ID:      "the false optimum",
		Unary:   [][]float64{{0, 0}, {0, 0}, {inf, 0}, {0, 0}},
		Pairs:   []mrf.Pair{fixedPair(3, 0, inf, 0, 1, inf), fixedPair(1, 2, 0, 0, 0, 1)},
		Factors: []mrf.Factor{{Scope: []int{0, 2, 1, 3}, Potts: &mrf.Potts{Uniform: []float64{0, inf}}}},
	})
	checkLabelling(t, b, &mrf.Problem{
		ID:    "the endless loop",
		Unary: [][]float64{{0, 0}, {0, 0}, {0, 0}},
		Pairs: []mrf.Pair{fixedPair(0, 2, 0, -1, inf, 0), fixedPair(2, 1, inf, -1, 0, -1), fixedPair(1, 0, inf, 0, inf, 0)},
	})
}
