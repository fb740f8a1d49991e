package passing

import (
	"slices"

	"mrfopt/internal/engine/work"
)

// sparse holds a table by rows and by columns. Truncated costs have this form, and their min-marginals then take time
// linear in the number of labels. The weight must be positive.
type sparse [2]sparseRows

// sparseRows gives each row of a matrix as its largest entry and the exceptions below that.
type sparseRows struct {
	largest    []float64
	exceptions []exception
}

type exception struct {
	row, column int32
	cost        float64
}

// asSparseRows reports whether at most half of the entries are exceptions.
func asSparseRows(table []float64, rows, columns, rowStride, columnStride int) (s sparseRows, few bool) {
	row := make([]float64, columns)
	for a := range rows {
		for b := range row {
			row[b] = table[a*rowStride+b*columnStride]
		}
		s.largest = append(s.largest, slices.Max(row))
		for b, cost := range row {
			if cost < s.largest[a] {
				s.exceptions = append(s.exceptions, exception{int32(a), int32(b), cost})
			}
		}
		if len(s.exceptions) > min(a+1+rows/8, rows)*columns/2 { // a dense table shows itself in its first rows
			return s, false
		}
	}
	return s, true
}

func (s *sparse) PairMarginal(k int, weight float64, other, out []float64) int {
	least := slices.Min(other)
	for a, largest := range s[k].largest {
		out[a] = weight*largest + least
	}
	for _, e := range s[k].exceptions {
		out[e.row] = min(out[e.row], weight*e.cost+other[e.column])
	}
	return work.Visit + len(other) + len(s[k].largest) + work.Label*len(s[k].exceptions)
}
