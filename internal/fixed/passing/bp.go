package passing

import (
	"math"

	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/mrf"
)

// A message keeps the share damping of its old value. More is slower, and oscillates less.
const mostBPSweeps, damping = 200, 0.5

// BP is damped min-sum belief propagation. It gives no bound, but where the local LP is weak its decodings are far better
// than those of TRW-S.
type BP struct {
	// Converged says that the messages have settled, and Infeasible that a node has no possible label.
	Converged, Infeasible bool

	dual *Dual
	// received[i] has the negated message of each term to node i.
	received [][]float64
	sweeps   int
}

// NewBP starts on a clone of d, without its multipliers.
func NewBP(d *Dual) *BP {
	d = d.Clone()
	for f := range d.Terms {
		clear(d.Terms[f].Multipliers)
	}
	return &BP{dual: d}
}

// LoopyBP is the method bp on a model with cycles. The multipliers must be zero.
func (d *Dual) LoopyBP(record *fixed.Record) mrf.Stop {
	const name = "bp"
	defer record.Account(name, &d.meter.Spent)()
	b := BP{dual: d}
	for !b.Done() && !d.meter.Stopped {
		record.Offer(name, b.Sweep())
	}
	if b.Infeasible {
		record.Raise(name, inf)
	} else if !b.Converged {
		return mrf.IterationLimit
	}
	return mrf.Converged
}

// Done reports whether to make no more sweeps.
func (b *BP) Done() bool { return b.Converged || b.Infeasible || b.sweeps == mostBPSweeps }

// Sweep updates each node, forwards and backwards in turn. It returns a decoding, or nil if there is none or the meter stops.
func (b *BP) Sweep() []int {
	d, change, size := b.dual, 0.0, 0.0
	if b.sweeps == 0 {
		b.received = make([][]float64, len(d.Unary))
	}
	for step := 0; step < len(d.Unary) && !d.meter.Stopped; step++ {
		i := d.nodeAt(step)
		if b.sweeps == 0 {
			b.received[i] = d.storage.Take(len(d.LinksAt(i)) * len(d.Unary[i]))
		}
		nodeChange, nodeSize := d.receive(i, b.received[i])
		change, size = max(change, nodeChange), max(size, nodeSize)
		if d.sendBelief(i, d.LinksAt(i)) == inf {
			b.Infeasible = true
			return nil
		}
	}
	b.Converged, d.backward = change <= mrf.Tolerance/10*size && b.sweeps > 0, !d.backward
	b.sweeps++
	return d.Decode(nil)
}

// receive pulls from each term of node i, and damps the result with the messages last received, which it renews.
// It returns the largest change in a message, and the size of the largest message.
func (d *Dual) receive(i int, received []float64) (change, size float64) {
	for _, l := range d.LinksAt(i) {
		multipliers := d.multipliers(l)
		d.pull(l, multipliers)
		for a, old := range received[:len(multipliers)] {
			damped := damping*old + (1-damping)*multipliers[a]
			if damped > -inf {
				change, size = max(change, math.Abs(damped-old)), max(size, math.Abs(damped))
			}
			multipliers[a], received[a] = damped, damped
		}
		received = received[len(multipliers):]
	}
	return change, size
}

// sendBelief adds the whole belief of node i, less its minimum, to each of the given terms. It returns that minimum.
func (d *Dual) sendBelief(i int, links []Link) (least float64) {
	belief := d.Belief(i)
	least = d.normalise(i, belief, inf)
	for _, l := range links {
		minsum.Add(d.multipliers(l), 1, belief)
	}
	d.spendOnNode(i)
	return least
}
