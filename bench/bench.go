// Package bench compares methods and backends on the same problems, and reports as tables, plots and a page.
package bench

import (
	"context"
	"math"
	"slices"
	"time"

	"mrfopt/formulation"
	"mrfopt/infer"
	"mrfopt/mrf"
)

const (
	// AutoBackend leaves the choice of backend to the method.
	AutoBackend = "auto"
	// noBackend is the backend in the result of a run that used none.
	noBackend = "none"
	// boundRounding is the relative excess of a bound over the optimum that is put down to rounding.
	boundRounding = 1e-8
)

// Solver is a method on a backend, by name. A variant of a backend has its options in its name: "highs:solver=ipm".
type Solver struct {
	Method  infer.Method
	Backend string
}

func (s Solver) String() string {
	if s.Backend == AutoBackend {
		return string(s.Method)
	}
	return string(s.Method) + "/" + s.Backend
}

// Runner measures one solver on one problem. A failure is a measurement too.
type Runner func(context.Context, *mrf.Problem, Solver) Measurement

// Trial is every solver's run on one problem.
type Trial struct {
	// Problem is the problem's ID, and Family the family that it was generated from, if any.
	Problem, Family string
	Nodes           int
	// Optimum is the least energy that any run found, or +Inf. Proved says that one of them proved it least.
	Optimum float64
	Proved  bool
	// Runs has an entry for each of the study's solvers.
	Runs []Run
}

func (t Trial) hasIdleRun() bool {
	return slices.ContainsFunc(t.Runs, func(r Run) bool { return r.Idle })
}

// Run is a measurement, set against the optimum.
type Run struct {
	Measurement
	// Excess is how far the energy lies above the optimum, and Shortfall how far the bound lies below, both over
	// |optimum|. Neither is finite if a value is missing, or differs from an optimum of 0.
	Excess, Shortfall float64
	// Refuted says that the bound, and so any claim of a proof, is false: another run found a lower energy.
	Refuted bool
	// Idle says that the solver names a backend which did not run. Such a run says nothing of that backend's speed.
	Idle bool
}

// proved reports whether the run proved the optimum, or that there is none.
func (r Run) proved() bool {
	return !r.Refuted && (r.Status == mrf.Optimal || r.Status == mrf.Infeasible)
}

// unanswered reports whether the run gave neither an answer nor a proof that there is none.
func (r Run) unanswered() bool { return !finite(r.Energy) && !r.proved() }

// Study is a comparison of solvers.
type Study struct {
	// Solvers is what to compare. Ratios of time are to the first that has a time.
	Solvers []Solver
	Runner  Runner
	// CPUTime makes tables and plots use processor time, which a busy machine disturbs less than elapsed time.
	CPUTime bool
	// Trials is filled by Add.
	Trials []Trial
}

// DefaultMethods returns the methods worth comparing on the problems, by the most general kind among them.
func DefaultMethods(problems []*mrf.Problem) []infer.Method {
	hasOptionalPairs := func(p *mrf.Problem) bool {
		return slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed })
	}
	switch {
	case slices.ContainsFunc(problems, func(p *mrf.Problem) bool { return len(p.Constraints) > 0 }):
		return []infer.Method{infer.Exact, infer.LPStar, infer.MILP}
	case slices.ContainsFunc(problems, formulation.HasPorts):
		return []infer.Method{infer.Exact, infer.Dual, infer.LPStar, infer.MILP}
	case slices.ContainsFunc(problems, hasOptionalPairs):
		return PaperMethods()
	}
	return []infer.Method{infer.Exact, infer.TRWS, infer.DD, infer.BP, infer.LPLocal}
}

