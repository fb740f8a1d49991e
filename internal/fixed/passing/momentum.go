package passing

import (
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
)

// Momentum is fixed.Momentum for a Dual. The model must have no Pⁿ Potts term.
type Momentum struct {
	fixed.Momentum
	// previous has all multipliers after the last round trip.
	previous []float64
}

// Extrapolate moves the multipliers on, and sets the dual's bound.
func (m *Momentum) Extrapolate(d *Dual) {
	if m.previous == nil {
		total := 0
		for f := range d.Terms {
			total += len(d.Terms[f].Multipliers)
		}
		m.previous = make([]float64, total)
	}
	strength, previous := m.Strength(d.Bound), m.previous
	for f := 0; f < len(d.Terms) && !d.meter.Stopped; f++ {
		multipliers := d.Terms[f].Multipliers
		for k, now := range multipliers {
			if now < inf {
				multipliers[k] += strength * (now - previous[k])
			}
			previous[k] = now
		}
		previous = previous[len(multipliers):]
		d.meter.Spend(work.Label * len(multipliers))
	}
	if strength > 0 {
		d.Bound = d.Evaluate()
	}
}
