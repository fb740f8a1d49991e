package exact

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"mrfopt/internal/engine/tune"
	"mrfopt/internal/exchange/files"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/npz"
	"mrfopt/mrf/uai"
)

var (
	suiteFolder = flag.String("models", "", "a folder of .uai, .uai.gz and .npz models for BenchmarkSuite")
	suiteSeed   = flag.Int("seed", 0, "changes the models that BenchmarkSuite generates")
	suiteWork   = flag.Float64("work", 2e9, "the work after which BenchmarkSuite stops a solve")
)

func constant(weight float64) func(*rand.Rand) float64 {
	return func(*rand.Rand) float64 { return weight }
}

func coin(r *rand.Rand) float64 { return math.Floor(r.Float64() + 0.55) }

// withCliques returns a noisy image with a Pⁿ Potts factor on every ten pixels in a row.
func withCliques(side, labels int) *mrf.Problem {
	p, potts := grid(side, differ(labels), constant(0.1)), &mrf.Potts{Uniform: make([]float64, labels), Mixed: 0.5}
	for first := 0; first+10 <= len(p.Unary); first += 10 {
		f := mrf.Factor{Potts: potts}
		for k := range 10 {
			f.Scope = append(f.Scope, first+k)
		}
		p.Factors = append(p.Factors, f)
	}
	return p
}

// suiteFamilies make models whose sizes, and so whose random costs, vary with k.
var suiteFamilies = []struct {
	name  string
	count int
	make  func(k int) *mrf.Problem
}{
	{"small/glass", 3, func(k int) *mrf.Problem { return spinGlass(24 + k) }},
	{"small/copies", 1, func(k int) *mrf.Problem { return copies(spinGlass(18+k), 20) }},
	{"small/potts", 3, func(k int) *mrf.Problem { return grid(30+8*k, differ(5), constant(0.3)) }},
	{"small/random", 4, func(k int) *mrf.Problem { return randomGraph(80+k, 3, 6, 1, (*rand.Rand).Float64) }},
	{"small/maxcsp", 4, func(k int) *mrf.Problem { return randomGraph(23+k, 6, 8, 0, coin) }},
	{"small/dense", 2, func(k int) *mrf.Problem { return randomGraph(18+k, 20, 10, 6, (*rand.Rand).Float64) }},
	{"small/noisyor", 4, func(k int) *mrf.Problem { return noisyOr(450+k, 180) }},
	{"small/colouring", 2, func(k int) *mrf.Problem { return mrftest.Colouring(uint64(k), 4000, 4.2, inf) }},
	{"small/quadratic", 2, func(k int) *mrf.Problem {
		return grid(30+k, mrftest.DistanceTable(17, 2, inf), func(r *rand.Rand) float64 { return r.Float64() / 4 })
	}},
	{"large/potts", 2, func(k int) *mrf.Problem { return grid(120+k, differ(8), constant(0.2)) }},
	{"large/cliques", 2, func(k int) *mrf.Problem { return withCliques(90+k, 5) }},
	{"large/scribbles", 2, func(k int) *mrf.Problem { return scribbled(160+8*k, 4) }},
	{"large/cut", 1, func(k int) *mrf.Problem { return scribbled(300+k, 2) }},
	{"large/glass", 1, func(k int) *mrf.Problem { return spinGlass(120 + k) }},
	{"large/random", 2, func(k int) *mrf.Problem { return randomGraph(400+4600*(k%2)+k, 5, 4, 1, (*rand.Rand).Float64) }},
}

// workLimit is a context that ends once a solver has done the suite's work.
type workLimit struct {
	context.Context
	solver *solver
}

func (w *workLimit) Err() error {
	if float64(w.solver.meter.Spent) > *suiteWork {
		return context.DeadlineExceeded
	}
	return nil
}

// BenchmarkSuite reports the work to a first answer, to the gaps 1% and 0.1% and to the proof, and what is left at the
// limit. Work depends on neither the machine nor its load. The last line has the geometric mean of all four.
func BenchmarkSuite(b *testing.B) {
	const startUp = 2e6 // about what the command takes on any model
	if err := tune.Check(); err != nil {
		b.Fatal(err)
	}
	logSum, models, proofs := 0.0, 0, 0
	run := func(name string, load func() *mrf.Problem) {
		b.Run(name, func(b *testing.B) {
			p := load()
			b.ResetTimer()
			works, energy, gap := solveForSuite(b, p)
			for k, unit := range []string{"work-answer", "work-1%", "work-0.1%", "work"} {
				b.ReportMetric(works[k], unit)
				logSum += math.Log(works[k]+startUp) / float64(len(works))
			}
			b.ReportMetric(energy, "energy")
			b.ReportMetric(1e6*gap, "gap-ppm")
			models++
			if gap <= mrf.Tolerance {
				proofs++
			}
		})
	}
	for _, family := range suiteFamilies {
		for k := range family.count {
			run(fmt.Sprint(family.name, k), func() *mrf.Problem { return family.make(*suiteSeed + k) })
		}
	}
	paths, _ := filepath.Glob(filepath.Join(*suiteFolder, "*")) // The pattern is valid.
	for _, path := range paths {
		switch files.Ext(path) {
		case ".uai":
			run("uai/"+filepath.Base(path), func() *mrf.Problem { return readUAI(path) })
		case ".npz":
			run("npz/"+filepath.Base(path), func() *mrf.Problem { return readNPZ(path) })
		}
	}
	fmt.Printf("%d of %d proved, mean work %.4g\n", proofs, models, math.Exp(logSum/float64(models)))
}

func solveForSuite(b *testing.B, p *mrf.Problem) (works [4]float64, energy, gap float64) {
	limit := &workLimit{Context: b.Context()}
	s := newSolver(limit, Options{MemoryLimit: 8 * plenty, Workers: 1})
	limit.solver, s.options.Size = s, func(energy float64) float64 { return max(math.Abs(energy), 1) }
	gapOf := func(energy, bound float64) float64 { return (energy - bound) / s.options.Size(energy) }
	works = [4]float64{*suiteWork, *suiteWork, *suiteWork, *suiteWork}
	s.options.Report = func(energy, bound float64) {
		for k, goal := range []float64{math.MaxFloat64, 1e-2, 1e-3, mrf.Tolerance} {
			if gapOf(energy, bound) <= goal {
				works[k] = min(works[k], float64(s.meter.Spent))
			}
		}
	}
	energy, bound := energyAndBound(p, s.solve(p))
	s.options.Report(energy, bound)
	return works, energy, gapOf(energy, bound)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readUAI(path string) *mrf.Problem {
	text := func(path string) io.Reader { return files.NewText(bytes.NewReader(must(os.ReadFile(path)))) }
	p := must(uai.Read(text(path), path, uai.ScaleOf(path)))
	if evidence := uai.FindEvidence(path); evidence != "" {
		must(uai.Observe(p, text(evidence), evidence))
	}
	return p
}

func readNPZ(path string) *mrf.Problem {
	data := must(os.ReadFile(path))
	return must(must(npz.Read(bytes.NewReader(data), int64(len(data)), path)).Problem(0))
}
