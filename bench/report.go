package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"mrfopt/mrf"
)

// Runs returns a row for each run.
func (s *Study) Runs() *Table {
	table := &Table{Header: strings.Fields(`problem family nodes solver method backend status stop energy optimum proved
		excess_pct lower_bound shortfall_pct seconds cpu_seconds peak_mb columns rows nonzeros error best_energy refuted`)}
	for _, t := range s.Trials {
		optimum := math.NaN()
		if t.Proved {
			optimum = t.Optimum
		}
		for k, r := range t.Runs {
			measured := []Cell{
				number(r.Elapsed.Seconds(), 3), number(r.CPU.Seconds(), 3), number(peakMB(r), 3),
				whole(r.Program.Columns), whole(r.Program.Rows), whole(r.Program.Nonzeros),
			}
			if r.Status == mrf.Failed {
				clear(measured)
			}
			table.add(slices.Concat([]Cell{
				text(t.Problem), text(t.Family), whole(t.Nodes), text(s.Solvers[k].String()), text(r.Method), text(r.Backend),
				text(r.Status), text(r.Stop), number(r.Energy, 6), number(optimum, 6), text(strconv.FormatBool(r.proved())),
				percent(100 * r.Excess), number(r.LowerBound, 6), percent(100 * r.Shortfall),
			}, measured, []Cell{text(r.Error), number(t.Optimum, 6), text(strconv.FormatBool(r.Refuted))})...)
		}
	}
	return table
}

func peakMB(run Run) float64 {
	if run.PeakBytes == 0 {
		return math.NaN()
	}
	return float64(run.PeakBytes) / 1e6
}

// Summary returns a row for each solver. Its counts are of all runs. Its other values cover only the problems that all
// solvers answered: times are geometric means, memory and program sizes are the largest, and the rest are means.
func (s *Study) Summary() *Table {
	table := &Table{Header: strings.Fields(
		"solver failed unanswered timed_out proved compared energy excess_pct worst_pct bound seconds ratio peak_mb columns rows refuted idle")}
	common, baseline := s.Compared(), math.NaN()
	for k, solver := range s.Solvers {
		count := func(test func(Run) bool) Cell { return whole(s.count(k, test)) }
		meanOf := func(measure func(Run) float64) float64 { return common.statistic(k, measure, mean) }
		most := func(measure func(Run) float64) float64 { return common.statistic(k, measure, largest) }
		seconds := common.statistic(k, s.seconds, geometricMean)
		if math.IsNaN(baseline) {
			baseline = seconds
		}
		table.add(text(solver.String()),
			count(func(r Run) bool { return r.Status == mrf.Failed }),
			count(func(r Run) bool { return r.Status == mrf.Unknown }),
			count(func(r Run) bool { return r.Stop == mrf.TimeLimit }),
			count(Run.proved), whole(len(common.Trials)-common.count(k, Run.unanswered)),
			number(meanOf(energy), 6), percent(meanOf(excessPercent)), percent(most(excessPercent)),
			number(meanOf(func(r Run) float64 { return r.LowerBound }), 6),
			number(seconds, 3), number(seconds/baseline, 3), number(most(peakMB), 3),
			number(most(func(r Run) float64 { return float64(r.Program.Columns) }), 9),
			number(most(func(r Run) float64 { return float64(r.Program.Rows) }), 9),
			count(func(r Run) bool { return r.Refuted }), count(func(r Run) bool { return r.Idle }))
	}
	return table
}

// Notes says how many problems there are, and what the summary leaves out.
func (s *Study) Notes() string {
	notes := fmt.Sprintf("Problems: %d.", len(s.Trials))
	if compared := len(s.Compared().Trials); compared < len(s.Trials) {
		notes += fmt.Sprintf(" From energy to rows, the columns cover only the %d that all these solvers answered.", compared)
	}
	if unproved := len(s.where(func(t Trial) bool { return !t.Proved }).Trials); unproved > 0 {
		notes += fmt.Sprintf(" On %d no optimum was proved, and the excess is over the best energy found.", unproved)
	}
	if slices.ContainsFunc(s.Trials, Trial.hasIdleRun) {
		notes += " A run whose backend was not needed is idle, and its time is left out."
	}
	return notes
}

// Failures returns a row for each solver that failed and each that was refuted, with the first such run.
func (s *Study) Failures() *Table {
	table := &Table{Header: []string{"solver", "first failed on", "cause"}}
	for k, solver := range s.Solvers {
		first := slices.IndexFunc(s.Trials, func(t Trial) bool { return t.Runs[k].Status == mrf.Failed })
		if first >= 0 {
			table.add(text(solver.String()), text(s.Trials[first].Problem), text(s.Trials[first].Runs[k].Error))
		}
		first = slices.IndexFunc(s.Trials, func(t Trial) bool { return t.Runs[k].Refuted })
		if first >= 0 {
			trial := s.Trials[first]
			table.add(text(solver.String()), text(trial.Problem), text(fmt.Sprintf(
				"false claim: %s with the bound %.10g, but another run has the energy %.10g", trial.Runs[k].Status, trial.Runs[k].LowerBound, trial.Optimum)))
		}
	}
	return table
}

func (s *Study) count(k int, test func(Run) bool) (n int) {
	for _, trial := range s.Trials {
		if test(trial.Runs[k]) {
			n++
		}
	}
	return n
}

// mean, geometricMean and largest are NaN for no values.
func mean(values []float64) float64 { return stat.Mean(values, nil) }

func geometricMean(values []float64) float64 { return stat.GeometricMean(values, nil) }

func largest(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Max(values)
}
