package backend

import "slices"

// Clone returns a copy of p that shares no memory with it.
func (p *Program) Clone() *Program {
	return &Program{
		Variables: Variables{slices.Clone(p.Cost), slices.Clone(p.Lower), slices.Clone(p.Upper)},
		Offset:    p.Offset,
		Rows:      Rows{slices.Clone(p.Rows.Lower), slices.Clone(p.Rows.Upper), p.Rows.clone()},
		Integer:   slices.Clone(p.Integer),
		Hessian:   p.Hessian.clone(),
	}
}

func (s *Sparse) clone() Sparse {
	return Sparse{slices.Clone(s.End), slices.Clone(s.Index), slices.Clone(s.Value)}
}

// Transpose returns the n vectors of the transposed matrix, each with its indices in increasing order.
func (s *Sparse) Transpose(n int) Sparse {
	t := Sparse{End: make([]int32, n)}
	t.appendTransposed(s, 0)
	return t
}

// appendTransposed extends each vector i of s by the entries (first+k, value) for which vector k of other has the
// entry (i, value). It moves the old entries in place, from the back.
func (s *Sparse) appendTransposed(other *Sparse, first int32) {
	next := make([]int32, s.Len())
	for _, i := range other.Index {
		next[i]++
	}
	s.Index = append(s.Index, other.Index...)
	s.Value = append(s.Value, other.Value...)
	shift := int32(len(other.Index))
	for i := s.Len() - 1; i >= 0 && shift > 0; i-- {
		index, value := s.Vector(i)
		s.End[i] += shift
		shift -= next[i]
		next[i] = s.End[i] - next[i]
		copy(s.Index[int(next[i])-len(index):], index)
		copy(s.Value[int(next[i])-len(index):], value)
	}
	for k := range other.Len() {
		index, value := other.Vector(k)
		for e, i := range index {
			s.Index[next[i]], s.Value[next[i]] = first+int32(k), value[e]
			next[i]++
		}
	}
}

// AddRows appends valid rows to p.
func (p *Program) AddRows(rows *Rows) {
	r := &p.Rows
	for _, end := range rows.End {
		r.End = append(r.End, int32(len(r.Index))+end)
	}
	r.Index, r.Value = append(r.Index, rows.Index...), append(r.Value, rows.Value...)
	r.Lower, r.Upper = append(r.Lower, rows.Lower...), append(r.Upper, rows.Upper...)
}

// AddColumns appends valid columns to p.
func (p *Program) AddColumns(columns *Columns) {
	p.Rows.appendTransposed(&columns.Sparse, int32(len(p.Cost)))
	p.Cost = append(p.Cost, columns.Cost...)
	p.Lower, p.Upper = append(p.Lower, columns.Lower...), append(p.Upper, columns.Upper...)
	for p.Hessian.Len() > 0 && p.Hessian.Len() < len(p.Cost) {
		p.Hessian.Finish()
	}
}

// DeleteRows removes rows, given in increasing order, from p.
func (p *Program) DeleteRows(rows []int32) {
	r := &p.Rows
	var kept, entries, start int32
	for i, end := range r.End {
		if len(rows) > 0 && int(rows[0]) == i {
			rows = rows[1:]
		} else {
			copy(r.Index[entries:], r.Index[start:end])
			copy(r.Value[entries:], r.Value[start:end])
			entries += end - start
			r.End[kept], r.Lower[kept], r.Upper[kept] = entries, r.Lower[i], r.Upper[i]
			kept++
		}
		start = end
	}
	r.End, r.Lower, r.Upper = r.End[:kept], r.Lower[:kept], r.Upper[:kept]
	r.Index, r.Value = r.Index[:entries], r.Value[:entries]
}
