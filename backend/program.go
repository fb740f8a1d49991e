package backend

// Sparse is a list of sparse vectors. Vector k has the entries End[k-1] to End[k] of Index and Value, where End[-1]
// is 0. The zero value is an empty list.
type Sparse struct {
	End   []int32
	Index []int32
	Value []float64
}

// Put adds an entry to the vector being built. An index appears at most once in a vector.
func (s *Sparse) Put(index int32, value float64) {
	s.Index = append(s.Index, index)
	s.Value = append(s.Value, value)
}

// Finish ends the vector being built and returns its position.
func (s *Sparse) Finish() int32 {
	s.End = append(s.End, int32(len(s.Index)))
	return int32(len(s.End) - 1)
}

// Len returns the number of finished vectors.
func (s *Sparse) Len() int { return len(s.End) }

// Vector returns the entries of vector k, without copying them.
func (s *Sparse) Vector(k int) (index []int32, value []float64) {
	var start int32
	if k > 0 {
		start = s.End[k-1]
	}
	return s.Index[start:s.End[k]], s.Value[start:s.End[k]]
}

// Rows is a list of constraints Lower ≤ a'x ≤ Upper. A missing side is ±Inf.
type Rows struct {
	Lower, Upper []float64
	Sparse
}

// Add ends the row whose entries were just Put, and returns its position.
func (r *Rows) Add(lower, upper float64) int32 {
	r.Lower = append(r.Lower, lower)
	r.Upper = append(r.Upper, upper)
	return r.Finish()
}

// Variables is a list of columns with their costs and bounds. A missing bound is ±Inf.
type Variables struct{ Cost, Lower, Upper []float64 }

// AddVariable appends a column and returns its position.
func (v *Variables) AddVariable(cost, lower, upper float64) int32 {
	v.Cost = append(v.Cost, cost)
	v.Lower = append(v.Lower, lower)
	v.Upper = append(v.Upper, upper)
	return int32(len(v.Cost) - 1)
}

// Columns is a list of continuous columns with their entries in existing rows.
type Columns struct {
	Variables
	Sparse
}

// Program is the problem of minimising Offset + Cost'x + ½ x'Hx within the bounds and rows.
type Program struct {
	Variables
	Offset float64
	Rows   Rows
	// Integer lists the columns that must take whole values.
	Integer []int32
	// Hessian is empty, or holds the lower triangle of a positive semidefinite H: for each column j, the entries
	// with index at least j.
	Hessian Sparse
}

// Class returns the ability that a backend needs for p.
func (p *Program) Class() Class {
	class := Class(0)
	if len(p.Integer) > 0 {
		class |= MIP
	}
	if p.Hessian.Len() > 0 {
		class |= QP
	}
	return max(class, LP)
}
