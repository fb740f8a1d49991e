package master

import (
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/unknown/star"
)

// baseProgram returns the program with no λ.
func (lp *LP) baseProgram() *backend.Program {
	d := lp.dual
	program := factor.NodeProgram(d.First, d.Cost)
	for t := range d.Terms {
		lp.termRows = append(lp.termRows, int32(program.Rows.Len()))
		if d.Terms[t].Rivals == nil {
			d.Terms[t].Linearise(program, d.First)
			continue
		}
		lp.eachRival(int32(t), func(slot int32) { program.Rows.Put(slot, 1) })
		program.Rows.Add(-inf, 1)
	}
	lp.stars = make([]starRow, d.PortSlots())
	for q, port := range d.Ports {
		for a := range d.Labels(port.Node) {
			lp.stars[port.Slot+a] = addDegreeCosts(program, d.First[port.Node]+int32(a), d.Row(int32(q), a))
		}
	}
	for k, cost := range program.Cost {
		program.Cost[k], program.Upper[k] = lp.unit.Down(cost), min(program.Upper[k], 1)
	}
	if d.Constrained() {
		var unlabelled backend.Columns
		for i := range int32(d.Nodes()) {
			unlabelled.Put(i, 1)
			unlabelled.Finish()
			unlabelled.AddVariable(lp.penalty, 0, 1)
		}
		program.AddColumns(&unlabelled)
	}
	lp.firstColumn, lp.upper = int32(len(program.Cost)), slices.Clone(program.Upper)
	lp.rows, lp.nonzeros = program.Rows.Len(), len(program.Rows.Index)
	return program
}

// eachRival visits the slots of a clique's sets.
func (lp *LP) eachRival(t int32, visit func(slot int32)) {
	term := &lp.dual.Terms[t]
	for k, i := range term.Scope {
		for a := range term.Sizes[k] {
			if term.IsRival(k, a) {
				visit(lp.dual.First[i] + int32(a))
			}
		}
	}
}

// addDegreeCosts states the degree costs of one label of one port, whose μ is column slot, and returns its star row.
// A row that demands no edge and is linear waits for its first λ.
func addDegreeCosts(program *backend.Program, slot int32, row []float64) starRow {
	least, most := star.Degrees(row)
	own := starRow{position: none, most: int32(most)}
	switch {
	case most <= 0 || program.Upper[slot] == 0:
	case least == 0 && isLinear(row[:most+1]):
		own.slope = row[1]
	case least == most:
		program.Rows.Put(slot, -float64(most))
		own.position, own.equation = program.Rows.Add(0, 0), true
	default:
		first := int32(len(program.Cost))
		program.Rows.Put(slot, -1)
		for _, cost := range row[least : most+1] {
			program.Rows.Put(program.AddVariable(cost, 0, 1), 1)
		}
		program.Rows.Add(0, 0)
		for d := max(least, 1); d <= most; d++ {
			program.Rows.Put(first+int32(d-least), -float64(d))
		}
		own.position, own.equation = program.Rows.Add(0, 0), true
	}
	return own
}

// isLinear reports whether a row that starts at 0 has one slope.
func isLinear(row []float64) bool {
	const rounding = 1e-14
	for d, cost := range row {
		if math.Abs(cost-float64(d)*row[1]) > rounding*math.Abs(cost) {
			return false
		}
	}
	return true
}

func (lp *LP) starOf(c columnKey, side int) *starRow {
	d := lp.dual
	return &lp.stars[d.Ports[d.Edges[c.edge].Port[side]].Slot+int(c.labels[side])]
}

// cost returns the cost of a λ in the program's unit, with the slopes of its rows.
func (lp *LP) cost(c columnKey) float64 {
	cost := lp.dual.Edges[c.edge].Cost(int(c.labels[0]), int(c.labels[1]))
	return lp.unit.Down(cost + lp.starOf(c, 0).slope + lp.starOf(c, 1).slope)
}

