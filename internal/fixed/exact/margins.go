package exact

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/base/buffer"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

// For each label, elimination may visit leastVisitsPerLabel entries, which is about what its regions would cost. On a hard
// model it may visit visitsPerSolveWork times the work that the optimum took beyond that of an easy one.
const leastVisitsPerLabel, visitsPerSolveWork = 1000, 0.008

// marginSolver finds the margins of a model's labels.
type marginSolver struct {
	*solver
	problem   *mrf.Problem
	goal      margin.Goal
	reduction *reduction
	table     *margin.Table
	// mostVisits is the entries that elimination may visit for each label of a component.
	mostVisits float64
}

// Margins bounds how much each label raises the energy above that of Options.Start, which must be an answer. solveWork
// is the Outcome.Work of the solve that found it. The problem must be valid and accepted. If ctx ends, the table has
// the bounds so far, and the error may be the context's.
//
// A component of small enough width is solved by elimination. The others go to package margin.
func Margins(ctx context.Context, p *mrf.Problem, options Options, solveWork int64, goal margin.Goal) (*margin.Table, error) {
	m := marginSolver{solver: newSolver(ctx, options), problem: p, goal: goal}
	return m.solve(ctx, solveWork)
}

func (m *marginSolver) solve(ctx context.Context, solveWork int64) (*margin.Table, error) {
	p := m.problem
	m.table = margin.NewTable(margin.FirstEntries(p.Unary), 0)
	if len(p.Unary) == 0 || wholeModelBytes(p) > m.options.MemoryLimit {
		return m.table, nil
	}
	m.rules = nil // Without elimination, presolve keeps the energy of every labelling.
	m.use(m.workspace)
	model := compile(p, &m.meter)
	if m.meter.Stopped {
		return m.table, nil
	}
	reference := withAuxiliaryLabels(model, m.options.Start)
	reduction, components := m.presolver.presolve(model, model.Unary)
	if m.meter.Stopped {
		return m.table, nil
	}
	m.reduction = reduction
	m.settleWithoutChoice(reference)
	if m.mostVisits == 0 {
		m.mostVisits = max(leastVisitsPerLabel, visitsPerSolveWork*float64(solveWork-2*leastVisitsPerLabel*int64(len(model.Terms))))
	}
	wide := wideComponents{model: new(passing.Model)}
	for k := 0; k < len(components) && !m.meter.Stopped; k++ {
		own := reduction.project(k, reference)
		table := m.eliminate(components[k], own)
		if table != nil {
			m.record(reduction.components[k], table)
		} else {
			wide.add(components[k], reduction.components[k], own)
		}
	}
	if len(wide.nodes) == 0 || m.meter.Stopped {
		return m.table, nil
	}
	table, err := m.searchRegions(ctx, wide.model, wide.reference)
	m.record(wide.nodes, table)
	return m.table, err
}

// settleWithoutChoice fills in the labels that are forbidden, and those of the reference.
func (m *marginSolver) settleWithoutChoice(reference []int) {
	for i, costs := range m.problem.Unary {
		for a, cost := range costs {
			if cost == inf {
				m.table.Lower[int(m.table.First[i])+a] = inf
			}
		}
		m.table.Upper[int(m.table.First[i])+reference[i]] = 0
	}
}

// record takes over the margins of some components, whose nodes are the given ones of the model. The rest of the
// reference may be worse than its optimum by the goal's gap.
func (m *marginSolver) record(nodes []int, own *margin.Table) {
	for v, i := range nodes {
		for from := own.First[v]; from < own.First[v+1] && i < len(m.problem.Unary); from++ {
			to := int(m.table.First[i]) + m.reduction.originalLabel(i, int(from-own.First[v]))
			m.table.Set(to, max(m.table.Lower[to], own.Lower[from]-m.goal.Gap), min(m.table.Upper[to], own.Upper[from]))
		}
	}
}

// eliminate returns the exact margins of a component, or nil if that would take too long.
func (m *marginSolver) eliminate(component *passing.Model, reference []int) *margin.Table {
	first := margin.FirstEntries(component.Unary)
	tree := bucketTree(m.solver, component, m.mostVisits*float64(first[len(reference)]))
	if tree == nil {
		return nil
	}
	table := &margin.Table{First: first, Lower: tree.minMarginals(first)}
	if m.meter.Stopped {
		return nil
	}
	energy := component.Energy(reference)
	for entry := range table.Lower {
		table.Lower[entry] -= energy
	}
	table.Upper = table.Lower
	return table
}

// wideComponents is the components that elimination has left, side by side in one model.
type wideComponents struct {
	model            *passing.Model
	nodes, reference []int
	scopes           buffer.Arena[int]
}

func (w *wideComponents) add(component *passing.Model, nodes, reference []int) {
	if len(w.nodes) == 0 {
		w.model.Unary, w.model.Terms = slices.Clip(component.Unary), slices.Clip(component.Terms)
		w.nodes, w.reference = slices.Clip(nodes), reference
		return
	}
	index := make([]int, len(nodes))
	for v := range index {
		index[v] = len(w.nodes) + v
	}
	for _, t := range component.Terms {
		w.model.Terms = append(w.model.Terms, renumbered(t, index, &w.scopes))
	}
	w.model.Unary = append(w.model.Unary, component.Unary...)
	w.nodes, w.reference = append(w.nodes, nodes...), append(w.reference, reference...)
}

// searchRegions finds a model's margins through package margin.
func (m *marginSolver) searchRegions(ctx context.Context, model *passing.Model, reference []int) (*margin.Table, error) {
	table := margin.NewTable(margin.FirstEntries(model.Unary), 0)
	energy := model.Energy(reference)
	m.largestCost = largestCost(model, &m.meter)
	m.tolerance = tieShare * max(math.Abs(energy), m.largestCost)
	priced := newPricedModel(m.solver, model, reference, m.goal)
	if m.meter.Stopped {
		return table, nil
	}
	priced.leastImprovement = findCostStep(m.problem, &m.meter).leastImprovement(max(math.Abs(energy), m.largestCost))
	goal := m.goal
	goal.Gap = 0 // record allows for it.
	search := margin.NewSearch(priced, table, reference, nil, goal)
	priced.describe(search, table)
	if m.meter.Stopped {
		return table, nil
	}
	return table, search.Run(ctx)
}
