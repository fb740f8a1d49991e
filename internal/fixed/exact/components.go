package exact

import (
	"slices"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/passing"
)

// componentSum solves a model as the sum of the components that presolve leaves.
type componentSum struct {
	bounds
	solver     *solver
	reduction  *reduction
	components []*subproblem
	// forked says that each component has a solver of its own, so that several can take their steps at once.
	forked bool
}

// newComponentSum presolves m under the given unary costs. The components start from a labelling of m, unless that is nil.
func newComponentSum(s *solver, m *passing.Model, unary [][]float64, plan engine.Plan[*subproblem], start []int) *componentSum {
	reduction, models := s.presolver.presolve(m, unary)
	c := &componentSum{bounds: noBounds, solver: s, reduction: reduction, forked: s.worthForking(models)}
	for k := 0; k < len(models) && !s.meter.Stopped; k++ {
		own := s
		if c.forked {
			own = s.fork()
		}
		component := newSubproblem(own, models[k], plan)
		c.components = append(c.components, component)
		if start != nil {
			component.offer(component.dual.Decode(reduction.project(k, start)))
		}
		if c.forked {
			s.meter.Join(&own.meter)
		}
	}
	if !s.meter.Stopped {
		c.addUp(inf)
	}
	return c
}

// worthForking reports whether the components have much work, spread evenly, and whether a fork has room for a search.
func (s *solver) worthForking(models []*passing.Model) bool {
	if s.forked || len(models) < 2 {
		return false
	}
	total, largest := int64(0), int64(0)
	for _, m := range models {
		bytes := modelBytes(m)
		total, largest = total+bytes, max(largest, bytes)
	}
	// Searching a model takes more nanoseconds than it has bytes.
	return total >= shortestTurn && largest <= 2*(total-largest) && trailedCopies*largest < s.room()/forksAtOnce
}

// step gives each open component a step. Its cutoff is what the lower bounds of the others leave of the whole's.
// The components divide a share of the solver's room among them, by their sizes.
func (c *componentSum) step(cutoff, memoryShare float64) {
	if c.solver.meter.Stopped { // some components may be missing
		return
	}
	open, terms := slices.DeleteFunc(slices.Clone(c.components), func(p *subproblem) bool { return p.solved }), 0
	for _, p := range open {
		terms += p.terms
	}
	for _, p := range open {
		p.memoryShare = memoryShare * float64(p.terms) / float64(terms)
	}
	if c.forked {
		c.stepAtOnce(open, min(cutoff, c.upper)-c.lower)
	} else {
		c.stepInTurn(open, min(cutoff, c.upper))
	}
	c.addUp(cutoff)
}

func (c *componentSum) stepInTurn(open []*subproblem, cutoff float64) {
	lower := c.lower
	for _, p := range open {
		others := lower - p.lower
		p.step(cutoff - others)
		lower = others + p.lower
		if p.cutOff() || lower >= cutoff || c.solver.meter.Stopped {
			return
		}
	}
}

// stepAtOnce works on forked components side by side. Each seeks the labellings within the whole's gap of its bound.
func (c *componentSum) stepAtOnce(open []*subproblem, gap float64) {
	forks := make([]*solver, len(open))
	for k, p := range open {
		forks[k] = p.solver
	}
	c.solver.runForks(forks, func(k int) {
		p, meter := open[k], &forks[k].meter
		cutoff, until := p.lower+gap, p.solver.endOfTurn(max(shortestTurn, meter.Spent/2))
		for !p.solved && meter.Before(until) {
			p.step(cutoff)
		}
	})
}

// addUp sets the bounds of the whole from those of the components.
func (c *componentSum) addUp(cutoff float64) {
	s := c.solver
	upper, lower, allSolved := c.reduction.constant, c.reduction.constant, true
	for _, p := range c.components {
		upper, lower = upper+p.upper, lower+p.lower
		allSolved, c.solved = allSolved && p.solved, c.solved || p.cutOff()
	}
	if upper < c.upper {
		c.upper, c.incumbent = upper, c.reduction.postsolve(func(k int) []int { return c.components[k].incumbent })
		s.meter.Spend(work.Visit*len(c.incumbent) + work.Term*len(c.reduction.eliminated))
	}
	c.lower, c.solved = lower, c.solved || allSolved || lower >= cutoff-s.tolerance
	s.meter.Spend(work.Link + work.Visit*len(c.components))
}
