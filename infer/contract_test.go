package infer_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/infer"
	"mrfopt/infer/baseline"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// onEachMethod runs test on every entry of the table of methods, with the built-in backends.
func onEachMethod(t *testing.T, test func(t *testing.T, settings infer.Settings)) {
	for _, method := range infer.Methods() {
		t.Run(string(method), func(t *testing.T) {
			settings := infer.Settings{Method: method}
			if err := settings.Check(); err != nil {
				backendtest.Require(t, highs.Backend{})
				t.Fatal(err)
			}
			t.Parallel()
			test(t, settings)
		})
	}
}

// refused reports whether err declines the problem. A refusal must name a method that takes it.
func refused(t *testing.T, p *mrf.Problem, settings infer.Settings, err error) bool {
	t.Helper()
	if err == nil {
		return false
	}
	if !errors.Is(err, infer.ErrOptionalPairs) && !errors.Is(err, infer.ErrConstraints) &&
		!errors.Is(err, infer.ErrTooLarge) && !errors.Is(err, backend.ErrUnsupported) {
		t.Fatalf("%s: %v", p.ID, err)
	}
	for _, other := range infer.Methods() {
		if other != settings.Method && strings.Contains(err.Error()+" ", "method "+string(other)+" ") {
			solve(t, p, infer.Settings{Method: other, Candidates: settings.Candidates, TimeLimit: settings.TimeLimit})
			return true
		}
	}
	t.Fatalf("%s: the refusal names no other method: %v", p.ID, err)
	return true
}

var contractShapes = []mrftest.Shape{
	{Nodes: 4, Labels: 3, Optional: true},
	{Nodes: 5, Labels: 3, Fixed: true},
	{Nodes: 5, Labels: 3, Fixed: true, Factors: true},
	{Nodes: 4, Labels: 3, Optional: true, Fixed: true, Factors: true},
	{Nodes: 4, Labels: 3, Optional: true, Fixed: true, Factors: true, Ports: true},
}

func TestEveryMethodKeepsTheContract(t *testing.T) {
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		feasible, answered := 0, 0
		for seed := range uint64(160) {
			shape := contractShapes[seed%uint64(len(contractShapes))]
			p, untouched := mrftest.Random(seed, shape), mrftest.Random(seed, shape)
			result, err := infer.Solve(t.Context(), p, settings)
			if refused(t, p, settings, err) {
				continue
			}
			optimum := mrftest.Optimum(p)
			if mrftest.Check(t, p, result, optimum); !reflect.DeepEqual(p, untouched) {
				t.Fatalf("%s: the problem was modified", p.ID)
			}
			if !math.IsInf(optimum, 1) {
				feasible++
			}
			if result.Labels != nil {
				answered++
			}
		}
		if feasible < 40 || answered < feasible*8/10 {
			t.Errorf("%d answers to %d feasible problems", answered, feasible)
		}
	})
}

func TestEveryMethodSolvesTheEmptyProblem(t *testing.T) {
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		p := new(mrf.Problem)
		if result := solve(t, p, settings); result.Energy != 0 {
			t.Errorf("the result is %+v", result)
		}
	})
}

func TestAStoppedMethodKeepsTheMeaningOfItsBound(t *testing.T) {
	without := []infer.Method{infer.LPW, infer.LPWBranch, infer.QP, infer.CCCP, infer.Alternate, infer.BP, infer.Expansion}
	image := mrftest.Image(70, 70, mrftest.DistanceTable(3, 1, 1), func(*rand.Rand) float64 { return 0.1 })
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		stopped, err := infer.Solve(cancelled, image, settings)
		if err != nil || math.IsInf(stopped.LowerBound, -1) != slices.Contains(without, settings.Method) {
			t.Errorf("the bound on the image is %v, and the error %v", stopped.LowerBound, err)
		}
		for seed := range uint64(60) {
			p := mrftest.Random(seed, contractShapes[seed%uint64(len(contractShapes))])
			finished, err := infer.Solve(t.Context(), p, settings)
			if refused(t, p, settings, err) {
				continue
			}
			stopped, err = infer.Solve(cancelled, p, settings)
			if err != nil || !mrftest.AtMost(p, stopped.LowerBound, finished.LowerBound, mrf.Tolerance) {
				t.Fatalf("%s: the bound is %v at once and %v in the end, and the error %v", p.ID, stopped.LowerBound, finished.LowerBound, err)
			}
		}
	})
}

// frustrated returns a complete graph of optional pairs with random costs.
func frustrated(nodes, labels int) *mrf.Problem {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(_, _ int) float64 { return random.NormFloat64() }
	p := &mrf.Problem{ID: "frustrated", MaxDegree: []int{3}}
	for j := range nodes {
		p.Unary = append(p.Unary, mrf.NewTable("", 1, labels, draw).Cost)
		for i := range j {
			p.Pairs = append(p.Pairs, mrf.Pair{I: i, J: j, Cost: mrf.NewTable("", labels, labels, draw).Times(1)})
		}
	}
	return p
}

// Most methods would need minutes on these problems. A look at the context stands for the work since the last one.
func TestEveryMethodStopsInTime(t *testing.T) {
	const mostLateLooks = 200
	unknown := frustrated(60, 5)
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		settings.Workers = 1
		for _, p := range []*mrf.Problem{unknown, baseline.FullGraph(unknown)} {
			settings.TimeLimit = time.Nanosecond
			result, err := infer.Solve(t.Context(), p, settings)
			if refused(t, p, settings, err) {
				continue
			}
			if result.Stop != mrf.TimeLimit || result.LowerBound > result.Energy {
				t.Errorf("with no time, the result is %+v", result)
			}
			settings.TimeLimit = infer.NoTimeLimit
			for _, looks := range []int64{0, 3, 30} {
				ctx := mrftest.CancelAfter(t, looks)
				result, err := infer.Solve(ctx, p, settings)
				stopped := result.Stop == mrf.Interrupted || ctx.Late() == 0
				if err != nil || !stopped || result.LowerBound > result.Energy || ctx.Late() > mostLateLooks {
					t.Errorf("stopped after %d looks, it took %d more and gave %+v", looks, ctx.Late(), result)
				}
			}
		}
	})
}
