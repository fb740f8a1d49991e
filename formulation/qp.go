package formulation

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"mrfopt/internal/costs/scale"
	"mrfopt/mrf"
)

// hugeRatio is how many times the largest reward, or the typical cost, a cost must be to count as a stand-in for +Inf.
const hugeRatio = 1e6

// buildQP builds (14). With d* from (13), a pair's part of χ'Qχ is Σ_ab ½|θ(a,b)| (μ_ij(a,b) ± z)², with the sign of
// θ(a,b), and the Hessian is 2Q.
//
// A forbidden or huge entry of an optional pair counts as 0. That keeps the problem's optimum, since no best graph
// gains from an edge that costs 0 or more, and it keeps d* finite. Other huge costs are lowered.
func buildQP(ctx context.Context, f *Form) {
	f.polytope(ctx, func(e int) {
		block := f.addPair(e, false)
		for k, cost := range block.Cost.Table.Cost {
			f.Program.Cost[block.joint+int32(k)] = mrf.Weigh(block.Cost.Weight, cost)
		}
	})
	cost, hessian := f.Program.Cost, &f.Program.Hessian
	if len(cost) == 0 || ctx.Err() != nil {
		return
	}
	huge := hugeRatio * max(float64(scale.Of(cost)), -slices.Min(cost))
	for column := range f.common {
		cost[column] = min(cost[column], huge)
		hessian.Finish()
	}
	f.diagonal = make([]float64, len(cost))
	for _, block := range f.blocks {
		f.convexify(block, huge)
	}
}

// convexify turns a pair's costs θ, which stand as the linear costs of μ_ij, into its part of Q and q.
func (f *Form) convexify(block pairBlock, huge float64) {
	cost, hessian, d := f.Program.Cost, &f.Program.Hessian, f.diagonal
	end := block.joint + int32(len(block.Cost.Table.Cost))
	for column := block.joint; column < end; column++ {
		if cost[column] > huge {
			cost[column] = 0
		}
		d[column] = math.Abs(cost[column]) / 2
		d[block.z] += d[column]
	}
	for column := block.z; column < end; column++ {
		if d[column] > 0 {
			hessian.Put(column, 2*d[column])
		}
		for joint := block.joint; column == block.z && joint < end; joint++ {
			if d[joint] > 0 {
				hessian.Put(joint, cost[joint])
			}
		}
		hessian.Finish()
		cost[column] = 0 - d[column]
	}
}

func qpSize(t tableShape) mrf.Size {
	return polytopeSize(t).Plus(mrf.Size{Nonzeros: 1 + 2*(t.negative+t.positive)})
}

// Nonconvex returns the objective of (9) at a point of the QP form: its own, plus Σ d*(x − x²).
func (f *Form) Nonconvex(x []float64) float64 {
	var gap float64
	for column, d := range f.diagonal {
		gap += d * x[column] * (1 - x[column])
	}
	return f.Program.Objective(x) + gap
}

// StepCosts sets cost to the linear term that turns the QP form into the step (18) from x: θ̂ − 2 diag(d*) x.
func (f *Form) StepCosts(cost, x []float64) {
	for column, d := range f.diagonal {
		cost[column] = f.Program.Cost[column] + d*(1-2*x[column])
	}
}

// PointFrom returns the point of the QP form that has the μ and z of x, a point of a literal form of the same problem.
func (f *Form) PointFrom(literal *Form, x []float64) []float64 {
	point := make([]float64, len(f.Program.Cost))
	copy(point, x[:f.common])
	for k, block := range literal.blocks {
		copy(point[f.blocks[k].z:], x[block.z:][:1+len(block.Cost.Table.Cost)])
	}
	return point
}

// RandomPoint returns a point of the QP form with independent random marginals, and a random z within the degree
// limits. It lies in O, but leaves the columns of fixed pairs and factors at 0.
func (f *Form) RandomPoint(rng *rand.Rand) []float64 {
	p, point := f.problem, make([]float64, len(f.Program.Cost))
	for i := range p.Unary {
		marginal, total := f.marginal(point, i), math.SmallestNonzeroFloat64
		for a, upper := range f.marginal(f.Program.Upper, i) {
			marginal[a] = upper * rng.ExpFloat64()
			total += marginal[a]
		}
		for a := range marginal {
			marginal[a] /= total
		}
	}
	pairs := make([]float64, len(p.Unary))
	for _, block := range f.blocks {
		pairs[block.I]++
		pairs[block.J]++
	}
	for _, block := range f.blocks {
		room := min(1, float64(p.Degree(block.I))/pairs[block.I], float64(p.Degree(block.J))/pairs[block.J])
		point[block.z] = room * rng.Float64()
		joint := point[block.joint:block.joint]
		for _, first := range f.marginal(point, block.I) {
			for _, second := range f.marginal(point, block.J) {
				joint = append(joint, first*second)
			}
		}
	}
	return point
}
