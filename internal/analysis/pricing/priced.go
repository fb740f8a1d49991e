package pricing

import (
	"math"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/mrf"
)

// rounding bounds the error of a row's sum, relative to the sizes of its coefficients. It covers what Constraint.Sum forgives.
const rounding = 10 * mrf.RowRounding

// Priced returns the problem without its constraints, and with λ'Ax added to its costs. The energy of an answer that
// meets the constraints is at least its energy there plus the constant, which is −λ'b less an allowance for rounding.
func (m *Master) Priced(multipliers []float64) (priced *mrf.Problem, constant float64) {
	p, q := m.problem, *m.problem
	q.Constraints, q.Unary = nil, slices.Clone(p.Unary)
	var costs buffer.Arena[float64]
	var prices []float64 // of the pairs
	for k, c := range p.Constraints {
		lambda, side := multipliers[k], m.rows[k].high
		if lambda < 0 {
			side = m.rows[k].low
		}
		if lambda == 0 || math.IsInf(side, 0) {
			continue
		}
		constant -= lambda*side + rounding*math.Abs(lambda)*m.rows[k].reach
		for _, term := range c.Labels {
			i := term.Node
			if &q.Unary[i][0] == &p.Unary[i][0] {
				q.Unary[i] = costs.Clone(p.Unary[i])
			}
			q.Unary[i][term.Label] += lambda * term.Coefficient
		}
		if prices == nil && len(c.Edges) > 0 {
			prices, q.Pairs = make([]float64, len(p.Pairs)), slices.Clone(p.Pairs)
		}
		for _, term := range c.Edges {
			prices[term.Pair] += lambda * term.Coefficient
		}
	}
	shared := map[pricedCost]*mrf.Table{}
	for e, price := range prices {
		if price != 0 {
			q.Pairs[e].Cost = plus(p.Pairs[e].Cost, price, shared)
		}
	}
	return &q, constant
}

type pricedCost struct {
	cost  mrf.Weighted
	price float64
}

// plus adds a price to every entry. A table whose entries are all 1, as links mostly have, needs no copy. The copies of
// others are kept in shared.
func plus(cost mrf.Weighted, price float64, shared map[pricedCost]*mrf.Table) mrf.Weighted {
	table := cost.Table
	if !slices.ContainsFunc(table.Cost, func(x float64) bool { return x != 1 }) {
		return table.Times(cost.Weight + price)
	}
	key := pricedCost{cost, price}
	if shared[key] == nil {
		shared[key] = mrf.NewTable("", table.Rows, table.Cols, func(a, b int) float64 { return cost.At(a, b) + price })
	}
	return shared[key].Times(1)
}
