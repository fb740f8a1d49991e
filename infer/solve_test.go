package infer_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func crowd(t *testing.T, nodes int) *mrf.Problem {
	t.Helper()
	p, err := generate.Problem(generate.Spec{Family: generate.Crowd, Nodes: nodes, Labels: 4, MaxDegree: 2, Seed: 11})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// requireWholeStarLP requires that lp-star has the bound of the star LP with all its columns, and returns both sizes.
func requireWholeStarLP(t *testing.T, p *mrf.Problem, b backend.Backend) (pricedColumns, allColumns int) {
	t.Helper()
	form, err := formulation.Build(t.Context(), p, formulation.Star)
	if err != nil {
		t.Fatal(err)
	}
	session, err := b.Open(t.Context(), form.Program)
	if err != nil {
		t.Fatal(err)
	}
	whole, err := session.Solve(t.Context(), backend.Limits{})
	priced := solve(t, p, infer.Settings{Method: infer.LPStar, Backend: b})
	if err = errors.Join(err, session.Close()); err != nil || math.Abs(whole.Objective-priced.LowerBound) > 1e-7 {
		t.Errorf("%s: whole %v, priced %v, error %v", p.ID, whole.Objective, priced.LowerBound, err)
	}
	return priced.Program.Columns, len(form.Program.Cost)
}

func TestPricingReachesTheWholeStarLP(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		if priced, all := requireWholeStarLP(t, crowd(t, 25), b); priced >= all {
			t.Errorf("pricing took %d of %d columns", priced, all)
		}
	})
}

func TestLPStarIsNotTightened(t *testing.T) {
	rivals := mrf.NewTable("", 2, 2, func(a, b int) float64 { return []float64{0, math.Inf(1)}[a*b] }).Times(1)
	triangle := &mrf.Problem{ID: "triangle", Unary: [][]float64{{0, -1}, {0, -1}, {0, -1}}}
	for i := range 3 {
		triangle.Pairs = append(triangle.Pairs, mrf.Pair{I: i, J: (i + 1) % 3, Cost: rivals, Fixed: true})
	}
	evenDegrees := crowd(t, 12)
	port := evenDegrees.AddPort(mrf.Port{Name: "bond", Cost: [][]float64{{0, 5, 0, 5, 0}}})
	for e := range evenDegrees.Pairs {
		evenDegrees.Pairs[e].Ports = [2]mrf.PortID{port, port}
	}
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		requireWholeStarLP(t, triangle, b)
		requireWholeStarLP(t, evenDegrees, b)
	})
}

func TestAutoWithNoLibraryCertifiesAGap(t *testing.T) {
	result := solve(t, crowd(t, 150), infer.Settings{Candidates: []backend.Backend{}})
	if result.Status != mrf.Feasible || result.Method != "dual" || result.Backend != "none" || result.Gap > 0.02 {
		t.Errorf("%s by %s on %s, with gap %v", result.Status, result.Method, result.Backend, result.Gap)
	}
}

func TestStopSaysWhy(t *testing.T) {
	p := crowd(t, 300)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want, settings := range map[mrf.Stop]infer.Settings{
		mrf.GapLimit:    {Gap: 0.05},
		mrf.TimeLimit:   {TimeLimit: 1},
		mrf.MemoryLimit: {Method: infer.Exact, MemoryLimit: 3 << 20},
	} {
		if result := solve(t, p, settings); result.Stop != want || result.Status != mrf.Feasible || math.IsInf(result.Gap, 0) {
			t.Errorf("want %s, got %s and %s with gap %v", want, result.Stop, result.Status, result.Gap)
		}
	}
	result, err := infer.Solve(ctx, p, infer.Settings{Progress: func(infer.Progress) { cancel() }})
	if err != nil || result.Stop != mrf.Interrupted || result.Status != mrf.Feasible {
		t.Errorf("want an interrupted answer, got %s and %s, error %v", result.Stop, result.Status, err)
	}
}

func TestTooLargeAProgramIsRefused(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		result, err := infer.Solve(t.Context(), crowd(t, 300), infer.Settings{Method: infer.LPW, Backend: b, MemoryLimit: 1 << 20})
		if !errors.Is(err, infer.ErrTooLarge) || result.Status != mrf.Failed || !strings.Contains(result.Error, "auto") {
			t.Errorf("status %s, error %v", result.Status, err)
		}
	})
}

func TestUnusableSettingsAreRefused(t *testing.T) {
	for want, settings := range map[string]infer.Settings{
		"unknown method":  {Method: "simplex"},
		"dual needs none": {Method: infer.LPM, Candidates: []backend.Backend{}},
		"time limit":      {TimeLimit: -1},
		"gap":             {Gap: math.NaN()},
	} {
		if _, err := infer.Solve(t.Context(), crowd(t, 3), settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one about %q", err, want)
		}
	}
}

func TestProblemWithNoNodes(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		for _, method := range []infer.Method{infer.Auto, infer.Dual, infer.MILP, infer.LPW, infer.LPM, infer.LPStar} {
			p := new(mrf.Problem)
			mrftest.CheckProved(t, p, solve(t, p, infer.Settings{Method: method, Backend: b}), 0)
		}
	})
}
