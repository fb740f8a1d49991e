package exact

import (
	"slices"

	"mrfopt/internal/engine"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/work"
)

// tiles bounds a model that is too large for the other engines. It cuts all of it into tiles, and solves each under the
// multipliers of its border. Their optima and the minima of the terms between them sum to a lower bound. The tiles grow
// each time they are solved.
type tiles struct {
	tileNodes int
	// inner solves the tiles, and between is the sum of the other minima.
	inner   *componentSum
	between float64
}

func (e *tiles) turn(p *subproblem, budget int64) engine.Report {
	const smallestTile, growth = 100, 3
	if e.inner == nil || e.inner.solved {
		e.tileNodes = max(smallestTile, growth*e.tileNodes)
		if len(p.dual.Unary) <= mostOrderedNodes || 2*e.tileNodes > mostOrderedNodes {
			return retire
		}
		m := e.cut(p.dual, &p.solver.meter)
		e.inner = newComponentSum(p.solver, m, m.Unary, innerPlan, p.incumbent)
	}
	for until := p.solver.endOfTurn(budget); !e.inner.solved && p.solver.meter.Before(until); {
		e.inner.step(inf, p.memoryShare)
	}
	bound := e.between + e.inner.lower
	p.raise(bound)
	if e.inner.solved {
		p.offer(slices.Clone(e.inner.incumbent))
	}
	return engine.Report{Bound: bound, Priority: 1}
}

// cut returns the model without the terms between tiles, and sums their minima.
func (e *tiles) cut(d *passing.Dual, meter *work.Meter) *passing.Model {
	m, tileOf := &passing.Model{Unary: make([][]float64, len(d.Unary))}, make([]int32, len(d.Unary))
	for i := range tileOf {
		m.Unary[i] = slices.Clone(d.Domains[i])
		if tileOf[i] == 0 {
			breadthFirst(d.Model, i, e.tileNodes, tileOf, int32(i+1))
		}
	}
	e.between = 0
	for f := 0; f < len(d.Terms) && meter.Spend(work.Term); f++ {
		t := &d.Terms[f]
		if !slices.ContainsFunc(t.Scope, func(i int) bool { return tileOf[i] != tileOf[t.Scope[0]] }) {
			m.Terms = append(m.Terms, *t)
			continue
		}
		e.between += d.TermMinimum(f)
		for k, i := range t.Scope {
			chargeBorder(m.Unary[i], t.MultipliersAt(k))
		}
	}
	return m
}
