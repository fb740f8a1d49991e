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

// Best returns an optimal solution of a valid problem and its energy, which may be +Inf, by trying every labelling
// and graph.
func Best(p *mrf.Problem) (best mrf.Solution, least float64) {
	least = math.Inf(1)
	for labels := range Labellings(p) {
		solution, energy := BestGraph(p, labels)
		if (scored{solution, energy}).beats(p, scored{best, least}) {
			best, least = solution, energy
		}
	}
	return best, least
}

// Optimum returns the energy of Best.
func Optimum(p *mrf.Problem) float64 {
	_, least := Best(p)
	return least
}

// BestGraph returns the best solution with the given labels, and its energy.
func BestGraph(p *mrf.Problem, labels []int) (best mrf.Solution, least float64) {
	search := graphSearch{p: p, labels: labels, least: math.Inf(1)}
	bare := *p
	bare.Ports, bare.Constraints, bare.Pairs = nil, nil, slices.DeleteFunc(slices.Clone(p.Pairs), func(pair mrf.Pair) bool { return !pair.Fixed })
	if energy, _ := bare.Energy(mrf.Solution{Labels: labels}); energy < search.least {
		search.degree = make([]int, (len(p.Ports)+1)*len(labels))
		search.from(0)
	}
	return mrf.Solution{Labels: slices.Clone(labels), Pairs: search.best}, search.least
}

// graphSearch tries the graphs under given labels.
type graphSearch struct {
	p            *mrf.Problem
	labels       []int
	degree       []int
	chosen, best []int
	least        float64
}

// from tries every choice of the pairs from e on.
func (s *graphSearch) from(e int) {
	if e == len(s.p.Pairs) {
		solution := mrf.Solution{Labels: s.labels, Pairs: s.chosen}
		energy, err := s.p.Energy(solution)
		if err == nil && (scored{solution, energy}).beats(s.p, scored{mrf.Solution{Labels: s.labels, Pairs: s.best}, s.least}) {
			s.best, s.least = slices.Clone(s.chosen), energy
		}
		return
	}
	pair := s.p.Pairs[e]
	if !pair.Required {
		s.from(e + 1)
	}
	cost := pair.Cost.At(s.labels[pair.I], s.labels[pair.J])
	needless := cost >= 0 && pair.Ports[0] == mrf.DefaultPort && !pair.Required && len(s.p.Constraints) == 0
	if pair.Fixed || needless || math.IsInf(cost, 1) {
		return
	}
	if s.count(pair, 1) {
		s.chosen = append(s.chosen, e)
		s.from(e + 1)
		s.chosen = s.chosen[:len(s.chosen)-1]
	}
	s.count(pair, -1)
}

// count adds change to the degrees of a pair's ends, and reports whether both are within their limits.
func (s *graphSearch) count(pair mrf.Pair, change int) bool {
	within := true
	for side, i := range [2]int{pair.I, pair.J} {
		port, degree := s.p.Port(pair.Ports[side]), &s.degree[int(pair.Ports[side])*len(s.labels)+i]
		*degree += change
		within = within && *degree <= port.Limit(i)
	}
	return within
}

// AtMost reports whether x ≤ y, up to their own rounding or a relative tolerance in the sense of Problem.Gap.
func AtMost(p *mrf.Problem, x, y, tolerance float64) bool {
	const rounding = 0x1p-51
	return x <= y || x-y <= rounding*math.Abs(y) && !math.IsInf(y, 0) || p.Gap(x, y) <= tolerance
}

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
		solution, err := p.SolutionOf(result)
		if err != nil {
			fail(err.Error())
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
