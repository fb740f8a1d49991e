package formulation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/backend/driver"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

const (
	// nearTie is the share of a node's largest μ from which a label is a candidate. It lies away from the simple
	// fractions that optima have, so that a solver's last digits do not decide.
	nearTie = 0.9
	// edgeSteps is the number of steps to which z is rounded, for the same reason. Halves, thirds and quarters are
	// whole numbers of steps.
	edgeSteps = 12
)

// Decode rounds the point x to labels, and picks the best edges for them. Rounding z, as the paper does, often breaks
// the degree limits. If x is nil, each node takes its cheapest label.
func (f *Form) Decode(ctx context.Context, x []float64) mrf.Solution {
	own := f.Round(x)
	if f.matcher == nil {
		var err error
		f.matcher, err = star.Compile(context.WithoutCancel(ctx), f.problem)
		if err != nil {
			return own
		}
	}
	matched := f.matcher.Complete(ctx, own.Labels)
	// The matching falls short if ctx ends, if the labels' degree costs are not convex, or if it breaks a constraint.
	if (len(f.Program.Integer) > 0 || HasPorts(f.problem) || len(f.problem.Constraints) > 0) && f.energy(own) < f.energy(matched) {
		return own
	}
	return matched
}

// Round returns the labels of x, and its edges that are more than half taken.
func (f *Form) Round(x []float64) mrf.Solution {
	own := mrf.Solution{Labels: f.roundLabels(x)}
	for _, block := range f.blocks {
		if x != nil && block.value(x) > 0.5 {
			own.Pairs = append(own.Pairs, block.index)
		}
	}
	return own
}

// Answer is Decode for a point from elsewhere, which it checks. It keeps whole labels and edges as they are, since other
// rows may have chosen them.
func (f *Form) Answer(ctx context.Context, x []float64) (mrf.Solution, error) {
	if len(x) != len(f.Program.Cost) {
		return mrf.Solution{}, fmt.Errorf("x has %d numbers, and the program has %d columns", len(x), len(f.Program.Cost))
	}
	if violation, place := f.Program.Infeasibility(x); violation > driver.FeasibilityTolerance {
		names := f.Names()
		return mrf.Solution{}, fmt.Errorf("x breaks the bounds of %s by %.2g", slices.Concat(names.Columns, names.Rows)[place], violation)
	}
	fractional := func(v float64) bool { return math.Abs(v-math.Round(v)) > driver.FeasibilityTolerance }
	own := f.Round(x)
	if slices.ContainsFunc(x[:f.first[len(f.first)-1]], fractional) || math.IsInf(f.energy(own), 1) ||
		slices.ContainsFunc(f.blocks, func(b pairBlock) bool { return fractional(b.value(x)) }) {
		return f.Decode(ctx, x), nil
	}
	return own, nil
}

func (f *Form) energy(s mrf.Solution) float64 {
	energy, err := f.problem.Energy(s)
	if err != nil {
		return math.Inf(1)
	}
	return energy
}

// value returns the pair's z at the point x.
func (b pairBlock) value(x []float64) float64 {
	if b.z != none {
		return x[b.z]
	}
	return floats.Sum(x[b.joint:b.end])
}

// link is a pair that a point uses, with its z.
type link struct {
	*mrf.Pair
	z float64
}

// rounding is a labelling in the making.
type rounding struct {
	problem *mrf.Problem
	// candidates has the labels that each node may still take.
	candidates [][]int
	// links has the links of each node that has several candidates.
	links [][]link
}

// roundLabels gives each node a label of nearly the largest μ. Relaxations often split a whole cluster evenly between
// two labellings, and rounding its nodes one by one would mix the two. So one node is fixed, and the others follow
// along the edges of x, each conditioned on those before it.
func (f *Form) roundLabels(x []float64) []int {
	n := len(f.problem.Unary)
	r := rounding{problem: f.problem, candidates: make([][]int, n), links: make([][]link, n)}
	for i := range n {
		r.candidates[i] = f.candidates(x, i)
	}
	for _, block := range f.blocks {
		if x != nil {
			r.addLink(block.Pair, math.Round(block.value(x)*edgeSteps)/edgeSteps)
		}
	}
	for e := 0; e < len(f.problem.Pairs) && x != nil; e++ {
		if f.problem.Pairs[e].Fixed {
			r.addLink(&f.problem.Pairs[e], 1)
		}
	}
	labels := make([]int, n)
	var queue []int
	for root := range n {
		for queue = append(queue[:0], root); len(queue) > 0; queue = queue[1:] {
			queue = append(queue, r.fix(queue[0])...)
		}
		labels[root] = r.candidates[root][0]
	}
	return labels
}

// candidates returns the labels of node i whose μ nearly ties for the largest, or the cheapest label if x is nil.
func (f *Form) candidates(x []float64, i int) (labels []int) {
	if x == nil {
		return []int{floats.MinIdx(f.problem.Unary[i])}
	}
	marginal := f.marginal(x, i)
	threshold := nearTie * max(slices.Max(marginal), 0)
	for a, mu := range marginal {
		if !(max(mu, 0) < threshold) {
			labels = append(labels, a)
		}
	}
	return labels
}

func (r *rounding) addLink(pair *mrf.Pair, z float64) {
	for _, i := range [2]int{pair.I, pair.J} {
		if z > 0 && len(r.candidates[i]) > 1 {
			r.links[i] = append(r.links[i], link{pair, z})
		}
	}
}

// fix leaves node i only its candidate of least conditional cost, and returns its neighbours if it had a choice.
func (r *rounding) fix(i int) (neighbours []int) {
	if len(r.candidates[i]) == 1 {
		return nil
	}
	costs := make([]float64, len(r.candidates[i]))
	for k, a := range r.candidates[i] {
		costs[k] = r.problem.Unary[i][a]
		for _, l := range r.links[i] {
			costs[k] += l.z * r.leastCost(l, i, a)
		}
	}
	r.candidates[i] = r.candidates[i][floats.MinIdx(costs):][:1]
	for _, l := range r.links[i] {
		neighbours = append(neighbours, l.I+l.J-i)
	}
	return neighbours
}

// leastCost returns the least cost of a link when node i has label a, over the candidates at its other end.
func (r *rounding) leastCost(l link, i, a int) float64 {
	least := 0.0 // An optional pair can be left out.
	if l.Fixed {
		least = math.Inf(1)
	}
	for _, b := range r.candidates[l.I+l.J-i] {
		if i == l.I {
			least = min(least, l.Cost.At(a, b))
		} else {
			least = min(least, l.Cost.At(b, a))
		}
	}
	return least
}
