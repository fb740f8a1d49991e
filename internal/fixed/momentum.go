package fixed

// PlainSweeps come before momentum, which doubles the memory of the multipliers. Searches start it in half as many.
const PlainSweeps = 8

// strongestMomentum trades speed along a ridge against overshooting its end.
const strongestMomentum = 0.95

// Momentum speeds up a long run of sweeps. They creep along a ridge of the dual, so after each round trip the
// multipliers are carried on in the direction in which they have just moved (Nesterov, 1983). The momentum starts again
// from zero whenever the bound falls.
type Momentum struct {
	previousBound float64
	// streak counts the round trips since the bound last fell, and is 0 before the first.
	streak float64
}

// Strength returns the share of the last round trip's move to add, given the bound that it reached.
func (m *Momentum) Strength(bound float64) float64 {
	m.streak++
	if bound < m.previousBound {
		m.streak = 1
	}
	m.previousBound = bound
	return min(1-1/m.streak, strongestMomentum)
}
