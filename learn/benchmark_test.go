package learn

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/internal/costs/factor"
)

// useLP replaces the oracle of a pairwise example by its local LP, whose marginals are the subgradient.
// The LP stays open, so each solve starts from the sample's last basis.
func useLP(b *testing.B, x *example) {
	var first, columns []int32
	var parts []entryWeight
	for i, costs := range x.Unary {
		first = append(first, int32(len(parts)))
		for a := range costs {
			parts = append(parts, entryWeight{part: i, entry: a})
		}
	}
	program := factor.NodeProgram(append(first, int32(len(parts))), make([]float64, len(parts)))
	for t, term := range factor.Terms(x.Problem) {
		term.Linearise(program, first)
		for entry := range term.Table {
			parts = append(parts, entryWeight{part: len(x.Unary) + t, entry: entry})
		}
	}
	for column := range parts {
		columns = append(columns, int32(column))
	}
	session, err := highs.Backend{}.Open(b.Context(), program)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = session.Close() })
	x.oracle = func(ctx context.Context) (float64, error) {
		var costs []float64
		for i := range x.Unary {
			costs, x.subgradient = append(costs, x.Unary[i]...), append(x.subgradient, entryWeight{i, x.Truth.Labels[i], 1})
		}
		for e, pair := range x.Pairs {
			costs, x.subgradient = append(costs, pair.Cost.Table.Cost...), append(x.subgradient, entryWeight{len(x.Unary) + e, x.entry(e, x.Truth.Labels), 1})
		}
		if err := session.SetCosts(columns, costs); err != nil {
			return 0, err
		}
		solution, err := session.Solve(ctx, backend.Limits{})
		for column, mass := range solution.X {
			if mass > 1e-9 {
				x.subgradient = append(x.subgradient, entryWeight{parts[column].part, parts[column].entry, -mass})
			}
		}
		truth, _ := x.Energy(x.Truth)
		return truth - solution.Objective, err
	}
}

// BenchmarkAgainstLP times both trainers, with the same steps on the weights and one core, until the objective with
// the LP's losses is within 5% and 1% of the value that a long run reaches. Measuring the objective is not timed.
func BenchmarkAgainstLP(b *testing.B) {
	backendtest.Require(b, highs.Backend{})
	random, shape := rand.New(rand.NewPCG(1, 2)), Shape{Labels: 4, NodeFeatures: 4, PairFeatures: 2}
	samples := make([]Sample, 40)
	for k := range samples {
		samples[k] = lattice(random, shape, 8, 8, false)
	}
	plant(b, randomModel(random, shape), samples)
	for _, s := range samples {
		for i := range s.Nodes {
			if random.IntN(10) == 0 {
				s.Nodes[i].Label = random.IntN(shape.Labels)
			}
		}
	}
	settings := withSlaves("trees", DefaultStrength, 1000)
	start := func(lp bool) *Training {
		t, err := NewTraining(b.Context(), shape, samples, settings)
		if err != nil {
			b.Fatal(err)
		}
		for k := 0; lp && k < len(samples); k++ {
			useLP(b, t.examples[k])
		}
		return t
	}
	judge := start(true)
	value := func(m *Model) float64 {
		total := settings.penalty(m.Weights)
		for _, x := range judge.examples {
			loss, err := x.visit(b.Context(), m.Weights, false)
			total += loss
			if err != nil {
				b.Fatal(err)
			}
		}
		return total
	}
	best := value(train(b, shape, samples, settings))
	race := func(lp bool) (seconds []float64) {
		t, spent := start(lp), 0.0
		for _, target := range []float64{1.05 * best, 1.01 * best} {
			for value(t.Model()) > target {
				began := time.Now()
				if err := t.Epoch(b.Context()); err != nil || t.Done() {
					b.Fatalf("%v was not reached: %v", target, err)
				}
				spent += time.Since(began).Seconds()
			}
			seconds = append(seconds, spent)
		}
		return seconds
	}
	for b.Loop() {
		dd, lp := race(false), race(true)
		b.ReportMetric(lp[0]/dd[0], "speedup-5%")
		b.ReportMetric(lp[1]/dd[1], "speedup-1%")
		b.ReportMetric(dd[1], "dd-seconds")
		b.ReportMetric(lp[1], "lp-seconds")
	}
}
