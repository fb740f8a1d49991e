package export_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/export"
	"mrfopt/formulation"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func enumerate(_ context.Context, p *mrf.Problem) *mrf.Solution {
	best, energy := mrftest.Best(p)
	if math.IsInf(energy, 1) {
		return nil
	}
	return &best
}

// answerOf solves a program, and reads the answer from the names of its columns, as a user would.
func answerOf(t *testing.T, p *mrf.Problem, program *backend.Program, names []string) (answer mrf.Solution, objective float64) {
	t.Helper()
	session, err := highs.Backend{}.Open(t.Context(), program)
	if err != nil {
		t.Fatal(err)
	}
	solution, err := session.Solve(t.Context(), backend.Limits{})
	isOne := func(name string) bool { return solution.X[slices.Index(names, name)] > 0.5 }
	for i, costs := range p.Unary {
		for a := range costs {
			if solution.X != nil && isOne(fmt.Sprintf("mu_%d_%d", i, a)) {
				answer.Labels = append(answer.Labels, a)
			}
		}
	}
	for e, pair := range p.Pairs {
		if solution.X != nil && !pair.Fixed && isOne(fmt.Sprintf("z_%d_%d", pair.I, pair.J)) {
			answer.Pairs = append(answer.Pairs, e)
		}
	}
	if err := errors.Join(err, session.Close()); err != nil {
		t.Fatal(err)
	}
	return answer, solution.Objective
}

func TestAnExportIsInRangeAndRightOrIsRefused(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for name, c := range map[string]struct {
		change func(p *mrf.Problem)
		plain  bool
	}{
		"ordinary":        {func(*mrf.Problem) {}, true},
		"forbidden label": {func(p *mrf.Problem) { p.Unary[1][0], p.Unary[2][2] = 1e30, 1e9 }, true},
		"constant":        {func(p *mrf.Problem) { p.Unary[0] = []float64{1e9, 1e9 + 0.5, 1e9 - 0.25} }, false},
		"forced edge": {func(p *mrf.Problem) {
			p.Pairs[0].Cost = mrf.NewTable("", 3, 3, func(a, b int) float64 { return -1e9 + float64(a-b) }).Times(1)
		}, false},
		"paid huge cost": {func(p *mrf.Problem) {
			p.Unary[0], p.Unary[1] = []float64{0, 1e12, 1e12}, []float64{0, 1e12, 1e12}
			p.Pairs[0] = mrf.Pair{I: 0, J: 1, Fixed: true, Cost: mrf.NewTable("", 3, 3, func(a, b int) float64 { return 2e12 * float64(max(1-a-b, 0)) }).Times(1)}
		}, false},
		"tiny unit": {func(p *mrf.Problem) { rescale(p, 1e-9) }, false},
		"huge unit": {func(p *mrf.Problem) { rescale(p, 1e25) }, false},
	} {
		p, err := generate.Problem(generate.Spec{Family: generate.Random, Nodes: 5, Labels: 3, MaxDegree: 1, Seed: 1})
		if err != nil {
			t.Fatal(err)
		}
		c.change(p)
		program, names, err := export.Prepare(t.Context(), p, formulation.MILP, export.Options{Find: enumerate})
		if c.plain != (err == nil) || !c.plain && !errors.Is(err, export.ErrNotNormalised) {
			t.Fatalf("%s gave the error %v", name, err)
		}
		if !c.plain {
			program, names, err = export.Prepare(t.Context(), p, formulation.MILP, export.Options{Normalise: true, Find: enumerate})
		}
		if err != nil {
			t.Fatalf("%s gave the error %v", name, err)
		}
		largest := max(slices.Max(program.Cost), -slices.Min(program.Cost), math.Abs(program.Offset))
		answer, objective := answerOf(t, p, program, names.Columns)
		energy, err := p.Energy(answer)
		if err != nil || energy != mrftest.Optimum(p) || c.plain && math.Abs(objective-energy) > 1e-9 || largest > 1e6 || largest < 0.1 {
			t.Errorf("%s: the objective is %v with costs up to %v, the energy %v with the error %v, and the optimum %v",
				name, objective, largest, energy, err, mrftest.Optimum(p))
		}
	}
}

func TestTinyCostsBesideHugeOnesAreRefusedOnlyIfTheyDecide(t *testing.T) {
	for name, c := range map[string]struct {
		unary   [][]float64
		refused bool
	}{
		"avoided":   {[][]float64{{1e21, 1e-10}, {1e21, 2e-10}, {1e21, 0}, {1e-10, 3e-10}}, true},
		"cancelled": {[][]float64{{1e15, 2e15}, {-1e15, 1e15}, {1e15, 0}, {1e-10, 3e-10}}, true},
		"noise":     {[][]float64{{3e5, 1e5}, {1e5, 2e5}, {4e5, 1e5}, {1e-10, 3e-10}}, false},
	} {
		for _, normalise := range []bool{false, true} {
			_, _, err := export.Prepare(t.Context(), &mrf.Problem{Unary: c.unary}, formulation.MILP, export.Options{Normalise: normalise, Find: enumerate})
			if errors.Is(err, export.ErrRange) != c.refused || errors.Is(err, export.ErrNotNormalised) {
				t.Errorf("%s, normalised %v: the error is %v", name, normalise, err)
			}
		}
	}
}

func rescale(p *mrf.Problem, factor float64) {
	for _, costs := range p.Unary {
		for a := range costs {
			costs[a] *= factor
		}
	}
	for e := range p.Pairs {
		p.Pairs[e].Cost.Weight *= factor
	}
}

func TestExportedPortsKeepTheOptimum(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	exported := 0
	for seed := range uint64(500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: true, Ports: true})
		program, names, err := export.Prepare(t.Context(), p, formulation.MILP, export.Options{Normalise: true, Find: enumerate})
		if errors.Is(err, export.ErrRange) {
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		exported++
		answer, objective := answerOf(t, p, program, names.Columns)
		energy, err := p.Energy(answer)
		if math.IsInf(objective, 1) {
			energy, err = objective, nil
		}
		if err != nil || !mrftest.AtMost(p, energy, mrftest.Optimum(p), mrf.Tolerance) {
			t.Errorf("%s: the energy is %v with the error %v, and the optimum %v", p.ID, energy, err, mrftest.Optimum(p))
		}
	}
	if exported < 450 {
		t.Errorf("only %d of 500 were exported", exported)
	}
}
