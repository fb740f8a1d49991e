package star

import (
	"math"
	"slices"
)

// Snapshot holds a dual's bans and multipliers. Any dual of the same model can restore it.
type Snapshot struct {
	cost, phi []float64
	state     []EdgeState
	// edges lists the active edges that are not Off, and multipliers has theirs in that order.
	edges       []int32
	multipliers []short
}

// short is the upper half of a float64, which has its whole range and six digits. That is enough to start an ascent
// from, and any multipliers give a valid bound.
type short uint32

func shorten(x float64) short { return short((math.Float64bits(x) + 1<<31) >> 32) }

func (x short) float() float64 { return math.Float64frombits(uint64(x) << 32) }

// SnapshotBytes returns about the memory that a snapshot takes.
func (d *Dual) SnapshotBytes() int64 {
	return int64(8*(len(d.Cost)+len(d.Phi)) + 4*len(d.G) + len(d.State))
}

// Save overwrites a snapshot, whose memory it reuses.
func (d *Dual) Save(to *Snapshot) {
	to.cost, to.phi, to.state = append(to.cost[:0], d.Cost...), append(to.phi[:0], d.Phi...), append(to.state[:0], d.State...)
	to.edges = to.edges[:0]
	multipliers := slices.Grow(to.multipliers[:0], len(d.G))
	for e, place := range d.place {
		if place != none && d.State[e] != Off {
			to.edges = append(to.edges, int32(e))
			for _, g := range d.G[place:][:d.Edges[e].multiplierCount()] {
				multipliers = append(multipliers, shorten(g))
			}
		}
	}
	to.multipliers = multipliers
}

// Restore goes back to a snapshot. The active edges that it lacks are left to the prices.
func (d *Dual) Restore(from *Snapshot) {
	copy(d.Cost, from.cost)
	copy(d.Phi, from.phi)
	copy(d.State, from.state)
	for k := range d.G {
		d.G[k] = -inf
	}
	multipliers := from.multipliers
	for _, e := range from.edges {
		d.Activate(e)
		own := d.G[d.place[e]:][:d.Edges[e].multiplierCount()]
		for k, g := range multipliers[:len(own)] {
			own[k] = g.float()
		}
		multipliers = multipliers[len(own):]
	}
}
