package pricing

import (
	"math"
	"slices"

	"mrfopt/internal/costs/exactsum"
	"mrfopt/mrf"
)

// Solvers have tolerances of about 1e-6. A row whose coefficients differ by more than the factor wideRatio lets them
// accept wrong points, and one beyond lostRatio lets them reject right ones.
const wideRatio, lostRatio = 1e4, 1e7

// Loosened returns p with rows that a solver can be trusted with. Every answer of p meets them. They may let more
// answers through, which Covers then cuts off.
func Loosened(p *mrf.Problem) *mrf.Problem {
	q := *p
	q.Constraints = nil
	for _, c := range p.Constraints {
		if least, most := extremes(coefficientsOf(&c)); most <= wideRatio*least {
			q.Constraints = append(q.Constraints, c)
			continue
		}
		low, high := c.Range()
		for _, side := range [][2]float64{{1, high}, {-1, -low}} {
			if !math.IsInf(side[1], 1) {
				row := multiplied(c, side[0])
				row.Max = new(narrow(coefficientsOf(&row), side[1]))
				q.Constraints = append(q.Constraints, row)
			}
		}
	}
	return &q
}

// narrow brings the coefficients of a row Σ c x ≤ limit nearer to each other, and returns its new limit. Only the last
// of its steps adds whole points. The others are the usual strengthening of a knapsack row, which removes a "big M".
func narrow(coefficients []*float64, limit float64) float64 {
	// distance returns how far the limit lies from the greatest sum (sign 1) or the least (sign −1), rounded up.
	distance := func(sign float64) float64 {
		var sum exactsum.Sum
		for _, c := range coefficients {
			sum.Add(max(sign**c, 0))
		}
		reach := sum.Value()
		return max(reach-sign*limit, 0) + rounding*(reach+math.Abs(limit))
	}
	// clip brings the coefficients within a size. The limit follows those of the given sign.
	clip := func(size, sign float64) {
		for _, c := range coefficients {
			clipped := min(max(*c, -size), size)
			if sign**c > size {
				limit += clipped - *c + rounding*math.Abs(*c)
			}
			*c = clipped
		}
	}
	least, _ := extremes(coefficients)
	clip(max(2*distance(-1), least), -1) // A term this large can only take its better value.
	clip(max(distance(1), least), 1)     // With one this large at its better value, the row always holds.
	_, most := extremes(coefficients)
	for _, c := range coefficients {
		if lostRatio*math.Abs(*c) < most {
			limit, *c = limit-min(*c, 0), 0
		}
	}
	return limit
}

// Covers returns a row for each constraint that s breaks: one of the terms that s has at its worse value must change.
// Every answer of p meets those rows, and s breaks them by 1.
func Covers(p *mrf.Problem, s mrf.Solution) (covers []mrf.Constraint) {
	chosen := p.Chosen(s)
	for k, sum := range p.Broken(s) {
		_, high := p.Constraints[k].Range()
		cover, limit := multiplied(p.Constraints[k], math.Copysign(1, sum-high)), -1.0
		count := func(c *float64, holds bool) {
			switch {
			case *c > 0 && holds:
				*c, limit = 1, limit+1
			case *c < 0 && !holds:
				*c = -1
			default:
				*c = 0
			}
		}
		for t, term := range cover.Labels {
			count(&cover.Labels[t].Coefficient, s.Labels[term.Node] == term.Label)
		}
		for t, term := range cover.Edges {
			count(&cover.Edges[t].Coefficient, chosen[term.Pair])
		}
		cover.Max = &limit
		covers = append(covers, cover)
	}
	return covers
}

// multiplied returns a copy of a row's terms times a factor, with no range.
func multiplied(c mrf.Constraint, factor float64) mrf.Constraint {
	row := mrf.Constraint{Labels: slices.Clone(c.Labels), Edges: slices.Clone(c.Edges)}
	for _, coefficient := range coefficientsOf(&row) {
		*coefficient *= factor
	}
	return row
}

func coefficientsOf(c *mrf.Constraint) []*float64 {
	coefficients := make([]*float64, 0, len(c.Labels)+len(c.Edges))
	for t := range c.Labels {
		coefficients = append(coefficients, &c.Labels[t].Coefficient)
	}
	for t := range c.Edges {
		coefficients = append(coefficients, &c.Edges[t].Coefficient)
	}
	return coefficients
}

// extremes returns the least and the greatest size of the coefficients other than 0.
func extremes(coefficients []*float64) (least, most float64) {
	least = math.Inf(1)
	for _, c := range coefficients {
		if *c != 0 {
			least, most = min(least, math.Abs(*c)), max(most, math.Abs(*c))
		}
	}
	return least, most
}
