package condition

import (
	"slices"

	"mrfopt/internal/costs/memo"
	"mrfopt/mrf"
)

// term is the costs of a node, a pair or a factor, or of a node at a port. A Pⁿ Potts factor has its uniform costs
// and then its mixed one.
type term struct {
	costs  []float64
	weight float64
	// pair is the term's pair in the problem being built, or nil.
	pair *mrf.Pair
}

// optional reports whether an answer may leave the term out.
func (t term) optional() bool { return t.pair != nil && !t.pair.Fixed && !t.pair.Required }

// rewritten returns a copy of p in which change has replaced each term's costs and weight. It may also edit the pair.
// Terms that come back with the same slice of costs share a table.
func rewritten(p *mrf.Problem, change func(term) term) *mrf.Problem {
	q := *p
	q.Unary, q.Pairs, q.Factors = slices.Clone(p.Unary), slices.Clone(p.Pairs), slices.Clone(p.Factors)
	for i, costs := range q.Unary {
		q.Unary[i] = change(term{costs: costs, weight: 1}).costs
	}
	tables := map[*float64]*mrf.Table{}
	for e := range q.Pairs {
		pair := &q.Pairs[e]
		table := pair.Cost.Table
		changed := change(term{table.Cost, pair.Cost.Weight, pair})
		first := &changed.costs[0]
		if first != &table.Cost[0] {
			if tables[first] == nil || tables[first].Rows != table.Rows {
				tables[first] = &mrf.Table{Rows: table.Rows, Cols: table.Cols, Cost: changed.costs}
			}
			table = tables[first]
		}
		pair.Cost = table.Times(changed.weight)
	}
	for k := range q.Factors {
		f := &q.Factors[k]
		if f.Potts == nil {
			f.Cost = change(term{costs: f.Cost, weight: 1}).costs
			continue
		}
		labels := len(f.Potts.Uniform)
		costs := change(term{costs: append(slices.Clone(f.Potts.Uniform), f.Potts.Mixed), weight: 1}).costs
		f.Potts = &mrf.Potts{Uniform: costs[:labels], Mixed: costs[labels]}
	}
	q.Ports = slices.Clone(p.Ports)
	for k := range q.Ports {
		rewritePort(p, &q.Ports[k], change)
	}
	return &q
}

// mapped returns the costs with f applied to each finite one.
func mapped(costs []float64, f func(float64) float64) []float64 {
	out := slices.Clone(costs)
	for k, cost := range out {
		if cost < inf {
			out[k] = f(cost)
		}
	}
	return out
}

// table is a list of costs, with the rewritten forms of it that terms share.
type table struct {
	costs []float64
	// sorted has the distinct finite costs in rising order.
	sorted []float64
	// variants has each form under two numbers that its maker chooses.
	variants map[[2]float64][]float64
}

// tables finds the table of a term.
type tables struct{ memo.ByTable[*table] }

func (all *tables) of(costs []float64) *table {
	return all.Get(costs, func(costs []float64) *table {
		sorted := slices.Compact(slices.Sorted(slices.Values(costs)))
		return &table{costs: costs, sorted: slices.DeleteFunc(sorted, func(cost float64) bool { return cost == inf })}
	})
}

// variant returns the costs with f applied. The key must determine f's values on them.
func (t *table) variant(key [2]float64, f func(float64) float64) []float64 {
	if t.variants == nil {
		t.variants = map[[2]float64][]float64{}
	}
	if t.variants[key] == nil {
		t.variants[key] = mapped(t.costs, f)
	}
	return t.variants[key]
}

// extent returns the least and the greatest finite cost under a weight. Both are 0 if there is none.
func (t *table) extent(weight float64) (low, high float64) {
	if len(t.sorted) == 0 {
		return 0, 0
	}
	x, y := weight*t.sorted[0], weight*t.sorted[len(t.sorted)-1]
	return min(x, y), max(x, y)
}

// magnitude returns the greatest size of a finite cost under a weight.
func (t *table) magnitude(weight float64) float64 {
	low, high := t.extent(weight)
	return max(-low, high)
}

// forbidAbove returns the term with +Inf for each weighted cost that exceeds base by more than limit, and the least
// such excess, or +Inf. The weight that it returns is not negative, as a table with +Inf requires.
func (t *table) forbidAbove(original term, base, limit float64) (changed term, leastExcess float64) {
	weight, sign := original.weight, 1.0
	if weight < 0 {
		sign = -1
	}
	nth := func(k int) float64 { // the costs in rising order of their weighted values
		if sign < 0 {
			k = len(t.sorted) - 1 - k
		}
		return t.sorted[k]
	}
	kept := len(t.sorted)
	for kept > 0 && weight*nth(kept-1)-base > limit {
		kept--
	}
	if kept == len(t.sorted) {
		return original, inf
	}
	first := sign * nth(kept)
	costs := t.variant([2]float64{sign, first}, func(cost float64) float64 {
		if sign*cost >= first {
			return inf
		}
		return sign * cost
	})
	return term{costs, sign * weight, original.pair}, weight*nth(kept) - base
}
