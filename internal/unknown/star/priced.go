package star

// priceDegree moves the degree into the objective with a multiplier τ, so that each edge is taken or left by itself:
// the port's value is min_d (row[d] − τd) + Σ_e min(0, τ − g_e). This takes time near linear in the edges, also at a hub.
func (b *block) priceDegree() {
	for l := range b.labels {
		b.price[l], b.value[l] = 0, 0
		if !b.port.unlimited && !b.step.interrupted() {
			multipliers, row := b.after[:b.edges], b.after[b.edges:][:b.depth+1]
			for e := range multipliers {
				multipliers[e] = b.multiplier[e*b.width+l]
			}
			for d := range row {
				row[d] = b.focus.rows[b.port.firstRow+d*b.width+l]
			}
			sortFalling(multipliers)
			b.price[l], b.value[l] = degreePrice(row, multipliers)
		}
		for e := range b.edges {
			b.value[l] += b.step.Kernel.Min(0, b.price[l]-b.multiplier[e*b.width+l])
		}
	}
}

// degreePrice returns a τ at which the priced form has the port's exact value, and min_d (row[d] − τd).
// Any τ between the port's two thresholds will do. It takes the middle, unless one is of no account.
func degreePrice(row, multipliers []float64) (price, value float64) {
	d, least := bestDegree(row, multipliers)
	if least >= nearlyImpossible {
		return 0, impossible
	}
	t := thresholdAt(row, multipliers, d)
	hasEnter, hasLeave := t.enter < nearlyImpossible, t.leave > -nearlyImpossible
	switch {
	case hasEnter && (!hasLeave || d == 0):
		price = t.enter
	case hasLeave && (!hasEnter || d == len(multipliers)):
		price = t.leave
	case hasEnter:
		price = (t.enter + t.leave) / 2
	}
	return price, row[d] - price*float64(d)
}

// ascendPriced is ascend at the prices that priceDegree has set.
func (b *block) ascendPriced(rest []float64, frozen float64) {
	kernel := b.step.Kernel
	for e := 0; e < b.edges && !b.step.interrupted(); e++ {
		without := frozen
		for l, multiplier := range b.row(b.multiplier, e) {
			b.value[l] -= kernel.Min(0, b.price[l]-multiplier)
			without = kernel.Min(without, rest[l]+b.value[l])
			b.with[l] = rest[l] + b.value[l] + b.price[l]
		}
		for l, multiplier := range b.average(e, without) {
			b.value[l] += kernel.Min(0, b.price[l]-multiplier)
		}
	}
}
