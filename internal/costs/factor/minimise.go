package factor

import "math"

// Minimise sets labels, one for each position, to a minimiser of θ(x) + Σ_k price_k(x_k), and returns the minimum.
func (t *Term) Minimise(price []float64, labels []int) float64 {
	if t.Potts != nil {
		return t.minimisePotts(price, labels[:len(t.Scope)])
	}
	least, index := t.minimiseTable(0, 0, price)
	for k := len(t.Sizes) - 1; k >= 0; k-- {
		labels[k] = index % t.Sizes[k]
		index /= t.Sizes[k]
	}
	return least
}

// minimiseTable returns the best completion of a labelling of the first depth nodes, whose table index is prefix.
func (t *Term) minimiseTable(depth, prefix int, price []float64) (least float64, index int) {
	size := t.Sizes[depth]
	least, prefix = math.Inf(1), prefix*size
	if depth+1 == len(t.Sizes) {
		for a, cost := range t.Table[prefix:][:size] {
			total := t.Weight*cost + price[a]
			if total < least {
				least, index = total, prefix+a
			}
		}
		return least, index
	}
	for a, priced := range price[:size] {
		if priced > math.MaxFloat64 {
			continue
		}
		rest, at := t.minimiseTable(depth+1, prefix+a, price[size:])
		if priced+rest < least {
			least, index = priced+rest, at
		}
	}
	return least, index
}

// minimisePotts compares each uniform labelling with the best mixed one. If all nodes prefer the same label, the best
// mixed labelling moves the node that loses least to its second choice.
func (t *Term) minimisePotts(price []float64, labels []int) float64 {
	size := len(t.Potts.Uniform)
	least, agree, regret, mover := t.Potts.Mixed, true, math.Inf(1), 0
	for k := range labels {
		node := summariseNode(price[k*size:][:size])
		labels[k] = node.common
		least += node.least
		agree = agree && labels[k] == labels[0]
		if node.regret < regret && len(labels) > 1 {
			regret, mover = node.regret, k
		}
	}
	if agree {
		least += regret
		first, second := labels[mover], math.Inf(1)
		for a, cost := range price[mover*size:][:size] {
			if a != first && cost < second {
				labels[mover], second = a, cost
			}
		}
	}
	uniform := Unlabelled
	for a, total := range t.Potts.Uniform {
		for k := range labels {
			total += price[k*size+a]
		}
		if total <= least {
			least, uniform = total, a
		}
	}
	for k := 0; uniform != Unlabelled && k < len(labels); k++ {
		labels[k] = uniform
	}
	return least
}
