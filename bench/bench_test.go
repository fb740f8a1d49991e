package bench_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"mrfopt/bench"
	"mrfopt/infer"
	"mrfopt/mrf"
)

var tiny = &mrf.Problem{Unary: [][]float64{{1}}}

func TestStudyFindsTheOptimumAndRatios(t *testing.T) {
	slowness := []time.Duration{2 * time.Second, 8 * time.Second, 0}
	study := bench.Study{Solvers: []bench.Solver{{Method: infer.Dual, Backend: bench.AutoBackend}, {Method: infer.QP, Backend: "native"}}}
	study.Runner = func(_ context.Context, _ *mrf.Problem, solver bench.Solver) bench.Measurement {
		result := mrf.Result{Status: mrf.Feasible, Energy: -9, LowerBound: -12, Elapsed: time.Second}
		switch slow := slowness[len(study.Trials)]; {
		case solver.Method == infer.Exact:
			result.Status, result.Energy = mrf.Optimal, -10
		case solver.Method == infer.QP && slow == 0:
			return bench.Failure(errors.New("no"))
		case solver.Method == infer.QP:
			result.Elapsed = slow
		}
		return bench.Measurement{Result: result}
	}
	for range slowness {
		if err := study.Add(t.Context(), tiny, ""); err != nil {
			t.Fatal(err)
		}
	}
	if trial := study.Trials[0]; !trial.Proved || trial.Optimum != -10 || trial.Runs[0].Excess != 0.1 || trial.Runs[0].Shortfall != 0.2 {
		t.Errorf("got %+v", trial)
	}
	summary := study.Summary()
	for name, want := range map[string]string{"solver": "qp/native", "failed": "1", "excess_pct": "10", "ratio": "4"} {
		if got := summary.Rows[1][slices.Index(summary.Header, name)].Short; got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestACrashOrAHangCostsOneRun(t *testing.T) {
	patience := map[string]time.Duration{"killed": time.Millisecond}
	for script, want := range map[string]string{"echo broken >&2; exit 3": "broken", "exec sleep 9": "killed", "echo chatter": "no result"} {
		study := bench.Study{Solvers: []bench.Solver{{Method: infer.Exact, Backend: bench.AutoBackend}}}
		study.Runner = bench.Isolated(func(ctx context.Context, _ bench.Solver) *exec.Cmd {
			return exec.CommandContext(ctx, "sh", "-c", script)
		}, cmp.Or(patience[want], time.Hour))
		if err := study.Add(t.Context(), tiny, ""); err != nil || !strings.Contains(study.Trials[0].Runs[0].Error, want) {
			t.Errorf("%q gave %+v and the error %v", script, study.Trials, err)
		}
		for _, figure := range []bench.Figure{study.Scaling(), study.Profile(), study.Figure2(), study.Figure3()} {
			if err := figure.Write(io.Discard, "svg"); err != nil {
				t.Error(err)
			}
		}
	}
}

// column returns the cells of a table under a header, in full.
func column(table *bench.Table, name string) string {
	var cells []string
	for _, row := range table.Rows {
		cells = append(cells, row[slices.Index(table.Header, name)].Full)
	}
	return strings.Join(cells, ",")
}

// scripted returns the study of one problem, on which each solver, and exact on auto, gives its result.
func scripted(t *testing.T, solvers []bench.Solver, results map[string]mrf.Result) *bench.Study {
	t.Helper()
	study := &bench.Study{Solvers: solvers, Runner: func(_ context.Context, _ *mrf.Problem, solver bench.Solver) bench.Measurement {
		return bench.Measurement{Result: results[solver.String()]}
	}}
	if err := study.Add(t.Context(), tiny, ""); err != nil {
		t.Fatal(err)
	}
	return study
}

func TestAFalseProofIsFlagged(t *testing.T) {
	solvers := []bench.Solver{{Method: infer.MILP, Backend: "a"}, {Method: infer.MILP, Backend: "b"}, {Method: infer.MILP, Backend: "c"}}
	study := scripted(t, solvers, map[string]mrf.Result{
		"milp/a": {Status: mrf.Optimal, Energy: -7, LowerBound: -7},
		"milp/b": {Status: mrf.Infeasible, Energy: math.Inf(1), LowerBound: math.Inf(1)},
		"milp/c": {Status: mrf.Feasible, Stop: mrf.TimeLimit, Energy: -7, LowerBound: -9},
		"exact":  {Status: mrf.Feasible, Stop: mrf.TimeLimit, Energy: -8, LowerBound: -9},
	})
	for name, want := range map[string]string{"refuted": "true,true,false", "proved": "false,false,false", "optimum": ",,", "best_energy": "-8,-8,-8"} {
		if got := column(study.Runs(), name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if column(study.Summary(), "proved") != "0,0,0" || strings.Count(column(study.Failures(), "cause"), "false claim") != 2 {
		t.Errorf("the summary is %v, and the failures %v", study.Summary(), study.Failures())
	}
}

func TestARunIsProvedOnlyByItself(t *testing.T) {
	study := scripted(t, []bench.Solver{{Method: infer.MILP, Backend: bench.AutoBackend}}, map[string]mrf.Result{
		"milp":  {Status: mrf.Feasible, Stop: mrf.TimeLimit, Energy: -8, LowerBound: -9},
		"exact": {Status: mrf.Optimal, Energy: -8, LowerBound: -8},
	})
	if runs := study.Runs(); column(runs, "proved") != "false" || column(runs, "optimum") != "-8" {
		t.Errorf("got %v", runs)
	}
}

func TestABackendThatNeverRanIsNotRanked(t *testing.T) {
	solvers := []bench.Solver{{Method: infer.Exact, Backend: "idler"}, {Method: infer.LPM, Backend: "a"}, {Method: infer.LPM, Backend: "b"}}
	study := scripted(t, solvers, map[string]mrf.Result{
		"exact/idler": {Status: mrf.Optimal, Backend: "none", Elapsed: time.Millisecond},
		"lp-m/a":      {Status: mrf.Optimal, Backend: "a", Elapsed: time.Second},
		"lp-m/b":      {Status: mrf.Optimal, Backend: "b", Elapsed: 2 * time.Second},
	})
	if summary := study.Summary(); column(summary, "ratio") != ",1,2" || column(summary, "seconds") != ",1,2" || column(summary, "idle") != "1,0,0" {
		t.Errorf("got %v", summary)
	}
	for _, figure := range []bench.Figure{study.Scaling(), study.Profile(), study.Figure2()} {
		var svg strings.Builder
		if err := figure.Write(&svg, "svg"); err != nil || strings.Contains(svg.String(), "idler") || !strings.Contains(svg.String(), "lp-m/b") {
			t.Errorf("a figure has the wrong solvers, or the error %v", err)
		}
	}
}

// uneven returns a study of problems of 1 to 4 nodes. The solver dual is always the worse, but is refused the third and
// leaves the fourth unanswered, whose energies are the highest. The solver qp is always refused.
func uneven(t *testing.T) *bench.Study {
	t.Helper()
	study := new(bench.Study)
	for _, method := range []infer.Method{infer.QP, infer.Exact, infer.Dual} {
		study.Solvers = append(study.Solvers, bench.Solver{Method: method, Backend: bench.AutoBackend})
	}
	study.Runner = func(_ context.Context, p *mrf.Problem, solver bench.Solver) (m bench.Measurement) {
		nodes := len(p.Unary)
		optimum := 100 * float64(nodes)
		switch {
		case solver.Method == infer.Exact:
			m.Result = mrf.Result{Status: mrf.Optimal, Energy: optimum, LowerBound: optimum, Elapsed: time.Second}
		case solver.Method == infer.QP || nodes == 3:
			m = bench.Failure(infer.ErrTooLarge)
		case nodes == 4:
			m.Result = mrf.Result{Status: mrf.Unknown, Stop: mrf.MemoryLimit, Energy: math.Inf(1)}
		default:
			m.Result = mrf.Result{Status: mrf.Feasible, Energy: 1.5 * optimum, LowerBound: math.Inf(-1), Elapsed: 2 * time.Second}
		}
		m.PeakBytes = int64(nodes) * 1e6
		return m
	}
	for nodes := 1; nodes <= 4; nodes++ {
		if err := study.Add(t.Context(), &mrf.Problem{Unary: slices.Repeat(tiny.Unary, nodes)}, ""); err != nil {
			t.Fatal(err)
		}
	}
	return study
}

func TestMeansCoverTheSameProblems(t *testing.T) {
	summary := uneven(t).Summary()
	for name, want := range map[string]string{
		"failed": "4,0,1", "unanswered": "0,0,1", "proved": "0,4,0", "compared": "0,2,2", "energy": ",150,225",
		"excess_pct": ",0,50", "bound": ",150,", "seconds": ",1,2", "ratio": ",1,2", "peak_mb": ",2,2",
	} {
		if got := column(summary, name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestPlotsMarkRunsWithNoAnswer(t *testing.T) {
	var svg strings.Builder
	if err := uneven(t).Scaling().Write(&svg, "svg"); err != nil {
		t.Fatal(err)
	}
	// There are three plots. The points of dual, and its entry in the legend, are the only shapes filled with its colour.
	const plots = 3
	for text, want := range map[string]int{">!<": plots * (4 + 2), "no answer to 2 of 4": 1, `Z" style="fill:#009E73"`: plots*2 + 1} {
		if got := strings.Count(svg.String(), text); got != want {
			t.Errorf("%s occurs %d times, want %d", text, got, want)
		}
	}
}

func TestPercentagesAreOfTheOptimum(t *testing.T) {
	for _, c := range []struct {
		optimum, energy, bound float64
		excess, shortfall      string
	}{{-40000, -30000, -60000, "25", "50"}, {8, 10, 7, "25", "12.5"}, {0, 1, 0, "", "0"}} {
		study := &bench.Study{Solvers: []bench.Solver{{Method: infer.Dual, Backend: bench.AutoBackend}}}
		study.Runner = func(_ context.Context, _ *mrf.Problem, solver bench.Solver) bench.Measurement {
			if solver.Method == infer.Exact {
				return bench.Measurement{Result: mrf.Result{Status: mrf.Optimal, Energy: c.optimum, LowerBound: c.optimum}}
			}
			return bench.Measurement{Result: mrf.Result{Status: mrf.Feasible, Energy: c.energy, LowerBound: c.bound}}
		}
		// Little is at stake beside the constant, so this problem's gap is not relative to its energy.
		if err := study.Add(t.Context(), &mrf.Problem{Unary: [][]float64{{c.optimum, c.optimum + 1}}}, ""); err != nil {
			t.Fatal(err)
		}
		if runs := study.Runs(); column(runs, "excess_pct") != c.excess || column(runs, "shortfall_pct") != c.shortfall {
			t.Errorf("%+v gave %v", c, runs)
		}
	}
}
