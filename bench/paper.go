package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"mrfopt/formulation"
	"mrfopt/infer"
	"mrfopt/internal/exchange/chart"
	"mrfopt/mrf/generate"
)

// Suite is a grid of generated problems.
type Suite struct {
	Families []generate.Family
	Nodes    []int
	// Count is the number of problems of each family and size. Their seeds count up from Seed.
	Count, Labels, MaxDegree int
	Seed                     uint64
}

// Specs yields the suite's problems, smallest first.
func (s Suite) Specs(yield func(generate.Spec) bool) {
	for _, nodes := range s.Nodes {
		for _, family := range s.Families {
			for k := range uint64(s.Count) {
				if !yield(generate.Spec{Family: family, Nodes: nodes, Labels: s.Labels, MaxDegree: s.MaxDegree, Seed: s.Seed + k}) {
					return
				}
			}
		}
	}
}

// PaperSuite returns the synthetic problems of Wang et al. (ICCV 2019).
func PaperSuite() Suite {
	suite := Suite{Families: []generate.Family{generate.Linear, generate.Quadratic, generate.Potts}, Count: 20, Labels: 5, MaxDegree: 2, Seed: 1}
	for nodes := 4; nodes <= 20; nodes++ {
		suite.Nodes = append(suite.Nodes, nodes)
	}
	return suite
}

// PaperMethods returns the methods that the paper compares, after the exact one.
func PaperMethods() []infer.Method {
	return []infer.Method{infer.Exact, infer.LPW, infer.LPWBranch, infer.LPM, infer.QP, infer.CCCP, infer.Alternate}
}

// Table1 sets the sizes that the paper's formulas give beside those of the programs built for the suite's first family.
// The paper counts bounds as constraints, and its count of the QP's variables is without those it calls removable.
func (s Suite) Table1(ctx context.Context) (*Table, error) {
	table := &Table{Header: strings.Fields("nodes formulation paper_variables columns paper_constraints rows")}
	for _, n := range s.Nodes {
		p, err := generate.Problem(generate.Spec{Family: s.Families[0], Nodes: n, Labels: s.Labels, MaxDegree: s.MaxDegree, Seed: s.Seed})
		if err != nil {
			return nil, err
		}
		c, pairs := s.Labels, n*(n-1)/2
		variables, constraints := pairs*(2*c*c+1)+n*c, c*n*n+n+2*pairs*(3*c*c+1)
		for _, row := range []struct {
			kind                   formulation.Kind
			variables, constraints int
		}{
			{formulation.LPWLiteral, variables, constraints},
			{formulation.LPMLiteral, variables, constraints - pairs*(c*c-1)},
			{formulation.QP, variables - pairs*c*c, constraints - 4*pairs*c*c},
		} {
			columns, rows := number(math.NaN(), 0), number(math.NaN(), 0)
			if formulation.Check(p, row.kind, infer.DefaultMemoryLimit) == nil {
				form, err := formulation.Build(ctx, p, row.kind)
				if err != nil {
					return nil, err
				}
				columns, rows = whole(len(form.Program.Cost)), whole(form.Program.Rows.Len())
			}
			table.add(whole(n), text(row.kind), whole(row.variables), columns, whole(row.constraints), rows)
		}
	}
	return table, nil
}

// families yields the study of each family, in the order of the trials.
func (s *Study) families(yield func(string, *Study) bool) {
	var seen []string
	for _, trial := range s.Trials {
		if !slices.Contains(seen, trial.Family) {
			seen = append(seen, trial.Family)
			if !yield(trial.Family, s.where(func(t Trial) bool { return t.Family == trial.Family })) {
				return
			}
		}
	}
}

// atLargest returns the study of the largest problems. There must be some.
func (s *Study) atLargest() *Study {
	nodes := slices.Max(s.sizes())
	return s.where(func(t Trial) bool { return t.Nodes == nodes })
}

// Largest returns the summary of each family's largest problems.
func (s *Study) Largest() *Table {
	table := new(Table)
	for family, part := range s.families {
		part = part.atLargest()
		summary := part.Summary()
		table.Header = append([]string{"family", "nodes"}, summary.Header...)
		for _, row := range summary.Rows {
			table.add(append([]Cell{text(family), whole(part.Trials[0].Nodes)}, row...)...)
		}
	}
	return table
}

