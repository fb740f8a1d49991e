package infer_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// checkInterval asserts that an interval holds the true value.
func checkInterval(t *testing.T, p *mrf.Problem, what string, v mrf.Interval, want float64) {
	t.Helper()
	const rounding = 1e-7
	slack := rounding
	if v.Exact() {
		slack = mrf.Tolerance
	}
	if !(v.Lower <= v.Upper) || math.IsInf(v.Lower, -1) || !mrftest.AtMost(p, v.Lower, want, slack) || !mrftest.AtMost(p, want, v.Upper, rounding) {
		t.Fatalf("%s: %s is %v, and the result has %+v", p.ID, what, want, v)
	}
}

// checkMarginals compares a result's min-marginals with the true ones.
func checkMarginals(t *testing.T, p *mrf.Problem, result mrf.Result, labels [][]float64, edges [][2]float64) {
	t.Helper()
	if len(result.MinMarginals) != len(labels) || len(result.EdgeMarginals) != len(edges) {
		t.Fatalf("%s: the result is %+v", p.ID, result)
	}
	for i, row := range labels {
		for a, want := range row {
			checkInterval(t, p, fmt.Sprintf("label %d of node %d", a, i), result.MinMarginals[i][a], want)
		}
	}
	for k, want := range edges {
		got := result.EdgeMarginals[k]
		checkInterval(t, p, fmt.Sprint("without ", got.Edge), got.Without, want[0])
		checkInterval(t, p, fmt.Sprint("with ", got.Edge), got.With, want[1])
	}
}

func TestMinMarginalsEqualEnumeration(t *testing.T) {
	t.Parallel()
	proved, exact := 0, 0
	for seed := range mrftest.Size[uint64](480, 2400) {
		p := smallProblem(seed)
		result := solve(t, p, infer.Settings{Marginals: true, EdgeMarginals: true})
		if result.Labels == nil {
			continue
		}
		checkMarginals(t, p, result, mrftest.MinMarginals(p), mrftest.EdgeMarginals(p))
		if result.Status == mrf.Optimal {
			proved++
		}
		if result.MarginalsExact() {
			exact++
		}
	}
	if exact < proved*95/100 {
		t.Errorf("%d of %d are exact", exact, proved)
	}
}

// pottsGrid returns a square grid of fixed Potts pairs.
func pottsGrid(side, labels int) *mrf.Problem {
	random := rand.New(rand.NewPCG(1, 2))
	table := mrf.NewTable("", labels, labels, func(a, b int) float64 { return math.Min(math.Abs(float64(a-b)), 1) })
	p := &mrf.Problem{ID: "grid"}
	for i := range side * side {
		p.Unary = append(p.Unary, mrf.NewTable("", 1, labels, func(_, _ int) float64 { return random.NormFloat64() }).Cost)
		for _, j := range []int{i - 1, i - side} {
			if j >= 0 && (j == i-side || i%side > 0) {
				p.Pairs = append(p.Pairs, mrf.Pair{I: j, J: i, Fixed: true, Cost: table.Times(random.NormFloat64())})
			}
		}
	}
	return p
}

// clamped returns the min-marginals of the labels, each from a solve of its own.
func clamped(t *testing.T, p *mrf.Problem) (least [][]float64) {
	for i, costs := range p.Unary {
		q, row := *p, make([]float64, len(costs))
		q.Unary = slices.Clone(p.Unary)
		for a, cost := range costs {
			q.Unary[i] = slices.Repeat([]float64{math.Inf(1)}, len(costs))
			q.Unary[i][a] = cost
			row[a] = solve(t, &q, infer.Settings{Method: infer.Exact, Workers: 1}).Energy
		}
		least = append(least, row)
	}
	return least
}

func TestMinMarginalsEqualClampingAndHoldWhenStopped(t *testing.T) {
	t.Parallel()
	for _, p := range midsize(t) {
		want := clamped(t, p)
		settings := infer.Settings{Marginals: true, Workers: 1, TimeLimit: infer.NoTimeLimit}
		result := solve(t, p, settings)
		checkMarginals(t, p, result, want, nil)
		parallel := solve(t, p, infer.Settings{Marginals: true, Workers: 3})
		if !result.MarginalsExact() || !reflect.DeepEqual(result.MinMarginals, parallel.MinMarginals) {
			t.Errorf("%s: the min-marginals are not exact, or depend on the workers", p.ID)
		}
		for polls := 1; polls < 3000; polls *= 6 {
			result, err := infer.Solve(&mrftest.Countdown{Context: t.Context(), Left: polls}, p, settings)
			if err != nil {
				t.Fatal(err)
			}
			if result.Labels != nil {
				checkMarginals(t, p, result, want, nil)
			}
		}
	}
}

// A gap loosens the bounds, but every decision that is possible still gets an answer.
func TestMinMarginalsWithinAGapHold(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		p := smallProblem(seed)
		result := solve(t, p, infer.Settings{Marginals: true, EdgeMarginals: true, Gap: 0.1})
		if result.Labels == nil {
			continue
		}
		want := mrftest.MinMarginals(p)
		checkMarginals(t, p, result, want, mrftest.EdgeMarginals(p))
		for i, row := range result.MinMarginals {
			for a, v := range row {
				if math.IsInf(v.Upper, 1) != math.IsInf(want[i][a], 1) {
					t.Fatalf("%s: label %d of node %d has %v, and the result has %+v", p.ID, a, i, want[i][a], v)
				}
			}
		}
	}
}

// expiring is a context whose deadline passes after a number of polls.
type expiring struct{ *mrftest.Counted }

func (c expiring) Err() error {
	if c.Counted.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestStopSaysWhatCutTheMinMarginalsShort(t *testing.T) {
	t.Parallel()
	problems := midsize(t)
	for _, p := range []*mrf.Problem{problems[0], problems[len(problems)-1]} { // an unknown graph and a fixed one
		cutAfterProof := 0
		for polls, cut := int64(1), true; cut; polls *= 2 {
			for want, ctx := range map[mrf.Stop]context.Context{
				mrf.Interrupted: mrftest.CancelAfter(t, polls), mrf.TimeLimit: expiring{mrftest.CancelAfter(t, polls)},
			} {
				result, err := infer.Solve(ctx, p, infer.Settings{Marginals: true, Best: 3, Workers: 1, TimeLimit: infer.NoTimeLimit})
				cut = result.Labels == nil || !result.MarginalsExact() || !result.AlternativesExact
				if !cut {
					want = mrf.Converged
				} else if result.Status == mrf.Optimal {
					cutAfterProof++
				}
				if err != nil || result.Stop != want {
					t.Fatalf("%s: after %d polls the stop is %q, not %q; the error is %v", p.ID, polls, result.Stop, want, err)
				}
			}
		}
		if cutAfterProof == 0 {
			t.Errorf("%s: no run was cut short after its proof", p.ID)
		}
	}
}

// The min-marginals of this image take far longer than its alternatives. A slow machine only ends later.
func TestMinMarginalsBesideAlternativesUseTheWholeLimit(t *testing.T) {
	t.Parallel()
	const limit = 500 * time.Millisecond
	p := mrftest.Image(60, 60, mrftest.DistanceTable(16, 1, 1), func(*rand.Rand) float64 { return 0.1 })
	result := solve(t, p, infer.Settings{Marginals: true, Best: 2, TimeLimit: limit, Workers: 1})
	if !result.MarginalsExact() && (result.Elapsed < limit || result.Stop != mrf.TimeLimit) {
		t.Errorf("it stopped with %q after %v", result.Stop, result.Elapsed)
	}
}
