package factor

import (
	"math"

	"mrfopt/backend"
	"mrfopt/mrf"
)

// Linearise adds the term's local polytope to program. Its first rows, one for each label of each node of the scope in
// order, say that the term's marginal equals μ_i(a), which is column first[i] + a. Forbidden entries get no column.
func (t *Term) Linearise(program *backend.Program, first []int32) {
	members := make([][]int32, t.Offset(len(t.Scope)))
	var mixed int32
	if t.Potts != nil {
		mixed = t.pottsColumns(program, members)
	} else {
		t.tableColumns(program, members)
	}
	rows := &program.Rows
	for k, i := range t.Scope {
		for a, columns := range members[t.Offset(k):][:t.Sizes[k]] {
			rows.Put(first[i]+int32(a), -1)
			for _, column := range columns {
				rows.Put(column, 1)
			}
			rows.Add(0, 0)
		}
	}
	if t.Potts != nil && !math.IsInf(t.Potts.Mixed, 1) {
		t.pottsRows(rows, mixed)
	}
}

// LinearSize returns at least what Linearise adds.
func (t *Term) LinearSize() mrf.Size {
	labels := t.Offset(len(t.Scope))
	if t.Potts != nil {
		c := len(t.Potts.Uniform)
		return mrf.Size{Columns: c + 1 + labels, Rows: labels + len(t.Scope) + c, Nonzeros: 5*labels + len(t.Scope) + c}
	}
	return mrf.Size{Columns: len(t.Table), Rows: labels, Nonzeros: labels + len(t.Table)*len(t.Scope)}
}

func (t *Term) tableColumns(program *backend.Program, members [][]int32) {
	for index := range t.Table {
		cost := t.Entry(index)
		if math.IsInf(cost, 1) {
			continue
		}
		column := program.AddVariable(cost, 0, math.Inf(1))
		for k, rest, offset := len(t.Sizes)-1, index, len(members); k >= 0; k-- {
			offset -= t.Sizes[k]
			members[offset+rest%t.Sizes[k]] = append(members[offset+rest%t.Sizes[k]], column)
			rest /= t.Sizes[k]
		}
	}
}

// pottsColumns adds a weight for each uniform labelling, then the weight r of all mixed ones, which it returns,
// then r_k(a), the part of r in which node k has label a.
func (t *Term) pottsColumns(program *backend.Program, members [][]int32) (mixed int32) {
	for a, cost := range t.Potts.Uniform {
		if !math.IsInf(cost, 1) {
			column := program.AddVariable(cost, 0, math.Inf(1))
			for k := range t.Scope {
				members[t.Offset(k)+a] = append(members[t.Offset(k)+a], column)
			}
		}
	}
	if !math.IsInf(t.Potts.Mixed, 1) {
		mixed = program.AddVariable(t.Potts.Mixed, 0, math.Inf(1))
		for slot := range members {
			members[slot] = append(members[slot], program.AddVariable(0, 0, math.Inf(1)))
		}
	}
	return mixed
}

// pottsRows adds Σ_a r_k(a) = r and Σ_k r_k(a) ≤ (n − 1) r. This is a transportation polytope, so its corners are
// exactly the mixed labellings.
func (t *Term) pottsRows(rows *backend.Rows, mixed int32) {
	part := func(k, a int) int32 { return mixed + 1 + int32(t.Offset(k)+a) }
	for k := range t.Scope {
		rows.Put(mixed, -1)
		for a := range t.Potts.Uniform {
			rows.Put(part(k, a), 1)
		}
		rows.Add(0, 0)
	}
	for a := range t.Potts.Uniform {
		if len(t.Scope) > 1 {
			rows.Put(mixed, float64(1-len(t.Scope)))
		}
		for k := range t.Scope {
			rows.Put(part(k, a), 1)
		}
		rows.Add(math.Inf(-1), 0)
	}
}
