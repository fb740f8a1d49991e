package master

import (
	"context"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/star"
	"mrfopt/internal/zerohalf"
)

// cut is half the sum of some pair and star rows and an odd number of node rows, rounded down. These include the
// blossom inequalities of b-matching, and those of odd cycles whose edges want different labels. The rounding rule
// also gives the coefficient of any λ that is priced later.
type cut struct {
	rows []int32
	// slots and weights are the entries in μ.
	slots    []int32
	weights  []float64
	upper    float64
	position int32
	price    float64
	// idle counts the solves since the price was positive; shared is scratch for eachCut.
	idle, shared int
}

// cutPool holds the cuts in the program, in order of position, and implements star.Cuts.
type cutPool struct {
	cuts       []*cut
	constant   float64
	labelCosts []float64
	touched    []*cut
	// round varies the noise of the separation.
	round int32
}

// Constant implements star.Cuts.
func (p *cutPool) Constant() float64 { return p.constant }

// LabelCosts implements star.Cuts.
func (p *cutPool) LabelCosts() []float64 { return p.labelCosts }

// EdgeCost implements star.Cuts.
func (m *Master) EdgeCost(e int32, labels [2]uint16) float64 {
	cost := 0.0
	m.eachCut(m.rowsOf(e, labels), func(c *cut, coefficient float64) { cost += coefficient * c.price })
	return cost
}

// eachCut visits the cuts in which a λ with these rows has a coefficient: half their shared rows, rounded down.
func (m *Master) eachCut(rows [4]int32, visit func(c *cut, coefficient float64)) {
	m.touched = m.touched[:0]
	for _, r := range rows {
		if r == none {
			continue
		}
		for _, c := range m.rows[r].cuts {
			if c.shared++; c.shared == 1 {
				m.touched = append(m.touched, c)
			}
		}
	}
	for _, c := range m.touched {
		if c.shared > 1 {
			visit(c, float64(c.shared/2))
		}
		c.shared = 0
	}
}

func (m *Master) priceCuts(negatedDual func(position int32) float64) {
	m.dual.Cuts, m.constant = nil, 0
	m.labelCosts = append(m.labelCosts[:0], make([]float64, len(m.starRow))...)
	for _, c := range m.cuts {
		c.idle++
		if c.price = max(negatedDual(c.position), 0); c.price > 0 {
			m.dual.Cuts, c.idle = m, 0
			m.constant -= c.price * c.upper
			for k, slot := range c.slots {
				m.labelCosts[slot] += c.price * c.weights[k]
			}
		}
	}
}

// DropCuts forgets the cuts that have had no price in the last patience solves and are slack at x,
// and returns the rows to delete.
func (m *Master) DropCuts(patience int, x []float64) []int32 {
	activity := m.cutActivity(x)
	var dropped []int32
	m.cuts = slices.DeleteFunc(m.cuts, func(c *cut) bool {
		if c.idle < patience || activity[c] > c.upper-Integral && c.idle < 4*patience {
			return false
		}
		dropped = append(dropped, c.position)
		for _, r := range c.rows {
			m.rows[r].cuts = slices.DeleteFunc(m.rows[r].cuts, func(other *cut) bool { return other == c })
		}
		return true
	})
	moveUp := func(position *int32) {
		before, _ := slices.BinarySearch(dropped, *position)
		*position -= int32(before)
	}
	for r := range m.rows {
		moveUp(&m.rows[r].position)
	}
	for _, c := range m.cuts {
		moveUp(&c.position)
	}
	m.rowCount -= int32(len(dropped))
	return dropped
}

func (m *Master) cutActivity(x []float64) map[*cut]float64 {
	activity := make(map[*cut]float64, len(m.cuts))
	for _, c := range m.cuts {
		for k, slot := range c.slots {
			activity[c] += c.weights[k] * x[slot]
		}
	}
	for k, value := range x[m.firstLambda:] {
		if value > Integral {
			m.eachCut(m.columns[k].rows, func(c *cut, coefficient float64) { activity[c] += coefficient * value })
		}
	}
	return activity
}

