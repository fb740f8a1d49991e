package expansion

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func run(t *testing.T, p *mrf.Problem, workers int) *fixed.Record {
	meter, record := work.NewMeter(t.Context()), fixed.NewRecord(p, fixed.Goal{Size: math.Abs})
	if stop := Run(p, record, &meter, workers); stop != mrf.Converged {
		t.Fatalf("%s: it stopped with %s", p.ID, stop)
	}
	return record
}

func TestCutsEqualEnumeration(t *testing.T) {
	random, meter := rand.New(rand.NewPCG(1, 1)), work.NewMeter(t.Context())
	var n network
	for range 3000 {
		n.reset()
		size := int32(2 + random.IntN(9))
		draw := func() float64 { return []float64{0, 1, 2, 3, 5, inf}[random.IntN(6)] }
		for range size {
			n.addVertex(draw() - float64(random.IntN(6)))
		}
		for range random.IntN(3 * int(size)) {
			u := random.Int32N(size)
			n.addArcs(u, (u+1+random.Int32N(size-1))%size, draw(), draw())
		}
		vertices, arcs := slices.Clone(n.vertices), slices.Clone(n.arcs)
		cost := func(set int) (sum float64) {
			for u, v := range vertices {
				if set>>u&1 == 1 {
					sum -= v.terminal
				}
			}
			for a := range arcs {
				if set>>arcs[a^1].head&1 > set>>arcs[a].head&1 {
					sum += arcs[a].residual
				}
			}
			return sum
		}
		n.cut(&meter)
		found := 0
		for u := range size {
			if n.onSourceSide(u) {
				found |= 1 << u
			}
		}
		for set := range 1 << size {
			if cost(set) < cost(found) {
				t.Fatalf("the cut %b costs %v, but %b costs %v", found, cost(found), set, cost(set))
			}
		}
	}
}

// metric returns a small image with a metric table, a Pⁿ Potts factor that favours uniform labels, and forbidden labels.
func metric(seed uint64, labels int) *mrf.Problem {
	random := rand.New(rand.NewPCG(seed, 2))
	p := mrftest.Image(3, 3, mrftest.DistanceTable(labels, 1, 2), func(*rand.Rand) float64 { return 0.4 * random.Float64() })
	for _, costs := range p.Unary {
		for a := range costs {
			costs[a] = random.Float64()
		}
		if random.IntN(5) == 0 {
			costs[random.IntN(labels)] = inf
		}
	}
	potts := &mrf.Potts{Uniform: slices.Clone(p.Unary[0]), Mixed: []float64{1, 2, inf}[seed%3]}
	for a := range potts.Uniform {
		potts.Uniform[a] = random.Float64()
	}
	p.Factors = []mrf.Factor{{Scope: random.Perm(9)[:1+random.IntN(6)], Potts: potts}}
	return p
}

func TestNoExpansionImprovesTheAnswer(t *testing.T) {
	for seed := range uint64(150) {
		p := metric(seed, 5)
		record := run(t, p, 1)
		for move := 0; move < 5<<9 && record.Labels != nil; move++ {
			labels := slices.Clone(record.Labels)
			for i := range labels {
				if move>>i&1 == 1 {
					labels[i] = move >> 9
				}
			}
			if energy, _ := p.Energy(mrf.Solution{Labels: labels}); energy < record.Energy-1e-12 {
				t.Fatalf("seed %d: %v improves on %v", seed, labels, record.Labels)
			}
		}
	}
}

func TestBinarySubmodularProblemsAreProved(t *testing.T) {
	implies := &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{0, 0.1, inf, 0}}
	for seed := range uint64(600) {
		p := metric(seed, 2)
		p.Pairs[seed%12].Cost = implies.Times(1)
		record, optimum := run(t, p, 1), mrftest.Optimum(p)
		if optimum < inf && (record.Energy > optimum+1e-12 || record.Bound != record.Energy) {
			t.Fatalf("seed %d: the optimum is %v, but the energy %v and the bound %v", seed, optimum, record.Energy, record.Bound)
		}
	}
}

func TestAnyProblemGetsValidResults(t *testing.T) {
	optimal := 0
	for seed := range uint64(4000) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 2 + int(seed%2), Fixed: true, Factors: true})
		record, optimum := run(t, p, 1), mrftest.Optimum(p)
		if record.Bound > optimum+1e-14*p.Stakes().Magnitude {
			t.Fatalf("%s: the optimum is %v, and the bound %v", p.ID, optimum, record.Bound)
		}
		if mrftest.AtMost(p, record.Energy, optimum, 1e-9) {
			optimal++
		}
	}
	if optimal < 3200 {
		t.Errorf("only %d answers were optimal", optimal)
	}
}

func TestRepulsionGetsSingleMoves(t *testing.T) {
	p := mrftest.Image(10, 10, mrftest.DistanceTable(2, 1, 1), func(*rand.Rand) float64 { return -2 })
	record := run(t, p, 1)
	for i := range record.Labels {
		labels := slices.Clone(record.Labels)
		labels[i] = 1 - labels[i]
		if energy, _ := p.Energy(mrf.Solution{Labels: labels}); energy < record.Energy || record.Bound > -inf {
			t.Fatalf("node %d can gain alone, or there is the bound %v", i, record.Bound)
		}
	}
}

func TestAnswersDoNotDependOnWorkers(t *testing.T) {
	p := mrftest.Image(40, 40, mrftest.DistanceTable(12, 2, 5), func(r *rand.Rand) float64 { return 0.1 * r.Float64() })
	if !slices.Equal(run(t, p, 1).Labels, run(t, p, 4).Labels) {
		t.Error("the labels differ")
	}
}
