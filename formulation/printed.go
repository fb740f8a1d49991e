package formulation

import (
	"context"
	"math"

	"mrfopt/mrf"
)

// printed returns the builder of a relaxation over O in which λ_ij(a,b), at lambda + a·Cols + b, stands for the
// product z_ij μ_ij(a,b) and is at most μ_ij(a,b). link adds the relaxation's other rows: for LP-M, only Σ λ = z.
func printed(link func(f *Form, block pairBlock, first, end int32)) func(context.Context, *Form) {
	return func(ctx context.Context, f *Form) {
		f.polytope(ctx, func(e int) {
			p, block := f.problem, f.addPair(e, true)
			lambda := int32(len(f.Program.Cost))
			for k, cost := range block.Cost.Table.Cost {
				if p.Degree(block.I) == 0 || p.Degree(block.J) == 0 { // Its cost is never paid, and must not set the scale.
					cost = math.Inf(1)
				}
				f.underJoint(f.addProduct(block, k, mrf.Weigh(block.Cost.Weight, cost)))
			}
			link(f, block, lambda, int32(len(f.Program.Cost)))
		})
	}
}

func buildPrintedMILP(ctx context.Context, f *Form) {
	printed((*Form).sumToEdge)(ctx, f)
	f.markInteger(0, f.first[len(f.problem.Unary)])
	f.Program.Integer = append(f.Program.Integer, f.Edges()...)
}

// boundedProducts adds z + μ_ij − 1 ≤ λ ≤ z, which gives LP-W.
func boundedProducts(f *Form, block pairBlock, first, end int32) {
	for column := first; column < end; column++ {
		lambda := product{block, int(column - first), column}
		f.underEdge(lambda)
		f.overProduct(lambda)
	}
}

func boundedProductsSize(t tableShape) mrf.Size {
	return polytopeSize(t).Plus(mrf.Size{Columns: t.entries(), Rows: 3 * t.entries(), Nonzeros: 7 * t.entries()})
}

func marginalProductsSize(t tableShape) mrf.Size {
	return polytopeSize(t).Plus(mrf.Size{Columns: t.entries(), Rows: t.entries() + 1, Nonzeros: 3*t.entries() + 1})
}
