package star

import (
	"context"
	"slices"

	"mrfopt/internal/base/buffer"
)

// propagation is min-sum belief propagation between the stars. It gives no bound. But where the star LP mixes the labels,
// as it does the classes of crossing tracks, its beliefs still tell them apart, and one sweep carries them along a track.
type propagation struct {
	*Dual
	// messages has for each half, from first[h], what taking its edge costs beyond it, under each label of its own node.
	messages []float64
	first    []int
	// largest limits the size of a message, so that a hard constraint leaves no infinity to subtract.
	largest float64
	// costs has each slot's cost with the reinforcement so far, and beliefs the least cost of its star.
	costs, beliefs []float64
	// optima has an entry for each label of each port. solved marks the ports that have had no message since theirs were set.
	optima []portOptimum
	solved []bool
	// The rest is working memory.
	cheapest, taken []float64
}

// portOptimum is the least cost of a port with its messages, what one more edge would add to that, and what the port saves
// by dropping an edge whose message is 0.
type portOptimum struct{ cost, adding, dropping float64 }

// Propagate returns the labels of reinforced belief propagation, which ignores the terms. Each sweep adds a growing share
// of the beliefs to the costs, until they freeze. More sweeps freeze them more slowly, and find better labels.
func (d *Dual) Propagate(ctx context.Context, sweeps int, reinforcement float64) []int {
	p := newPropagation(d)
	for sweep := 0; sweep < sweeps && ctx.Err() == nil; sweep++ {
		share, forward := reinforcement*float64(sweep)/float64(sweeps*sweeps), sweep%2 == 0
		for k := 0; k < d.Nodes() && ctx.Err() == nil; k++ {
			i := int32(k)
			if !forward {
				i = int32(d.Nodes() - 1 - k)
			}
			p.solveStar(i)
			p.send(i, forward)
			p.reinforce(i, share)
		}
		d.Work.Add(int64(3 * len(p.messages)))
	}
	return d.Cheapest(p.beliefs)
}

func newPropagation(d *Dual) *propagation {
	const largestInScales = 1e6
	p := &propagation{Dual: d, largest: largestInScales * d.Scale(), costs: slices.Clone(d.Unary), beliefs: slices.Clone(d.Unary)}
	p.first = make([]int, 2*len(d.Edges)+1)
	for h := range half(2 * len(d.Edges)) {
		p.first[h+1] = p.first[h] + int(d.Edges[h.edge()].labels[h.side()])
	}
	p.messages = make([]float64, p.first[2*len(d.Edges)])
	p.optima, p.solved = make([]portOptimum, d.PortSlots()), make([]bool, len(d.Ports))
	return p
}

func (p *propagation) message(h half) []float64 { return p.messages[p.first[h]:p.first[h+1]] }

func (p *propagation) optimaAt(q int32) []portOptimum {
	return p.optima[p.Ports[q].Slot:][:p.Labels(p.Ports[q].Node)]
}

// solveStar sets the beliefs of node i.
func (p *propagation) solveStar(i int32) {
	beliefs := p.OfNode(p.beliefs, i)
	copy(beliefs, p.OfNode(p.costs, i))
	for q := p.FirstPort[i]; q < p.FirstPort[i+1]; q++ {
		if !p.solved[q] {
			p.solvePort(q)
		}
		for a, best := range p.optimaAt(q) {
			beliefs[a] += best.cost
		}
	}
}

// solvePort chooses the best edges at port q under each label. The degree costs are convex, so that is greedy.
func (p *propagation) solvePort(q int32) {
	optima := p.optimaAt(q)
	p.rankMessages(q, len(optima))
	for a := range optima {
		row, cheapest := p.Row(q, a), func(rank int) float64 { return p.cheapest[rank*len(optima)+a] }
		least, most := Degrees(row)
		degree, sum := 0, 0.0
		for degree < least || degree < most && row[degree+1]+cheapest(degree) < row[degree] {
			sum += cheapest(degree)
			degree++
		}
		// The degree changes, or else the dearest chosen edge leaves, or the cheapest other one comes in.
		best := portOptimum{cost: row[degree] + sum, adding: inf, dropping: -cheapest(degree)}
		if degree < most {
			best.adding = row[degree+1] - row[degree]
		}
		if degree > 0 {
			best.adding = min(best.adding, -cheapest(degree-1))
			best.dropping = max(best.dropping, row[degree]-row[degree-1])
		}
		optima[a] = best
	}
	p.solved[q] = true
}

// rankMessages fills cheapest with the least messages at port q, in a row for each rank up to the port's limit.
func (p *propagation) rankMessages(q int32, labels int) {
	p.cheapest = buffer.Resized(p.cheapest, int(p.Ports[q].Limit+1)*labels)
	cheapest := p.cheapest
	for k := range cheapest {
		cheapest[k] = p.largest
	}
	for _, h := range p.graph.halves.at(q) {
		for a, cost := range p.message(h) {
			for k := a; k < len(cheapest); k += labels {
				if cost < cheapest[k] {
					cheapest[k], cost = cost, cheapest[k]
				}
			}
		}
	}
}

// send tells the neighbours of node i what their edge costs, beyond the best star without it. It skips those that the sweep
// has passed, since the next sweep tells them anew before it reaches them.
func (p *propagation) send(i int32, forward bool) {
	beliefs := p.OfNode(p.beliefs, i)
	p.taken = buffer.Resized(p.taken, len(beliefs))
	for q := p.FirstPort[i]; q < p.FirstPort[i+1]; q++ {
		optima := p.optimaAt(q)
		for _, h := range p.graph.halves.at(q) {
			far := p.portOf(h.opposite())
			if (far > q) != forward {
				continue
			}
			p.solved[far] = false
			without := inf
			for a, cost := range p.message(h) {
				p.taken[a] = beliefs[a] + max(optima[a].adding, -cost)
				if left := beliefs[a] + max(0, -cost-optima[a].dropping); left < without {
					without = left
				}
			}
			edge, side, sent := &p.Edges[h.edge()], h.side(), p.message(h.opposite())
			for b := range sent {
				sent[b] = p.largest
			}
			for _, entry := range edge.Entries() {
				cost := p.taken[entry.Label[side]] - without + edge.Weight*entry.Value
				if b := entry.Label[1-side]; cost < sent[b] {
					sent[b] = max(cost, -p.largest)
				}
			}
		}
	}
}

// reinforce adds a share of node i's beliefs to its costs.
func (p *propagation) reinforce(i int32, share float64) {
	costs, beliefs := p.OfNode(p.costs, i), p.OfNode(p.beliefs, i)
	least := slices.Min(beliefs)
	for a := range costs {
		costs[a] += share * min(beliefs[a]-least, p.largest)
	}
}
