package mrfopt_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"mrfopt"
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

// BenchmarkExactAgainstMILP reports the geometric mean of milp's time over exact's, on the paper's families at n = 20.
func BenchmarkExactAgainstMILP(b *testing.B) {
	backendtest.Require(b, highs.Backend{})
	rivals := map[string]infer.Settings{
		"milp":           {Method: infer.MILP, Backend: highs.Backend{}},
		"exact":          {Method: infer.Exact},
		"exact-on-highs": {Method: infer.Exact, Backend: highs.Backend{}},
	}
	logSeconds, problems := map[string]float64{}, 0
	for b.Loop() {
		p := fresh(b, generate.Spec{Family: paperFamilies[problems%3], Nodes: 20, Labels: 5, MaxDegree: 2})
		problems++
		var energies []float64
		for name, settings := range rivals {
			result := solved(b, p, settings)
			logSeconds[name] += math.Log(result.Elapsed.Seconds())
			energies = append(energies, result.Energy)
			if result.Status != mrf.Optimal || p.Gap(slices.Max(energies), slices.Min(energies)) > mrf.Tolerance {
				b.Fatalf("%s: %s is %s; the energies are %v", p.ID, name, result.Status, energies)
			}
		}
	}
	mean := func(name string) float64 { return math.Exp(logSeconds[name] / float64(problems)) }
	b.ReportMetric(mean("milp"), "milp-s")
	for _, name := range []string{"exact", "exact-on-highs"} {
		b.ReportMetric(1000*mean(name), name+"-ms")
		b.ReportMetric(mean("milp")/mean(name), name+"-speedup")
	}
}

// benchmarkSolves reports the median and the longest time, the share proved and the widest gap.
func benchmarkSolves(b *testing.B, spec generate.Spec, settings infer.Settings) {
	b.Run(fmt.Sprintf("%s-n%d-c%d-h%d", spec.Family, spec.Nodes, spec.Labels, spec.MaxDegree), func(b *testing.B) {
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

// BenchmarkNoLibrary runs dual, which is what auto does when it finds no library.
func BenchmarkNoLibrary(b *testing.B) {
	for _, n := range []int{20, 50, 100} {
		for _, family := range paperFamilies {
			benchmarkSolves(b, generate.Spec{Family: family, Nodes: n, Labels: 5, MaxDegree: 2},
				infer.Settings{Method: infer.Dual, TimeLimit: 2 * time.Second})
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
