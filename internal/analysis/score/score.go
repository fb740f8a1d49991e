// Package score checks an answer, and what its result claims, against the problem.
package score

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// ErrForbidden says that an answer has an infinite energy.
var ErrForbidden = errors.New("it uses something that is forbidden")

// HasAnswer reports whether a result claims to have an answer.
func HasAnswer(r *mrf.Result) bool { return r.Status == mrf.Optimal || r.Status == mrf.Feasible }

// Check returns the answer in r and its energy, which is +Inf if it has none. It is an error for the answer to be no
// answer to p, or for a finite energy or bound in r to contradict it. The problem must be valid.
func Check(p *mrf.Problem, r *mrf.Result) (solution mrf.Solution, energy float64, err error) {
	solution, err = solutionOf(p, r)
	if err == nil {
		energy, err = p.Energy(solution)
	}
	if math.IsInf(energy, 1) {
		err = fmt.Errorf("%w: %s", ErrForbidden, firstForbidden(p, solution))
	}
	if err != nil {
		return solution, math.Inf(1), err
	}
	// The stated numbers may have been rounded, so they may be off by a share of the energy or of a typical cost.
	slack := mrf.Tolerance * max(math.Abs(energy), typicalCost(p, solution))
	switch {
	case !math.IsInf(r.Energy, 1) && !(math.Abs(r.Energy-energy) <= slack):
		err = fmt.Errorf("it states the energy %.9g, and has %.9g", r.Energy, energy)
	case !(r.LowerBound <= energy+slack):
		err = fmt.Errorf("it states the lower bound %.9g, above its energy of %.9g", r.LowerBound, energy)
	}
	return solution, energy, err
}

// solutionOf is Problem.SolutionOf, and also refuses the labels of an image of another shape.
func solutionOf(p *mrf.Problem, r *mrf.Result) (mrf.Solution, error) {
	if len(r.Shape) > 0 && len(p.Shape) > 0 && !slices.Equal(r.Shape, p.Shape) {
		return mrf.Solution{}, fmt.Errorf("the labels have the shape %s, and the problem has %s", ndarray.ShapeText(r.Shape), ndarray.ShapeText(p.Shape))
	}
	return p.SolutionOf(*r)
}

// Start returns the answer in r as a solution to start from. It leaves out the edges whose pairs are no longer optional.
func Start(p *mrf.Problem, r mrf.Result) (mrf.Solution, error) {
	edges := r.Edges
	r.Edges = nil
	for k, e := range p.OptionalPairs(edges) { // An edge to no node stays, and is refused.
		if e >= 0 || slices.Min(edges[k][:]) < 0 || slices.Max(edges[k][:]) >= len(p.Unary) {
			r.Edges = append(r.Edges, edges[k])
		}
	}
	return solutionOf(p, &r)
}

// PaidPairs yields the fixed and the chosen pairs with their costs.
func PaidPairs(p *mrf.Problem, s mrf.Solution) iter.Seq2[*mrf.Pair, float64] {
	return func(visit func(*mrf.Pair, float64) bool) {
		chosen := s.Pairs
		for e := range p.Pairs {
			pair := &p.Pairs[e]
			if len(chosen) > 0 && chosen[0] == e {
				chosen = chosen[1:]
			} else if !pair.Fixed {
				continue
			}
			if !visit(pair, pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J])) {
				return
			}
		}
	}
}

// typicalCost returns the mean size of what the answer pays at its nodes, pairs and factors.
func typicalCost(p *mrf.Problem, s mrf.Solution) float64 {
	sum, count := 0.0, len(s.Labels)
	for i, a := range s.Labels {
		sum += math.Abs(p.Unary[i][a])
	}
	for _, cost := range PaidPairs(p, s) {
		sum += math.Abs(cost)
		count++
	}
	for f := range p.Factors {
		sum += math.Abs(p.FactorCost(&p.Factors[f], s.Labels))
	}
	return sum / float64(max(1, count+len(p.Factors)))
}