// extend returns the rows and then the columns to append for those of the given columns that are new and possible.
func (lp *LP) extend(columns []star.Column) (*backend.Rows, *backend.Columns) {
	d, rows, added := lp.dual, new(backend.Rows), new(backend.Columns)
	for _, wanted := range columns {
		c := column{columnKey: columnKey{wanted.Edge, wanted.Labels}}
		for side := range c.slots {
			c.slots[side] = d.First[d.End(c.edge, side)] + int32(c.labels[side])
		}
		if lp.present[c.columnKey] || !lp.allows(&c) || lp.starOf(c.columnKey, 0).most <= 0 || lp.starOf(c.columnKey, 1).most <= 0 {
			continue
		}
		lp.present[c.columnKey] = true
		d.Activate(c.edge)
		for side := range c.slots {
			added.Put(lp.starPosition(rows, c, side), 1)
			c.pairs[side] = lp.pairOf(c, side)
			if c.pairs[side] != none && lp.pairs[c.pairs[side]].position != none {
				added.Put(lp.pairs[c.pairs[side]].position, 1)
			}
		}
		lp.cuts.each(c.columnKey, func(cut *activeCut, coefficient float64) { added.Put(cut.position, coefficient) })
		added.Finish()
		added.AddVariable(lp.cost(c.columnKey), 0, 1)
		lp.columns, lp.upper = append(lp.columns, c), append(lp.upper, 1)
	}
	lp.nonzeros += len(rows.Index) + len(added.Index)
	return rows, added
}

// starPosition returns the place of the star row at one side of a column. It adds the row to rows if it is new.
func (lp *LP) starPosition(rows *backend.Rows, c column, side int) int32 {
	own := lp.starOf(c.columnKey, side)
	if own.position == none {
		rows.Put(c.slots[side], -float64(own.most))
		rows.Add(-inf, 0)
		own.position = lp.nextRow()
	}
	return own.position
}

func (lp *LP) nextRow() int32 {
	lp.rows++
	return int32(lp.rows - 1)
}

// pairOf returns the pair row at one side of a column, which it makes if it is new, or none if the star row implies it.
func (lp *LP) pairOf(c column, side int) int32 {
	if lp.starOf(c.columnKey, side).most == 1 {
		return none
	}
	for len(lp.pairAt) < len(lp.dual.G) {
		lp.pairAt = append(lp.pairAt, none)
	}
	at := &lp.pairAt[lp.dual.Place(c.edge, side)+int(c.labels[side])]
	if *at == none {
		*at, lp.pairs = int32(len(lp.pairs)), append(lp.pairs, pairRow{c.slots[side], none})
	}
	return *at
}

// violatedPairRows returns the pair rows that are outside the program and that the point x violates, as rows to append.
func (lp *LP) violatedPairRows(x []float64) *backend.Rows {
	load := make([]float64, len(lp.pairs))
	for k, value := range x[lp.firstColumn:] {
		for _, r := range lp.columns[k].pairs {
			if r != none {
				load[r] += value
			}
		}
	}
	first := int32(lp.rows)
	var entries []backend.Sparse
	for r := range lp.pairs {
		if own := &lp.pairs[r]; own.position == none && load[r] > x[own.slot]+Integral/10 {
			own.position = lp.nextRow()
			entries = append(entries, backend.Sparse{Index: []int32{own.slot}, Value: []float64{-1}})
		}
	}
	for k := 0; k < len(lp.columns) && entries != nil; k++ {
		for _, r := range lp.columns[k].pairs {
			if r != none && lp.pairs[r].position >= first {
				entries[lp.pairs[r].position-first].Put(lp.firstColumn+int32(k), 1)
			}
		}
	}
	rows := new(backend.Rows)
	for _, own := range entries {
		rows.Index, rows.Value = append(rows.Index, own.Index...), append(rows.Value, own.Value...)
		rows.Add(-inf, 0)
	}
	lp.nonzeros += len(rows.Index)
	return rows
}

// followBans brings the session's bounds and costs in line with the dual's labels and edge states.
// It returns the constant that the rewards of the forced edges take from the objective.
func (lp *LP) followBans() (rewards float64, err error) {
	var bounded, costed []int32
	var upper, costs []float64
	setUpper := func(index int32, allowed bool) {
		high := 0.0
		if allowed {
			high = 1
		}
		if lp.upper[index] != high {
			lp.upper[index], bounded, upper = high, append(bounded, index), append(upper, high)
		}
	}
	for slot, cost := range lp.dual.Cost {
		setUpper(int32(slot), cost < inf)
	}
	for k := range lp.columns {
		c, index := &lp.columns[k], lp.firstColumn+int32(k)
		setUpper(index, lp.allows(c))
		forced, reward := lp.upper[index] == 1 && lp.dual.State[c.edge] == star.Forced, 0.0
		if forced {
			reward = lp.penalty
		}
		rewards += reward
		if forced != c.forced {
			c.forced, costed, costs = forced, append(costed, index), append(costs, lp.cost(c.columnKey)-reward)
		}
	}
	if len(costed) > 0 {
		err = lp.session.SetCosts(costed, costs)
	}
	if err == nil && len(bounded) > 0 {
		err = lp.session.SetBounds(bounded, make([]float64, len(bounded)), upper)
	}
	return rewards, err
}
