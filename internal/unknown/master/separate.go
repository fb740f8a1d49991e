package master

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"mrfopt/internal/unknown/star"
	"mrfopt/internal/unknown/zerohalf"
)

// Separate adds up to limit cuts of each of two kinds that the last point violates, and reports whether it found any.
// They may be made from cuts of a rank below highestRank. It then drops the cuts that have been idle for patience solves.
//
// Cuts from the degree rows ignore labels, so no change of label evades them; they include the blossom inequalities of
// b-matching. Cuts from the star and pair rows also see edges that want different labels.
func (lp *LP) Separate(ctx context.Context, limit, highestRank, patience int) (bool, error) {
	ambiguous := lp.FractionalNodes()
	cuts := slices.Concat(lp.separate(ctx, lp.degreeSystem(ambiguous), limit), lp.separate(ctx, lp.labelSystem(ambiguous, highestRank), limit))
	if len(cuts) == 0 {
		return false, nil
	}
	if err := lp.dropIdleCuts(patience); err != nil {
		return false, err
	}
	return true, lp.session.AddRows(lp.cutRows(cuts))
}

// FractionalNodes marks the nodes with a fractional μ or λ.
func (lp *LP) FractionalNodes() []bool {
	d := lp.dual
	ambiguous := make([]bool, d.Nodes())
	for i := range ambiguous {
		ambiguous[i] = slices.ContainsFunc(d.OfNode(lp.X, int32(i)), Fractional)
	}
	for k, value := range lp.X[lp.firstColumn:] {
		if e := lp.columns[k].edge; Fractional(value) {
			ambiguous[d.End(e, 0)], ambiguous[d.End(e, 1)] = true, true
		}
	}
	return ambiguous
}

// labelEntries visits the entries of a row in μ, and returns its right side.
func (lp *LP) labelEntries(row rowKey, visit func(slot int32, weight float64)) (upper float64) {
	d := lp.dual
	switch row.kind {
	case nodeKind:
		for slot := d.First[row.index]; slot < d.First[row.index+1]; slot++ {
			visit(slot, 1)
		}
	case cliqueKind:
		lp.eachRival(row.index, func(slot int32) { visit(slot, 1) })
	case starKind:
		port := &d.Ports[row.index]
		visit(d.First[port.Node]+int32(row.label), -float64(lp.stars[port.Slot+int(row.label)].most))
		return 0
	case degreeKind: // The node row, times the limit, has been added, so that a plain port has no entries.
		port := &d.Ports[row.index]
		for a := range d.Labels(port.Node) {
			if unused := port.Limit - lp.stars[port.Slot+a].most; unused > 0 {
				visit(d.First[port.Node]+int32(a), float64(unused))
			}
		}
		return float64(port.Limit)
	case pairKind:
		visit(d.First[d.End(row.index, int(row.side))]+int32(row.label), -1)
		return 0
	case cutKind:
		return lp.cuts.active[row.index].labelEntries(visit)
	case edgeKind:
	}
	return 1
}

// paritySystem is some rows modulo 2, over the variables that are positive at a point.
type paritySystem struct {
	keys []rowKey
	rows []zerohalf.Row
	// value has the μ, then the system's other variables, then the rows' slacks.
	value []float64
}

// membership says that a row has one of the system's variables.
type membership struct {
	row                   rowKey
	variable, coefficient int32
}

// newSystem returns the system with the node and clique rows of the ambiguous nodes, and with the rows of the members.
// values has the variables that come after the μ.
func (lp *LP) newSystem(ambiguous []bool, values []float64, members []membership) *paritySystem {
	d := lp.dual
	system := &paritySystem{value: slices.Concat(lp.X[:len(d.Unary)], values)}
	for i, marked := range ambiguous {
		if marked {
			lp.addRow(system, rowKey{kind: nodeKind, index: int32(i)}, nil)
		}
	}
	for t := range d.Terms {
		if term := &d.Terms[t]; term.Rivals != nil && slices.ContainsFunc(term.Scope, func(i int) bool { return ambiguous[i] }) {
			lp.addRow(system, rowKey{kind: cliqueKind, index: int32(t)}, nil)
		}
	}
	order := func(row rowKey) uint64 {
		return uint64(row.kind)<<56 | uint64(row.index)<<24 | uint64(row.side)<<16 | uint64(row.label)
	}
	slices.SortStableFunc(members, func(x, y membership) int { return cmp.Compare(order(x.row), order(y.row)) })
	for len(members) > 0 {
		count := 1
		for count < len(members) && members[count].row == members[0].row {
			count++
		}
		lp.addRow(system, members[0].row, members[:count])
		members = members[count:]
	}
	return system
}

