package mrfopt_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"mrfopt"
	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/infer"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

var paperFamilies = []generate.Family{generate.Linear, generate.Quadratic, generate.Potts}

// fresh returns a problem that no earlier run has seen; its ID has the seed.
func fresh(b *testing.B, spec generate.Spec) *mrf.Problem {
	b.Helper()
	spec.Seed = uint64(time.Now().UnixNano())
	p, err := generate.Problem(spec)
	if err != nil {
		b.Fatal(err)
	}
	return p
}

func solved(b *testing.B, p *mrf.Problem, settings infer.Settings) mrf.Result {
	b.Helper()
	result, err := mrfopt.Solve(b.Context(), p, settings)
	if err != nil {
		b.Fatalf("%s: %v", p.ID, err)
	}
	return result
}

// timed is a backend that adds up the time of its solves.
type timed struct {
	backend.Backend
	total *time.Duration
}

type timedSession struct {
	backend.Session
	total *time.Duration
}

func (t timed) Open(ctx context.Context, p *backend.Program) (backend.Session, error) {
	session, err := t.Backend.Open(ctx, p)
	return timedSession{session, t.total}, err
}

func (t timedSession) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	defer func(began time.Time) { *t.total += time.Since(began) }(time.Now())
	return t.Session.Solve(ctx, limits)
}

// BenchmarkExactAgainstMILP reports the geometric mean of milp's time over exact's, on one core and the paper's families.
// Of milp, only the time inside HiGHS counts: not building the program, nor the search that checks the answer.
func BenchmarkExactAgainstMILP(b *testing.B) {
	backendtest.Require(b, highs.Backend{})
	for _, nodes := range []int{20, 50} {
		b.Run(fmt.Sprint("n", nodes), func(b *testing.B) {
			var logExact, logMILP, problems float64
			for b.Loop() {
				p := fresh(b, generate.Spec{Family: paperFamilies[int(problems)%3], Nodes: nodes, Labels: 5, MaxDegree: 2})
				var inHiGHS time.Duration
				milp := solved(b, p, infer.Settings{Method: infer.MILP, Backend: timed{highs.Backend{}, &inHiGHS}, Workers: 1})
				exact := solved(b, p, infer.Settings{Method: infer.Exact, Workers: 1})
				apart := p.Gap(max(milp.Energy, exact.Energy), min(milp.Energy, exact.Energy))
				if milp.Status != mrf.Optimal || exact.Status != mrf.Optimal || apart > mrf.Tolerance {
					b.Fatalf("%s: milp is %s at %v, and exact %s at %v", p.ID, milp.Status, milp.Energy, exact.Status, exact.Energy)
				}
				logExact, logMILP = logExact+math.Log(exact.Elapsed.Seconds()), logMILP+math.Log(inHiGHS.Seconds())
				problems++
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*math.Exp(logMILP/problems), "milp-ms")
			b.ReportMetric(1000*math.Exp(logExact/problems), "exact-ms")
			b.ReportMetric(math.Exp((logMILP-logExact)/problems), "speedup")
		})
	}
}

// benchmarkSolves reports the median and the longest time, the share proved and the widest gap.
func benchmarkSolves(b *testing.B, spec generate.Spec, settings infer.Settings) {
	name := fmt.Sprintf("%s-n%d-c%d-h%d", spec.Family, spec.Nodes, spec.Labels, spec.MaxDegree)
	b.Run(name, func(b *testing.B) {
		var seconds []float64
		proved, gap := 0, 0.0
		for b.Loop() {
			result := solved(b, fresh(b, spec), settings)
			seconds, gap = append(seconds, result.Elapsed.Seconds()), max(gap, result.Gap)
			if result.Status == mrf.Optimal {
				proved++
			}
		}
		slices.Sort(seconds)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(seconds[len(seconds)/2], "median-s")
		b.ReportMetric(slices.Max(seconds), "max-s")
		b.ReportMetric(100*float64(proved)/float64(len(seconds)), "%proved")
		b.ReportMetric(100*gap, "%max-gap")
	})
}

func BenchmarkDense(b *testing.B) {
	for _, n := range []int{200, 1000} {
		for _, family := range paperFamilies {
			benchmarkSolves(b, generate.Spec{Family: family, Nodes: n, Labels: 5, MaxDegree: 2}, infer.Settings{TimeLimit: 10 * time.Second})
		}
	}
}

func BenchmarkHard(b *testing.B) {
	settings := infer.Settings{TimeLimit: 5 * time.Second}
	for _, family := range []generate.Family{generate.Ties, generate.Crowd} {
		for _, size := range [][2]int{{50, 2}, {200, 2}, {60, 3}} {
			benchmarkSolves(b, generate.Spec{Family: family, Nodes: size[0], Labels: 5, MaxDegree: size[1]}, settings)
		}
	}
	benchmarkSolves(b, generate.Spec{Family: generate.Potts, Nodes: 30, Labels: 12, MaxDegree: 4}, settings)
}

// BenchmarkFrontier has the sizes at which proofs begin to fail.
func BenchmarkFrontier(b *testing.B) {
	for _, spec := range []generate.Spec{
		{Family: generate.Quadratic, Nodes: 75, MaxDegree: 2}, {Family: generate.Crowd, Nodes: 1500, MaxDegree: 2},
		{Family: generate.Crowd, Nodes: 200, MaxDegree: 3}, {Family: generate.Potts, Nodes: 100, MaxDegree: 3},
	} {
		spec.Labels = 5
		benchmarkSolves(b, spec, infer.Settings{TimeLimit: 10 * time.Second})
	}
}

// BenchmarkNoLibrary runs dual, which is what auto does when it finds no library.
func BenchmarkNoLibrary(b *testing.B) {
	for _, n := range []int{20, 50, 100} {
		for _, family := range paperFamilies {
			benchmarkSolves(b, generate.Spec{Family: family, Nodes: n, Labels: 5, MaxDegree: 2},
				infer.Settings{Method: infer.Dual, TimeLimit: 2 * time.Second})
		}
	}
}

// BenchmarkFrames solves problems of the size of one video frame, where set-up counts most.
func BenchmarkFrames(b *testing.B) {
	for _, n := range []int{6, 12} {
		benchmarkSolves(b, generate.Spec{Family: generate.Crowd, Nodes: n, Labels: 5, MaxDegree: 2}, infer.Settings{})
	}
}

func BenchmarkTracking(b *testing.B) {
	for _, family := range []generate.Family{generate.Tracks, generate.Cells} {
		for _, n := range []int{2000, 20_000} {
			benchmarkSolves(b, generate.Spec{Family: family, Nodes: n, Labels: 5}, infer.Settings{TimeLimit: 10 * time.Second})
		}
	}
}

// BenchmarkSparse certifies crowds with four candidate pairs a node to 1%.
func BenchmarkSparse(b *testing.B) {
	for _, n := range []int{10_000, 100_000, 1_000_000} {
		benchmarkSolves(b, generate.Spec{Family: generate.Crowd, Nodes: n, Labels: 5, MaxDegree: 2, Pairs: 4 * n},
			infer.Settings{Gap: 0.01, TimeLimit: 5 * time.Minute})
	}
}
