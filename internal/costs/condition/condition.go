// Package condition rewrites a problem with huge costs into one with the same optimal answers and costs of one scale.
//
// Floating-point sums lose the ordinary costs beside a huge one, and LP solvers have absolute tolerances. Three steps
// remove huge costs, each only where it provably keeps the optimum:
//
//  1. Hardening turns dominating costs into hard constraints, once an answer is known that avoids them all.
//  2. Shifting takes huge constants out of the tables.
//  3. Shrinking replaces a huge unit, of which the remaining dominating costs are multiples, by the smallest unit that
//     still outweighs everything else.
package condition

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/costs/exactsum"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

// Problem is a rewritten problem, with the way back to the original. It has the original's nodes, labels and pairs.
type Problem struct {
	*mrf.Problem
	// Witness is an answer that is known, or nil.
	Witness *mrf.Solution
	// Stakes are those of the original, except that Constant, Floor and Magnitude are those of the rewritten problem.
	Stakes mrf.Stakes
	// Every answer that the rewriting has forbidden costs at least Horizon more than the optimum, except those with an
	// edge that is better left out.
	Horizon float64

	// forced lists the pairs that were optional and are now fixed.
	forced []int
	// offset is the sum of the constants that were taken out, and inexact the total size of those that left an error.
	offset  exactsum.Sum
	inexact float64
	// units lists those that were shrunk, the largest first.
	units []unit
}

// Finder returns any answer to a problem, or nil if it finds none soon.
type Finder func(context.Context, *mrf.Problem) *mrf.Solution

const (
	// tierRatio is how many times larger than others a cost must be to belong to a higher tier.
	tierRatio = 1000
	// Rounding is the relative error that a long sum of costs is allowed.
	Rounding = 1e-9
)

// New measures a valid problem, and holds it as it is.
func New(p *mrf.Problem) *Problem { return &Problem{Problem: p, Stakes: p.Stakes(), Horizon: inf} }

// HasHugeCosts reports whether the problem needs Rewrite.
func (c *Problem) HasHugeCosts() bool {
	return c.Stakes.Ceiling < inf || !c.IsOrdinary(c.Stakes.Magnitude)
}

// IsOrdinary reports whether a sum of costs of this total size is too small for its rounding to matter.
func (c *Problem) IsOrdinary(magnitude float64) bool { return magnitude <= tierRatio*c.Stakes.Total }

// Rewrite removes the huge costs, as far as that keeps the optimum.
func (c *Problem) Rewrite(ctx context.Context, find Finder) {
	dominated := c.Stakes.Ceiling < inf
	if dominated {
		c.dropUnpaid()
	}
	if !dominated || !c.harden(ctx, find) {
		c.shift()
	}
	if dominated && ctx.Err() == nil {
		c.shrink()
	}
	rewritten := c.Problem.Stakes()
	c.Stakes.Constant, c.Stakes.Floor, c.Stakes.Magnitude = rewritten.Constant, rewritten.Floor, rewritten.Magnitude+c.inexact
}

// Restore returns a solution of the rewritten problem as one of the original.
func (c *Problem) Restore(s mrf.Solution) mrf.Solution {
	if len(c.forced) > 0 {
		s.Pairs = slices.Concat(s.Pairs, c.forced)
		slices.Sort(s.Pairs)
	}
	return s
}

// Adopt returns a solution of the original as one of the rewritten problem, or false if it is none. It leaves out
// the edges that have been forbidden because leaving them out is cheaper.
func (c *Problem) Adopt(s mrf.Solution) (mrf.Solution, bool) {
	adopted := mrf.Solution{Labels: s.Labels}
	forced := 0
	for _, e := range s.Pairs {
		pair := &c.Pairs[e]
		switch {
		case pair.Fixed:
			forced++
		case pair.Required || pair.Ports[0] != mrf.DefaultPort || pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J]) < inf:
			adopted.Pairs = append(adopted.Pairs, e)
		}
	}
	energy, err := c.Energy(adopted)
	return adopted, err == nil && energy < inf && forced == len(c.forced)
}

// Original converts an energy or a lower bound of the rewritten problem into one of the original.
func (c *Problem) Original(value float64) float64 {
	if math.IsInf(value, 0) {
		return value
	}
	sum := c.offset.Clone()
	c.expand(value, 1, &sum)
	return sum.Value()
}

// Offset returns the constant that was taken out, and whether adding it is all that Original does.
func (c *Problem) Offset() (offset float64, only bool) { return c.offset.Value(), len(c.units) == 0 }

// Shortfall returns how far a bound lies below an energy in the original problem. Both are given for the rewritten one.
func (c *Problem) Shortfall(energy, bound float64) float64 {
	if len(c.units) == 0 || math.IsInf(energy, 0) || math.IsInf(bound, 0) {
		return energy - bound
	}
	var sum exactsum.Sum
	c.expand(energy, 1, &sum)
	c.expand(bound, -1, &sum)
	return sum.Value()
}

// Size returns what the gap of an answer with this energy is relative to.
func (c *Problem) Size(energy float64) float64 {
	return c.Stakes.Size(c.Original(energy), energy-c.Stakes.Constant)
}

// Aim returns the relative gap at which a solver must stop to reach the given one in the original problem. It is
// smaller if that could leave a bound short of a shrunk unit, and so of a whole huge one.
func (c *Problem) Aim(gap float64) float64 {
	if len(c.units) == 0 || c.Stakes.Total == 0 {
		return gap
	}
	largestSize := c.Stakes.Size(inf, inf)
	return min(gap, c.units[len(c.units)-1].shrunk/4/largestSize)
}

// Gap returns the original's relative gap between an energy and a bound of the rewritten problem.
func (c *Problem) Gap(energy, bound float64) float64 {
	if math.IsInf(energy, 0) || math.IsInf(bound, 0) {
		return inf
	}
	return max(c.Shortfall(energy, bound), 0) / c.Size(energy)
}
