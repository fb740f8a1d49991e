package assignment

import (
	"math"
	"slices"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func near(x, y float64) bool { return x == y || math.Abs(x-y) <= 1e-8*(1+math.Abs(y)) && y < inf }

// energyOf returns the energy of an outcome's answer, after checking that it is valid.
func energyOf(t *testing.T, p *mrf.Problem, o *Outcome) float64 {
	t.Helper()
	if o.Bound == inf {
		return inf
	}
	energy, err := p.Energy(o.Solution)
	if err != nil {
		t.Fatalf("%s: %v", p.ID, err)
	}
	return energy
}

func TestEveryTinyProblemIsProvedAtItsOptimum(t *testing.T) {
	infeasible, branched := 0, 0
	for seed := range uint64(4000) {
		p := mrftest.Tracking(seed, 2+int(seed/3%3)+int(seed%16/15))
		o := Solve(t.Context(), p, Thorough)
		if len(p.Pairs) == 0 {
			continue
		}
		optimum, energy := mrftest.Optimum(p), energyOf(t, p, o)
		if o.Open != nil || !near(o.Bound, optimum) || !near(energy, optimum) {
			t.Fatalf("%s: energy %v and bound %v, open at %v; the optimum is %v", p.ID, energy, o.Bound, o.Open, optimum)
		}
		if optimum == inf {
			infeasible++
		} else if len(o.solver.trees) > 0 {
			branched++
		}
	}
	if infeasible < 100 || branched < 200 {
		t.Errorf("only %d problems are infeasible, and %d need a tree", infeasible, branched)
	}
}

func TestMarginsEqualEnumeration(t *testing.T) {
	for seed := range uint64(1000) {
		p := mrftest.Tracking(seed, 3+int(seed/3%2))
		o := Solve(t.Context(), p, Thorough)
		if o == nil || o.Bound == inf {
			continue
		}
		reference, optimum := mrftest.Best(p)
		var pairs []int
		want := slices.Concat(mrftest.MinMarginals(p)...)
		for e, both := range mrftest.EdgeMarginals(p) {
			pairs, want = append(pairs, e), append(want, both[1])
			if slices.Contains(reference.Pairs, e) {
				want[len(want)-1] = both[0]
			}
		}
		table := o.Margins(reference, pairs, false)
		for entry, value := range want {
			if !near(optimum+table.Lower[entry], value) || value < inf && !near(optimum+table.Upper[entry], value) {
				t.Fatalf("%s: the margin of entry %d is %v, not in [%v, %v]", p.ID, entry, value-optimum, table.Lower[entry], table.Upper[entry])
			}
		}
	}
}

// Trees that meet are too large to enumerate, so each margin is compared with a solve in which the decision is imposed.
func TestMarginsAmongOtherTreesEqualSolves(t *testing.T) {
	compared := 0
	for seed := range uint64(60) {
		p := mrftest.Tracking(seed, 40)
		o := Solve(t.Context(), p, Thorough)
		if o.Bound == inf || o.Open != nil || len(o.solver.trees) < 2 {
			continue
		}
		for e := range p.Pairs {
			imposed := *p
			imposed.Pairs = slices.Clone(p.Pairs)
			if p.Pairs[e].Required {
				continue
			}
			imposed.Pairs[e].Required = true
			if slices.Contains(o.Solution.Pairs, e) {
				imposed.Pairs = slices.Delete(imposed.Pairs, e, e+1)
			}
			other, table := Solve(t.Context(), &imposed, Thorough), o.Margins(o.Solution, []int{e}, true)
			if got := o.Bound + table.Lower[table.Labels()]; other.Open == nil && !near(got, other.Bound) {
				t.Fatalf("%s: pair %d has the min-marginal %v, not %v", p.ID, e, other.Bound, got)
			}
			compared++
		}
	}
	if compared < 500 {
		t.Errorf("only %d margins were compared", compared)
	}
}

func TestOnlyComponentsThatFitAreProved(t *testing.T) {
	for seed := range uint64(600) {
		p := mrftest.Tracking(seed, 4)
		fitting, labels := mrftest.Optimum(p), len(p.Unary[0])
		if len(p.Pairs) == 0 || fitting == inf || labels == 1 {
			continue
		}
		for _, port := range []*mrf.Port{&p.Ports[0], &p.Ports[1]} {
			port.Weight = append(port.Weight, 1, 1, 1)[:min(7, 2*len(port.Weight))]
		}
		p.Unary, p.MaxDegree = append(p.Unary, p.Unary[:3]...), []int{1}
		agree := mrf.NewTable("", labels, labels, func(a, b int) float64 { return -float64(a * b) }).Times(1)
		p.Pairs = append(p.Pairs, mrf.Pair{I: 4, J: 5, Cost: agree}, mrf.Pair{I: 5, J: 6, Cost: agree}, mrf.Pair{I: 4, J: 6, Cost: agree, Fixed: seed%2 == 0})
		o := Solve(t.Context(), p, Thorough)
		if o.Bound < inf && (o.Bound != -inf || !slices.Equal(o.Open, []bool{false, false, false, false, true, true, true})) {
			t.Fatalf("%s: the bound is %v, and the open nodes are %v", p.ID, o.Bound, o.Open)
		}
	}
}

func TestAStoppedSolveKeepsAValidBound(t *testing.T) {
	p := mrftest.Tracking(2, 20_000)
	whole, stopped := Solve(t.Context(), p, Thorough), 0
	for looks := range 60 {
		o := Solve(&mrftest.Countdown{Context: t.Context(), Left: looks}, p, Thorough)
		if o == nil {
			continue
		}
		if energy := energyOf(t, p, o); o.Bound > whole.Bound+1e-6 || o.Open == nil && !near(energy, whole.Bound) {
			t.Fatalf("after %d looks, energy %v and bound %v; the optimum is %v", looks, energy, o.Bound, whole.Bound)
		}
		if o.Open != nil {
			stopped++
		}
	}
	if whole.Open != nil || stopped == 0 {
		t.Errorf("%d solves were stopped, and the whole one is open: %v", stopped, whole.Open != nil)
	}
}

func TestSlackCoversATableThatOnlyRoundsToASum(t *testing.T) {
	p := new(mrf.Problem)
	free := [][]float64{{0, 0}, {0, 0}, {0, 0}}
	ports := [2]mrf.PortID{p.AddPort(mrf.Port{Name: "out", Cost: free}), p.AddPort(mrf.Port{Name: "in", Cost: free})}
	costs := [][]float64{{-1, -1, -6}, {-6, -6, -1}, {1e14, 1e14, 1e14}} // a sum but for 5, which is 5e-14 of its size
	p.Unary = [][]float64{{0, 1, 0}, {0, 1, 1}}
	p.Pairs = []mrf.Pair{{I: 0, J: 1, Ports: ports, Cost: mrf.NewTable("", 3, 3, func(a, b int) float64 { return costs[a][b] }).Times(1)}}
	o := Solve(t.Context(), p, Thorough)
	if energy, optimum := energyOf(t, p, o), mrftest.Optimum(p); o.Open != nil || energy-o.Slack > optimum {
		t.Errorf("energy %v with a slack of %v, open at %v; the optimum is %v", energy, o.Slack, o.Open, optimum)
	}
}