// addRow appends a row with the given variables besides its μ, unless its slack alone rules out a violated cut.
func (lp *LP) addRow(system *paritySystem, row rowKey, members []membership) {
	var odd []int32
	activity := 0.0
	for _, member := range members {
		variable := int32(len(lp.dual.Unary)) + member.variable
		activity += float64(member.coefficient) * system.value[variable]
		if member.coefficient%2 == 1 {
			odd = append(odd, variable)
		}
	}
	upper := lp.labelEntries(row, func(slot int32, weight float64) {
		activity += weight * lp.X[slot]
		if int(weight)%2 != 0 && lp.X[slot] > Integral {
			odd = append(odd, slot)
		}
	})
	slack := upper - activity
	if slack >= 1-Integral {
		return
	}
	if slack > Integral {
		odd, system.value = append(odd, int32(len(system.value))), append(system.value, slack)
	}
	system.keys, system.rows = append(system.keys, row), append(system.rows, zerohalf.Row{Columns: odd, Odd: int(upper)%2 != 0})
}

// degreeSystem has the degree rows of the ambiguous nodes and the bounds of their edges, over the z.
func (lp *LP) degreeSystem(ambiguous []bool) *paritySystem {
	d := lp.dual
	edges, values := lp.EdgeValues()
	var members []membership
	for k, e := range edges {
		before := len(members)
		for _, q := range d.Edges[e].Port {
			if ambiguous[d.Ports[q].Node] {
				members = append(members, membership{rowKey{kind: degreeKind, index: q}, int32(k), 1})
			}
		}
		if len(members) > before {
			members = append(members, membership{rowKey{kind: edgeKind, index: e}, int32(k), 1})
		}
	}
	return lp.newSystem(ambiguous, values, members)
}

// labelSystem has the star and pair rows of the ambiguous nodes, over the λ.
func (lp *LP) labelSystem(ambiguous []bool, highestRank int) *paritySystem {
	d := lp.dual
	var values []float64
	var members []membership
	places := map[*activeCut]int32{}
	for k, cut := range lp.cuts.active {
		if !cut.local && cut.rank < highestRank && cut.price > 0 && slices.ContainsFunc(cut.slots, func(slot int32) bool { return Fractional(lp.X[slot]) }) {
			places[cut] = int32(k)
		}
	}
	for k, value := range lp.X[lp.firstColumn:] {
		if value <= Integral {
			continue
		}
		c, variable := &lp.columns[k], int32(len(values))
		values = append(values, value)
		lp.cuts.each(c.columnKey, func(cut *activeCut, coefficient float64) {
			if place, usable := places[cut]; usable {
				members = append(members, membership{rowKey{kind: cutKind, index: place}, variable, int32(coefficient)})
			}
		})
		for side, q := range d.Edges[c.edge].Port {
			if !ambiguous[d.Ports[q].Node] {
				continue
			}
			members = append(members, membership{rowKey{kind: starKind, label: c.labels[side], index: q}, variable, 1})
			if c.pairs[side] != none {
				members = append(members, membership{rowKey{pairKind, uint8(side), c.labels[side], c.edge}, variable, 1})
			}
		}
	}
	return lp.newSystem(ambiguous, values, members)
}

// separate returns up to limit violated cuts from the system's rows.
func (lp *LP) separate(ctx context.Context, system *paritySystem, limit int) []*Cut {
	// Cuts whose rows have on average been used this often in the round add little but density.
	const overlap, noise = 3, 0.2
	lp.cuts.round++
	priority := make([]float64, len(system.value))
	for k, value := range system.value {
		priority[k] = value * (1 + noise*float64(star.Hash(int32(k), lp.cuts.round))/(1<<32))
	}
	var cuts []*Cut
	uses := make([]int, len(system.rows))
	for _, found := range zerohalf.Separate(ctx, system.rows, system.value, priority) {
		used := 0
		for _, r := range found.Rows {
			used += uses[r]
		}
		if len(cuts) == limit || used >= overlap*len(found.Rows) {
			continue
		}
		var rows []rowKey
		var parents []*Cut
		for _, r := range found.Rows {
			uses[r]++
			if row := system.keys[r]; row.kind == cutKind {
				parents = append(parents, lp.cuts.active[row.index].Cut)
			} else {
				rows = append(rows, row)
			}
		}
		cuts = append(cuts, lp.newCut(rows, parents))
	}
	return cuts
}

// newCut halves the sum of the rows and the earlier cuts, and rounds down.
func (lp *LP) newCut(rows []rowKey, parents []*Cut) *Cut {
	cut := &Cut{rows: rows, parents: parents}
	doubled := map[int32]float64{}
	add := func(slot int32, weight float64) { doubled[slot] += weight }
	for _, row := range rows {
		cut.upper += lp.labelEntries(row, add)
	}
	for _, parent := range parents {
		cut.upper += parent.labelEntries(add)
		cut.rank = max(cut.rank, parent.rank+1)
	}
	cut.upper = math.Floor(cut.upper / 2)
	for _, slot := range slices.Sorted(maps.Keys(doubled)) {
		if weight := math.Floor(doubled[slot] / 2); weight != 0 {
			cut.slots, cut.weights = append(cut.slots, slot), append(cut.weights, weight)
		}
	}
	return cut
}
