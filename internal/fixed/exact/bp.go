package exact

import (
	"mrfopt/internal/engine"
	"mrfopt/internal/fixed/passing"
)

// beliefPropagation is the method bp as an engine. On a frustrated model, its first ten sweeps find a labelling that takes
// the other engines a hundred times as long.
type beliefPropagation struct {
	bp       *passing.BP
	failures failures
}

func (e *beliefPropagation) turn(p *subproblem, budget int64) engine.Report {
	const mostFailures = 8
	if p.incumbent == nil || modelBytes(p.dual.Model) > p.room() { // hard constraints that defeat TRW-S defeat BP too
		return engine.Retired
	}
	if e.bp == nil {
		e.bp = passing.NewBP(p.dual)
	}
	for until := p.solver.endOfTurn(budget); p.solver.meter.Before(until) && !p.closed(); {
		before, labels := p.upper, e.bp.Sweep()
		p.offer(labels)
		e.failures.count(p, before)
		if labels == nil || e.bp.Done() || e.failures == mostFailures {
			return engine.Retired
		}
	}
	return engine.Report{Bound: -inf, Priority: e.failures.priority()}
}
