package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
)

// trace is a subproblem that records the turns taken on it.
type trace struct {
	turns []Name
	work  map[Name]float64
}

// steady returns a row whose engine uses its whole budget, and retires after so many turns.
func steady(name Name, share float64, turns int, report Report) Row[*trace] {
	return Row[*trace]{name, func(p *trace) Engine {
		left, report := turns, report
		return func(_ context.Context, budget int64) (Report, error) {
			p.turns, p.work[name], report.Work = append(p.turns, name), p.work[name]+float64(budget), budget
			left--
			if left == 0 {
				report.Priority = 0
			}
			return report, nil
		}
	}, share}
}

var heuristic = Report{Bound: math.Inf(-1), Priority: 1}

// run takes at most so many turns.
func run(t *testing.T, turns int, plan ...Row[*trace]) *trace {
	t.Helper()
	p := &trace{work: map[Name]float64{}}
	if err := Plan[*trace](plan).Start(p, 10).Run(t.Context(), func() bool { return len(p.turns) < turns }); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTheOpeningRunsInOrderAndRetiredEnginesEndTheRun(t *testing.T) {
	unsuited := Row[*trace]{"unsuited", func(*trace) Engine { return nil }, Opening}
	got := run(t, 100, steady("first", Opening, 2, heuristic), unsuited, steady("second", Opening, 1, heuristic),
		steady("small", 1, 1, heuristic), steady("large", 2, 1, heuristic), steady("off", 0, 1, heuristic)).turns
	if want := []Name{"first", "first", "second", "large", "small"}; !slices.Equal(got, want) {
		t.Errorf("the turns are %v, not %v", got, want)
	}
}

func TestWorkFollowsSharePriorityAndBound(t *testing.T) {
	p := run(t, 200, steady("plain", 1, -1, heuristic), steady("share", 20, -1, heuristic),
		steady("priority", 1, -1, Report{Bound: math.Inf(-1), Priority: 0.05}),
		steady("behind", 1, -1, Report{Bound: -2, Priority: 1}), steady("leader", 1, -1, Report{Bound: -1, Priority: 1}))
	for name, want := range map[Name]float64{"share": 20, "priority": 0.05, "behind": 1, "leader": leaderBoost} {
		if ratio := p.work[name] / p.work["plain"] / want; ratio < 1/1.6 || ratio > 1.6 {
			t.Errorf("%s got %v times its due", name, ratio)
		}
	}
}

func TestALongerRunContinuesAShorterOne(t *testing.T) {
	plan := []Row[*trace]{steady("a", 1, -1, heuristic), steady("b", 3, 9, heuristic), steady("c", 2, -1, heuristic)}
	if short, long := run(t, 20, plan...).turns, run(t, 50, plan...).turns; !slices.Equal(short, long[:20]) {
		t.Errorf("%v does not start with %v", long, short)
	}
}

func TestAnErrorOrTheContextEndsTheRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, failure := range []error{errors.New("the backend failed"), nil} {
		turns := 0
		plan := Plan[*trace]{{"only", func(*trace) Engine {
			return func(context.Context, int64) (Report, error) {
				turns++
				if failure == nil {
					cancel()
				}
				return heuristic, failure
			}
		}, 1}}
		if err := plan.Start(nil, 1).Run(ctx, func() bool { return turns < 5 }); !errors.Is(err, failure) || turns != 1 {
			t.Errorf("it took %d turns, and returned %v", turns, err)
		}
	}
}
