package infer_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/backend/lpsolve"
	"mrfopt/backend/native"
	"mrfopt/infer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func paperProblem(t testing.TB, family generate.Family, nodes int) *mrf.Problem {
	t.Helper()
	p, err := generate.Problem(generate.Spec{Family: family, Nodes: nodes, Labels: 5, MaxDegree: 2, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func onEachQPBackend(t *testing.T, test func(t *testing.T, b backend.Backend)) {
	for _, b := range []backend.Backend{native.Backend{}, highs.Backend{}} {
		t.Run(b.Name(), func(t *testing.T) {
			backendtest.Require(t, b)
			t.Parallel()
			test(t, b)
		})
	}
}

// Proposition 3, and the compact LP-W. TestRelaxationsTightenInOrder has Proposition 1.
func TestQPIsLooserThanLPW(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	const tolerance = 1e-5
	strict := 0
	for seed := range mrftest.Size[uint64](80, 160) {
		p := mrftest.Random(seed, anyShape)
		optimum := mrftest.Optimum(p)
		var bounds []float64
		for _, settings := range []infer.Settings{
			{Method: infer.QP, Backend: native.Backend{}},
			{Method: infer.QP, Backend: highs.Backend{}},
			{Method: infer.LPW, Backend: highs.Backend{}},
			{Method: infer.LPW, Backend: highs.Backend{}, Literal: true},
		} {
			result := solve(t, p, settings)
			mrftest.Check(t, p, result, optimum)
			bounds = append(bounds, result.LowerBound)
		}
		unit := largestCost(p)
		if hasHugeCost(p, unit) {
			continue
		}
		atMost := func(x, y int) bool { // relative to the costs, since a bound may be 0
			return bounds[x] <= bounds[y] || bounds[x]-bounds[y] <= tolerance*unit
		}
		if !atMost(0, 1) || !atMost(1, 0) || !atMost(1, 2) || !atMost(2, 3) || !atMost(3, 2) {
			t.Errorf("%s: qp on native and HiGHS, and lp-w compact and printed, are %v", p.ID, bounds)
		}
		if !atMost(2, 1) {
			strict++
		}
	}
	if strict == 0 {
		t.Error("the QP never differs from LP-W")
	}
}

// largestCost returns the largest finite magnitude among the costs.
func largestCost(p *mrf.Problem) (largest float64) {
	costs := slices.Concat(p.Unary...)
	for _, term := range factor.Terms(p) {
		costs = slices.AppendSeq(costs, term.Costs)
	}
	for _, pair := range p.Pairs {
		costs = append(costs, pair.Cost.Table.Cost...)
	}
	for _, cost := range costs {
		if !math.IsInf(cost, 1) {
			largest = max(largest, math.Abs(cost))
		}
	}
	return largest
}

func TestCCCPKeepsTheContractFromEveryStart(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	onEachQPBackend(t, func(t *testing.T, b backend.Backend) {
		for seed := range mrftest.Size[uint64](80, 160) {
			p, start := mrftest.Random(seed, anyShape), []infer.Start{infer.StartQP, infer.StartLPW, infer.StartLPM, infer.StartRandom}[seed%4]
			last := math.Inf(1)
			result := solve(t, p, infer.Settings{
				Method: infer.CCCP, Backend: b, Candidates: []backend.Backend{highs.Backend{}}, Start: start,
				Seed: map[infer.Start]uint64{infer.StartRandom: seed}[start],
				Trace: func(step infer.Step) {
					if step.Objective > last {
						t.Errorf("%s: the objective rose from %v to %v", p.ID, last, step.Objective)
					}
					last = step.Objective
				},
			})
			mrftest.Check(t, p, result, mrftest.Optimum(p))
			if start != infer.StartQP && !math.IsInf(result.LowerBound, 0) {
				t.Errorf("%s: the start %s gave the bound %v", p.ID, start, result.LowerBound)
			}
		}
	})
}

// CCCP refuses a step that rises, so a wrong step would show as an early stop, or as a trace that depends on the backend.
func TestCCCPDescendsAlikeOnBothBackends(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	const steps = 10
	p := paperProblem(t, generate.Random, 7)
	for _, start := range []infer.Start{infer.StartQP, infer.StartLPW, infer.StartLPM, infer.StartRandom} {
		var traces [2][]float64
		for k, b := range []backend.Backend{native.Backend{}, highs.Backend{}} {
			result := solve(t, p, infer.Settings{
				Method: infer.CCCP, Backend: b, Candidates: []backend.Backend{highs.Backend{}}, Start: start, Steps: steps,
				Trace: func(step infer.Step) { traces[k] = append(traces[k], step.Objective) },
			})
			if len(traces[k]) != 1+steps || result.Stop != mrf.IterationLimit {
				t.Fatalf("from %s on %s: stopped as %s with the trace %v", start, b.Name(), result.Stop, traces[k])
			}
			if qp := solve(t, p, infer.Settings{Method: infer.QP, Backend: b}); start == infer.StartQP && result.LowerBound != qp.LowerBound {
				t.Errorf("the bound is %v, and the QP's %v", result.LowerBound, qp.LowerBound)
			}
		}
		if math.Abs(traces[0][steps]-traces[1][steps]) > 1e-2 {
			t.Errorf("from %s, the traces are %v", start, traces)
		}
	}
}

// The tables of these families have a symmetry, so CCCP ends with many nodes split evenly between two labels.
func TestCCCPAnswersAlikeOnBothBackends(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for _, family := range []generate.Family{generate.Linear, generate.Quadratic} {
		for nodes := 5; nodes <= 8; nodes++ {
			p := paperProblem(t, family, nodes)
			first := solve(t, p, infer.Settings{Method: infer.CCCP, Backend: native.Backend{}})
			second := solve(t, p, infer.Settings{Method: infer.CCCP, Backend: highs.Backend{}})
			if first.Energy != second.Energy {
				t.Errorf("%s: the energy is %v on native and %v on HiGHS", p.ID, first.Energy, second.Energy)
			}
		}
	}
}

func TestQPRefusals(t *testing.T) {
	candidates := []backend.Backend{native.Backend{}, highs.Backend{}, lpsolve.Backend{}}
	p := paperProblem(t, generate.Potts, 50)
	for _, b := range candidates[1:] {
		backendtest.Require(t, b)
		for _, method := range []infer.Method{infer.QP, infer.CCCP} {
			_, err := infer.Solve(t.Context(), p, infer.Settings{Method: method, Backend: b, Candidates: candidates})
			if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "native") {
				t.Errorf("%s on %s gave the error %v", method, b.Name(), err)
			}
		}
	}
	for _, method := range []infer.Method{infer.QP, infer.CCCP, infer.LPWBranch} {
		_, err := infer.Solve(t.Context(), p, infer.Settings{Method: method, Candidates: candidates, MemoryLimit: 1 << 20})
		if !errors.Is(err, infer.ErrTooLarge) {
			t.Errorf("%s in 1 MiB gave the error %v", method, err)
		}
	}
}

func TestBranchingTightensLPW(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		tighter := 0
		for seed := range mrftest.Size[uint64](80, 160) {
			p := mrftest.Random(seed, anyShape)
			root := solve(t, p, infer.Settings{Method: infer.LPW, Backend: b})
			result := solve(t, p, infer.Settings{Method: infer.LPWBranch, Backend: b})
			mrftest.Check(t, p, result, mrftest.Optimum(p))
			if result.Energy > root.Energy || !mrftest.AtMost(p, root.LowerBound, result.LowerBound, mrf.Tolerance) {
				t.Fatalf("%s: lp-w gave %+v, and branching %+v", p.ID, root, result)
			}
			if result.Status == mrf.Optimal && root.Status != mrf.Optimal {
				tighter++
			}
		}
		if tighter == 0 {
			t.Error("branching never proved more than LP-W")
		}
		if result := solve(t, paperProblem(t, generate.Linear, 8), infer.Settings{Method: infer.LPWBranch, Backend: b, Steps: 3}); result.Stop != mrf.IterationLimit {
			t.Errorf("three nodes stopped as %s", result.Stop)
		}
	})
}

