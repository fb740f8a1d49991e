package packed

import (
	"slices"

	"mrfopt/internal/pages"
)

// BP is sequential belief propagation. That is TRW-S in which a node sends its whole belief to each neighbour, so it has
// no bound. Where the local LP is weak, its decodings are far better.
type BP struct{ dual Dual }

// NewBP starts on d's model, with messages of its own.
func NewBP(d *Dual) *BP {
	own := *d
	own.nodes, own.messages, own.decoded = slices.Clone(d.nodes), pages.Make[int32](len(d.messages)), nil
	for v := range own.nodes {
		own.nodes[v].share = slightlyLess
	}
	own.makeFrames()
	return &BP{own}
}

// RoundTrip makes two sweeps, and returns what Dual.Labelling does.
func (b *BP) RoundTrip() []int {
	b.dual.sweep(nil, nil)
	b.dual.sweep(nil, nil)
	return b.dual.Labelling()
}
