package sat_test

import (
	"math"
	"slices"
	"testing"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/sat"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

const plenty = 1 << 40

func constraintsOf(p *mrf.Problem, threshold float64) sat.Constraints {
	terms := factor.Terms(p)
	for t := range terms {
		terms[t] = terms[t].Expanded()
	}
	return sat.Constraints{Unary: p.Unary, Terms: terms, Threshold: threshold}
}

func satisfies(c sat.Constraints, labels []int) bool {
	highest := math.Inf(-1)
	for i, a := range labels {
		highest = max(highest, c.Unary[i][a])
	}
	for t := range c.Terms {
		highest = max(highest, c.Terms[t].At(labels))
	}
	return highest < c.Threshold
}

func TestVerdictsEqualEnumeration(t *testing.T) {
	unsatisfiable := 0
	for seed := range uint64(2000) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 3, Fixed: true, Factors: true})
		c, want := constraintsOf(p, []float64{math.Inf(1), 0.7}[seed%2]), sat.Unsatisfiable
		for labels := range mrftest.Labellings(p) {
			if satisfies(c, labels) {
				want = sat.Satisfied
			}
		}
		meter := work.NewMeter(t.Context())
		labels, got := sat.NewCDCL(c, plenty).Run(&meter, plenty)
		if got != want || got == sat.Satisfied && !satisfies(c, labels) {
			t.Fatalf("%s: clause learning gives %v and %v, where the verdict is %v", p.ID, got, labels, want)
		}
		budget := int64(1e9)
		if want == sat.Unsatisfiable {
			unsatisfiable, budget = unsatisfiable+1, 10_000
		}
		labels, got = sat.NewWalk(c, make([]int, len(p.Unary))).Run(&meter, meter.Spent+budget)
		if (got == sat.Satisfied) != (want == sat.Satisfied) || got == sat.Satisfied && !satisfies(c, labels) {
			t.Fatalf("%s: local search gives %v and %v, where the verdict is %v", p.ID, got, labels, want)
		}
	}
	if unsatisfiable < 200 || unsatisfiable > 1800 {
		t.Errorf("%d of the problems are unsatisfiable", unsatisfiable)
	}
}

func TestLargeFormulasAreSolvedInTurns(t *testing.T) {
	c, meter := constraintsOf(mrftest.Colouring(1, 20_000, 3, math.Inf(1)), math.Inf(1)), work.NewMeter(t.Context())
	cdcl, turns := sat.NewCDCL(c, plenty), 0
	var labels []int
	for verdict := sat.Undecided; verdict == sat.Undecided; turns++ {
		labels, verdict = cdcl.Run(&meter, 2*meter.Spent+1000)
	}
	if turns < 3 || labels == nil || !satisfies(c, labels) {
		t.Errorf("no colouring after %d turns", turns)
	}
	again, _ := sat.NewCDCL(c, plenty).Run(&meter, math.MaxInt64)
	if !slices.Equal(again, labels) {
		t.Error("the colouring depends on the turns")
	}
	if _, verdict := sat.NewCDCL(c, 8<<20).Run(&meter, plenty); verdict != sat.OutOfMemory {
		t.Errorf("with little memory the verdict is %v", verdict)
	}
}
