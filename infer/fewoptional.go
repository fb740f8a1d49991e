package infer

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/fixed/exact"
	"mrfopt/internal/unknown"
	"mrfopt/mrf"
)

// Without its degree limits a problem has a fixed graph, since each optional pair is then chosen just when it pays, and
// costs min(0, θ_ij). That relaxation is exact if no limit can bind, and nearly so if few can. The
// fixed-graph solver is the stronger one on such problems, above all with hard constraints.

// termsPerLimitedPair is the least number of other pairs and factors for each limited pair in a mostly fixed problem.
const termsPerLimitedPair = 10

// isMostlyFixed reports whether p has no ports, and few limited pairs beside its other terms.
func isMostlyFixed(p *mrf.Problem) bool {
	return len(p.Ports) == 0 && len(p.Pairs)+len(p.Factors) >= (termsPerLimitedPair+1)*limitedPairs(p)
}

// limitedPairs counts the optional pairs at the nodes whose degree limit can bind. The problem has no ports.
func limitedPairs(p *mrf.Problem) (count int) {
	degree := make([]int, len(p.Unary))
	for e := range p.Pairs {
		if pair := &p.Pairs[e]; !pair.Fixed {
			degree[pair.I]++
			degree[pair.J]++
		}
	}
	for e := range p.Pairs {
		if pair := &p.Pairs[e]; !pair.Fixed && !pair.Required && (degree[pair.I] > p.Degree(pair.I) || degree[pair.J] > p.Degree(pair.J)) {
			count++
		}
	}
	return count
}

// solveWithoutLimits improves the job's incumbent by the relaxation, whose bound is in the outcome. It reports whether that is
// all that can be done. If the relaxation is not exact, it gets half of the time.
func (j *job) solveWithoutLimits(ctx context.Context) (found outcome, done bool) {
	relaxed, binding := withoutLimits(j.problem), limitedPairs(j.problem) > 0
	if !exact.Accepts(relaxed) {
		return outcome{bound: math.Inf(-1)}, false
	}
	goal := j.fixedGoal()
	if goal.Found != nil {
		goal.Found = func(labels []int) { j.show(unknown.WithGreedyEdges(j.problem, slices.Clone(labels))) }
	}
	if binding && goal.Report != nil {
		goal.Report = func(_, bound float64) { j.report(math.Inf(1), bound) }
	}
	if binding {
		var cancel context.CancelFunc
		ctx, cancel = withShareOfTime(ctx, 0.5)
		defer cancel()
	}
	solved := exact.Solve(ctx, relaxed, exact.Options{Goal: goal, MemoryLimit: j.MemoryLimit, Workers: j.Workers})
	if solved.Refusal != nil {
		return outcome{bound: math.Inf(-1)}, false
	}
	if solved.Labels != nil {
		j.incumbent.offer(j.problem, unknown.WithGreedyEdges(j.problem, solved.Labels))
	}
	enough := j.incumbent.start() != nil && j.conditioned.Gap(j.incumbent.energy, solved.Bound) <= max(j.Gap, mrf.Tolerance)
	return outcome{bound: solved.Bound, stop: solved.Stop}, !binding || enough || math.IsInf(solved.Bound, 1)
}

// withoutLimits returns the relaxation of a problem with no ports.
func withoutLimits(p *mrf.Problem) *mrf.Problem {
	type signedTable struct {
		*mrf.Table
		sign float64
	}
	relaxed := &mrf.Problem{Unary: p.Unary, Factors: p.Factors, Shape: p.Shape, Pairs: make([]mrf.Pair, len(p.Pairs))}
	rewards := map[signedTable]*mrf.Table{}
	for e, pair := range p.Pairs {
		if !pair.Fixed && !pair.Required {
			key := signedTable{pair.Cost.Table, math.Copysign(1, pair.Cost.Weight)}
			if rewards[key] == nil {
				signed := key.Times(key.sign)
				rewards[key] = mrf.NewTable("", key.Rows, key.Cols, func(a, b int) float64 { return min(signed.At(a, b), 0) })
			}
			pair.Cost = rewards[key].Times(math.Abs(pair.Cost.Weight))
		}
		relaxed.Pairs[e] = mrf.Pair{I: pair.I, J: pair.J, Cost: pair.Cost, Fixed: true}
	}
	return relaxed
}
