package star

import (
	"context"
	"slices"

	"mrfopt/internal/base/parallel"
	"mrfopt/internal/costs/soft"
)

const (
	// colouredNodes is the size from which a sweep goes by colours, whatever the number of workers.
	colouredNodes = 4096
	// longestRun is the most nodes that one worker takes at a time.
	longestRun = 256
)

// Step describes one sweep of block coordinate ascent on the smoothed bound.
type Step struct {
	Kernel soft.Kernel
	// Stride is 1 for plain ascent, and up to 2 for over-relaxation.
	Stride float64
	// done is the context's channel, for a hub at which one update takes long.
	done <-chan struct{}
}

func (s Step) interrupted() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Sweep updates the multipliers in focus once. It bans the labels that a term rules out.
func (d *Dual) Sweep(ctx context.Context, step Step) {
	d.eachNode(ctx, step, (*Dual).update)
}

// Decimate returns labels that agree with each other. Over some sweeps it fixes first the nodes that are sure of their
// label, then the rest a few at a time, while their neighbours adapt. It uses up the focus, and changes no multiplier.
func (d *Dual) Decimate(ctx context.Context, step Step, sweeps int, seed int32) []int {
	costs, phi := slices.Clone(d.Cost), slices.Clone(d.Phi)
	fixed := make([]bool, d.Nodes())
	for sweep := range sweeps {
		d.eachNode(ctx, step, func(d *Dual, work *scratch, node *focusNode, step Step) {
			d.update(work, node, step)
			if fixed[node.node] {
				return
			}
			best, margin := Lead(d.OfNode(d.Belief, node.node))
			if margin > step.Kernel.Width || int(Hash(node.node, seed)%uint32(sweeps)) <= sweep {
				fixed[node.node] = true
				d.fixInFocus(node, best)
				d.update(work, node, step)
			}
		})
	}
	copy(d.Cost, costs)
	copy(d.Phi, phi)
	d.focus.nodes, d.focus.colours = d.focus.nodes[:0], nil
	return d.Cheapest(d.Belief)
}

// visitor works on one node in focus. It writes to that node alone, and reads the neighbours.
type visitor func(d *Dual, work *scratch, node *focusNode, step Step)

// eachNode calls visit on every node in focus until ctx ends. Nodes of one colour are visited at once, so the outcome
// does not depend on the number of workers.
func (d *Dual) eachNode(ctx context.Context, step Step, visit visitor) {
	step.done = ctx.Done()
	d.Work.Add(int64(d.SweepWork()))
	d.resetPottsSweeps()
	if d.focus.colours == nil {
		d.visitRun(ctx, &d.scratch[0], nodeRun{0, int32(len(d.focus.nodes))}, step, visit)
	}
	for _, runs := range d.focus.colours {
		parallel.For(len(d.scratch), len(runs), func(worker, k int) {
			work := d.scratch[worker] // a copy, so that workers do not write to one cache line
			d.visitRun(ctx, &work, runs[k], step, visit)
			d.scratch[worker] = work
		})
	}
}

func (d *Dual) visitRun(ctx context.Context, work *scratch, run nodeRun, step Step, visit visitor) {
	for k := run.from; k < run.to && ctx.Err() == nil; k++ {
		visit(d, work, &d.focus.nodes[k], step)
	}
}

// nodeRun is a range of the nodes in focus.
type nodeRun struct{ from, to int32 }

// colour cuts the nodes in focus into runs, and colours them so that runs of one colour share no term and no edge in
// focus. Long runs keep memory access local; they are shortened while too few runs share a colour, as in a random graph.
// It returns nil if the focus is small, or if a term is so large that its nodes must take turns.
func (d *Dual) colour() [][]nodeRun {
	const runsPerColour, shortening = 8, 16
	nodes := len(d.focus.nodes)
	if nodes < colouredNodes || d.HasLargeTerm() {
		return nil
	}
	for length := int32(longestRun); ; length /= shortening {
		colours := d.colourRuns(length)
		if length == 1 || int(length)*runsPerColour*len(colours) <= nodes {
			return colours
		}
	}
}

// colourRuns colours the runs of the given length greedily.
func (d *Dual) colourRuns(length int32) [][]nodeRun {
	f := &d.focus
	var colours [][]nodeRun
	// colourOf has each node's colour plus one, once its run has one. takenBy has the last run that found a colour taken.
	colourOf, takenBy := make([]int32, d.Nodes()), []int32{none}
	for from := int32(0); int(from) < len(f.nodes); from += length {
		run := nodeRun{from, min(from+length, int32(len(f.nodes)))}
		for _, node := range f.nodes[run.from:run.to] {
			for _, port := range f.ports[node.firstPort:node.lastPort] {
				for _, end := range f.ends[port.firstEnd:port.lastEnd] {
					takenBy[colourOf[d.End(f.edges[end.edge()].edge, end.opposite().side())]] = from
				}
			}
			for _, at := range d.graph.members.at(node.node) {
				for _, j := range d.Terms[at.term].Scope {
					takenBy[colourOf[j]] = from
				}
			}
		}
		colour := slices.IndexFunc(takenBy[1:], func(taker int32) bool { return taker != from })
		if colour < 0 {
			colour, colours, takenBy = len(colours), append(colours, nil), append(takenBy, none)
		}
		colours[colour] = append(colours[colour], run)
		for _, node := range f.nodes[run.from:run.to] {
			colourOf[node.node] = int32(colour) + 1
		}
	}
	return colours
}
