package infer_test

import (
	"math"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func TestMostlyFixedProblemsEqualEnumeration(t *testing.T) {
	for seed := range mrftest.Size[uint64](300, 1500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: true})
		optimum := mrftest.Optimum(p)
		for range 10 * len(p.Pairs) { // Factors that cost nothing make any problem mostly fixed.
			p.Factors = append(p.Factors, mrf.Factor{Scope: []int{0}, Cost: make([]float64, len(p.Unary[0]))})
		}
		progress := func(now infer.Progress) {
			if !mrftest.AtMost(p, now.LowerBound, optimum, mrf.Tolerance) || !mrftest.AtMost(p, optimum, now.Energy, mrf.Tolerance) {
				t.Errorf("%s: reported %+v around the optimum %v", p.ID, now, optimum)
			}
		}
		mrftest.CheckProved(t, p, solve(t, p, infer.Settings{Method: infer.Exact, Progress: progress}), optimum)
	}
}

func TestOptionalPairsLeaveHardConstraintsEasy(t *testing.T) {
	const nodes = 300
	for _, optional := range []int{1, 20, 200} {
		p := mrftest.Colouring(1, nodes, 4.5, math.Inf(1))
		p.MaxDegree = []int{1}
		reward := mrf.NewTable("", 3, 3, func(a, b int) float64 { return float64(a*b) - 1 })
		for range optional { // A new node that may join one of two old ones.
			added := len(p.Unary)
			p.Unary = append(p.Unary, []float64{0, 0, 0})
			for i := range min(optional, 2) {
				p.Pairs = append(p.Pairs, mrf.Pair{I: (added + i) % nodes, J: added, Cost: reward.Times(1)})
			}
		}
		if result := solve(t, p, infer.Settings{Gap: 0.9}); result.Labels == nil {
			t.Errorf("with %d optional pairs the result is %+v", optional, result)
		}
	}
}
