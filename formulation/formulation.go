// Package formulation turns problems into sparse programs, and their points back into answers. It solves no program.
//
// Equation numbers are those of Wang, Liu, Shi, Kumar and Zhang, "New Convex Relaxations for MRF Inference with
// Unknown Graphs" (ICCV 2019). Every formulation treats fixed pairs and factors by their local polytope.
package formulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"mrfopt/backend"
	"mrfopt/internal/costs/condition"
	"mrfopt/internal/costs/exactsum"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// Kind names a formulation.
type Kind string

// The formulations.
const (
	QP         Kind = "qp"           // the convex relaxation (14)
	LPWLiteral Kind = "lp-w-literal" // relaxation (3) as printed
	LPW        Kind = "lp-w"         // (3) without the columns and rows that cannot bind: the same value, much smaller
	LPMLiteral Kind = "lp-m-literal" // relaxation (6) as printed
	LPM        Kind = "lp-m"         // (6) without μ_ij and the λ that cannot pay: the same value, much smaller
	Star       Kind = "lp-star"      // LPM with a degree row for each label, and with ports

	MILP        Kind = "milp"         // Star with whole μ_i, δ and z: the problem itself
	MILPLiteral Kind = "milp-literal" // LPMLiteral with whole μ_i and z: the same optimum, far slower to prove
)

// Class returns what a backend must solve to take the formulation.
func (k Kind) Class() backend.Class {
	return cmp.Or(map[Kind]backend.Class{QP: backend.QP, MILP: backend.MIP, MILPLiteral: backend.MIP}[k], backend.LP)
}

// Form is a problem as a program. Every column lies in [0, 1] at every feasible point, and the first columns are
// μ_i(a), node after node.
type Form struct {
	Program *backend.Program

	problem *mrf.Problem
	kind    Kind
	// names is nil unless the builder is to name each column and row that it adds.
	names *Names
	// room is at least the size of the program. Arrays that grew to it step by step would be copied five times over.
	room mrf.Size
	// first has the column of each node's first label, and then the number of all labels.
	first []int32
	// common is the number of columns of the nodes, the fixed pairs and the factors, which come before all others.
	common int
	blocks []pairBlock
	// constrained marks the pairs that a constraint names.
	constrained []bool
	// diagonal is d* of (13), for each column of a QP form.
	diagonal []float64
	// matcher finds the best edges for given labels. It is nil until Decode needs it.
	matcher *star.Compiled
}

// pairBlock is the columns of one optional pair.
type pairBlock struct {
	*mrf.Pair
	// index is the pair's position in the problem.
	index int
	// In the paper's forms z is the pair's column z, and μ_ij(a,b) is at joint + a·Cols + b if the pair has those.
	// In LPM, Star and MILP the pair's λ run from joint up to end, and only MILP has a z.
	z, joint, end int32
}

// builder holds what is particular to one kind.
type builder struct {
	// build sets the program of a form, or stops early if the context ends.
	build func(context.Context, *Form)
	// pair returns at least what an optional pair adds to the size.
	pair       func(tableShape) mrf.Size
	takesPorts bool
}

var builders = map[Kind]builder{
	QP:          {buildQP, qpSize, false},
	LPWLiteral:  {printed(boundedProducts), boundedProductsSize, false},
	LPW:         {buildLPW, lpwSize, false},
	LPMLiteral:  {printed((*Form).sumToEdge), marginalProductsSize, false},
	MILPLiteral: {buildPrintedMILP, marginalProductsSize, false},
	LPM:         {buildLPM, starSize, false},
	Star:        {buildStar, starSize, true},
	MILP:        {buildMILP, milpSize, true},
}

// Kinds lists the formulations.
func Kinds() []Kind { return slices.Sorted(maps.Keys(builders)) }

// ErrNotLiteral is the refusal of a literal form that the paper does not print.
var ErrNotLiteral = errors.New("literal needs the method milp, lp-w or lp-m")

// KindOf returns the formulation that a method solves, or its literal form.
func KindOf(method string, literal bool) (Kind, error) {
	kind := Kind(strings.ToLower(method))
	if kind == "lp-local" { // With no optional pairs, the star LP is the local polytope.
		kind = Star
	}
	if literal && !strings.HasSuffix(string(kind), "-literal") {
		kind += "-literal"
	}
	switch _, known := builders[kind]; {
	case known:
		return kind, nil
	case literal:
		return kind, ErrNotLiteral
	}
	return kind, fmt.Errorf("%s has no single program; the formulations are %v", method, Kinds())
}

// HasPorts reports whether p has what only Star and MILP can express: required pairs, or ports that are more than one limit.
func HasPorts(p *mrf.Problem) bool {
	return len(condition.PlainDegrees(p).Ports) > 0 || slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool { return pair.Required })
}

