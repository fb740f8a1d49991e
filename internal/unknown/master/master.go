// Package master solves the star LP on a backend, by column generation and cutting planes.
//
// The columns are μ_i(a), those of the terms, and λ_e(a,b), which takes edge e under two labels. The rows are
//
//	Σ_a μ_i(a) = 1                  a node row
//	Σ_b λ_e(a,b) ≤ μ_i(a)           a pair row
//	Σ_e Σ_b λ_e(a,b) ≤ h μ_i(a)     a star row, for each label of each port
//
// A star row is an equation if the label demands exactly h edges. If its degree costs are not linear from degree 0, it
// gets a column δ(d) for each degree, with Σ δ(d) = μ_i(a) and Σ λ = Σ d δ(d).
//
// Where μ_i(a) is 1, the bound λ ≤ 1 does the pair row's work at no cost to the simplex method, so a pair row stays out
// of the program until a point violates it. The backend only suggests multipliers: every bound is that of star.Dual.
package master

import (
	"context"
	"fmt"
	"math"

	"mrfopt/backend"
	"mrfopt/internal/costs/scale"
	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// none stands for a missing row.
const none = -1

var inf = math.Inf(1)

// Integral is the distance from 0 or 1 within which a value counts as whole.
const Integral = 1e-6

// Fractional reports whether a value is not whole.
func Fractional(value float64) bool { return value > Integral && value < 1-Integral }

// LP is the restricted master problem of a dual. It takes over the dual's multipliers and cuts, and follows its bans.
type LP struct {
	// X is the optimal point of the last Solve, or nil if it gave none. It starts with a μ for each slot.
	X []float64

	dual    *star.Dual
	session backend.Session
	unit    scale.Unit
	// penalty, in the unit, is the cost of leaving a node without a label or a forced edge unchosen. Allowing that keeps
	// the program feasible whatever columns it has, so that its duals can show which are missing or that none would help.
	penalty float64
	// degenerate says that the optimum is likely to be very fractional, so that an interior-point method is the faster.
	degenerate bool

	// stars has the star row of each label of each port, and termRows the first row of each term.
	stars    []starRow
	termRows []int32
	// pairs has the pair rows, in the program or not. pairAt is parallel to dual.G and indexes it.
	pairs  []pairRow
	pairAt []int32
	// columns describes the λ, which come last, from firstColumn on.
	columns     []column
	present     map[columnKey]bool
	firstColumn int32
	// upper has the session's upper bound on each column.
	upper          []float64
	rows, nonzeros int

	cuts      cutPool
	shortlist *star.Shortlist
}

// starRow is the star row of one label of one port.
type starRow struct {
	// position is the row's place in the program, or none until it has a column.
	position int32
	// most is the label's greatest degree.
	most int32
	// slope is what each edge adds to a linear degree cost. It is part of the cost of each λ in the row.
	slope float64
	// equation says that the row's dual may have either sign.
	equation bool
}

// pairRow is the pair row of one label at one end of an edge.
type pairRow struct{ slot, position int32 }

// column is a λ.
type column struct {
	columnKey
	// slots has its two labels, and pairs its pair rows. A label that allows only one edge needs none.
	slots, pairs [2]int32
	forced       bool
}

type columnKey struct {
	edge   int32
	labels [2]uint16
}

// Open starts the LP on the given columns, and on cuts from another LP of the model or from an Archive.
func Open(ctx context.Context, solver backend.Backend, dual *star.Dual, columns []star.Column, cuts []*Cut) (*LP, error) {
	lp := &LP{dual: dual, unit: dual.Unit(), present: make(map[columnKey]bool, len(columns)), shortlist: star.NewShortlist(dual.Model)}
	floor, ceiling := dual.EnergyRange()
	lp.penalty = lp.unit.Down(4*(ceiling-floor)) + 1
	lp.degenerate = hasLooseLimits(dual.Model)
	lp.cuts.init(dual.Model)
	program := lp.baseProgram()
	rows, added := lp.extend(columns)
	program.AddRows(rows)
	program.AddColumns(added)
	program.AddRows(lp.cutRows(remade(cuts, lp.newCut)))
	var err error
	lp.session, err = solver.Open(ctx, program)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", solver.Name(), err)
	}
	return lp, nil
}

// hasLooseLimits reports whether most ports take many edges at no cost. The star LP is then highly fractional.
func hasLooseLimits(m *star.Model) bool {
	const looseLimit = 4
	loose := 0
	for q := range m.Ports {
		if m.Ports[q].Plain() && m.Ports[q].Limit >= looseLimit {
			loose++
		}
	}
	return 2*loose > len(m.Ports)
}

// Close frees the backend's session.
func (lp *LP) Close() error { return lp.session.Close() }

// Size returns the program's size. Its non-zeros leave out the cuts'.
func (lp *LP) Size() mrf.Size {
	return mrf.Size{Columns: len(lp.upper), Rows: lp.rows, Nonzeros: lp.nonzeros}
}

// Unit returns the scale of the program's costs.
func (lp *LP) Unit() scale.Unit { return lp.unit }

// Columns returns the λ of the program that the dual has not banned.
func (lp *LP) Columns() []star.Column {
	var columns []star.Column
	for k := range lp.columns {
		if c := &lp.columns[k]; lp.allows(c) {
			columns = append(columns, star.Column{Edge: c.edge, Labels: c.labels})
		}
	}
	return columns
}

func (lp *LP) allows(c *column) bool {
	return lp.dual.State[c.edge] != star.Off && lp.dual.Cost[c.slots[0]]+lp.dual.Cost[c.slots[1]] < inf
}

// EdgeValues returns the edges that the last point uses, and for each its z: the sum of its λ.
func (lp *LP) EdgeValues() (edges []int32, values []float64) {
	position := map[int32]int{}
	for k, value := range lp.X[lp.firstColumn:] {
		if value <= Integral {
			continue
		}
		e := lp.columns[k].edge
		if _, seen := position[e]; !seen {
			position[e], edges, values = len(edges), append(edges, e), append(values, 0)
		}
		values[position[e]] += value
	}
	return edges, values
}

// The work of a solve for each entry of the program, and that of a pivot, in the unit of star.Dual.Work.
const entryWork, pivotWork = 40, 5000

// EstimateWork returns about the work of a model's first LP. Its pivots grow with the square of the degrees.
func EstimateWork(m *star.Model) (work int64) {
	for _, port := range m.Ports {
		work += pivotWork * int64(m.Labels(port.Node)) * int64(port.Limit) * int64(port.Limit)
	}
	return work
}

// EstimateSize returns about the size to which the program of a model grows, if it starts with that many λ.
func EstimateSize(m *star.Model, firstColumns int) mrf.Size {
	const growth = 3
	lambdas := growth * firstColumns
	size := mrf.Size{Columns: len(m.Unary) + lambdas, Rows: m.PortSlots() + lambdas, Nonzeros: 2*m.PortSlots() + 4*lambdas}
	for t := range m.Terms {
		if term := &m.Terms[t]; term.Rivals == nil {
			size = size.Plus(term.LinearSize())
		} else {
			size = size.Plus(mrf.Size{Rows: 1, Nonzeros: term.Offset(len(term.Scope))})
		}
	}
	return size
}
