package condition

import (
	"maps"
	"math"
	"slices"

	"mrfopt/internal/costs/exactsum"
	"mrfopt/mrf"
)

// unit is a size of which the largest costs are nearly whole multiples. Write each cost as k × size + remainder.
// If the remainders of any answer sum to less than size/8 in magnitude, answers are ordered by their sum of k first and
// by their remainders second. Any unit that outweighs the remainders as much gives the same order.
type unit struct {
	size, shrunk float64
	// reach bounds the magnitude of the sum of an answer's remainders, once the smaller units have been shrunk.
	reach float64
}

const (
	// mostUnits limits the levels of the order. Each multiplies the largest cost by about the number of terms.
	mostUnits = 6
	// mostCopies limits the costs in the tables that shrinking writes out with their weights applied.
	mostCopies = 1 << 25
)

// split returns the multiple of the unit nearest to cost, and the exact remainder.
func (u unit) split(cost float64) (multiple, remainder float64) {
	multiple = math.Round(cost / u.size)
	return multiple, math.FMA(-multiple, u.size, cost)
}

// remainder returns what is left of a cost after all the units.
func remainder(units []unit, cost float64) float64 {
	for _, u := range units {
		_, cost = u.split(cost)
	}
	return cost
}

// shrunk returns the cost with each unit replaced.
func shrunk(units []unit, cost float64) float64 {
	if len(units) == 0 {
		return cost
	}
	multiple, rest := units[0].split(cost)
	return multiple*units[0].shrunk + shrunk(units[1:], rest)
}

// expand adds sign times the original of an energy or bound to sum. The order of values is kept.
func (c *Problem) expand(value, sign float64, sum *exactsum.Sum) {
	for _, u := range c.units {
		multiple := math.Round(value / u.shrunk)
		value = min(value-multiple*u.shrunk, u.reach)
		product := multiple * u.size
		sum.Add(sign * product)
		sum.Add(sign * math.FMA(multiple, u.size, -product))
	}
	sum.Add(sign * value)
}

// shrink finds the units, from the largest down, and replaces them, from the smallest up.
func (c *Problem) shrink() {
	huge, ok := hugeTablesOf(c.Problem, c.Stakes.Ceiling)
	if !ok {
		return
	}
	var units []unit
	for len(units) < mostUnits {
		size := commonUnit(huge.sizesLeftBy(units))
		units = append(units, unit{size: size})
		if size == 0 || 8*huge.reach(func(cost float64) float64 { return remainder(units, cost) }) >= size {
			units = units[:len(units)-1]
			break
		}
	}
	for k := len(units) - 1; k >= 0; k-- {
		units[k].reach = huge.reach(func(cost float64) float64 { return shrunk(units[k+1:], remainder(units[:k+1], cost)) })
		_, exponent := math.Frexp(4 * max(units[k].reach, c.Stakes.Ceiling))
		units[k].shrunk = math.Ldexp(1, exponent)
	}
	if len(units) == 0 || units[0].shrunk >= units[0].size {
		return
	}
	replace := func(cost float64) float64 { return shrunk(units, cost) }
	for _, t := range huge.tables {
		copy(t.costs, mapped(t.costs, replace))
	}
	for _, f := range huge.problem.Factors {
		if f.Potts != nil && f.Potts.Mixed < inf { // it is held by value, not in the table
			f.Potts.Mixed = replace(f.Potts.Mixed)
		}
	}
	c.Problem, c.units = huge.problem, units
}

// commonUnit returns a size of which the largest of the sizes, and the others of its tier, are nearly whole
// multiples. It runs Euclid's algorithm, and returns 0 if there are no sizes.
func commonUnit(sizes []float64) float64 {
	if len(sizes) == 0 {
		return 0
	}
	first := len(sizes) - 1
	for first > 0 && sizes[first] < tierRatio*sizes[first-1] {
		first--
	}
	common := sizes[first]
	for _, size := range sizes[first:] {
		for {
			rest := math.Abs(math.Remainder(size, common))
			if rest <= sizes[first]/tierRatio/4 { // It belongs well within the next tier.
				break
			}
			size, common = common, rest
		}
	}
	return common
}

// hugeTables is a copy of a problem in which the tables with a dominating cost are its own and have weight 1.
type hugeTables struct {
	problem *mrf.Problem
	ceiling float64
	tables  []usedTable
	// ordinary bounds the magnitude of what an answer pays in all other tables.
	ordinary float64
}

// usedTable is a table and the number of terms that have it.
type usedTable struct {
	costs []float64
	uses  float64
}

// hugeTablesOf returns false if the tables would be too large.
func hugeTablesOf(p *mrf.Problem, ceiling float64) (*hugeTables, bool) {
	type weighted struct {
		first  *float64
		length int
		weight float64
	}
	h := &hugeTables{ceiling: ceiling}
	var all tables
	index, copies := map[weighted]int{}, 0
	h.problem = rewritten(p, func(t term) term {
		size := all.of(t.costs).magnitude(t.weight)
		if size <= ceiling || copies > mostCopies {
			h.ordinary += size
			return t
		}
		key := weighted{&t.costs[0], len(t.costs), t.weight}
		k, known := index[key]
		if !known {
			k, index[key] = len(h.tables), len(h.tables)
			h.tables = append(h.tables, usedTable{costs: mapped(t.costs, func(cost float64) float64 { return t.weight * cost })})
			copies += len(t.costs)
		}
		h.tables[k].uses++
		return term{costs: h.tables[k].costs, weight: 1}
	})
	return h, copies <= mostCopies
}

// sizesLeftBy returns, in rising order, the distinct sizes of the remainders that still dominate.
func (h *hugeTables) sizesLeftBy(units []unit) []float64 {
	seen := map[float64]bool{}
	for _, t := range h.tables {
		for _, cost := range t.costs {
			size := math.Abs(remainder(units, cost))
			if cost < inf && size > h.ceiling {
				seen[size] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// reach bounds the magnitude of any answer's energy if f is applied to the costs of the huge tables.
func (h *hugeTables) reach(f func(float64) float64) float64 {
	total := h.ordinary
	for _, t := range h.tables {
		largest := 0.0
		for _, cost := range t.costs {
			if cost < inf {
				largest = max(largest, math.Abs(f(cost)))
			}
		}
		total += t.uses * largest
	}
	return total
}
