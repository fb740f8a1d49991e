package star

import (
	"context"

	"mrfopt/internal/parallel"
	"mrfopt/internal/soft"
)

const (
	// chunk is the number of nodes that a goroutine updates between looks at the context.
	chunk = 256
	// colouredNodes is the size from which a sweep goes by colours, whatever the number of workers.
	colouredNodes = 4096
)

// Step is one pass of block ascent on the smoothed bound.
type Step struct {
	Kernel soft.Kernel
	// Stride is 1 for plain ascent, and up to 2 for over-relaxation.
	Stride float64
}

// Sweep updates every node once. It changes no label unless a term rules it out.
func (d *Dual) Sweep(ctx context.Context, step Step) {
	d.eachNode(ctx, func(work *scratch, i int32) { d.update(work, i, step) })
}

// eachNode calls visit on every node until ctx ends. A visit writes to its own node and reads the neighbours, so nodes
// of one colour can be visited at once, and the outcome does not depend on the number of workers.
func (d *Dual) eachNode(ctx context.Context, visit func(work *scratch, i int32)) {
	if d.Nodes() < colouredNodes {
		for i := range int32(d.Nodes()) {
			if i%16 == 15 && ctx.Err() != nil {
				return
			}
			visit(&d.scratch[0], i)
		}
		return
	}
	if d.colours == nil {
		d.colour()
	}
	for _, runs := range d.colours {
		parallel.For(len(d.scratch), len(runs), func(worker, k int) {
			work := d.scratch[worker] // a copy, so that workers do not write to one cache line
			for i := runs[k].from; i < runs[k].to && (i%16 != 0 || ctx.Err() == nil); i++ {
				visit(&work, i)
			}
			d.scratch[worker] = work
		})
	}
}

// run is a range of nodes.
type run struct{ from, to int32 }

// colour cuts the nodes into runs and colours them greedily so that runs of one colour share no active edge or term.
// Long runs keep memory access local; they are shortened while too few runs share a colour, as in a random graph.
func (d *Dual) colour() {
	const runsPerColour = 24
	for length := int32(chunk); ; length /= 16 {
		d.colours = d.colourRuns(length)
		if length == 1 || int(length)*runsPerColour*len(d.colours) <= d.Nodes() {
			return
		}
	}
}

func (d *Dual) colourRuns(length int32) [][]run {
	var colours [][]run
	var colourOf, takenBy []int32
	for from := int32(0); int(from) < d.Nodes(); from += length {
		own := run{from, min(from+length, int32(d.Nodes()))}
		avoid := func(j int32) {
			if j < from {
				takenBy[colourOf[j/length]] = from
			}
		}
		for i := own.from; i < own.to; i++ {
			d.neighbours(i, avoid)
		}
		colour := 0
		for colour < len(colours) && takenBy[colour] == from {
			colour++
		}
		if colour == len(colours) {
			colours, takenBy = append(colours, nil), append(takenBy, -1)
		}
		colours[colour], colourOf = append(colours[colour], own), append(colourOf, int32(colour))
	}
	return colours
}

// neighbours calls visit with each node that shares an active edge or a term with i, perhaps more than once.
func (d *Dual) neighbours(i int32, visit func(j int32)) {
	for _, end := range d.active(i) {
		if d.State[end.edge()] != Off {
			visit(d.across(end))
		}
	}
	for _, member := range d.termsAt(i) {
		for _, j := range d.Terms[member.term].Scope {
			visit(int32(j))
		}
	}
}

// update raises the smoothed bound over node i's multipliers and sets its beliefs.
func (d *Dual) update(work *scratch, i int32, step Step) {
	belief := d.Of(d.Belief, i)
	copy(belief, d.Of(d.Cost, i))
	d.chargeTerms(i, belief)
	work.labels = work.labels[:0]
	for a, cost := range belief {
		if cost < inf {
			work.labels = append(work.labels, int32(a))
		}
	}
	if len(work.labels) == 0 {
		return
	}
	if d.Degree[i] > 0 {
		d.updateEdges(work, i, step, belief)
	}
	if d.terms != nil {
		d.updateTerms(work, i, step.Kernel, belief)
	}
}

