//go:build cgo && unix

package cgo

// Vectors is a list of sparse vectors. Vector k has the entries End[k-1] to End[k], where End[-1] is 0.
type Vectors struct {
	End   []int32
	Index []int32
	Value []float64
}

// starts returns the position of each vector's first entry, in buffer's memory if it fits.
func (v Vectors) starts(buffer []int32) []int32 { return append(append(buffer[:0], 0), v.End...) }

// Model is the problem of minimising Offset + Cost'x + ½ x'Hx within bounds on the columns and rows.
type Model struct {
	Offset             float64
	Cost, Lower, Upper []float64
	RowLower, RowUpper []float64
	Rows               Vectors
	// Integer lists the integer columns.
	Integer []int32
	// Hessian is the lower triangle of H, by columns.
	Hessian Vectors
}
