package exact

import (
	"slices"

	"mrfopt/internal/engine"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/tune"
	"mrfopt/internal/work"
)

var (
	// A window is given up after windowWork for each of its terms. Windows then shrink by the square of the growth that
	// follows one without a gain.
	windowWork   = tune.Value("fixed.windowWork", 10_000)
	windowGrowth = tune.Value("fixed.windowGrowth", 1.2)
)

// lns improves the incumbent by large neighbourhood search (Shaw, 1998): it solves a random connected window exactly,
// with the labels around it held. Windows grow while they are solved quickly and gain nothing.
type lns struct {
	windowNodes float64
	failures    failures
}

func (e *lns) turn(p *subproblem, budget int64) engine.Report {
	const smallestWindow = 16
	d, s := p.dual, p.solver
	if p.incumbent == nil {
		return engine.Report{Work: budget, Bound: -inf, Priority: idlePriority}
	}
	labels, before := slices.Clone(p.incumbent), p.upper
	// Any gain lowers a belief or a term with a reduced cost, so windows are centred on such terms.
	centres := []int{p.random.IntN(len(labels))}
	for f := 0; f < len(d.Terms) && !s.meter.Stopped; f++ {
		if d.ReducedCost(f, labels) > s.tolerance {
			centres = append(centres, d.Terms[f].Scope[p.random.IntN(len(d.Terms[f].Scope))])
		}
	}
	parts, marks := newPartMaker(d, d.Domains, &s.meter), make([]int32, len(labels))
	for until := s.endOfTurn(budget); s.meter.Before(until); {
		e.windowNodes = min(max(e.windowNodes, smallestWindow), float64(len(labels)/2))
		nodes := breadthFirst(d.Model, centres[p.random.IntN(len(centres))], int(e.windowNodes), marks, 1)
		for _, i := range nodes {
			marks[i] = 0
		}
		gained, solved := improveWindow(p, parts.around(nodes), labels)
		if !solved {
			e.windowNodes /= windowGrowth * windowGrowth
		} else if !gained { // more slowly while many centres are untried
			e.windowNodes *= min(windowGrowth, 1+2*e.windowNodes/float64(len(centres)))
		}
	}
	p.offer(labels)
	e.failures.count(p, before)
	return engine.Report{Bound: -inf, Priority: e.failures.priority()}
}

// improveWindow seeks better labels inside a part, with its border held.
func improveWindow(p *subproblem, w part, labels []int) (gained, solved bool) {
	s, m, present := p.solver, w.model, w.labelsFrom(labels)
	for k, i := range w.nodes {
		if k >= w.inside {
			minsum.Fill(m.Unary[k], inf)
		}
		m.Unary[k][labels[i]] = p.dual.Unary[i][labels[i]] // even if it has been pruned
	}
	for f := range m.Terms {
		m.Terms[f].Multipliers = nil
	}
	s.meter.Spend(work.Term * len(m.Terms))
	cutoff := m.Energy(present) - 2*s.tolerance
	search := solveInner(s, m, nil, cutoff, windowWork*len(m.Terms))
	if search.upper < cutoff {
		w.splice(search.incumbent, labels)
	}
	return search.upper < cutoff, search.solved
}
