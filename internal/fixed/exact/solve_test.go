package exact

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mrfopt/internal/engine"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

const plenty = 1 << 30

// only returns the plan of the engines with the given names.
func only(names ...engine.Name) engine.Plan[*subproblem] {
	return slices.DeleteFunc(slices.Clone(plan), func(r row) bool { return !slices.Contains(names, r.Name) })
}

// variants hold back parts of the solver, so that problems small enough to check reach the others.
var variants = map[string]func(*solver){
	"whole":   func(*solver) {},
	"buckets": func(s *solver) { s.rules, s.plan, s.firstBucketWork = nil, only("buckets"), 1 },
	"pieces":  func(s *solver) { s.rules, s.plan, s.firstBucketWork = nil, only("pieces", "hbfs"), 1 },
	"hbfs":    func(s *solver) { s.rules, s.plan = eliminationRules[:1], only("hbfs") },
	"nested":  func(s *solver) { s.rules, s.firstBucketWork = eliminationRules[:2], 1 },
	"large":   asLarge,
	"opening": func(s *solver) { s.leastOpeningTerms, s.rules, s.firstBucketWork = 0, nil, 1 },
}

func energyAndBound(p *mrf.Problem, found Outcome) (energy, bound float64) {
	energy, err := p.Energy(mrf.Solution{Labels: found.Labels})
	if err != nil {
		return inf, found.Bound
	}
	return energy, found.Bound
}

// check solves p, and checks each report and the outcome against the optimum, within the gap.
func check(t *testing.T, p *mrf.Problem, optimum, gap float64, vary func(*solver)) {
	t.Helper()
	const rounding = 1e-7
	s := newSolver(t.Context(), Options{MemoryLimit: plenty, Goal: fixed.Goal{Gap: gap, Report: func(energy, bound float64) {
		if !mrftest.AtMost(p, bound, optimum, rounding) || !mrftest.AtMost(p, optimum, energy, rounding) {
			t.Fatalf("%s: the optimum is %v, but %v to %v was reported", p.ID, optimum, bound, energy)
		}
	}}})
	vary(s)
	found := s.solve(p)
	if found.Labels == nil {
		if optimum != inf || found.Bound != inf {
			t.Fatalf("%s: the optimum is %v, and the outcome %+v", p.ID, optimum, found)
		}
		return
	}
	plain := mrf.Stakes{Smallest: p.Stakes().Smallest} // Huge constants are for package condition to take out.
	if energy, bound := energyAndBound(p, found); plain.Gap(energy, bound) > max(gap, mrf.Tolerance) || !mrftest.AtMost(p, bound, optimum, rounding) {
		t.Fatalf("%s: the optimum is %v, but the energy %v and the bound %v", p.ID, optimum, energy, bound)
	}
}

func TestEqualsEnumeration(t *testing.T) {
	t.Parallel()
	for seed := range uint64(1500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 7, Labels: 3, Fixed: true, Factors: true})
		optimum := mrftest.Optimum(p)
		for _, vary := range variants {
			check(t, p, optimum, 0, vary)
		}
	}
}

func TestEqualsDynamicProgramming(t *testing.T) {
	t.Parallel()
	for seed := range uint64(70) {
		shape := [][3]int{{36, 2, 8}, {20, 3, 5}, {14, 6, 3}, {60, 2, 6}, {9, 13, 3}}[seed%5]
		p := band(seed, shape[0], shape[1], shape[2])
		optimum := bandOptimum(p, shape[2])
		for name, vary := range variants {
			p.ID = fmt.Sprint("band ", seed, " ", name)
			check(t, p, optimum, []float64{0, 0, 0.03}[seed%3], vary)
		}
	}
}

func TestEnginesAgreeOnGrids(t *testing.T) {
	t.Parallel()
	for side := 8; side <= 20; side += 2 {
		p := grid(side, differ(5+side%3), func(r *rand.Rand) float64 { return 0.7*r.Float64() - 0.1 })
		found := Solve(t.Context(), p, Options{MemoryLimit: plenty})
		optimum, _ := p.Energy(mrf.Solution{Labels: found.Labels})
		check(t, p, optimum, 0, variants["nested"])
		check(t, p, optimum, 0, variants["buckets"])
		check(t, p, optimum, 0, asLarge)
	}
}

func TestLargePottsCliques(t *testing.T) {
	// All nodes but the last prefer label 0 by 1, and that one prefers label 1 by 5.
	const nodes = 400
	for want, potts := range map[float64]mrf.Potts{
		5 - 20: {Uniform: []float64{-20, -20, inf}, Mixed: 0},
		3:      {Uniform: []float64{0, 9, 9}, Mixed: 3},
		5 + 7:  {Uniform: []float64{7, 0, 0}, Mixed: inf},
		-2:     {Uniform: []float64{0, 0, -2*nodes - 3}, Mixed: 0},
	} {
		p := &mrf.Problem{Factors: []mrf.Factor{{Potts: &potts}}}
		for i := range nodes {
			p.Unary, p.Factors[0].Scope = append(p.Unary, []float64{0, 1, 2}), append(p.Factors[0].Scope, i)
		}
		p.Unary[nodes-1] = []float64{5, 0, 3}
		check(t, p, want, 0, variants["whole"])
	}
}

