package packed

import (
	"slices"

	"mrfopt/internal/fixed/distance"
	"mrfopt/internal/fixed/minsum"
)

// portable is the kernels in plain Go.
type portable struct{}

func (portable) widestQuadraticBand() int { return distance.QuadraticWork * 2 }

func (f *frame) message(l link) []int32 { return f.messages[int(l.slot)*f.width:][:f.width] }

func (f *frame) row(rows []int32, k int) []int32 { return rows[f.guardWidth+k*f.rowStride:][:f.width] }

// linksOn returns the links of node v on the sides from first to last.
func (a *arrays) linksOn(v int, first, last side) []link {
	bounds := [...]int32{a.nodes[v].first, a.nodes[v].middle, a.nodes[v].end}
	return a.links[bounds[first]:bounds[last+1]]
}

func add(sum, extra []int32) {
	for a, cost := range extra[:len(sum)] {
		sum[a] += cost
	}
}

func (portable) share(f *frame, from, to int, ahead side) (sum int64) {
	f.outgoing = f.outgoing[:0]
	belief := f.costs[:f.width]
	for v := from; v < to; v++ {
		copy(belief, f.unary[v*f.width:])
		for _, l := range f.linksOn(v, earlier, later) {
			add(belief, f.message(l))
		}
		least, share := slices.Min(belief), f.nodes[v].share
		sum += int64(least)
		for a, cost := range belief {
			belief[a] = int32(float32(cost-least) * share)
		}
		for _, l := range f.linksOn(v, ahead, ahead) {
			prices := f.row(f.prices, len(f.outgoing))[:len(belief)]
			for a, incoming := range f.message(l)[:len(belief)] {
				prices[a] = belief[a] - incoming
			}
			f.outgoing = append(f.outgoing, l)
		}
	}
	return sum
}

func (portable) band(f *frame) {
	for k, l := range f.outgoing {
		start, out := f.guardWidth+k*f.rowStride, f.row(f.marginals, k)
		copy(out, f.prices[start:])
		for d := 1; d <= f.reach; d++ {
			cost := f.cost(l.weight, f.tableRow(l.table, 0)[d])
			below, above := f.prices[start-d:][:len(out)], f.prices[start+d:][:len(out)]
			for a := range out {
				out[a] = min(out[a], min(below[a], above[a])+cost)
			}
		}
	}
}

func (portable) extend(f *frame) {
	for k, l := range f.outgoing {
		row, step := f.row(f.marginals, k), f.cost(l.weight, f.table(l.table)[stepEntry])
		for a := lanes; a < len(row); a++ {
			row[a] = min(row[a], row[a-lanes]+step)
		}
		for a := len(row) - 1 - lanes; a >= 0; a-- {
			row[a] = min(row[a], row[a+lanes]+step)
		}
	}
}

func (portable) dense(f *frame) {
	for k, l := range f.outgoing {
		prices := f.row(f.prices, k)
		limit := slices.Min(prices) + f.cost(l.weight, f.table(l.table)[largestEntry])
		out := minsum.Fill(f.row(f.marginals, k), limit)
		for a, price := range prices[:f.mostLabels] {
			if price >= limit {
				continue
			}
			for b, entry := range f.tableRow(l.table^1, a)[:len(out)] {
				out[b] = min(out[b], price+f.cost(l.weight, entry))
			}
		}
	}
}

func (portable) send(f *frame, rows []int32) (sum int64) {
	for k, l := range f.outgoing {
		row := f.row(rows, k)
		message := f.message(l)[:len(row)]
		least, largest := slices.Min(row), f.cost(l.weight, f.table(l.table)[largestEntry])
		sum += int64(least)
		for a, cost := range row {
			message[a] = min(cost-least, largest)
		}
	}
	return sum
}

func (portable) choose(f *frame, from, to int, first, last side) {
	costs := f.costs[:f.width]
	for v := from; v < to; v++ {
		copy(costs, f.unary[v*f.width:])
		for _, l := range f.linksOn(v, first, last) {
			for a, entry := range f.tableRow(l.table, int(f.labels[l.neighbour]))[:len(costs)] {
				costs[a] += f.cost(l.weight, entry)
			}
		}
		for _, l := range f.linksOn(v, 1-first, 1-last) {
			add(costs, f.message(l))
		}
		f.labels[v] = int32(slices.Index(costs, slices.Min(costs)))
	}
}

func (portable) extrapolate(messages, previous []int32, strength float32) {
	for k, now := range messages {
		messages[k] += int32(float32(now-previous[k]) * strength)
		previous[k] = now
	}
}
