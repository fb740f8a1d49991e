package formulation

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"mrfopt/backend"
	"mrfopt/internal/costs/condition"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/memory"
	"mrfopt/mrf"
)

// estimate returns at least the size of the program, in time linear in the problem.
func (b builder) estimate(p *mrf.Problem) mrf.Size {
	size, constrained := nodesSize(p).Plus(constraintsSize(p)), constrainedPairs(p)
	for _, term := range factor.Terms(p) {
		size = size.Plus(term.LinearSize())
	}
	shapes := map[*mrf.Table]tableShape{}
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if pair.Fixed {
			continue
		}
		shape, seen := shapes[pair.Cost.Table]
		if !seen {
			shape = shapeOf(pair.Cost.Table)
			shapes[pair.Cost.Table] = shape
		}
		if pair.Cost.Weight < 0 {
			shape.negative, shape.positive = shape.positive, shape.negative
		}
		shape.anyMayBeNeeded = pair.Required || pair.Ports[0] != mrf.DefaultPort || constrained[e]
		size = size.Plus(b.pair(shape))
	}
	return size
}

// nodesSize covers the labels, and their degree rows and δ at every port.
func nodesSize(p *mrf.Problem) mrf.Size {
	size := mrf.Size{Rows: len(p.Unary)}
	for _, costs := range p.Unary {
		size = size.Plus(mrf.Size{Columns: len(costs), Rows: len(costs), Nonzeros: 2 * len(costs)})
	}
	for k, pairs := range pairsAtPorts(p)[1:] {
		port := &p.Ports[k]
		for i, count := range pairs {
			labels, degrees := len(p.Unary[i]), min(count, port.Limit(i))
			size = size.Plus(mrf.Size{Columns: labels * degrees, Rows: 2 * labels, Nonzeros: 2 * labels * (1 + degrees)})
		}
	}
	return size
}

// tableShape is the size of a pair's table, and how many of its weighted entries may be of each kind.
type tableShape struct {
	rows, cols int
	// The positive entries include the forbidden ones.
	negative, positive, forbidden int
	// anyMayBeNeeded says that an edge of positive cost can be needed.
	anyMayBeNeeded bool
}

func shapeOf(table *mrf.Table) tableShape {
	shape := tableShape{rows: table.Rows, cols: table.Cols}
	for _, cost := range table.Cost {
		switch {
		case cost < 0:
			shape.negative++
		case math.IsInf(cost, 1):
			shape.forbidden++
			fallthrough
		case cost > 0:
			shape.positive++
		}
	}
	return shape
}

func (t tableShape) entries() int { return t.rows * t.cols }

// ErrTooLarge is wrapped by the refusal of a program that would pass a memory limit.
var ErrTooLarge = memory.ErrTooLarge

// Check refuses, without building it, a program that would take more than limit bytes to solve, or that cannot
// express the problem.
func Check(p *mrf.Problem, kind Kind, limit int64) error {
	// A MIP solver keeps copies, cuts and subproblems. Its tree is not counted.
	copies := cmp.Or(map[Kind]float64{MILP: 2.5, MILPLiteral: 2}[kind], 1)
	return check(p, kind, limit, func(size mrf.Size) int64 { return int64(copies * float64(Memory(size))) })
}

// CheckBuild is Check for a program that is only to be built and written to a file.
func CheckBuild(p *mrf.Problem, kind Kind, limit int64) error {
	const perColumn, perRow, perNonzero = 120, 40, 40
	return check(p, kind, limit, func(size mrf.Size) int64 {
		return perColumn*int64(size.Columns) + perRow*int64(size.Rows) + perNonzero*int64(size.Nonzeros)
	})
}

func check(p *mrf.Problem, kind Kind, limit int64, bytes func(mrf.Size) int64) error {
	p = condition.PlainDegrees(p)
	b, err := kind.builder(p)
	if err != nil {
		return err
	}
	size := b.estimate(p)
	if bytes(size) > limit && len(p.Ports) > 0 { // Degree costs rule out much that the estimate allows for.
		size = countStars(p, kind, 1+size.Columns/countedColumns)
	}
	what := fmt.Sprintf("%s, with about %d columns and %d rows,", kind, size.Columns, size.Rows)
	if _, err = memory.Take(limit, bytes(size), what); err == nil && size.Nonzeros > math.MaxInt32 {
		err = fmt.Errorf("%w: %s has more entries than a backend can index", ErrTooLarge, what)
	}
	return err
}

// countedColumns is about the most columns that countStars makes. Beyond that, it samples the pairs.
const countedColumns = 1 << 20

// countStars returns the size of Star or MILP, from every stride-th pair. It runs their builder, but keeps only the
// rows and columns of one node or pair at a time.
func countStars(p *mrf.Problem, kind Kind, stride int) (size mrf.Size) {
	ctx, b := context.Background(), &starBuilder{Form: &Form{problem: p, constrained: constrainedPairs(p)}}
	tally := func(times int) {
		rows, columns := &b.Program.Rows, &b.columns
		size = size.Plus(mrf.Size{Columns: times * columns.Len(), Rows: times * rows.Len(), Nonzeros: times * (len(rows.Index) + len(columns.Index))})
		*rows, *columns, b.blocks = backend.Rows{}, backend.Columns{}, nil
	}
	b.afterNode = func() { tally(1) }
	b.addNodes(ctx, func(term *factor.Term) {
		if !b.addExclusion(term) {
			size = size.Plus(term.LinearSize())
		}
	})
	size = constraintsSize(p).Plus(size)
	size.Columns += b.common
	tally(1)
	b.addPorts(ctx)
	for e := 0; e < len(p.Pairs); e += stride {
		if p.Pairs[e].Fixed {
			continue
		}
		b.addPair(e)
		if kind == MILP {
			size = size.Plus(mrf.Size{Columns: stride, Rows: stride, Nonzeros: stride * (1 + b.columns.Len())})
		}
		tally(stride)
	}
	return size
}

// Memory returns about the most bytes that building a program of this size and solving it as an LP or a QP takes.
// The constants are fitted to the peak resident memory of the formulations, at 10⁵ to 10⁶ columns.
func Memory(size mrf.Size) int64 {
	const perColumn, perRow, perNonzero = 600, 600, 120
	return perColumn*int64(size.Columns) + perRow*int64(size.Rows) + perNonzero*int64(size.Nonzeros)
}