func TestFirstFeasibleEqualsEnumeration(t *testing.T) {
	for seed := range uint64(1000) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 7, Labels: 3, Fixed: true, Factors: true})
		found, optimum := Solve(t.Context(), p, Options{MemoryLimit: plenty, FirstFeasible: true}), mrftest.Optimum(p)
		if energy, _ := energyAndBound(p, found); (energy == inf) != (optimum == inf) || (found.Bound == inf) != (optimum == inf) {
			t.Fatalf("%s: the optimum is %v, and the outcome %+v", p.ID, optimum, found)
		}
	}
}

func TestFirstFeasibleColoursGraphs(t *testing.T) {
	t.Parallel()
	for nodes, degree := range map[int]float64{300: 4.8, 5000: 4} {
		p := mrftest.Colouring(1, nodes, degree, inf)
		if energy, _ := energyAndBound(p, Solve(t.Context(), p, Options{MemoryLimit: plenty, FirstFeasible: true})); energy == inf {
			t.Errorf("%s has no answer", p.ID)
		}
	}
}

func TestPenaltiesAreTreatedAsConstraints(t *testing.T) {
	t.Parallel()
	p := mrftest.Colouring(1, 300, 4.8, 500)
	found := Solve(&mrftest.Countdown{Context: t.Context(), Left: 1000}, p, Options{MemoryLimit: plenty})
	if energy, _ := energyAndBound(p, found); energy > 0 {
		t.Errorf("the energy %v includes a penalty", energy)
	}
}

// copies returns a problem with so many components, each equal to one.
func copies(one *mrf.Problem, count int) *mrf.Problem {
	p := &mrf.Problem{ID: "copies of " + one.ID}
	for range count {
		for _, pair := range one.Pairs {
			pair.I, pair.J = pair.I+len(p.Unary), pair.J+len(p.Unary)
			p.Pairs = append(p.Pairs, pair)
		}
		p.Unary = append(p.Unary, one.Unary...)
	}
	return p
}

func TestWorkersDoNotChangeTheOutcome(t *testing.T) {
	t.Parallel()
	ties := func(r *rand.Rand) float64 { return float64(2*r.IntN(2) - 1) }
	noisy := grid(70, differ(6), func(*rand.Rand) float64 { return 0.2 })
	for _, p := range []*mrf.Problem{spinGlass(27), copies(grid(14, differ(2), ties), 12), randomGraph(85, 3, 6, 1, (*rand.Rand).Float64), noisy} {
		alone := Solve(t.Context(), p, Options{MemoryLimit: plenty, Workers: 1})
		if !reflect.DeepEqual(alone, Solve(t.Context(), p, Options{MemoryLimit: plenty, Workers: 3})) || p.Gap(energyAndBound(p, alone)) > mrf.Tolerance {
			t.Errorf("%s: the outcomes differ, or are no proof", p.ID)
		}
	}
}

func TestForkedComponentsEqualDynamicProgramming(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		one := band(seed, 36, 2, 8)
		one.Factors = nil
		const count = 20
		check(t, copies(one, count), count*bandOptimum(one, 8), []float64{0, 0.03}[seed%2], func(s *solver) { s.options.Workers = 2 })
	}
}

func TestRecombinationFindsTheGroundState(t *testing.T) {
	t.Parallel()
	p := spinGlass(26)
	optimum, _ := energyAndBound(p, Solve(t.Context(), p, Options{MemoryLimit: plenty}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := newSolver(ctx, Options{MemoryLimit: plenty, Workers: 2, Goal: fixed.Goal{Report: func(energy, _ float64) {
		if energy < optimum+1e-9 {
			cancel()
		}
	}}})
	s.plan = only("recombine")
	if energy, _ := energyAndBound(p, s.solve(p)); energy > optimum+1e-9 {
		t.Errorf("it ended at %v, and the optimum is %v", energy, optimum)
	}
}

func TestClustersKeepTheEnergy(t *testing.T) {
	for seed := range uint64(300) {
		p := band(seed, 12, 3, 3)
		s, random := newSolver(t.Context(), Options{MemoryLimit: plenty}), rand.New(rand.NewPCG(seed, 1))
		m := compile(p, &s.meter)
		passing.NewDual(m, &s.meter, &s.scratch)
		parents := make([][]int, 3)
		for k := range parents {
			for _, costs := range m.Unary {
				parents[k] = append(parents[k], random.IntN(len(costs)))
			}
		}
		c := newClusters(m, parents)
		small, chosen, labels := c.contract(m), make([]int, c.count), make([]int, len(m.Unary))
		for k := range chosen {
			chosen[k] = random.IntN(len(small.Unary[k]))
		}
		for i := range labels {
			labels[i] = c.labels[i][chosen[c.of[i]]]
		}
		got, want := small.Energy(chosen), m.Energy(labels)
		if got != want && !(math.Abs(got-want) <= 1e-13*p.Stakes().Magnitude) {
			t.Fatalf("%s: the clusters give the energy %v, and the model %v", p.ID, got, want)
		}
	}
}

func TestReusedStorageIsClean(t *testing.T) {
	for seed := range uint64(1000) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 3, Fixed: true, Factors: true})
		energy, bound := energyAndBound(p, Solve(t.Context(), p, Options{MemoryLimit: plenty}))
		if optimum := mrftest.Optimum(p); !mrftest.AtMost(p, energy, optimum, 1e-9) || !mrftest.AtMost(p, optimum, bound, 1e-9) {
			t.Fatalf("%s: the optimum is %v, but the energy %v and the bound %v", p.ID, optimum, energy, bound)
		}
	}
}