// Separate returns up to limit cuts that the point x violates, as rows to append.
func (m *Master) Separate(ctx context.Context, x []float64, limit int) *backend.Rows {
	system := m.parity(x)
	m.round++
	priority := make([]float64, len(system.value))
	for k, value := range system.value {
		priority[k] = value * (1 + 0.2*float64(star.Hash(int32(k), m.round))/(1<<32))
	}
	first := len(m.cuts)
	uses := make([]int, len(system.rows))
	for _, found := range zerohalf.Separate(ctx, system.rows, system.value, priority) {
		if len(m.cuts)-first == limit {
			break
		}
		// Cuts that mostly overlap earlier ones of the round add little but density.
		const overlap = 3
		used := 0
		for _, r := range found.Rows {
			used += uses[r]
		}
		if used < overlap*len(found.Rows) {
			for _, r := range found.Rows {
				uses[r]++
			}
			m.addCut(system, found)
		}
	}
	return m.cutRows(m.cuts[first:])
}

// paritySystem is the rows at the nodes where a point is fractional, modulo 2.
type paritySystem struct {
	rows []zerohalf.Row
	// source has each row's index in Master.rows, or −1 − i for the row of node i.
	source []int32
	// value is the point, followed by slacks.
	value []float64
}

func (m *Master) parity(x []float64) *paritySystem {
	d := m.dual
	fractional := make([]bool, d.Nodes())
	members := make([][]int32, len(m.rows))
	for index := m.firstLambda; int(index) < len(x); index++ {
		for _, r := range m.columns[index-m.firstLambda].rows {
			if r != none && x[index] > Integral {
				members[r] = append(members[r], index)
				fractional[m.rows[r].node] = fractional[m.rows[r].node] || Fractional(x[index])
			}
		}
	}
	system := &paritySystem{value: slices.Clone(x)}
	add := func(source int32, row zerohalf.Row) {
		system.source, system.rows = append(system.source, source), append(system.rows, row)
	}
	for i := range int32(d.Nodes()) {
		var support []int32
		for slot := d.First[i]; slot < d.First[i+1]; slot++ {
			if x[slot] > Integral {
				support = append(support, slot)
			}
		}
		if fractional[i] = fractional[i] || len(support) > 1; fractional[i] {
			add(-1-i, zerohalf.Row{Columns: support, Odd: true})
		}
	}
	for r, columns := range members {
		own := &m.rows[r]
		if columns == nil || !fractional[own.node] {
			continue
		}
		slack := own.weight * x[own.slot]
		for _, index := range columns {
			slack -= x[index]
		}
		if slack > Integral {
			columns = append(columns, int32(len(system.value)))
			system.value = append(system.value, slack)
		}
		if int(own.weight)%2 == 1 {
			columns = append(columns, own.slot)
		}
		if slack < 1-Integral {
			add(int32(r), zerohalf.Row{Columns: columns})
		}
	}
	return system
}

func (m *Master) addCut(system *paritySystem, found zerohalf.Cut) {
	c := &cut{position: m.rowCount}
	doubled := map[int32]float64{}
	nodes := map[int32]float64{}
	for _, k := range found.Rows {
		r := system.source[k]
		if r < 0 {
			nodes[-1-r] = 1
			continue
		}
		own := &m.rows[r]
		if _, seen := doubled[own.slot]; !seen {
			c.slots = append(c.slots, own.slot)
			doubled[own.slot] = nodes[own.node] // node rows come first
		}
		doubled[own.slot] -= own.weight
		c.rows, own.cuts = append(c.rows, r), append(own.cuts, c)
	}
	c.slots = slices.DeleteFunc(c.slots, func(slot int32) bool { return doubled[slot] == 0 })
	for _, slot := range c.slots {
		c.weights = append(c.weights, math.Floor(doubled[slot]/2))
	}
	c.upper = float64(len(nodes) / 2)
	m.cuts = append(m.cuts, c)
	m.rowCount++
}

// cutRows writes out the last cuts.
func (m *Master) cutRows(cuts []*cut) *backend.Rows {
	rows := new(backend.Rows)
	if len(cuts) == 0 {
		return rows
	}
	entries := make([]backend.Sparse, len(cuts))
	for k := range m.columns {
		m.eachCut(m.columns[k].rows, func(c *cut, coefficient float64) {
			if position := c.position - cuts[0].position; position >= 0 {
				entries[position].Put(m.firstLambda+int32(k), coefficient)
			}
		})
	}
	for k, c := range cuts {
		rows.Index = append(append(rows.Index, c.slots...), entries[k].Index...)
		rows.Value = append(append(rows.Value, c.weights...), entries[k].Value...)
		rows.Add(-inf, c.upper)
	}
	return rows
}
