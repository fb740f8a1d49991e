package packed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

type formCase struct {
	table *mrf.Table
	form  form
}

func formCases() []formCase {
	random := rand.New(rand.NewPCG(1, 1))
	shifted := mrf.NewTable("", 13, 13, func(a, b int) float64 { return 0.3*min(math.Abs(float64(a-b)), 3) - 7 })
	steps := mrf.NewTable("", 11, 11, func(a, b int) float64 { return []float64{0, 1, inf}[min(max(a-b, b-a), 2)] })
	ordered := mrf.NewTable("", 5, 5, func(a, b int) float64 { return []float64{inf, 0, 1}[1+max(-1, min(1, b-a))] })
	huber := mrf.NewTable("", 40, 40, func(a, b int) float64 {
		d := math.Abs(float64(a - b))
		return 0.01 * min(d, 5) * (min(d, 30) - min(d, 5)/2)
	})
	return []formCase{
		{mrftest.DistanceTable(2, 1, 1), pottsForm}, {mrftest.DistanceTable(19, 1, 1), pottsForm},
		{shifted, bandForm}, {steps, bandForm}, {mrftest.DistanceTable(77, 2, 200), bandForm}, {mrftest.DistanceTable(32, 0.5, inf), bandForm},
		{mrftest.DistanceTable(12, 1, inf), linearForm}, {mrftest.DistanceTable(70, 1, 30.5), linearForm}, {huber, linearForm},
		{mrftest.DistanceTable(90, 2, inf), quadraticForm}, {mrftest.DistanceTable(100, 2, 5000), quadraticForm},
		{ordered, denseForm}, {mrf.NewTable("", 21, 21, func(_, _ int) float64 { return random.NormFloat64() }), denseForm},
	}
}

// edgeWeight draws weights of many sizes, and some of zero.
func edgeWeight(r *rand.Rand) float64 { return float64(min(r.IntN(20), 1)) * math.Exp(-6*r.Float64()) }

func newMeter(t testing.TB) *work.Meter {
	meter := work.NewMeter(t.Context())
	return &meter
}

// shuffled returns p with its nodes and its pairs in a random order.
func shuffled(p *mrf.Problem) *mrf.Problem {
	random := rand.New(rand.NewPCG(2, 2))
	number, q := random.Perm(len(p.Unary)), &mrf.Problem{ID: p.ID, Unary: slices.Clone(p.Unary)}
	for i, costs := range p.Unary {
		q.Unary[number[i]] = costs
	}
	for _, e := range random.Perm(len(p.Pairs)) {
		pair := p.Pairs[e]
		pair.I, pair.J = number[pair.I], number[pair.J]
		q.Pairs = append(q.Pairs, pair)
	}
	return q
}

func TestResultsDependOnNeitherKernelsNorWorkers(t *testing.T) {
	for k, c := range formCases() {
		p := mrftest.Image(50, 45, c.table, edgeWeight)
		if k%2 == 1 {
			p = shuffled(p)
		}
		run := func(kernels kernels, workers int) []any {
			d := newDual(p, newMeter(t), workers, kernels)
			if d.form != c.form || len(d.schedule.strips) < 2 {
				t.Fatalf("case %d has the form %d and %d strips", k, d.form, len(d.schedule.strips))
			}
			d.sweeps = fixed.PlainSweeps - 2
			for range 5 {
				d.Ascend()
			}
			return []any{d.Bound, slices.Clone(d.messages), slices.Clone(d.Labelling()), d.Candidates(1), d.Centre(fixed.NewGraph(p)).Bound}
		}
		if !reflect.DeepEqual(run(portable{}, 1), run(fastestKernels(), 3)) {
			t.Errorf("case %d: the results differ", k)
		}
	}
}

// The exact solver doubles its request after each cheap cut, without limit.
func TestAHugeRequestForCandidatesMeansAll(t *testing.T) {
	p := mrftest.Image(10, 10, mrftest.DistanceTable(3, 1, 1), edgeWeight)
	if !reflect.DeepEqual(New(p, newMeter(t), 1).Candidates(1e30), New(p, newMeter(t), 1).Candidates(3)) {
		t.Error("the lists differ")
	}
}

