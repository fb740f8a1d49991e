package assignment

import (
	"math"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/mrf"
)

// sumTolerance is the share of a table's size by which it may differ from a sum, having been rounded.
const sumTolerance = 1e-13

// linkCosts splits the cost of each link into a number and a term for each end: θ_e(a,b) ≥ c_e + u_v(a) + u_w(b).
// The terms belong to the vertices, so a node pays them as degree costs. The model is exact where this is an equation.
type linkCosts struct {
	// terms has u, with an entry for each label of each vertex, from first[v]. It is nil if every table is constant.
	terms []float64
	first []int
	// usable, which stands like terms, marks the labels under which a vertex may have a link.
	usable []bool
	// linked counts the links that each vertex has had.
	linked []int32
	// deviation limits how far the links that count as sums lie from those, all together.
	deviation float64
	// excess is how far each row and each column of the present table lies above its least cost.
	excess [2][]float64
}

// isSum reports whether the first two rows and columns of a table are a sum of one term for each, or forbid something.
func isSum(t *mrf.Table) bool {
	if t.Rows < 2 || t.Cols < 2 {
		return true
	}
	x, y := t.Cost[0]+t.Cost[t.Cols+1], t.Cost[1]+t.Cost[t.Cols]
	return x == y || math.Abs(x-y) <= sumTolerance*(math.Abs(t.Cost[0])+math.Abs(t.Cost[1])+math.Abs(t.Cost[t.Cols]))
}

// allConstant reports whether no optional pair's cost depends on the labels.
func allConstant(pairs []mrf.Pair) bool {
	var last *mrf.Table
	for e := range pairs {
		if table := pairs[e].Cost.Table; table != last && !pairs[e].Fixed {
			if slices.ContainsFunc(table.Cost, func(cost float64) bool { return cost != table.Cost[0] }) {
				return false
			}
			last = table
		}
	}
	return true
}

// prepare makes room for the terms, if any table has some.
func (l *linkCosts) prepare(m *model) {
	if allConstant(m.problem.Pairs) {
		return
	}
	vertices := m.graph.Vertices()
	l.first, l.linked = make([]int, vertices+1), make([]int32, vertices)
	for v := range vertices {
		i, required := int(v/2), int(m.requiredAt(v))
		for a, cost := range m.problem.Unary[i] {
			usable := false
			for d := max(required, 1); d < required+len(m.graph.DegreeCosts(v)) && !usable; d++ {
				usable = cost+m.sides.port(v).At(i, a, d) < inf
			}
			l.usable = append(l.usable, usable)
		}
		l.first[v+1] = len(l.usable)
	}
	l.terms = make([]float64, len(l.usable))
}

// termsAt returns u_v.
func (l *linkCosts) termsAt(v int32) []float64 { return l.terms[l.first[v]:l.first[v+1]] }

// termCost returns what vertex v pays in terms for some links under label a.
func (l *linkCosts) termCost(v int32, a int, links int32) float64 {
	if l.terms == nil || links == 0 {
		return 0
	}
	return float64(links) * l.terms[l.first[v]+a]
}

// split returns c_e for a link between two vertices, and lowers their terms to its own. It reports whether the link is
// such a sum, with the terms of the earlier links there.
func (l *linkCosts) split(cost mrf.Weighted, from, to int32) (least float64, exact bool) {
	if l.terms == nil {
		return cost.At(0, 0), true
	}
	rows, cols := l.usable[l.first[from]:l.first[from+1]], l.usable[l.first[to]:l.first[to+1]]
	least = l.measure(cost, rows, cols)
	if least == inf {
		return inf, true
	}
	over, under, size := l.deviations(cost, least, rows, cols)
	exact = max(over, under) <= sumTolerance*size
	if !exact { // Each end answers for half of what it knows.
		over = 0
		for _, excess := range l.excess {
			for a := range excess {
				excess[a] /= 2
			}
		}
	}
	apart := max(l.lower(from, l.excess[0]), l.lower(to, l.excess[1]))
	exact = exact && apart <= sumTolerance*size
	if exact { // Lowering a term changes every link of its vertex.
		l.deviation += over + under + apart*float64(l.linked[from]+l.linked[to])
	}
	return least - over, exact
}

// deviations returns the most by which the least cost and the excess together lie over an entry, and under one.
// size is that of the largest finite entry.
func (l *linkCosts) deviations(cost mrf.Weighted, least float64, rows, cols []bool) (over, under, size float64) {
	for a := range rows {
		for b := 0; b < len(cols) && rows[a]; b++ {
			entry, sum := cost.At(a, b), least+l.excess[0][a]+l.excess[1][b]
			if cols[b] && entry != sum {
				over, under = max(over, sum-entry), max(under, entry-sum)
			}
			if cols[b] && entry < inf {
				size = max(size, math.Abs(entry))
			}
		}
	}
	return over, under, size
}

// measure returns a table's least cost under the usable labels, and sets the excess.
func (l *linkCosts) measure(cost mrf.Weighted, rows, cols []bool) (least float64) {
	for side, usable := range [2][]bool{rows, cols} {
		l.excess[side] = buffer.Resized(l.excess[side], len(usable))
		fill(l.excess[side], inf)
	}
	for a := range rows {
		for b := 0; b < len(cols) && rows[a]; b++ {
			if cols[b] {
				entry := cost.At(a, b)
				l.excess[0][a], l.excess[1][b] = lesser(l.excess[0][a], entry), lesser(l.excess[1][b], entry)
			}
		}
	}
	least = slices.Min(l.excess[0])
	for _, excess := range l.excess {
		for a := range excess {
			excess[a] -= least
		}
	}
	return least
}

// lower brings the terms of a vertex down to those of a link, and returns the most by which they differed.
func (l *linkCosts) lower(v int32, excess []float64) (apart float64) {
	terms := l.termsAt(v)
	if l.linked[v] == 0 {
		copy(terms, excess)
	}
	l.linked[v]++
	for a, term := range terms {
		if term != excess[a] {
			terms[a], apart = min(term, excess[a]), max(apart, math.Abs(term-excess[a]))
		}
	}
	return apart
}

// lesser is min for numbers that are not NaN, and faster.
func lesser(x, y float64) float64 {
	if y < x {
		return y
	}
	return x
}

func fill(values []float64, value float64) {
	for k := range values {
		values[k] = value
	}
}
