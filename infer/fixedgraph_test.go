package infer_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"mrfopt/backend"
	"mrfopt/infer"
	"mrfopt/infer/decompose"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

var fixedShape = mrftest.Shape{Nodes: 6, Labels: 3, Fixed: true, Factors: true}

func slaves(t testing.TB, name string) infer.Settings {
	kinds, err := decompose.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return infer.Settings{Method: infer.DD, Slaves: kinds}
}

func TestBPProvesForests(t *testing.T) {
	higherOrder := 0
	for seed := range mrftest.Size[uint64](800, 4000) {
		p := mrftest.Random(seed, fixedShape)
		for !factor.IsForest(p) {
			if len(p.Pairs) > 0 {
				p.Pairs = p.Pairs[1:]
			} else {
				p.Factors = p.Factors[1:]
			}
		}
		mrftest.CheckProved(t, p, solve(t, p, infer.Settings{Method: infer.BP}), mrftest.Optimum(p))
		if slices.ContainsFunc(p.Factors, func(f mrf.Factor) bool { return len(f.Scope) > 2 }) {
			higherOrder++
		}
	}
	if higherOrder < mrftest.Size(20, 100) {
		t.Errorf("only %d forests had a higher-order factor", higherOrder)
	}
}

func TestFixedGraphBoundsAreValid(t *testing.T) {
	all := []infer.Settings{{Method: infer.BP}, {Method: infer.TRWS}, slaves(t, "factors"), slaves(t, "trees"), slaves(t, "cycles")}
	for seed := range mrftest.Size[uint64](300, 1500) {
		p := mrftest.Random(seed, fixedShape)
		optimum := mrftest.Optimum(p)
		for _, settings := range all {
			mrftest.Check(t, p, solve(t, p, settings), optimum)
		}
	}
}

// grid returns a grid with random node costs and one table, under the weights that weight draws.
func grid(side int, table *mrf.Table, weight func(*rand.Rand) float64) *mrf.Problem {
	random := rand.New(rand.NewPCG(3, 4))
	p := &mrf.Problem{ID: "grid"}
	for i := range side * side {
		p.Unary = append(p.Unary, mrf.NewTable("", 1, table.Rows, func(_, _ int) float64 { return random.Float64() }).Cost)
		if i%side > 0 {
			p.Pairs = append(p.Pairs, mrf.Pair{I: i - 1, J: i, Cost: table.Times(weight(random)), Fixed: true})
		}
		if i >= side {
			p.Pairs = append(p.Pairs, mrf.Pair{I: i - side, J: i, Cost: table.Times(weight(random)), Fixed: true})
		}
	}
	return p
}

func truncated(labels int, limit float64) *mrf.Table {
	return mrf.NewTable("", labels, labels, func(a, b int) float64 { return min(math.Abs(float64(a-b)), limit) })
}

func TestSlavesApproachTheLocalLPAndCyclesPassIt(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		p := grid(8, truncated(2, 1), func(r *rand.Rand) float64 { return 3 * r.NormFloat64() })
		lp := solve(t, p, infer.Settings{Method: infer.LPLocal, Backend: b}).LowerBound
		for name, settings := range map[string]infer.Settings{
			"factors": slaves(t, "factors"), "trees": slaves(t, "trees"), "trws": {Method: infer.TRWS},
		} {
			if bound := solve(t, p, settings).LowerBound; !mrftest.AtMost(p, bound, lp, 1e-9) || !mrftest.AtMost(p, lp, bound, 1e-3) {
				t.Errorf("%s: the bound is %v, and the LP %v", name, bound, lp)
			}
		}
		if bound := solve(t, p, slaves(t, "cycles")).LowerBound; mrftest.AtMost(p, bound, lp, 0.01) {
			t.Errorf("cycles: the bound is %v, and the LP %v", bound, lp)
		}
	})
}

func TestTRWSMemoryIsLinearInTheLabels(t *testing.T) {
	const side, labels = 30, 128
	p := grid(side, truncated(labels, 4), func(*rand.Rand) float64 { return 0.1 })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := solve(t, p, infer.Settings{Method: infer.TRWS, Gap: 0.05})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; result.Gap > 0.05 || used > uint64(len(p.Pairs))*labels*8*3 {
		t.Errorf("%d bytes for a gap of %v", used, result.Gap)
	}
}

// BenchmarkTRWS runs ten sweeps, and reports the time of one, with its labelling, for each label of each node.
func BenchmarkTRWS(b *testing.B) {
	for _, size := range []struct{ side, labels int }{{500, 16}, {100, 16}, {100, 64}, {100, 256}} {
		for _, limit := range []float64{1, 4, math.Inf(1)} {
			b.Run(fmt.Sprintf("side=%d/labels=%d/limit=%g", size.side, size.labels, limit), func(b *testing.B) {
				p := grid(size.side, truncated(size.labels, limit), func(*rand.Rand) float64 { return 0.3 / min(limit, 6) })
				sweeps, last := 0, math.Inf(-1)
				b.ReportAllocs()
				for b.Loop() {
					ctx, cancel := context.WithCancel(b.Context())
					_, err := infer.Solve(ctx, p, infer.Settings{Method: infer.TRWS, Progress: func(progress infer.Progress) {
						if progress.LowerBound != last {
							if sweeps, last = sweeps+1, progress.LowerBound; sweeps%10 == 0 {
								cancel()
							}
						}
					}})
					if cancel(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(sweeps*len(p.Unary)*size.labels), "ns/label")
			})
		}
	}
}
