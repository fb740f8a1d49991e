package unknown

import (
	"context"
	"slices"

	"mrfopt/internal/fixed/exact"
	"mrfopt/mrf"
)

// findFirstAnswer gives an answer to the components whose hard constraints rounding has not met. The fixed-graph
// solver finds labels that satisfy the fixed terms, or proves that there are none, as fast as if no pair were optional.
func (s *solver) findFirstAnswer(ctx context.Context) {
	unanswered := func(c *component) bool { return c.gap.best.Energy == inf && len(c.model.Terms) > 0 }
	if ended(ctx) || s.infeasible() || !slices.ContainsFunc(s.components, unanswered) {
		return
	}
	defer s.Log.Start(feasibilityEngine).Stop(int64(len(s.problem.Unary)))
	var found exact.Outcome
	if len(s.problem.Ports) > 0 { // Labels that demand no edge make an answer by themselves.
		found = s.satisfy(ctx, undemandingCosts(s.problem))
	}
	if found.Labels == nil {
		found = s.satisfy(ctx, s.problem.Unary)
		if found.Bound == inf {
			s.components[slices.IndexFunc(s.components, unanswered)].gap.close()
		}
	}
	if found.Labels == nil {
		return
	}
	labels := s.compiled.Adopt(mrf.Solution{Labels: found.Labels}).Labels
	for _, c := range s.components {
		if unanswered(c) {
			end := c.begin(feasibilityEngine)
			own := c.part.RestrictLabels(labels)
			c.gap.offer(c.model.Evaluate(own, nil))
			if c.dual == nil {
				c.newDual(ctx)
			}
			c.polish(ctx, own, nil)
			end()
		}
	}
}

// satisfy seeks any labels that are allowed by the given costs and by the problem's fixed and required pairs and factors.
func (s *solver) satisfy(ctx context.Context, unary [][]float64) exact.Outcome {
	fixed := &mrf.Problem{Unary: unary, Factors: s.problem.Factors}
	for _, pair := range s.problem.Pairs {
		if pair.Fixed || pair.Required {
			fixed.Pairs = append(fixed.Pairs, mrf.Pair{I: pair.I, J: pair.J, Cost: pair.Cost, Fixed: true})
		}
	}
	if !exact.Accepts(fixed) {
		return exact.Outcome{}
	}
	return exact.Solve(ctx, fixed, exact.Options{FirstFeasible: true, MemoryLimit: s.MemoryLimit})
}

// undemandingCosts returns each label's cost if its node has only its required edges.
func undemandingCosts(p *mrf.Problem) [][]float64 {
	if len(p.Ports) == 0 {
		return p.Unary
	}
	unary := make([][]float64, len(p.Unary))
	for i := range unary {
		unary[i] = slices.Clone(p.Unary[i])
	}
	for k := range p.Ports {
		required := make([]int, len(unary))
		for _, pair := range p.Pairs {
			for side, i := range [2]int{pair.I, pair.J} {
				if pair.Required && int(pair.Ports[side]) == k+1 {
					required[i]++
				}
			}
		}
		for i, costs := range unary {
			for a := range costs {
				costs[a] += p.Ports[k].At(i, a, required[i])
			}
		}
	}
	return unary
}
