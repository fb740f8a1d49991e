package star

// The star's value without one edge joins the edges before it with those after it, each by dynamic programming over the
// number taken.

// layer returns the rows of after for edge e.
func (b *block) layer(e int) []float64 {
	size := (b.depth + 1) * b.width
	return b.after[e*size:][:size]
}

// tabulate fills in after, from the last edge back.
func (b *block) tabulate() {
	kernel := b.step.Kernel
	copy(b.layer(b.edges), b.focus.rows[b.port.firstRow:])
	for e := b.edges - 1; e >= 0; e-- {
		own, next := b.layer(e), b.layer(e+1)
		for l, multiplier := range b.row(b.multiplier, e) {
			c := l
			for range b.depth {
				own[c] = kernel.Min(next[c], next[c+b.width]-multiplier)
				c += b.width
			}
			own[c] = next[c]
		}
	}
	copy(b.value, b.row(b.after, 0))
}

// ascendTabulated is ascend for the edges from first on.
func (b *block) ascendTabulated(first int, rest []float64, frozen float64) {
	kernel, before := b.step.Kernel, b.before[:(b.depth+1)*b.width]
	if first == 0 {
		for c := range before {
			before[c] = impossible
		}
		clear(before[:b.width])
	}
	for e := first; e < b.edges; e++ {
		without := b.joinAround(e, rest, frozen)
		for l, multiplier := range b.average(e, without) {
			for c := b.depth*b.width + l; c >= b.width; c -= b.width {
				before[c] = kernel.Min(before[c], before[c-b.width]-multiplier)
			}
		}
	}
	degreeCosts := b.layer(b.edges)
	for l := range b.labels {
		b.value[l] = impossible
		for c := l; c < len(before); c += b.width {
			b.value[l] = kernel.Min(b.value[l], before[c]+degreeCosts[c])
		}
	}
}

// joinAround sets with for edge e, and returns the star's value without that edge. A smooth minimum depends a little on
// the order of its terms, so this takes them in the order of the vector code.
func (b *block) joinAround(e int, rest []float64, frozen float64) float64 {
	kernel, after := b.step.Kernel, b.layer(e+1)
	without := [vectorWidth]float64{frozen, impossible, impossible, impossible}
	for l, cost := range b.row(rest, 0) {
		least, with, c := without[l%vectorWidth], impossible, l
		for range b.depth {
			least = kernel.Min(least, cost+after[c]+b.before[c])
			with = kernel.Min(with, cost+after[c+b.width]+b.before[c])
			c += b.width
		}
		without[l%vectorWidth], b.with[l] = kernel.Min(least, cost+after[c]+b.before[c]), with
	}
	return kernel.Min(kernel.Min(without[0], without[1]), kernel.Min(without[2], without[3]))
}
