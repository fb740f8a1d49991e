package formulation

import (
	"math"

	"mrfopt/internal/factor"
	"mrfopt/mrf"
)

// Estimate returns at least the size of the program that Build would return, in time linear in the problem.
func Estimate(p *mrf.Problem, kind Kind) (mrf.Size, error) {
	b, err := kind.builder()
	if err != nil {
		return mrf.Size{}, err
	}
	var size mrf.Size
	for _, costs := range p.Unary {
		size = add(size, mrf.Size{Columns: len(costs), Rows: 1 + len(costs), Nonzeros: 2 * len(costs)})
	}
	for _, term := range factor.Terms(p) {
		size = add(size, term.LinearSize())
	}
	signs := map[*mrf.Table][2]int{} // the negative and the positive entries
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if pair.Fixed {
			continue
		}
		table := pair.Cost.Table
		counts, seen := signs[table]
		if !seen {
			for _, cost := range table.Cost {
				if cost != 0 {
					counts[1-math.Float64bits(cost)>>63]++
				}
			}
			signs[table] = counts
		}
		size = add(size, b.pair(table.Rows, table.Cols, counts[math.Float64bits(pair.Cost.Weight)>>63]))
	}
	return size, nil
}

func add(x, y mrf.Size) mrf.Size {
	return mrf.Size{Columns: x.Columns + y.Columns, Rows: x.Rows + y.Rows, Nonzeros: x.Nonzeros + y.Nonzeros}
}

// Memory returns about the most bytes that building a program of this size and solving it as an LP takes.
func Memory(size mrf.Size) int64 {
	const perColumn, perRow, perNonzero = 400, 700, 120
	return perColumn*int64(size.Columns) + perRow*int64(size.Rows) + perNonzero*int64(size.Nonzeros)
}
