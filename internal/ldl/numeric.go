package ldl

import (
	"context"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
)

const (
	// panelRows is the number of rows of a front that are eliminated together, so that the rows above stay in the cache.
	panelRows = 32
	// longDot is the length from which gonum's vector kernel beats a loop.
	longDot = 12
	// lost is the size, relative to its first value, below which a pivot is only rounding.
	lost = 1e-14
)

// Update factors the matrix plus diag(shift). The shift must make it quasi-definite.
// After an error, which is ctx's, the factor is unusable.
func (f *Factor) Update(ctx context.Context, shift []float64) error {
	for k, v := range f.original {
		f.work[k] = f.diagonal[k] + shift[v]
	}
	for k := range f.fronts {
		fr := &f.fronts[k]
		if fr.width == 1 && fr.dense == nil {
			f.eliminateLeaf(fr)
		} else if err := f.eliminate(ctx, fr); err != nil {
			return err
		}
	}
	return nil
}

// denseOf returns the front's matrix, which starts at zero.
func (f *Factor) denseOf(fr *front) []float64 {
	if fr.dense == nil {
		size := len(fr.rows) * len(fr.rows)
		spare := &f.spare[bits.Len(uint(size))]
		if last := len(*spare) - 1; last >= 0 {
			fr.dense, *spare = (*spare)[last], (*spare)[:last]
		}
		fr.dense = append(fr.dense[:0], make([]float64, size)...)
	}
	return fr.dense
}

// eliminateLeaf eliminates one column that has no children, straight into its parent.
func (f *Factor) eliminateLeaf(fr *front) {
	inverse, places := 1/f.work[fr.rows[0]], fr.inParent
	f.inverse[fr.rows[0]] = inverse
	if len(places) == 0 {
		return
	}
	parent := &f.fronts[fr.parent]
	dense, initial, below := f.denseOf(parent), f.initial[fr.start:][:len(places)], f.below[fr.start:][:len(places)]
	for i, value := range initial {
		below[i] = value * inverse
		row := dense[int(places[i])*len(parent.rows):]
		for j, place := range places[:i+1] {
			row[place] -= value * below[j]
		}
	}
}

func (f *Factor) eliminate(ctx context.Context, fr *front) error {
	dense, size, width := f.denseOf(fr), len(fr.rows), int(fr.width)
	initial, below := f.initial[fr.start:], f.below[fr.start:]
	for j := range width {
		dense[j*size+j] += f.work[fr.rows[j]]
		for i, value := range initial[:size-j-1] {
			dense[(j+1+i)*size+j] += value
		}
		initial = initial[size-j-1:]
	}
	for top := 0; top < size; top += panelRows {
		if top > 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		f.eliminateRows(fr, top, min(size, top+panelRows))
	}
	for j := range width {
		for i := range below[:size-j-1] {
			below[i] = dense[(j+1+i)*size+j]
		}
		below = below[size-j-1:]
	}
	f.passUp(fr)
	spare := &f.spare[bits.Len(uint(len(dense)))]
	*spare, fr.dense = append(*spare, dense), nil
	return nil
}

// eliminateRows turns rows top to end of a front into rows of L, followed by rows of the Schur complement.
// The panel holds those rows of LD.
func (f *Factor) eliminateRows(fr *front, top, end int) {
	dense, size, width := fr.dense, len(fr.rows), int(fr.width)
	if len(f.panel) < panelRows*width {
		f.panel = make([]float64, panelRows*width)
	}
	panel, inverses := f.panel, f.inverse[fr.rows[0]:][:width]
	for j := range min(end, width) {
		above := dense[j*size:][:j]
		if j >= top {
			pivot := dense[j*size+j]
			inverses[j] = f.invert(fr.rows[j], pivot-dot(above, panel[(j-top)*width:]), pivot)
		}
		for i := max(top, j+1); i < end; i++ {
			scaled := panel[(i-top)*width:]
			scaled[j] = dense[i*size+j] - dot(above, scaled)
			dense[i*size+j] = scaled[j] * inverses[j]
		}
	}
	for j := width; j < end; j++ {
		above := dense[j*size:][:width]
		for i := max(top, j); i < end; i++ {
			dense[i*size+j] -= dot(above, panel[(i-top)*width:])
		}
	}
}

// invert returns 1/pivot, or 0 if cancellation has left nothing of it, which takes that unknown out of the system.
func (f *Factor) invert(position int32, pivot, first float64) float64 {
	size := pivot
	if f.original[position] >= f.positive {
		size = -pivot
	}
	if size <= lost*math.Abs(first) {
		return 0
	}
	return 1 / pivot
}

// dot returns the product of a with the start of b.
func dot(a, b []float64) (sum float64) {
	if b = b[:len(a)]; len(a) >= longDot {
		return floats.Dot(a, b)
	}
	for k, value := range a {
		sum += value * b[k]
	}
	return sum
}

// passUp adds the front's Schur complement to its parent.
func (f *Factor) passUp(fr *front) {
	if len(fr.inParent) == 0 {
		return
	}
	parent, size, width := &f.fronts[fr.parent], len(fr.rows), int(fr.width)
	dense := f.denseOf(parent)
	for i, place := range fr.inParent {
		from, to := fr.dense[(width+i)*size+width:][:i+1], dense[int(place)*len(parent.rows):]
		for j, column := range fr.inParent[:i+1] {
			to[column] += from[j]
		}
	}
}

// Solve replaces b with the solution of the factored system.
func (f *Factor) Solve(b []float64) {
	x, below := f.work, f.below
	for k, v := range f.original {
		x[k] = b[v]
	}
	for k := range f.fronts {
		rows := f.fronts[k].rows
		for range f.fronts[k].width {
			value := x[rows[0]]
			rows = rows[1:]
			for i, l := range below[:len(rows)] {
				x[rows[i]] -= l * value
			}
			below = below[len(rows):]
		}
	}
	end := len(f.below)
	for k := len(f.fronts) - 1; k >= 0; k-- {
		fr := &f.fronts[k]
		for j := fr.width - 1; j >= 0; j-- {
			column, rows := fr.rows[j], fr.rows[j+1:]
			end -= len(rows)
			value := x[column] * f.inverse[column]
			for i, l := range f.below[end:][:len(rows)] {
				value -= l * x[rows[i]]
			}
			x[column], b[f.original[column]] = value, value
		}
	}
}
