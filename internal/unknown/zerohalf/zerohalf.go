// Package zerohalf separates {0, ½}-cuts.
//
// Halve the sum of some rows a'x ≤ b with whole coefficients and round down: the result holds at every whole x ≥ 0.
// If the right sides have an odd sum, a point violates it by (1 − w)/2, where w adds up the rows' slacks and the
// values of the columns with an odd sum. Gaussian elimination modulo 2, heaviest column first, finds sets of small w.
package zerohalf

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"mrfopt/internal/base/disjoint"
)

// Row is a constraint modulo 2. A slack is one more column, which only its own row has.
type Row struct {
	// Columns lists the columns with an odd coefficient and a positive value.
	Columns []int32
	// Odd tells whether the right side is odd.
	Odd bool
}

// Cut is a set of rows, in rising order, and the violation of its inequality.
type Cut struct {
	Rows      []int32
	Violation float64
}

const (
	leastViolation = 0.02
	// maxRows bounds a connected system, whose elimination takes cubic time.
	maxRows = 8000
)

// Separate returns violated cuts, those with the most violation for their size first. Columns are eliminated in
// falling order of priority, which should be their value with some noise, so that repeated calls find new cuts.
func Separate(ctx context.Context, rows []Row, value, priority []float64) []Cut {
	var cuts []Cut
	for _, members := range connected(rows, len(value)) {
		if len(members) <= maxRows && slices.ContainsFunc(members, func(r int32) bool { return rows[r].Odd }) {
			system := newSystem(rows, members, value, priority)
			system.eliminate(ctx)
			cuts = append(cuts, system.cuts...)
		}
	}
	merit := func(c Cut) float64 { return c.Violation * c.Violation / float64(len(c.Rows)) }
	slices.SortFunc(cuts, func(x, y Cut) int {
		return cmp.Or(cmp.Compare(merit(y), merit(x)), slices.Compare(x.Rows, y.Rows))
	})
	return slices.CompactFunc(cuts, func(x, y Cut) bool { return slices.Equal(x.Rows, y.Rows) })
}

// connected groups the rows that are linked by shared columns.
func connected(rows []Row, columns int) [][]int32 {
	sets := disjoint.New(len(rows))
	owner := make([]int, columns) // a row with the column, plus one
	for r, row := range rows {
		for _, c := range row.Columns {
			if owner[c] > 0 {
				sets.Join(owner[c]-1, r)
			}
			owner[c] = r + 1
		}
	}
	groups := make([][]int32, len(rows))
	for r := range rows {
		groups[sets.Find(r)] = append(groups[sets.Find(r)], int32(r))
	}
	return slices.DeleteFunc(groups, func(group []int32) bool { return group == nil })
}

// sum is a sum of rows: bit sets of its odd columns and of the rows in it.
type sum struct {
	columns, rows []uint64
	odd           bool
	// used tells whether it has been a pivot.
	used bool
}

type system struct {
	members []int32
	// value holds the columns' values in the order of elimination.
	value []float64
	sums  []sum
	cuts  []Cut
}

func newSystem(rows []Row, members []int32, value, priority []float64) *system {
	var columns []int32
	for _, r := range members {
		columns = append(columns, rows[r].Columns...)
	}
	order := func(x, y int32) int { return cmp.Or(cmp.Compare(priority[y], priority[x]), cmp.Compare(x, y)) }
	slices.SortFunc(columns, order)
	columns = slices.Compact(columns)
	s := &system{members: members, value: make([]float64, len(columns)), sums: make([]sum, len(members))}
	for k, c := range columns {
		s.value[k] = value[c]
	}
	columnWords, rowWords := len(columns)/64+1, len(members)/64+1
	words := make([]uint64, len(members)*(columnWords+rowWords))
	for k, r := range members {
		own := words[k*(columnWords+rowWords):][:columnWords+rowWords]
		s.sums[k] = sum{columns: own[:columnWords], rows: own[columnWords:], odd: rows[r].Odd}
		s.sums[k].rows[k/64] = 1 << (k % 64)
		for _, c := range rows[r].Columns {
			bit, _ := slices.BinarySearchFunc(columns, c, order)
			own[bit/64] ^= 1 << (bit % 64)
		}
	}
	return s
}

// eliminate removes each column from all sums but one, its pivot, and records every violated sum on the way.
func (s *system) eliminate(ctx context.Context) {
	var having []*sum
	for bit := range s.value {
		if bit%64 == 0 && ctx.Err() != nil {
			return
		}
		var pivot *sum
		smallest := len(s.sums) + 1
		having = having[:0]
		for k := range s.sums {
			if candidate := &s.sums[k]; candidate.columns[bit/64]>>(bit%64)&1 == 1 {
				having = append(having, candidate)
				if size := count(candidate.rows); !candidate.used && size < smallest {
					pivot, smallest = candidate, size
				}
			}
		}
		if pivot == nil {
			continue
		}
		pivot.used = true
		for _, other := range having {
			if other != pivot {
				xor(other.columns, pivot.columns)
				xor(other.rows, pivot.rows)
				other.odd = other.odd != pivot.odd
				s.record(other)
			}
		}
	}
}

func (s *system) record(candidate *sum) {
	if !candidate.odd {
		return
	}
	violation := 0.5
	for w, word := range candidate.columns {
		for ; word != 0; word &= word - 1 {
			if violation -= s.value[64*w+bits.TrailingZeros64(word)] / 2; violation < leastViolation {
				return
			}
		}
	}
	rows := make([]int32, 0, count(candidate.rows))
	for w, word := range candidate.rows {
		for ; word != 0; word &= word - 1 {
			rows = append(rows, s.members[64*w+bits.TrailingZeros64(word)])
		}
	}
	s.cuts = append(s.cuts, Cut{rows, violation})
}

func xor(into, from []uint64) {
	for w, word := range from {
		into[w] ^= word
	}
}

func count(set []uint64) int {
	n := 0
	for _, word := range set {
		n += bits.OnesCount64(word)
	}
	return n
}
