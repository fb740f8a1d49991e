package infer_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// rankedAnswers returns the answer and the alternatives, once it has checked that they are valid, distinct and in order.
func rankedAnswers(t *testing.T, p *mrf.Problem, result mrf.Result) (answers []mrf.Solution) {
	t.Helper()
	seen, last := map[string]bool{}, math.Inf(-1)
	first := mrf.Alternative{Labels: result.Labels, Edges: result.Edges, Energy: result.Energy}
	for _, a := range slices.Insert(slices.Clone(result.Alternatives), 0, first) {
		solution, err := p.SolutionOf(mrf.Result{Labels: a.Labels, Edges: a.Edges})
		energy, _ := p.Energy(solution)
		if err != nil || energy != a.Energy || math.IsInf(energy, 1) || energy < last || seen[fmt.Sprint(a.Labels)] {
			t.Fatalf("%s: %+v is invalid, repeated or out of order in %+v", p.ID, a, result)
		}
		seen[fmt.Sprint(a.Labels)], last, answers = true, energy, append(answers, solution)
	}
	return answers
}

func TestTheBestLabellingsEqualEnumeration(t *testing.T) {
	t.Parallel()
	proved, exact := 0, 0
	for seed := range mrftest.Size[uint64](320, 1600) {
		p, best := smallProblem(seed), []int{1, 2, 3, 5, 10, 30, 1000}[seed%7]
		result := solve(t, p, infer.Settings{Best: best})
		if result.Labels == nil {
			continue
		}
		got, want := rankedAnswers(t, p, result), mrftest.Ranked(p)
		if result.Status == mrf.Optimal {
			proved++
		}
		if !result.AlternativesExact {
			continue
		}
		exact++
		if len(got) != min(best, len(want)) {
			t.Fatalf("%s: %d of %d labellings, not %d", p.ID, len(got), len(want), best)
		}
		for k := range got {
			energy, _ := p.Energy(want[k])
			size := max(p.Stakes().Size(energy, math.Inf(1)), mrftest.Difference(p, want[k], want[0]))
			if loss := mrftest.Difference(p, got[k], want[k]); loss > mrf.Tolerance*size {
				t.Fatalf("%s: labelling %d is %+v, which loses %g against %+v", p.ID, k, got[k], loss, want[k])
			}
		}
	}
	if exact < proved*97/100 {
		t.Errorf("%d of %d are exact", exact, proved)
	}
}

// midsize returns problems that are too large to enumerate. Most are solved by regions, and the one with many labels by
// several jobs on the whole.
func midsize(t *testing.T) (problems []*mrf.Problem) {
	shrink := mrftest.Size(2, 1)
	for _, spec := range []generate.Spec{
		{Family: generate.Crowd, Nodes: 40, Labels: 3, MaxDegree: 2, Pairs: 70, Seed: 1},
		{Family: generate.Ties, Nodes: 30, Labels: 3, MaxDegree: 2, Pairs: 50, Seed: 2},
		{Family: generate.Random, Nodes: 40, Labels: 3, MaxDegree: 1, Pairs: 70, Seed: 3},
		{Family: generate.Crowd, Nodes: 18, Labels: 7, MaxDegree: 2, Pairs: 30, Seed: 4},
		{Family: generate.Tracks, Nodes: 70, Labels: 3, Seed: 5},
		{Family: generate.Cells, Nodes: 36, Labels: 3, Seed: 6},
	} {
		spec.Nodes, spec.Pairs = spec.Nodes/shrink, spec.Pairs/shrink
		p, err := generate.Problem(spec)
		if err != nil {
			t.Fatal(err)
		}
		problems = append(problems, p)
	}
	return append(problems, pottsGrid(8/shrink, 4))
}

// The margins prune most of these problems' subspaces. Each alternative must be the best that differs from the earlier
// ones, so the least min-marginal that those do not account for is the next energy.
func TestTheBestLabellingsAgreeWithTheMinMarginals(t *testing.T) {
	t.Parallel()
	for _, p := range midsize(t) {
		result := solve(t, p, infer.Settings{Best: 12, Marginals: true})
		answers := rankedAnswers(t, p, result)
		if !result.AlternativesExact || !result.MarginalsExact() || len(answers) != 12 {
			t.Fatalf("%s: the result is %+v", p.ID, result)
		}
		last := result.Alternatives[10].Energy
		for i, row := range result.MinMarginals {
			for a, v := range row {
				want := last
				if k := slices.IndexFunc(answers, func(s mrf.Solution) bool { return s.Labels[i] == a }); k >= 0 {
					want, _ = p.Energy(answers[k])
				}
				if math.Abs(min(v.Upper, last)-want) > 1e-4 {
					t.Fatalf("%s: label %d of node %d has the min-marginal %v, and first comes at %v", p.ID, a, i, v, want)
				}
			}
		}
	}
}

func TestInterruptedAlternativesAreValidAndMarked(t *testing.T) {
	p := frustrated(60, 5)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := infer.Solve(ctx, p, infer.Settings{Best: 5, Progress: func(infer.Progress) { cancel() }})
	if err != nil {
		t.Fatal(err)
	}
	if rankedAnswers(t, p, result); result.AlternativesExact || result.Alternatives == nil || result.LowerBound > result.Energy {
		t.Errorf("the result is %+v", result)
	}
}

// Beside the best labelling's −1e18, the energies of the next ones differ by less than a float64 can show.
func TestLabellingsFarAboveTheBestAreInOrder(t *testing.T) {
	t.Parallel()
	p := &mrf.Problem{Unary: [][]float64{{1e18, -0.44, -0.1}, {0.27, -1e18, 0.62}}}
	want := mrftest.Ranked(p)
	for best := 2; best <= len(want); best++ {
		result := solve(t, p, infer.Settings{Best: best})
		got := rankedAnswers(t, p, result)
		same := slices.EqualFunc(got, want[:best], func(x, y mrf.Solution) bool { return slices.Equal(x.Labels, y.Labels) })
		if !same || !result.AlternativesExact {
			t.Errorf("the %d best are %+v, not %+v", best, got, want[:best])
		}
	}
}
