package buffer

// Arena cuts many small zeroed slices from few allocations. The zero value is ready for use.
type Arena[T any] struct{ block, free []T }

// Take returns n zeros.
func (a *Arena[T]) Take(n int) []T {
	const smallestBlock, largestBlock = 16, 1 << 13
	if n > len(a.free) {
		if n > largestBlock/4 {
			return make([]T, n)
		}
		a.block = make([]T, min(max(2*len(a.block), 2*n, smallestBlock), largestBlock))
		a.free = a.block
	}
	taken := a.free[:n:n]
	a.free = a.free[n:]
	return taken
}

// Clone returns a copy of values.
func (a *Arena[T]) Clone(values []T) []T {
	taken := a.Take(len(values))
	copy(taken, values)
	return taken
}

// Rewind frees the latest block for reuse. Nothing that was taken may be in use.
func (a *Arena[T]) Rewind() {
	clear(a.block[:len(a.block)-len(a.free)])
	a.free = a.block
}
