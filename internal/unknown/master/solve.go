package master

import (
	"context"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/unknown/star"
)

// All three are in the program's unit.
const (
	// pricingTolerance is how negative a reduced cost must be for its column to be added.
	pricingTolerance = 1e-8
	// cutoffMargin makes the backend go a little past the cutoff, so that the bound computed in Go passes it too.
	cutoffMargin = 1e-6
	// largestDual keeps rounding error out of the bound. Larger duals, and NaN, count as 0.
	largestDual = 1e9
)

// Bounds is what a Solve proved.
type Bounds struct {
	// Best is the best bound that it saw. Last is the bound at the multipliers that the dual is left with.
	Best, Last float64
	// Value is the objective of the last point, if there is one.
	Value float64
	// Complete says that the point is optimal for the whole star LP, with the present cuts.
	Complete bool
}

// Solve adds violated pair rows and columns until none is missing, the bound reaches cutoff or ctx ends.
//
// Each call of the backend has a fixed cost, so with a positive slack it stops sooner: at a fractional point whose value
// is within slack of the bound. What that point shows to be missing is added, for the next Solve.
func (lp *LP) Solve(ctx context.Context, cutoff, slack float64) (Bounds, error) {
	bounds := Bounds{Best: -inf, Last: -inf}
	lp.X = nil
	rewards, err := lp.followBans()
	if err != nil {
		return bounds, err
	}
	limits := backend.Limits{Degenerate: lp.degenerate}
	if cutoff < inf {
		limits.Cutoff = new(cutoff/float64(lp.unit) - rewards + cutoffMargin)
	}
	for {
		solution, err := lp.session.Solve(ctx, limits)
		lp.dual.Work.Add(entryWork*int64(lp.rows+len(lp.upper)+lp.nonzeros) + pivotWork*int64(solution.Pivots))
		if err != nil {
			return bounds, err
		}
		cutOff := solution.Stop == backend.CutOff && limits.Cutoff != nil
		if len(solution.Duals) != lp.rows {
			if !cutOff {
				return bounds, nil
			}
			limits.Cutoff = nil
			continue
		}
		lp.readDuals(solution.Duals)
		bounds.Last = lp.dual.Bound(ctx, 0, lp.offerIfViolated)
		bounds.Best = max(bounds.Best, bounds.Last)
		wanted := lp.shortlist.Take()
		if bounds.Best >= cutoff || ctx.Err() != nil {
			return bounds, nil //nolint:nilerr // The end of the context is no error.
		}
		if len(solution.X) != len(lp.upper) {
			solution.X = nil
		}
		bounds.Value = lp.unit.Up(solution.Objective + rewards)
		optimum := append([]float64(nil), solution.X...) // A change to the session ends the life of its solution.
		grown, err := lp.grow(optimum, wanted)
		switch {
		case err != nil:
			return bounds, err
		case grown && solution.Stop == backend.Optimal && math.Abs(bounds.Value-bounds.Last) < slack && slices.ContainsFunc(optimum, Fractional):
			lp.X = append(optimum, make([]float64, len(lp.upper)-len(optimum))...) //nolint:gocritic // The copy is ours.
			return bounds, nil
		case grown:
		case cutOff: // The backend's claim did not hold up.
			limits.Cutoff = nil
		case solution.Stop == backend.Optimal:
			lp.X, bounds.Complete = optimum, true
			return bounds, nil
		default:
			return bounds, nil
		}
	}
}

func (lp *LP) offerIfViolated(c star.Column) {
	if c.Reduced < -lp.unit.Up(pricingTolerance) && !lp.present[columnKey{c.Edge, c.Labels}] {
		lp.shortlist.Offer(c)
	}
}

// grow appends the pair rows that x violates and the wanted columns, and reports whether there were any. x may be nil.
func (lp *LP) grow(x []float64, wanted []star.Column) (bool, error) {
	grown := false
	if x != nil {
		if rows := lp.violatedPairRows(x); rows.Len() > 0 {
			if err := lp.session.AddRows(rows); err != nil {
				return false, err
			}
			grown = true
		}
	}
	rows, columns := lp.extend(wanted)
	if columns.Len() == 0 {
		return grown, nil
	}
	if err := lp.session.AddRows(rows); err != nil {
		return false, err
	}
	return true, lp.session.AddColumns(columns)
}

// readDuals sets the dual's multipliers from the program's. g_ei(a) is the slope of the star row plus the prices of
// the star row and the pair row. Any values give a valid bound.
func (lp *LP) readDuals(duals []float64) {
	d := lp.dual
	price := func(position int32) float64 {
		if position == none || !(math.Abs(duals[position]) < largestDual) {
			return 0
		}
		return -lp.unit.Up(duals[position])
	}
	starMultipliers := make([]float64, len(lp.stars))
	for slot, own := range lp.stars {
		starMultipliers[slot] = price(own.position)
		if !own.equation {
			starMultipliers[slot] = own.slope + max(starMultipliers[slot], 0)
		}
	}
	for e := range int32(len(d.Edges)) {
		if !d.IsActive(e) {
			continue
		}
		for side, q := range d.Edges[e].Port {
			port := &d.Ports[q]
			copy(d.G[d.Place(e, side):], starMultipliers[port.Slot:][:d.Labels(port.Node)])
		}
	}
	for place, r := range lp.pairAt {
		if r != none {
			d.G[place] += max(price(lp.pairs[r].position), 0)
		}
	}
	for t, position := range lp.termRows {
		term, phi := &d.Terms[t], d.Phi[d.TermPlace[t]:d.TermPlace[t+1]]
		if term.Rivals == nil {
			for k := range phi {
				phi[k] = price(position + int32(k))
			}
			continue
		}
		clear(phi)
		for k, size := range term.Sizes {
			for a := range size {
				if term.IsRival(k, a) {
					phi[a] = -max(price(position), 0)
				}
			}
			phi = phi[size:]
		}
	}
	d.Cuts = lp.cuts.setPrices(price)
}