// Add runs every solver on p. Unless one of them proves the optimum, or is the exact method, it then runs that method to
// find it. A proof by milp does not spare that, since it is only the backend's word. If ctx ends, Add returns the cause
// and adds nothing.
func (s *Study) Add(ctx context.Context, p *mrf.Problem, family string) error {
	reference := Solver{infer.Exact, AutoBackend}
	var runs []Run
	settled := slices.Contains(s.Solvers, reference)
	for _, solver := range s.Solvers {
		run := Run{Measurement: s.Runner(ctx, p, solver)}
		run.Idle = solver.Backend != AutoBackend && run.Backend == noBackend && run.Status != mrf.Failed
		runs, settled = append(runs, run), settled || run.proved() && solver.Method != infer.MILP
	}
	if !settled {
		runs = append(runs, Run{Measurement: s.Runner(ctx, p, reference)})
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	optimum, stakes := math.Inf(1), p.Stakes()
	for _, run := range runs {
		optimum = min(optimum, run.Energy)
	}
	for k := range runs {
		run := &runs[k]
		run.Excess = relative(run.Energy-optimum, optimum)
		run.Shortfall = relative(optimum-run.LowerBound, optimum)
		run.Refuted = run.LowerBound > optimum && stakes.Gap(run.LowerBound, optimum) > boundRounding
	}
	s.Trials = append(s.Trials, Trial{
		Problem: p.ID, Family: family, Nodes: len(p.Unary),
		Optimum: optimum, Proved: slices.ContainsFunc(runs, Run.proved), Runs: runs[:len(s.Solvers)],
	})
	return nil
}

// relative returns difference / |optimum|, where 0 / 0 is 0.
func relative(difference, optimum float64) float64 {
	if difference == 0 {
		return 0
	}
	return difference / math.Abs(optimum)
}

// seconds returns a run's time on the study's clock, or +Inf if it has no answer or its backend was idle.
func (s *Study) seconds(run Run) float64 {
	switch {
	case run.unanswered() || run.Idle:
		return math.Inf(1)
	case s.CPUTime:
		return max(run.CPU, time.Microsecond).Seconds()
	}
	return max(run.Elapsed, time.Microsecond).Seconds()
}

// ranked returns the study without the solvers whose backend was idle on every problem.
func (s *Study) ranked() *Study {
	part := *s
	part.Solvers, part.Trials = slices.Clone(s.Solvers), slices.Clone(s.Trials)
	for k := len(s.Solvers) - 1; k >= 0; k-- {
		if s.count(k, func(r Run) bool { return r.Idle }) == len(s.Trials) {
			part.Solvers = slices.Delete(part.Solvers, k, k+1)
			for t, trial := range part.Trials {
				part.Trials[t].Runs = slices.Concat(trial.Runs[:k], trial.Runs[k+1:])
			}
		}
	}
	return &part
}

// where returns the study of the trials that pass the test.
func (s *Study) where(keep func(Trial) bool) *Study {
	part := *s
	part.Trials = slices.DeleteFunc(slices.Clone(s.Trials), func(t Trial) bool { return !keep(t) })
	return &part
}

// Compared returns the study of the problems on which every solver has a time, and so an answer. A solver that has
// none on any problem does not count.
func (s *Study) Compared() *Study {
	part := s
	for k := range s.Solvers {
		timed := func(t Trial) bool { return finite(s.seconds(t.Runs[k])) }
		if slices.ContainsFunc(s.Trials, timed) {
			part = part.where(timed)
		}
	}
	return part
}

// statistic summarises a measure of solver k's runs, over the problems on which any solver has a value. It is NaN if
// this solver lacks one of those values: a mean over its easier problems would flatter it.
func (s *Study) statistic(k int, measure func(Run) float64, summarise func([]float64) float64) float64 {
	has := func(run Run) bool { return !run.unanswered() && finite(measure(run)) }
	var values []float64
	for _, trial := range s.Trials {
		if has(trial.Runs[k]) {
			values = append(values, measure(trial.Runs[k]))
		} else if slices.ContainsFunc(trial.Runs, has) {
			return math.NaN()
		}
	}
	return summarise(values)
}

// sizes returns the numbers of nodes that occur, in order.
func (s *Study) sizes() []int {
	var sizes []int
	for _, trial := range s.Trials {
		sizes = append(sizes, trial.Nodes)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func energy(run Run) float64 { return run.Energy }

func excessPercent(run Run) float64 { return 100 * run.Excess }