func TestStoppingAnywhereIsSafe(t *testing.T) {
	t.Parallel()
	for seed := range uint64(22) {
		p := band(seed, 24, 3, 4)
		optimum := bandOptimum(p, 4)
		if seed%4 == 0 {
			p = grid(12+int(seed%7), differ(5), func(r *rand.Rand) float64 { return 0.7*r.Float64() - 0.1 })
			optimum, _ = p.Energy(mrf.Solution{Labels: Solve(t.Context(), p, Options{MemoryLimit: plenty}).Labels})
		}
		for name, vary := range variants {
			for polls, stopped := int(seed), true; stopped && polls < 100_000; polls += 7 + polls/4 {
				s := newSolver(&mrftest.Countdown{Context: t.Context(), Left: polls}, Options{MemoryLimit: plenty})
				s.meter.LookAlways()
				vary(s)
				found := s.solve(p)
				stopped = s.meter.Stopped
				if _, bound := energyAndBound(p, found); !mrftest.AtMost(p, bound, optimum, 1e-7) {
					t.Fatalf("%s, %s: after %d polls the outcome is %+v; the optimum is %v", p.ID, name, polls, found, optimum)
				}
			}
		}
	}
}

func TestMemoryLimitEndsTheSearch(t *testing.T) {
	t.Parallel()
	p := spinGlass(70)
	s := newSolver(t.Context(), Options{MemoryLimit: wholeModelBytes(p)})
	s.isLarge = asSmall
	s.plan = only("buckets", "ascent", "pieces", "hbfs") // local search takes seconds to stall
	found := s.solve(p)
	if found.Stop != mrf.MemoryLimit || found.Labels == nil || found.Bound == -inf {
		t.Errorf("it stopped with %q and the bound %v", found.Stop, found.Bound)
	}
}

func TestComponentsShareTheMemoryLimit(t *testing.T) {
	t.Parallel()
	one := spinGlass(24)
	for count, want := range map[int]mrf.Stop{1: "", 40: mrf.MemoryLimit} {
		p := copies(one, count)
		s := newSolver(&mrftest.Countdown{Context: t.Context(), Left: 300 * count}, Options{MemoryLimit: wholeModelBytes(p) + 32<<20})
		s.isLarge, s.plan = asSmall, only("hbfs")
		if found := s.solve(p); found.Stop != want {
			t.Errorf("%d copies: it stopped with %q", count, found.Stop)
		}
	}
}

func TestLogNamesTheEngines(t *testing.T) {
	var text strings.Builder
	log := engine.NewLog(&text, "")
	Solve(t.Context(), spinGlass(22), Options{Goal: fixed.Goal{Log: log}, MemoryLimit: plenty})
	log.Close()
	for _, name := range []string{"presolve", "ascent", "buckets"} {
		if !regexp.MustCompile(`(?m)^` + name + ` +[1-9]\d* +\S+ +[1-9]\d* +\d+ +[1-9]`).MatchString(text.String()) {
			t.Errorf("%s has no run, work or bound in\n%s", name, text.String())
		}
	}
}

func TestSharedTablesStayShared(t *testing.T) {
	const labels = 64
	p := grid(60, differ(labels), func(*rand.Rand) float64 { return 0.05 })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	found := Solve(t.Context(), p, Options{Goal: fixed.Goal{Gap: 0.01}, MemoryLimit: plenty})
	runtime.ReadMemStats(&after)
	if used, copies := after.TotalAlloc-before.TotalAlloc, uint64(8*labels*labels*len(p.Pairs)); used > copies/4 || found.Bound == -inf {
		t.Errorf("it allocated %d bytes, where a copy of each table takes %d", used, copies)
	}
}
