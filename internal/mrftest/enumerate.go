package mrftest

import (
	"iter"
	"math"
	"slices"
	"testing"

	"mrfopt/mrf"
)

// Labellings yields every labelling of p, in one slice that it reuses.
func Labellings(p *mrf.Problem) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		labels := make([]int, len(p.Unary))
		for yield(labels) {
			i := 0
			for ; i < len(labels) && labels[i] == len(p.Unary[i])-1; i++ {
				labels[i] = 0
			}
			if i == len(labels) {
				return
			}
			labels[i]++
		}
	}
}

// Optimum returns the least energy of a valid problem, or +Inf, by trying every labelling and graph.
func Optimum(p *mrf.Problem) float64 {
	best, room := math.Inf(1), make([]int, len(p.Unary))
	for i := range room {
		room[i] = p.Degree(i)
	}
	var paying []mrf.Pair
	for labels := range Labellings(p) {
		bare, _ := p.Energy(mrf.Solution{Labels: labels})
		possible := 0.0
		paying = paying[:0]
		for _, pair := range p.Pairs {
			if cost := pair.Cost.At(labels[pair.I], labels[pair.J]); cost < 0 && !pair.Fixed {
				paying, possible = append(paying, pair), possible+cost
			}
		}
		if bare+possible < best {
			best = min(best, bare+bestEdges(paying, labels, room))
		}
	}
	return best
}

func bestEdges(pairs []mrf.Pair, labels, room []int) float64 {
	if len(pairs) == 0 {
		return 0
	}
	best, pair := bestEdges(pairs[1:], labels, room), pairs[0]
	if room[pair.I] > 0 && room[pair.J] > 0 {
		room[pair.I]--
		room[pair.J]--
		best = min(best, pair.Cost.At(labels[pair.I], labels[pair.J])+bestEdges(pairs[1:], labels, room))
		room[pair.I]++
		room[pair.J]++
	}
	return best
}

// AtMost reports whether x ≤ y, up to a relative tolerance in the sense of Problem.Gap.
func AtMost(p *mrf.Problem, x, y, tolerance float64) bool { return x <= y || p.Gap(x, y) <= tolerance }

// Check asserts what every method promises: a valid answer with its true energy, a bound that is at most the optimum,
// and a status that both justify.
func Check(t testing.TB, p *mrf.Problem, result mrf.Result, optimum float64) {
	t.Helper()
	const rounding = 1e-7
	fail := func(cause string) {
		t.Helper()
		t.Fatalf("%s: %s; the optimum is %v, and the result %+v", p.ID, cause, optimum, result)
	}
	switch answered := result.Status == mrf.Optimal || result.Status == mrf.Feasible; {
	case result.Status == mrf.Failed:
		fail("it failed")
	case !AtMost(p, result.LowerBound, optimum, rounding):
		fail("the bound is invalid")
	case (result.Status == mrf.Infeasible) != math.IsInf(result.LowerBound, 1):
		fail("the status and the bound disagree")
	case result.Status == mrf.Optimal && !AtMost(p, result.Energy, optimum, mrf.Tolerance):
		fail("it is not optimal")
	case answered != (result.Labels != nil) || answered == math.IsInf(result.Energy, 1):
		fail("the status and the answer disagree")
	case answered:
		solution := mrf.Solution{Labels: result.Labels}
		for _, edge := range result.Edges {
			solution.Pairs = append(solution.Pairs, slices.IndexFunc(p.Pairs, func(pair mrf.Pair) bool {
				return edge == [2]int{pair.I, pair.J}
			}))
		}
		if energy, err := p.Energy(solution); err != nil || energy != result.Energy {
			fail("the answer is invalid or has another energy")
		}
	}
}

// CheckProved is Check for a method that must also prove the optimum, or that there is none.
func CheckProved(t testing.TB, p *mrf.Problem, result mrf.Result, optimum float64) {
	t.Helper()
	Check(t, p, result, optimum)
	if result.Status != mrf.Optimal && result.Status != mrf.Infeasible {
		t.Fatalf("%s: the optimum %v is not proved: %+v", p.ID, optimum, result)
	}
}