func TestChainsAreSolvedInEveryForm(t *testing.T) {
	for k, c := range formCases() {
		p := mrftest.Image(1, 200, c.table, edgeWeight)
		meter, record := newMeter(t), fixed.NewRecord(p, fixed.Goal{Size: math.Abs})
		passing.NewDual(passing.NewModel(p, meter), meter, new(passing.Scratch)).SolveForest(record)
		d, optimum := New(p, meter, 1), record.Energy
		bound := d.Ascend()
		energy, _ := p.Energy(mrf.Solution{Labels: d.Labelling()})
		centre := d.Centre(fixed.NewGraph(p)).Bound
		slack := 4 * 200 * d.unit
		if bound > optimum || bound < optimum-slack || energy > optimum+slack || centre > optimum+1e-10 || centre < optimum-slack {
			t.Errorf("case %d: the optimum is %v, but the bounds %v and %v, and the energy %v", k, optimum, bound, centre, energy)
		}
	}
}

func TestBoundsAreValid(t *testing.T) {
	tight := 0
	for seed := range uint64(3000) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 3, Fixed: true})
		if len(p.Unary) == 0 {
			continue
		}
		d, optimum := New(p, newMeter(t), 1), mrftest.Optimum(p)
		most := optimum + 1e-14*p.Stakes().Magnitude
		for range 2 * fixed.PlainSweeps {
			if bound := d.Ascend(); !(bound <= most) {
				t.Fatalf("%s: the optimum is %v, and the bound %v", p.ID, optimum, bound)
			}
		}
		if p.Gap(optimum, d.Bound) < 1e-5 {
			tight++
		}
		if bound := d.Centre(fixed.NewGraph(p)).Bound; !(bound <= most) {
			t.Fatalf("%s: the optimum is %v, and the centre's bound %v", p.ID, optimum, bound)
		}
	}
	if tight < 1500 {
		t.Errorf("only %d bounds were tight", tight)
	}
}

func TestReducedCostsSumToTheEnergy(t *testing.T) {
	for k, c := range formCases() {
		p := shuffled(mrftest.Image(6, 7, c.table, edgeWeight))
		d := New(p, newMeter(t), 1)
		d.Ascend()
		point, labels := d.Centre(fixed.NewGraph(p)), slices.Repeat([]int{1}, len(p.Unary))
		sum := point.Bound
		for i := range labels {
			cost := point.ReducedCostAt(i, labels)
			if cost < -1e-9 {
				t.Fatalf("case %d: node %d has the reduced cost %v", k, i, cost)
			}
			sum += cost
		}
		if energy, _ := p.Energy(mrf.Solution{Labels: labels}); math.Abs(sum-energy) > 1e-7 {
			t.Errorf("case %d: the energy is %v, and the sum %v", k, energy, sum)
		}
	}
}

func TestTablesOfMotionVectorsSuit(t *testing.T) {
	const side = 15
	table := mrf.NewTable("", side*side, side*side, func(a, b int) float64 {
		return min(math.Abs(float64(a/side-b/side))+math.Abs(float64(a%side-b%side)), 4)
	})
	if !Suits(mrftest.Image(20, 20, table, edgeWeight)) {
		t.Error("it is left to the general form")
	}
}

func TestStoppingAnywhereIsSafe(t *testing.T) {
	p := mrftest.Image(60, 60, mrftest.DistanceTable(3, 1, 1), edgeWeight)
	solve := func(polls int) *fixed.Record {
		meter, record := work.NewMeter(&mrftest.Countdown{Context: t.Context(), Left: polls}), fixed.NewRecord(p, fixed.Goal{Size: math.Abs})
		meter.LookAlways()
		TRWS(p, record, &meter, 1)
		return record
	}
	best := solve(math.MaxInt).Energy
	for polls := range 60 {
		if bound := solve(polls).Bound; bound > best {
			t.Fatalf("after %d polls the bound is %v, above the energy %v", polls, bound, best)
		}
	}
}

// BenchmarkSweep reports the time of a sweep on one core, for each label of each node.
func BenchmarkSweep(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, labels := range []int{16, 64, 256} {
		for _, c := range []struct {
			name  string
			table *mrf.Table
		}{
			{"potts", mrftest.DistanceTable(labels, 1, 1)}, {"truncated", mrftest.DistanceTable(labels, 1, 4)},
			{"linear", mrftest.DistanceTable(labels, 1, inf)}, {"quadratic", mrftest.DistanceTable(labels, 2, inf)},
			{"dense", mrf.NewTable("", labels, labels, func(_, _ int) float64 { return random.Float64() })},
		} {
			for name, kernels := range map[string]kernels{"fastest": fastestKernels(), "portable": portable{}} {
				b.Run(fmt.Sprint(labels, "/", c.name, "/", name), func(b *testing.B) {
					d := newDual(mrftest.Image(100, 100, c.table, edgeWeight), newMeter(b), 1, kernels)
					for b.Loop() {
						d.sweep(nil, nil)
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(d.nodes)*labels), "ns/label")
				})
			}
		}
	}
}
