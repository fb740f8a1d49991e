package passing_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

var (
	inf   = math.Inf(1)
	shape = mrftest.Shape{Nodes: 6, Labels: 3, Fixed: true, Factors: true}
)

func newDual(ctx context.Context, p *mrf.Problem) *passing.Dual {
	meter := work.NewMeter(ctx)
	model := passing.NewModel(p, &meter)
	model.FindKernels(&meter)
	return passing.NewDual(model, &meter, new(passing.Scratch))
}

func newRecord(p *mrf.Problem) *fixed.Record { return fixed.NewRecord(p, fixed.Goal{Size: math.Abs}) }

// atMost allows for the rounding of the largest cost, which multipliers can reach.
func atMost(p *mrf.Problem, x, y float64) bool { return x <= y+1e-13*p.Stakes().Magnitude }

func TestPassesReparametriseAndRaiseTheBound(t *testing.T) {
	for seed := range uint64(1000) {
		p := mrftest.Random(seed, shape)
		d := newDual(t.Context(), p)
		optimum, bound := mrftest.Optimum(p), d.Evaluate()
		for pass := 0; pass < 6 && d.Bound < inf; pass++ {
			if pass == 3 {
				d.Diffuse(inf)
			}
			d.Sweep(inf)
			if !atMost(p, bound, d.Bound) || !atMost(p, d.Bound, optimum) || d.Bound < inf && !atMost(p, d.Bound, d.Evaluate()) {
				t.Fatalf("%s: the bound went from %v to %v, evaluates to %v, and the optimum is %v", p.ID, bound, d.Bound, d.Evaluate(), optimum)
			}
			bound = d.Bound
		}
		for labels := range mrftest.Labellings(p) {
			want, _ := p.Energy(mrf.Solution{Labels: labels})
			got := 0.0
			for i, a := range labels {
				got += d.Belief(i)[a]
			}
			for f := range d.Terms {
				got += d.Terms[f].Reparametrised(labels)
			}
			if want < inf && !(atMost(p, got, want) && atMost(p, want, got)) {
				t.Fatalf("%s: %v has the energy %v, but %v once reparametrised", p.ID, labels, want, got)
			}
		}
	}
}

func TestPruningKeepsAllBelowTheCutoff(t *testing.T) {
	pruned := 0
	for seed := range uint64(1000) {
		p := mrftest.Random(seed, shape)
		d := newDual(t.Context(), p)
		optimum := mrftest.Optimum(p)
		cutoff := optimum + 0.1*math.Abs(optimum) + 1e-12*p.Stakes().Magnitude
		for pass := 0; pass < 4 && optimum < inf; pass++ {
			d.Sweep(cutoff)
		}
		for labels := range mrftest.Labellings(p) {
			energy, _ := p.Energy(mrf.Solution{Labels: labels})
			for i, a := range labels {
				if d.Domains[i][a] < inf || energy == inf {
					continue
				}
				pruned++
				if energy <= optimum+0.1*math.Abs(optimum) && optimum < cutoff {
					t.Fatalf("%s: label %d of node %d is pruned, but gives %v below the cutoff %v", p.ID, a, i, energy, cutoff)
				}
			}
		}
	}
	if pruned < 1000 {
		t.Errorf("only %d labellings were pruned", pruned)
	}
}

func TestImproveNeverLosesAndOftenGains(t *testing.T) {
	gains := 0
	for seed := range uint64(1000) {
		p := mrftest.Random(seed, shape)
		d := newDual(t.Context(), p)
		labels := make([]int, len(p.Unary))
		before := d.Energy(labels)
		d.Improve(labels)
		after, _ := p.Energy(mrf.Solution{Labels: labels})
		if !atMost(p, after, before) {
			t.Fatalf("%s: the energy rose from %v to %v", p.ID, before, after)
		}
		if after < before {
			gains++
		}
	}
	if gains < 500 {
		t.Errorf("only %d labellings were improved", gains)
	}
}

func TestForestsAreSolved(t *testing.T) {
	for seed := range uint64(3000) {
		p := mrftest.Random(seed, shape)
		for !factor.IsForest(p) {
			if len(p.Pairs) > 0 {
				p.Pairs = p.Pairs[1:]
			} else {
				p.Factors = p.Factors[1:]
			}
		}
		d := newDual(t.Context(), p)
		record, optimum := newRecord(p), mrftest.Optimum(p)
		d.SolveForest(record)
		if !atMost(p, record.Energy, optimum) || !atMost(p, record.Bound, optimum) || !atMost(p, optimum, record.Bound) {
			t.Fatalf("%s: the optimum is %v, but the energy %v and the bound %v", p.ID, optimum, record.Energy, record.Bound)
		}
	}
}

// clique returns a chain under one Pⁿ Potts factor. All labels 1 is optimal, though half of the nodes prefer 0.
func clique(nodes int) (p *mrf.Problem, optimum float64) {
	p = &mrf.Problem{Factors: []mrf.Factor{{Potts: &mrf.Potts{Uniform: []float64{0, 0}, Mixed: float64(nodes)}}}}
	differ := &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{0, 1, 1, 0}}
	for i := range nodes {
		p.Unary = append(p.Unary, [][]float64{{0, 1}, {2, 0}}[i%2])
		p.Factors[0].Scope = append(p.Factors[0].Scope, i*7919%nodes)
		if i > 0 {
			p.Pairs = append(p.Pairs, mrf.Pair{I: i - 1, J: i, Cost: differ.Times(0.25), Fixed: true})
		}
	}
	return p, float64(nodes / 2)
}

func TestHugeCliquesTakeLinearTime(t *testing.T) {
	p, optimum := clique(50_000) // a quadratic sweep would take a minute
	d := newDual(t.Context(), p)
	record := newRecord(p)
	record.TRWS(d, new(work.Meter), 10)
	labels := slices.Repeat([]int{1}, len(p.Unary))
	labels[0] = 0
	d.Improve(labels)
	if math.Abs(record.Bound-optimum) > 1e-6 || record.Labels == nil || d.Energy(labels) != optimum {
		t.Errorf("the optimum is %v, the bound %v, and local search reaches %v", optimum, record.Bound, d.Energy(labels))
	}
}

func TestLoopyBPSolvesAnEasyLoop(t *testing.T) {
	p, optimum := clique(6)
	d := newDual(t.Context(), p)
	record := newRecord(p)
	d.LoopyBP(record)
	if record.Energy != optimum || record.Bound != -inf {
		t.Errorf("the optimum is %v, but the energy %v and the bound %v", optimum, record.Energy, record.Bound)
	}
}

func TestStoppingAnywhereIsSafe(t *testing.T) {
	p, optimum := clique(6)
	forest := &mrf.Problem{Unary: p.Unary, Factors: p.Factors}
	for polls := range 300 {
		for method, problem := range []*mrf.Problem{p, p, forest} {
			meter, record := work.NewMeter(&mrftest.Countdown{Context: t.Context(), Left: polls}), newRecord(problem)
			meter.LookAlways()
			d := passing.NewDual(passing.NewModel(problem, &meter), &meter, new(passing.Scratch))
			[]func(){func() { record.TRWS(d, &meter, 100) }, func() { d.LoopyBP(record) }, func() { d.SolveForest(record) }}[method]()
			d.Improve(make([]int, len(p.Unary)))
			if record.Bound > optimum+1e-9 {
				t.Fatalf("method %d gives the bound %v after %d polls", method, record.Bound, polls)
			}
		}
	}
}
