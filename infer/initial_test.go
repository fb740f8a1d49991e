package infer_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// smallProblem returns a problem of each shape in turn, with huge costs in every other round.
func smallProblem(seed uint64) *mrf.Problem {
	shapes := uint64(len(contractShapes))
	if seed/shapes%2 == 1 {
		return mrftest.Huge(seed, contractShapes[seed%shapes])
	}
	return mrftest.Random(seed, contractShapes[seed%shapes])
}

func TestNoMethodEndsWorseThanTheInitialAnswer(t *testing.T) {
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		seeds := uint64(120)
		if settings.Method == infer.Exact {
			seeds = 3000
		}
		for seed := range seeds {
			p := smallProblem(seed)
			initial, found := mrftest.Answer(seed, p)
			if !found {
				continue
			}
			best, optimum := mrftest.Best(p)
			if seed%7 == 0 {
				initial = best
			}
			ceiling, _ := p.Energy(initial)
			if seed%3 == 0 {
				initial.Pairs = nil
				_, ceiling = mrftest.BestGraph(p, initial.Labels)
			}
			settings.Initial = &initial
			settings.Progress = func(progress infer.Progress) {
				if !mrftest.AtMost(p, progress.Energy, ceiling, mrf.Tolerance) {
					t.Errorf("%s: it reports %v after a start at %v", p.ID, progress.Energy, ceiling)
				}
			}
			for _, settings.TimeLimit = range []time.Duration{time.Nanosecond, time.Minute} {
				result, err := infer.Solve(t.Context(), p, settings)
				if errors.Is(err, infer.ErrOptionalPairs) || refused(t, p, infer.Settings{Method: settings.Method}, err) {
					continue
				}
				mrftest.Check(t, p, result, optimum)
				if result.Energy > ceiling && (initial.Pairs != nil || !mrftest.AtMost(p, result.Energy, ceiling, mrf.Tolerance)) {
					t.Fatalf("%s: from %+v of energy %v, it ends at %+v", p.ID, initial, ceiling, result)
				}
			}
		}
	})
}

func TestATieKeepsTheInitialAnswer(t *testing.T) {
	p := &mrf.Problem{Unary: [][]float64{{0, 0, 0}, {1, 1}}}
	initial := mrf.Solution{Labels: []int{2, 1}}
	if result := solve(t, p, infer.Settings{Initial: &initial}); !slices.Equal(result.Labels, initial.Labels) {
		t.Errorf("the result is %+v", result)
	}
}

func TestAnInitialAnswerOfTheWrongShapeIsRefused(t *testing.T) {
	p := &mrf.Problem{Unary: [][]float64{{0, 0}, {0, 0}}}
	for cause, initial := range map[string]mrf.Solution{
		"1 labels for 2 nodes":   {Labels: []int{0}},
		"node 1 has no label 2":  {Labels: []int{0, 2}},
		"node 1 has no label -1": {Labels: []int{0, -1}},
		"not an optional pair":   {Labels: []int{0, 0}, Pairs: []int{7}},
	} {
		result, err := infer.Solve(t.Context(), p, infer.Settings{Initial: &initial})
		if !errors.Is(err, infer.ErrInitial) || !strings.Contains(err.Error(), cause) || result.Status != mrf.Failed {
			t.Errorf("for %q, the error is %v", cause, err)
		}
	}
}

// With no time to solve, only the repair can find an answer.
func TestAnyStartIsRepaired(t *testing.T) {
	broken := 0
	for seed := range uint64(3000) {
		p, random := smallProblem(seed), rand.New(rand.NewPCG(seed, 0))
		var start mrf.Solution
		for _, costs := range p.Unary {
			start.Labels = append(start.Labels, random.IntN(len(costs)))
		}
		for e := range p.Pairs {
			if seed%3 > 0 && random.IntN(3) == 0 {
				start.Pairs = append(start.Pairs, e)
			}
		}
		optimum := mrftest.Optimum(p)
		result := solve(t, p, infer.Settings{Initial: &start, TimeLimit: time.Nanosecond})
		mrftest.Check(t, p, result, optimum)
		if energy, err := p.Energy(start); (err != nil || math.IsInf(energy, 1)) && !math.IsInf(optimum, 1) {
			broken++
			if result.Labels == nil {
				t.Fatalf("%s: %+v is not repaired", p.ID, start)
			}
		}
	}
	if broken < 500 {
		t.Errorf("only %d starts needed repair", broken)
	}
}

func TestARepairKeepsAllThatIsFarFromTheFault(t *testing.T) {
	const nodes, middle = 2000, 1000 // Two tracks, of the even and of the odd nodes, that could cross anywhere at no cost.
	inf := math.Inf(1)
	for name, correct := range map[string]func(p *mrf.Problem){
		"a required pair":   func(p *mrf.Problem) { p.Pairs[2*middle+1].Required = true },
		"a forbidden pair":  func(p *mrf.Problem) { p.Pairs[2*middle].Cost = p.Pairs[0].Cost.Table.Times(inf) },
		"a forbidden label": func(p *mrf.Problem) { p.Unary[middle] = []float64{0, inf} },
		"a lower limit":     func(p *mrf.Problem) { p.Ports[0].MaxDegree[middle], p.Ports[1].MaxDegree[middle+2] = 0, 0 },
	} {
		link := mrf.NewTable("", 2, 2, func(_, _ int) float64 { return 0 }).Times(1)
		p, start := &mrf.Problem{Unary: slices.Repeat([][]float64{{0, 0}}, nodes)}, mrf.Solution{Labels: slices.Repeat([]int{1}, nodes)}
		for _, side := range []string{"out", "in"} {
			p.AddPort(mrf.Port{Name: side, Cost: [][]float64{{4, 0}}, MaxDegree: slices.Repeat([]int{1}, nodes)})
		}
		for i := range nodes - 2 {
			start.Pairs = append(start.Pairs, len(p.Pairs))
			for _, j := range []int{i + 2, (i + 2) ^ 1} {
				p.Pairs = append(p.Pairs, mrf.Pair{I: i, J: j, Cost: link, Ports: [2]mrf.PortID{1, 2}})
			}
		}
		correct(p)
		result := solve(t, p, infer.Settings{Initial: &start, TimeLimit: time.Nanosecond})
		changed := 0
		for _, edge := range result.Edges {
			if edge[1] != edge[0]+2 || result.Labels[edge[0]] != 1 {
				changed++
			}
		}
		if result.Energy > 4*4+8 || changed > 8 || changed == 0 && len(result.Edges) == nodes-2 {
			t.Errorf("%s: the energy is %g, and %d edges have changed", name, result.Energy, changed)
		}
	}
}