// updateEdges takes node i's edges in turn. Let m(a) be what the star loses by taking the edge under label a for no
// pay, and n(a) the edge's least cost with its other end paid. The best g(a) is (m(a) − n(a))/2, which makes both
// agree. m needs the star without the edge: it joins the best k of the edges already done (before[k]) with the best
// h − k or fewer of those still to come (after[h−k]). belief goes in as the label costs, and comes out as the star's.
func (d *Dual) updateEdges(work *scratch, i int32, step Step, belief []float64) {
	kernel, ends, labels := step.Kernel, d.active(i), work.labels
	h, size := min(int(d.Degree[i]), len(ends)), len(belief)
	if h == 0 {
		return
	}
	layer := len(labels) * (h + 1)
	values := work.floats(2*size + layer*(len(ends)+1))
	need, taken, before, after := values[:size], values[size:2*size], values[2*size:][:layer], values[2*size+layer:]
	clear(after[layer*(len(ends)-1):])
	for e := len(ends) - 1; e > 0; e-- {
		paid := d.G[d.Place(ends[e].edge(), ends[e].side()):]
		next, own := after[layer*e:][:layer], after[layer*(e-1):][:layer]
		copy(own, next)
		for l, a := range labels {
			if g := paid[a]; g > -kernel.Width {
				take(kernel, own[l*(h+1):][:h+1], g)
			}
		}
	}
	for l, a := range labels {
		own := before[l*(h+1):][:h+1]
		own[0] = belief[a]
		for k := 1; k <= h; k++ {
			own[k] = soft.Far
		}
	}
	for e, end := range ends {
		paid := d.edgeNeeds(end, kernel, need)
		without, rest := soft.Far, after[layer*e:][:layer]
		for l, a := range labels {
			done, coming := before[l*(h+1):][:h+1], rest[l*(h+1):][:h+1]
			off, on := done[0]+coming[h], done[0]+coming[h-1]
			for k := 1; k < h; k++ {
				off, on = kernel.Min(off, done[k]+coming[h-k]), kernel.Min(on, done[k]+coming[h-1-k])
			}
			without, taken[a] = kernel.Min(without, kernel.Min(off, done[h])), on
		}
		for l, a := range labels {
			g := (taken[a] - without - need[a]) / 2
			if old := paid[a]; old < inf {
				g = old + step.Stride*(g-old)
			}
			if g = max(g, -kernel.Width); g > -kernel.Width {
				take(kernel, before[l*(h+1):][:h+1], g)
			}
			taken[a] = g
		}
		for a, cost := range belief {
			if paid[a] = inf; cost < inf {
				paid[a] = taken[a]
			}
		}
	}
	for l, a := range labels {
		for _, value := range before[l*(h+1):][1 : h+1] {
			belief[a] = kernel.Min(belief[a], value)
		}
	}
}

// take lets best[k], the least cost with k edges, use one more edge that pays g.
func take(kernel soft.Kernel, best []float64, g float64) {
	for k := len(best) - 1; k > 0; k-- {
		best[k] = kernel.Min(best[k], best[k-1]-g)
	}
}

// edgeNeeds sets need[a] to the least cost of an active edge under label a of this end, with the other end paid.
// It returns this end's multipliers.
func (d *Dual) edgeNeeds(end half, kernel soft.Kernel, need []float64) []float64 {
	for a := range need {
		need[a] = soft.Far
	}
	e, side := end.edge(), end.side()
	if d.State[e] != Off {
		edge, other := &d.Edges[e], d.G[d.Place(e, 1-side):]
		for k := range edge.Entries {
			entry := &edge.Entries[k]
			if g := other[entry.Label[(1-side)&1]]; g < inf {
				a := entry.Label[side&1]
				need[a] = kernel.Min(need[a], edge.Weight*entry.Value+g)
			}
		}
	}
	return d.G[d.Place(e, side):][:len(need)]
}

// updateTerms shares the beliefs of node i evenly between its star and its terms, and bans what a term forbids.
func (d *Dual) updateTerms(work *scratch, i int32, kernel soft.Kernel, belief []float64) {
	members, size := d.terms[i], len(belief)
	messages := work.floats(size * len(members))
	for t, member := range members {
		message, phi := messages[t*size:][:size], d.phi(member)
		d.message(member, kernel, message)
		for _, a := range work.labels {
			belief[a] += phi[a] + message[a]
		}
	}
	for _, a := range work.labels {
		belief[a] /= float64(len(members) + 1)
	}
	for t, member := range members {
		phi := d.phi(member)
		for _, a := range work.labels {
			if belief[a] < inf {
				phi[a] = belief[a] - messages[t*size+int(a)]
			} else {
				phi[a], d.Cost[d.First[i]+a] = inf, inf
			}
		}
	}
}

// Decimate returns labels that agree with each other: over some sweeps it fixes first the nodes that are sure of their
// label, then the rest a few at a time, while their neighbours adapt. The point is left as it was.
func (d *Dual) Decimate(ctx context.Context, step Step, sweeps int, seed int32) []int {
	saved := d.Save(nil)
	defer d.Restore(saved)
	for sweep := range sweeps {
		d.eachNode(ctx, func(work *scratch, i int32) {
			d.update(work, i, step)
			if len(work.labels) < 2 {
				return
			}
			best, margin := Lead(d.Of(d.Belief, i))
			if margin > step.Kernel.Width || int(Hash(i, seed)%uint32(sweeps)) <= sweep {
				d.Fix(i, best)
				d.update(work, i, step)
			}
		})
	}
	return d.Cheapest(d.Belief)
}

// Lead returns the position of the least value, and its distance to the next, which is +Inf if no other is finite.
func Lead(values []float64) (best int, margin float64) {
	second := inf
	for a := 1; a < len(values); a++ {
		if values[a] < values[best] {
			best, second = a, values[best]
		} else {
			second = min(second, values[a])
		}
	}
	if second == inf {
		return best, inf
	}
	return best, second - values[best]
}