func (k Kind) builder(p *mrf.Problem) (builder, error) {
	b, known := builders[k]
	switch {
	case !known:
		return b, fmt.Errorf("unknown formulation %q; choose one of %v", k, Kinds())
	case !b.takesPorts && HasPorts(p):
		return b, fmt.Errorf("%w: %s cannot express ports or required pairs, which %s and %s can", backend.ErrUnsupported, k, MILP, Star)
	case k == QP && len(p.Constraints) > 0:
		return b, fmt.Errorf("%w: %s cannot express constraints, which %s and the LPs can", backend.ErrUnsupported, k, MILP)
	}
	return b, nil
}

// Build returns the program of a valid problem. Check tells beforehand whether it fits in memory.
// The refusal of a problem that the formulation cannot express wraps backend.ErrUnsupported.
func Build(ctx context.Context, p *mrf.Problem, kind Kind) (*Form, error) {
	p = condition.PlainDegrees(p)
	b, err := kind.builder(p)
	if err != nil {
		return nil, err
	}
	f := &Form{problem: p, kind: kind, room: b.estimate(p)}
	f.build(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Form) build(ctx context.Context) {
	f.constrained = constrainedPairs(f.problem)
	builders[f.kind].build(ctx, f)
	if ctx.Err() == nil {
		f.addConstraints()
	}
}

// addNodes starts the program with the nodes, whose least costs go into the offset, and calls addTerm for each fixed
// pair and factor.
func (f *Form) addNodes(ctx context.Context, addTerm func(*factor.Term)) {
	var unary []float64
	var offset exactsum.Sum
	f.first = make([]int32, 1, len(f.problem.Unary)+1)
	for i, costs := range f.problem.Unary {
		least := slices.Min(costs)
		if math.IsInf(least, 1) { // The node's row cannot be met.
			least = 0
		}
		offset.Add(least)
		for a, cost := range costs {
			unary = append(unary, cost-least)
			f.nameColumn("mu", i, a)
		}
		f.nameRow("one_label", i)
		f.first = append(f.first, int32(len(unary)))
	}
	f.Program = factor.NodeProgram(f.first, unary)
	f.Program.Offset = offset.Value()
	f.reserve()
	terms := factor.Terms(f.problem)
	for t := 0; t < len(terms) && ctx.Err() == nil; t++ {
		addTerm(&terms[t])
		if f.names == nil {
			continue
		}
		word := join("fixed", terms[t].Scope...)
		if k := t - len(terms) + len(f.problem.Factors); k >= 0 {
			word = join("factor", k)
		}
		f.nameTerm(word, &terms[t])
	}
	f.common = len(f.Program.Cost)
}

// reserve gives the program's arrays the room that they will need.
func (f *Form) reserve() {
	columns, rows := &f.Program.Variables, &f.Program.Rows
	reserve(f.room.Columns, &columns.Cost, &columns.Lower, &columns.Upper)
	reserve(f.room.Rows, &rows.Lower, &rows.Upper)
	reserveSparse(&rows.Sparse, f.room.Rows, f.room.Nonzeros)
}

func reserveSparse(s *backend.Sparse, vectors, entries int) {
	reserve(vectors, &s.End)
	reserve(entries, &s.Index)
	reserve(entries, &s.Value)
}

// reserve moves each list to memory for so many entries.
func reserve[T any](entries int, lists ...*[]T) {
	const most = 1 << 26 // An estimate can be far too large.
	for _, list := range lists {
		*list = append(make([]T, 0, min(entries, most)), *list...)
	}
}

// EdgeColumns returns the column z of each of the problem's pairs, or −1 if it has none. LPM and Star have none.
func (f *Form) EdgeColumns() []int32 {
	columns := slices.Repeat([]int32{none}, len(f.problem.Pairs))
	for _, block := range f.blocks {
		columns[block.index] = block.z
	}
	return columns
}

// Edges returns those of EdgeColumns that exist.
func (f *Form) Edges() []int32 {
	return slices.DeleteFunc(f.EdgeColumns(), func(column int32) bool { return column == none })
}

// marginal returns node i's part of a vector that has an entry for each column.
func (f *Form) marginal(x []float64, i int) []float64 { return x[f.first[i]:f.first[i+1]] }

// Bound returns the lower bound that any row duals prove, whether or not they are optimal: the least of the Lagrangian
// over the unit box. A QP is first replaced by its tangent at x, which may be any point; other forms ignore x.
func (f *Form) Bound(x, duals []float64) float64 {
	boxed := f.Program.Tangent(x, nil)
	boxed.Upper = slices.Clone(boxed.Upper)
	for column, upper := range boxed.Upper {
		boxed.Upper[column] = min(upper, 1)
	}
	bound, _ := boxed.DualBound(duals, 0, nil)
	return bound
}
