package factor

import "math"

// plainMarginal is Marginal over a table with an unsmoothed minimum. The weight must not be zero.
func (t *Term) plainMarginal(k int, price, out []float64) {
	for a := range out {
		out[a] = math.Inf(1)
	}
	switch len(t.Sizes) {
	case 1:
		for a := range out {
			out[a] = t.Entry(a)
		}
	case 2:
		lowerByMatrix(t.Table, t.Weight, 0, price[:t.Sizes[0]], price[t.Sizes[0]:][:t.Sizes[1]], k, out)
	default:
		t.lowerByBlock(0, k, t.Table, 0, price, out)
	}
}

// lowerByBlock lowers out by the part of the table that remains once the first depth nodes, which cost paid, have
// labels. If node k is among them, out has one entry.
func (t *Term) lowerByBlock(depth, k int, block []float64, paid float64, price, out []float64) {
	size := t.Sizes[depth]
	if depth+2 == len(t.Sizes) {
		lowerByMatrix(block, t.Weight, paid, price[:size], price[size:][:t.Sizes[depth+1]], k-depth, out)
		return
	}
	step := len(block) / size
	for a, extra := range price[:size] {
		if depth == k {
			t.lowerByBlock(depth+1, k, block[a*step:][:step], paid, price[size:], out[a:a+1])
		} else if extra <= math.MaxFloat64 {
			t.lowerByBlock(depth+1, k, block[a*step:][:step], paid+extra, price[size:], out)
		}
	}
}

// lowerByMatrix lowers out by the least priced entries of each row if k is 0, of each column if k is 1, and of the
// whole matrix if k is negative.
func lowerByMatrix(matrix []float64, weight, paid float64, rowPrice, colPrice []float64, k int, out []float64) {
	cols := len(colPrice)
	for a, extra := range rowPrice {
		row := matrix[a*cols:][:cols]
		switch {
		case k == 0:
			out[a] = min(out[a], paid+leastPriced(row, weight, colPrice))
		case extra > math.MaxFloat64:
		case k == 1:
			extra += paid
			for b, least := range out[:cols] {
				out[b] = min(least, extra+weight*row[b])
			}
		default:
			out[0] = min(out[0], paid+extra+leastPriced(row, weight, colPrice))
		}
	}
}

func leastPriced(row []float64, weight float64, price []float64) float64 {
	least := math.Inf(1)
	for b, extra := range price[:len(row)] {
		if cost := weight*row[b] + extra; cost < least {
			least = cost
		}
	}
	return least
}
