package exact

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

// submodularBand returns a binary band without its factors, with the columns of each supermodular table swapped.
func submodularBand(seed uint64, nodes, width int) *mrf.Problem {
	p := band(seed, nodes, 2, width)
	p.Factors = nil
	for e, pair := range p.Pairs {
		if pair.Cost.At(0, 0)+pair.Cost.At(1, 1) > pair.Cost.At(0, 1)+pair.Cost.At(1, 0) {
			c := pair.Cost.Table.Cost
			p.Pairs[e].Cost.Table = &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{c[1], c[0], c[3], c[2]}}
		}
	}
	return p
}

func TestCutsEqualDynamicProgramming(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5000) {
		p := submodularBand(seed, 6+int(seed%20), 3)
		if !expansion.IsExact(p) {
			t.Fatalf("%s is not submodular", p.ID)
		}
		optimum := bandOptimum(p, 3)
		if optimum < inf && optimum > 1e6*p.Stakes().Total { // the rounding of the dynamic program exceeds the ordinary costs
			continue
		}
		check(t, p, optimum, 0, variants["opening"])
		check(t, p, optimum, []float64{0, 0.03}[seed%2], func(s *solver) {
			asLarge(s)
			s.options.Workers = 2
		})
	}
}

// scribbled returns an image in which only a few pixels have unary costs.
func scribbled(side, labels int) *mrf.Problem {
	p := grid(side, differ(labels), func(r *rand.Rand) float64 { return 0.01 + math.Pow(r.Float64(), 4) })
	for i, costs := range p.Unary {
		clear(costs)
		row, column := i/side, i%side
		if row%(side/2) == side/4 && column%(side/2) > side/8 && column%(side/2) < side*3/8 {
			minsum.Fill(costs, 100)[(2*row/side*2+2*column/side)%labels] = 0
		}
	}
	return p
}

// workToReach returns the work that the solver takes to report an energy, or to end.
func workToReach(t *testing.T, p *mrf.Problem, energy float64) int64 {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, spent := newSolver(ctx, Options{MemoryLimit: plenty}), int64(math.MaxInt64)
	s.options.Report = func(found, _ float64) {
		if found <= energy {
			spent = min(spent, s.meter.Spent)
			cancel()
		}
	}
	s.solve(p)
	return spent
}

func TestKeepsUpWithExpansion(t *testing.T) {
	t.Parallel()
	for _, p := range []*mrf.Problem{scribbled(40, 2), scribbled(40, 4), scribbled(120, 2), scribbled(120, 4)} {
		meter, record := work.NewMeter(t.Context()), fixed.NewRecord(p, fixed.Goal{Size: math.Abs})
		expansion.Run(p, record, &meter, 1)
		if spent := workToReach(t, p, 1.01*record.Energy); spent > 2*meter.Spent {
			t.Errorf("%d nodes, %d labels: expansion took %d, and the solver %d", len(p.Unary), len(p.Unary[0]), meter.Spent, spent)
		}
	}
}

func TestKeepsUpWithBeliefPropagation(t *testing.T) {
	t.Parallel()
	for _, p := range []*mrf.Problem{randomGraph(400, 5, 4, 1, (*rand.Rand).Float64), randomGraph(5000, 5, 4, 1, (*rand.Rand).Float64)} {
		meter, record := work.NewMeter(t.Context()), fixed.NewRecord(p, fixed.Goal{Size: math.Abs})
		passing.DualOf(p, &meter).LoopyBP(record)
		if spent := workToReach(t, p, 1.005*record.Energy); spent > meter.Spent {
			t.Errorf("%d nodes: bp took %d, and the solver %d", len(p.Unary), meter.Spent, spent)
		}
	}
}
