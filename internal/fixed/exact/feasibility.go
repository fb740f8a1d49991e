package exact

import (
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/fixed/sat"
)

// Penalties are at least penaltyRatio times the other costs paid, and at most largestPenaltyShare of the nodes and terms
// pay one. A looser test helps more models, and wastes a search on the others.
const penaltyRatio, largestPenaltyShare = 32, 0.25

// feasibility runs a search of package sat: for a first incumbent, and then for one that pays no penalty. A penalty is
// a high cost that stands for a hard constraint.
type feasibility struct {
	search sat.Search
	// threshold is the least cost that the search treats as forbidden.
	threshold float64
}

type (
	walk struct{ feasibility }
	cdcl struct{ feasibility }
)

func (e *walk) turn(p *subproblem, budget int64) engine.Report {
	start := p.incumbent
	if start == nil {
		start = p.decoded
	}
	return e.run(p, budget, func(c sat.Constraints) sat.Search { return sat.NewWalk(c, slices.Clone(start)) })
}

func (e *cdcl) turn(p *subproblem, budget int64) engine.Report {
	return e.run(p, budget, func(c sat.Constraints) sat.Search { return sat.NewCDCL(c, p.room()) })
}

func (e *feasibility) run(p *subproblem, budget int64, newSearch func(sat.Constraints) sat.Search) engine.Report {
	d, meter, threshold := p.dual, &p.solver.meter, inf
	if p.incumbent != nil {
		threshold = leastPenalty(d.Model, p.incumbent) / 2
		if threshold == inf || threshold <= p.unavoidablePenalty {
			return engine.Retired
		}
	}
	if e.search == nil && threshold > e.threshold/penaltyRatio && e.threshold > 0 {
		return engine.Retired // local search has brought the penalty back
	}
	if e.search == nil || threshold < e.threshold/penaltyRatio {
		constraints := sat.Constraints{Unary: d.Domains, Terms: make([]factor.Term, len(d.Terms)), Threshold: threshold}
		for f := range d.Terms {
			constraints.Terms[f] = d.Terms[f].Term
		}
		e.search, e.threshold = newSearch(constraints), threshold
		meter.Spend(work.Term * d.LinkCount())
	}
	labels, verdict := e.search.Run(meter, p.solver.endOfTurn(budget))
	p.offer(labels)
	switch {
	case verdict == sat.Satisfied:
		e.search = nil // the new incumbent may pay lesser penalties
		return engine.Report{Bound: -inf, Priority: 1}
	case verdict == sat.Undecided:
		return engine.Report{Bound: -inf, Priority: 1}
	case verdict == sat.Unsatisfiable && e.threshold == inf:
		p.raise(inf)
	case verdict == sat.Unsatisfiable:
		p.unavoidablePenalty = e.threshold * penaltyRatio
	}
	return engine.Retired
}

// leastPenalty returns the least penalty that labels pay, or +Inf if they pay none. The highest costs paid are
// penalties if few nodes and terms pay one, and every other cost paid is far smaller.
func leastPenalty(m *passing.Model, labels []int) float64 {
	paid := make([]float64, 0, len(labels)+len(m.Terms))
	for i, a := range labels {
		paid = append(paid, m.Unary[i][a])
	}
	for f := range m.Terms {
		paid = append(paid, m.Terms[f].At(labels))
	}
	// Go down from the highest cost, until a pass finds no other near the least so far.
	for least := slices.Max(paid); least > 0; {
		previous, count := least, 0
		for _, cost := range paid {
			if math.Abs(cost)*penaltyRatio > previous {
				least, count = min(least, cost), count+1
			}
		}
		if float64(count) > largestPenaltyShare*float64(len(paid)) {
			break
		}
		if least == previous {
			return least
		}
	}
	return inf
}