// Neither other labels on the same graph, nor another graph under the same labels, may be better.
func TestAlternateEndsAtAMutualOptimum(t *testing.T) {
	for seed := range mrftest.Size[uint64](80, 160) {
		p := mrftest.Random(seed, anyShape)
		optimum := mrftest.Optimum(p)
		result := solve(t, p, infer.Settings{Method: infer.Alternate, Candidates: []backend.Backend{highs.Backend{}}})
		mrftest.Check(t, p, result, optimum)
		if math.IsInf(optimum, 1) {
			continue
		}
		sameGraph, sameLabels := &mrf.Problem{Unary: p.Unary, Factors: p.Factors}, *p
		for _, pair := range p.Pairs {
			for _, edge := range result.Edges {
				pair.Fixed = pair.Fixed || edge == [2]int{pair.I, pair.J}
			}
			if pair.Fixed {
				sameGraph.Pairs = append(sameGraph.Pairs, pair)
			}
		}
		sameLabels.Unary = nil
		for i, label := range result.Labels {
			costs := make([]float64, len(p.Unary[i]))
			for a := range costs {
				costs[a] = math.Inf(1)
			}
			costs[label], sameLabels.Unary = p.Unary[i][label], append(sameLabels.Unary, costs)
		}
		if best := min(mrftest.Optimum(sameGraph), mrftest.Optimum(&sameLabels)); !mrftest.AtMost(p, result.Energy, best, 1e-5) {
			t.Errorf("%s: ended at %v, and one more turn gives %v", p.ID, result.Energy, best)
		}
	}
}

func TestPaperMethodsTakeNoStepAfterAnInterruption(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for _, settings := range []infer.Settings{
		{Method: infer.CCCP, Backend: native.Backend{}}, {Method: infer.CCCP, Backend: highs.Backend{}}, {Method: infer.LPWBranch},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		steps := 0
		step := func() {
			if steps++; steps == 2 {
				cancel()
			}
		}
		if settings.Method == infer.CCCP {
			settings.Trace = func(infer.Step) { step() }
		} else {
			settings.Progress = func(infer.Progress) { step() }
		}
		result, err := infer.Solve(ctx, paperProblem(t, generate.Random, 8), settings)
		if err != nil || result.Stop != mrf.Interrupted || result.Status != mrf.Feasible || steps != 2 {
			t.Errorf("after %d steps, the result is %+v", steps, result)
		}
		cancel()
	}
}

// BenchmarkCCCP times the convex QP and 50 steps at n = 20.
func BenchmarkCCCP(b *testing.B) {
	for _, family := range []generate.Family{generate.Linear, generate.Quadratic, generate.Potts} {
		for _, solver := range []backend.Backend{native.Backend{}, highs.Backend{}} {
			b.Run(string(family)+"/"+solver.Name(), func(b *testing.B) {
				backendtest.Require(b, solver)
				p, steps := paperProblem(b, family, 20), 0
				settings := infer.Settings{Method: infer.CCCP, Backend: solver, Trace: func(s infer.Step) { steps = s.Index }}
				for b.Loop() {
					solve(b, p, settings)
				}
				b.ReportMetric(float64(steps), "steps")
			})
		}
	}
}
