package unknown

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/unknown/assignment"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// margins is a model for package margin. Its nodes and labels are those of the compiled model, from which no label has
// been removed, and its other decisions are the pairs' that the reference does not make.
type margins struct {
	Options
	compiled  *star.Compiled
	reference *star.Reference
	shared    *resources
	// whole has the dual from which all regions start.
	whole     *subproblem
	splicers  []*star.Splicer
	decisions []star.PairDecision
	// alwaysRegions lets tests reach regions on problems that are small enough to enumerate.
	alwaysRegions bool
}

// Margins bounds how much each decision raises the energy above that of Options.Start, which must be an answer. The
// table has the labels, and then for each of the given optional pairs the decision that the start does not make.
// If ctx ends, the error may be the context's, and the table, unless it is nil, has the bounds so far.
func Margins(ctx context.Context, p *mrf.Problem, pairs []int, options Options, goal margin.Goal) (*margin.Table, error) {
	if assigned := assignment.Solve(ctx, p, assignment.Thorough); assigned != nil && assigned.Open == nil {
		return assigned.Margins(*options.Start, pairs, goal.SkipLabels), nil
	}
	return (&margins{Options: options}).solve(ctx, p, pairs, goal)
}

func (m *margins) solve(ctx context.Context, p *mrf.Problem, pairs []int, goal margin.Goal) (*margin.Table, error) {
	compiled, err := star.Compile(ctx, p)
	if err != nil {
		return nil, err
	}
	compiled.Offset = 0 // Margins are differences.
	m.compiled, m.reference = compiled, star.NewReference(compiled, compiled.Adopt(*m.Start))
	m.shared, m.splicers = &resources{backend: m.Backend}, make([]*star.Splicer, max(goal.Workers, 1))
	table, ends := m.newTable(p, pairs)
	search := margin.NewSearch(m, table, m.reference.Labels, ends, goal)
	local := m.suitsRegions()
	err = m.anneal(ctx, table, local)
	switch {
	case err != nil:
	case local:
		err = m.reference.Price(ctx, m.whole.dual, coreTie*m.whole.scale, search.AddSlack)
		for k := 0; err == nil && k < len(pairs); k++ {
			if table.Lower[table.Labels()+k] < inf {
				search.AddExcess(k, m.reference.Excess(m.decisions[k]))
			}
		}
	default:
		err = m.separate(ctx, search, table)
	}
	if err == nil {
		err = search.Run(ctx)
	}
	return m.forProblem(p, pairs, table), err
}

// suitsRegions reports whether the effect of a decision is likely to stay in a small part of the model.
func (m *margins) suitsRegions() bool {
	nodes, links := m.compiled.Nodes(), len(m.compiled.Edges)+len(m.compiled.Terms)
	sparse := nodes > 2*tinyNodes && links <= sparseMarginLinks*nodes
	return (nodes > wholeMarginNodes || sparse || m.alwaysRegions) && !m.compiled.HasLargeTerm()
}

// newTable returns the table in which only what is forbidden is known, and the ends of the pairs.
func (m *margins) newTable(p *mrf.Problem, pairs []int) (*margin.Table, [][2]int32) {
	table, ends := margin.NewTable(m.compiled.First, len(pairs)), make([][2]int32, len(pairs))
	for slot, cost := range m.compiled.Unary {
		if cost == inf {
			table.Lower[slot] = inf
		}
	}
	for k, pair := range pairs {
		decision, possible := m.reference.Contradict(pair)
		if !possible || p.Pairs[pair].Required {
			table.Lower[table.Labels()+k] = inf
		}
		m.decisions, ends[k] = append(m.decisions, decision), decision.Ends
	}
	return table, ends
}

// anneal finds the dual of the whole model, and gives each label the bound under it.
func (m *margins) anneal(ctx context.Context, table *margin.Table, local bool) error {
	s := newSubproblem(m.compiled.Model, m.shared, star.Solution{Energy: inf}, -inf) // With no incumbent, annealing goes on.
	s.workers, s.memory, m.whole = m.Workers, m.MemoryLimit, s
	s.newDual(ctx)
	s.anneal(ctx, unrounded(s.shortSchedule()))
	if local {
		s.anneal(ctx, longSchedule)
		s.dual.ActivateAll(-inf)
		s.inactive = nil
	}
	bound := s.dual.Bound(ctx, 0, nil)
	for i := int32(0); int(i) < s.model.Nodes() && !ended(ctx); i++ {
		for a, excess := range s.dual.LabelExcess(i) {
			s.model.OfNode(table.Lower, i)[a] = bound + excess - m.reference.Energy
		}
	}
	return ctx.Err()
}

// separate makes a piece of each component. In a small model, it bounds each label by the answer that has only it changed.
func (m *margins) separate(ctx context.Context, search *margin.Search, table *margin.Table) error {
	parts, err := m.compiled.Components(ctx)
	components := make([][]int32, len(parts))
	for k, part := range parts {
		components[k] = slices.Sorted(slices.Values(part.NodeOf))
	}
	search.Separate(components)
	labels := slices.Clone(m.reference.Labels)
	for i := int32(0); int(i) < len(labels) && len(labels) <= wholeMarginNodes; i++ {
		for labels[i] = 0; labels[i] < m.compiled.Labels(i) && !ended(ctx); labels[i]++ {
			m.compiled.OfNode(table.Upper, i)[labels[i]] = m.compiled.Match(ctx, labels, nil).Energy - m.reference.Energy
		}
		labels[i] = m.reference.Labels[i]
	}
	return err
}

// forProblem turns the table into one of the problem's labels, whose margins are from the start's own energy.
// A label that is split has the least margin of its sublabels.
func (m *margins) forProblem(p *mrf.Problem, pairs []int, own *margin.Table) *margin.Table {
	table := margin.NewTable(margin.FirstEntries(p.Unary), len(pairs))
	for entry := range table.Lower {
		table.Lower[entry] = inf
	}
	for i := range int32(len(p.Unary)) {
		for a := range m.compiled.Labels(i) {
			from, to := int(own.First[i])+a, int(table.First[i])+m.compiled.ProblemLabel(i, a)
			table.Set(to, min(table.Lower[to], own.Lower[from]), min(table.Upper[to], own.Upper[from]))
		}
	}
	for k, pair := range pairs {
		from, to := own.Labels()+k, table.Labels()+k
		table.Set(to, own.Lower[from], own.Upper[from])
		if _, chosen := slices.BinarySearch(m.Start.Pairs, pair); chosen && m.decisions[k].With && !p.Pairs[pair].Required {
			table.Set(to, -inf, 0) // The reference has dropped the pair, which gains nothing.
		}
	}
	if adopted := m.compiled.Answer(m.reference.Solution); len(adopted.Pairs) < len(m.Start.Pairs) {
		change := p.Difference(adopted, *m.Start)
		floats.AddConst(change, table.Lower)
		floats.AddConst(change, table.Upper)
	}
	return table
}

// Links implements margin.Model.
func (m *margins) Links(i int32, visit func(j int32, margin float64)) { m.reference.Links(i, visit) }
