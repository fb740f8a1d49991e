// Package formulation turns problems into sparse programs, and their points back into answers. It solves no program.
//
// Equation numbers are those of Wang, Liu, Shi, Kumar and Zhang, "New Convex Relaxations for MRF Inference with
// Unknown Graphs" (ICCV 2019). Every formulation treats fixed pairs and factors by their local polytope.
package formulation

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/master"
	"mrfopt/internal/star"
	"mrfopt/mrf"
)

// Kind names a formulation.
type Kind string

// The formulations.
const (
	LPW        Kind = "lp-w"         // relaxation (3)
	LPMLiteral Kind = "lp-m-literal" // relaxation (6) as printed
	LPM        Kind = "lp-m"         // (6) without μ_ij and the λ that cannot pay: the same value, much smaller
	Star       Kind = "lp-star"      // LPM with a degree row for each label
	MILP       Kind = "milp"         // LPMLiteral with whole μ_i and z: the problem itself
)

// Form is a problem as a program. Every column lies in [0, 1] at every feasible point, and the first columns are
// μ_i(a), node after node.
type Form struct {
	Program *backend.Program
	part    *star.Part
}

// builder holds what is particular to one kind.
type builder struct {
	build func(context.Context, *mrf.Problem, *star.Model) *backend.Program
	// pair returns at least what an optional pair adds to the size, given its table's shape and its negative entries.
	pair func(rows, cols, negative int) mrf.Size
}

var builders = map[Kind]builder{
	LPW:        {printed(boundedProducts, false), boundedProductsSize},
	LPMLiteral: {printed(marginalProducts, false), marginalProductsSize},
	MILP:       {printed(marginalProducts, true), marginalProductsSize},
	LPM:        {compact(true), compactSize},
	Star:       {compact(false), compactSize},
}

// Kinds lists the formulations.
func Kinds() []Kind { return slices.Sorted(maps.Keys(builders)) }

func (k Kind) builder() (builder, error) {
	b, known := builders[k]
	if !known {
		return b, fmt.Errorf("unknown formulation %q; choose one of %v", k, Kinds())
	}
	return b, nil
}

// Build returns the program of a valid problem. Estimate tells beforehand how large it will be.
func Build(ctx context.Context, p *mrf.Problem, kind Kind) (*Form, error) {
	b, err := kind.builder()
	if err != nil {
		return nil, err
	}
	part := star.Compile(p)
	program := b.build(ctx, p, part.Model)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if offset := part.Offset(); !math.IsInf(offset, 1) { // else a node's row cannot be met
		program.Offset = offset
	}
	return &Form{program, part}, nil
}

func compact(perNode bool) func(context.Context, *mrf.Problem, *star.Model) *backend.Program {
	return func(ctx context.Context, _ *mrf.Problem, model *star.Model) *backend.Program {
		return master.Whole(ctx, model, perNode)
	}
}

func compactSize(rows, cols, negative int) mrf.Size {
	pairRows := min(rows, negative) + min(cols, negative)
	return mrf.Size{Columns: negative, Rows: pairRows, Nonzeros: 4*negative + pairRows}
}

// Decode gives each node its label of largest μ in the point x, or its cheapest label if x is nil, and then picks the
// best edges for those labels. Rounding z, as the paper does, often breaks the degree limits.
func (f *Form) Decode(ctx context.Context, x []float64) mrf.Solution {
	labels := f.part.Cheapest(f.part.Unary)
	if x != nil {
		labels = f.part.Likeliest(x)
	}
	solution, _ := f.part.Match(ctx, labels, nil)
	return f.part.Answer(solution)
}

// Bound returns the lower bound on a linear form that any row duals prove, whether or not they are optimal:
// the least of the Lagrangian over the unit box.
func (f *Form) Bound(duals []float64) float64 {
	boxed := *f.Program
	boxed.Upper = slices.Clone(boxed.Upper)
	for column, upper := range boxed.Upper {
		boxed.Upper[column] = min(upper, 1)
	}
	bound, _ := boxed.DualBound(duals, 0, nil)
	return bound
}
