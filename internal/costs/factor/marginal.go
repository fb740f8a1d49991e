package factor

import (
	"math"

	"mrfopt/internal/costs/soft"
	"mrfopt/internal/fixed/minsum"
)

// Marginal sets out to the min-marginal at position k: out[a] is the least value of θ(x) + Σ_{l≠k} price_l(x_l) over
// the labellings x with x_k = a, or +Inf. The kernel smooths the minimum over a table.
func (t *Term) Marginal(k int, price []float64, kernel soft.Kernel, out []float64) {
	out = out[:t.Sizes[k]]
	switch {
	case t.Potts != nil:
		t.pottsMarginal(k, price, out)
	case kernel.Width == 0 && len(t.Sizes) == 2:
		t.PairMarginal(k, price[(1-k)*t.Sizes[0]:][:t.Sizes[1-k]], out)
	case kernel.Width == 0 && len(t.Sizes) > 2:
		minsum.Fill(out, math.Inf(1))
		t.lowerByBlock(0, k, t.Table, 0, price, out)
	default:
		minsum.Fill(out, soft.Far)
		walk := smoothWalk{t, k, kernel, out}
		walk.visit(0, 0, 0, 0, price)
		for a := range out {
			if out[a] >= soft.Far/2 {
				out[a] = math.Inf(1)
			}
		}
	}
}

// PairMarginal is the plain Marginal of a table on two nodes, given the prices of the other node alone.
func (t *Term) PairMarginal(k int, other, out []float64) {
	out = out[:t.Sizes[k]]
	if k == 0 {
		for a := range out {
			out[a] = leastInRow(t.Table[a*len(other):], t.Weight, other)
		}
		return
	}
	minsum.Fill(out, math.Inf(1))
	lowerByRows(t.Table, t.Weight, 0, other, out)
}

// lowerByBlock lowers out by the block of the table that remains once the first depth nodes have labels, whose prices
// sum to priced. If position k is among them, out is the one entry of its label.
func (t *Term) lowerByBlock(depth, k int, block []float64, priced float64, price, out []float64) {
	own, rest := price[:t.Sizes[depth]], price[t.Sizes[depth]:]
	step := len(block) / len(own)
	for a, extra := range own {
		part := out
		if depth == k {
			part, extra = out[a:a+1], 0
		}
		switch {
		case extra > math.MaxFloat64:
		case depth+3 < len(t.Sizes):
			t.lowerByBlock(depth+1, k, block[a*step:][:step], priced+extra, rest, part)
		default:
			rows, columns := t.Sizes[depth+1], t.Sizes[depth+2]
			lowerByMatrix(block[a*step:], t.Weight, priced+extra, rest[:rows], rest[rows:][:columns], k-depth-1, part)
		}
	}
}

// lowerByMatrix is lowerByBlock for the last two nodes. k is 0 for the rows, 1 for the columns, and otherwise negative.
func lowerByMatrix(matrix []float64, weight, priced float64, rowPrice, columnPrice []float64, k int, out []float64) {
	switch k {
	case 0:
		for a := range rowPrice {
			out[a] = min(out[a], priced+leastInRow(matrix[a*len(columnPrice):], weight, columnPrice))
		}
	case 1:
		lowerByRows(matrix, weight, priced, rowPrice, out)
	default:
		least := out[0]
		for a, extra := range rowPrice {
			if extra <= math.MaxFloat64 {
				least = min(least, priced+extra+leastInRow(matrix[a*len(columnPrice):], weight, columnPrice))
			}
		}
		out[0] = least
	}
}

// lowerByRows lowers out[b] to the least priced + rowPrice[a] + weight·matrix(a, b).
//
// Here and in leastInRow, a forbidden entry under a weight of zero gives NaN, which loses a comparison as +Inf does.
func lowerByRows(matrix []float64, weight, priced float64, rowPrice, out []float64) {
	for a, extra := range rowPrice {
		extra += priced
		row := matrix[a*len(out):][:len(out)]
		switch {
		case extra > math.MaxFloat64:
		case weight != 0: // without a branch, which short rows would mispredict
			for b, cost := range row {
				out[b] = min(out[b], extra+weight*cost)
			}
		default:
			for b, cost := range row {
				if extra+weight*cost < out[b] {
					out[b] = extra
				}
			}
		}
	}
}

// leastInRow returns the least weight·row[b] + price[b].
func leastInRow(row []float64, weight float64, price []float64) float64 {
	least := math.Inf(1)
	if weight != 0 { // as in lowerByRows
		for b, cost := range row[:len(price)] {
			least = min(least, weight*cost+price[b])
		}
		return least
	}
	for b, cost := range row[:len(price)] {
		total := weight*cost + price[b]
		if total < least {
			least = total
		}
	}
	return least
}

// smoothWalk takes every entry of a table into the smoothed min-marginal at the target position.
type smoothWalk struct {
	*Term
	target int
	kernel soft.Kernel
	out    []float64
}

// visit extends a labelling of the first depth nodes, which has the given table index, target label and price.
func (w *smoothWalk) visit(depth, index, label int, priced float64, price []float64) {
	size := w.Sizes[depth]
	index *= size
	for a, extra := range price[:size] {
		if depth == w.target {
			label, extra = a, 0
		}
		switch {
		case extra > soft.Far:
		case depth+1 < len(w.Sizes):
			w.visit(depth+1, index+a, label, priced+extra, price[size:])
		default:
			w.out[label] = w.kernel.Min(w.out[label], priced+extra+w.Entry(index+a))
		}
	}
}