// Figure2 draws each family's energy, excess over the optimum and time against size. The study must have a trial.
func (s *Study) Figure2() Figure {
	s = s.ranked()
	var energies, excesses, times []*plot.Plot
	for family, part := range s.families {
		energies = append(energies, part.bySize(family, "mean energy", energy, mean))
		excesses, times = append(excesses, part.excessPlot("")), append(times, part.timePlot(""))
	}
	return s.figure(energies, excesses, times)
}

// pairing is the energies of LP-M and CCCP, and the optimum, on the problems that both answered.
type pairing struct{ lpm, cccp, optimum []float64 }

func (s *Study) pairing() (p pairing) {
	find := func(method infer.Method) int {
		return slices.IndexFunc(s.Solvers, func(solver Solver) bool { return solver.Method == method })
	}
	lpm, cccp := find(infer.LPM), find(infer.CCCP)
	for _, t := range s.Trials {
		if lpm >= 0 && cccp >= 0 && finite(t.Runs[lpm].Energy) && finite(t.Runs[cccp].Energy) {
			p = pairing{append(p.lpm, t.Runs[lpm].Energy), append(p.cccp, t.Runs[cccp].Energy), append(p.optimum, t.Optimum)}
		}
	}
	return p
}

// pairedT returns Student's t for the differences x − y, and its two-sided p-value. Both are NaN if there are under two
// pairs, or if all are equal.
func pairedT(x, y []float64) (t, p float64) {
	differences := make([]float64, len(x))
	for k := range x {
		differences[k] = x[k] - y[k]
	}
	average, deviation := stat.MeanStdDev(differences, nil)
	t = average / stat.StdErr(deviation, float64(len(x)))
	if math.IsNaN(t) {
		return t, t
	}
	return t, 2 * distuv.StudentsT{Sigma: 1, Nu: float64(len(x) - 1)}.CDF(-math.Abs(t))
}

// TTests compares the energies of CCCP and LP-M in each family, at the largest size and over all sizes.
// A negative t favours CCCP.
func (s *Study) TTests() *Table {
	table := &Table{Header: strings.Fields("family nodes pairs lp_m cccp optimum t p")}
	add := func(family, nodes string, part *Study) {
		pairs := part.pairing()
		optimum := mean(pairs.optimum)
		if slices.ContainsFunc(part.Trials, func(t Trial) bool { return !t.Proved }) {
			optimum = math.NaN()
		}
		t, p := pairedT(pairs.cccp, pairs.lpm)
		table.add(text(family), text(nodes), whole(len(pairs.lpm)),
			number(mean(pairs.lpm), 5), number(mean(pairs.cccp), 5), number(optimum, 5), number(t, 3), number(p, 2))
	}
	for family, part := range s.families {
		add(family, strconv.Itoa(slices.Max(part.sizes())), part.atLargest())
		add(family, "all", part)
	}
	return table
}

// Figure3 joins the energies of LP-M, CCCP and the optimum on each of the largest problems. The study must have a trial.
func (s *Study) Figure3() Figure {
	var plots []*plot.Plot
	for family, part := range s.families {
		pairs := part.atLargest().pairing()
		_, value := pairedT(pairs.cccp, pairs.lpm)
		p := chart.New(fmt.Sprintf("%s, n = %d: p = %s", family, slices.Max(part.sizes()), number(value, 2).Short), "", "energy")
		for k := range pairs.lpm {
			line, marks := chart.Series(0, plotter.XYs{{X: 0, Y: pairs.lpm[k]}, {X: 1, Y: pairs.cccp[k]}, {X: 2, Y: pairs.optimum[k]}})
			line.Width = 0.5
			p.Add(line, marks)
		}
		p.NominalX(string(infer.LPM), string(infer.CCCP), "optimum")
		p.X.Min, p.X.Max = -0.3, 2.3
		plots = append(plots, p)
	}
	return chart.Figure{Plots: [][]*plot.Plot{plots}, Width: plotWidth, Height: plotHeight}
}
