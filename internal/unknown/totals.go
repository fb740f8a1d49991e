package unknown

import (
	"sync"
	"sync/atomic"

	"mrfopt/internal/unknown/star"
	"mrfopt/mrf"
)

// totals sums the components' energies and bounds for reports, while the components change them side by side.
type totals struct {
	mutex         sync.Mutex
	energy, bound float64
	// unanswered counts the components with no answer, which are not in energy.
	unanswered int
}

// count adds a component's energy to the sum if times is 1, and takes it out if times is −1.
func (t *totals) count(energy float64, times int) {
	if energy == inf {
		t.unanswered += times
	} else {
		t.energy += float64(times) * energy
	}
}

// watch passes every improvement of a component on to Report.
func (s *solver) watch() {
	if s.Report == nil {
		return
	}
	t := &s.totals
	t.energy, t.bound = s.loneEnergy, s.loneEnergy
	latest := make([]atomic.Pointer[star.Solution], len(s.components))
	if s.Watch != nil {
		s.Watch(func() mrf.Solution { return s.join(func(k int) *star.Solution { return latest[k].Load() }) })
	}
	for k, c := range s.components {
		latest[k].Store(new(c.gap.best))
		t.count(c.gap.best.Energy, 1)
		t.bound += c.gap.lower
		c.gap.report = func(oldEnergy float64, best star.Solution, rise float64) {
			latest[k].Store(&best)
			t.mutex.Lock()
			defer t.mutex.Unlock()
			t.count(oldEnergy, -1)
			t.count(best.Energy, 1)
			t.bound += rise
			if t.unanswered > 0 {
				s.Report(inf, t.bound)
			} else {
				s.Report(t.energy, min(t.bound, t.energy))
			}
		}
	}
}

// shareTolerance shares the gap that is enough among the components that may still improve, in proportion to their
// nodes. Each measures it at the total energy with its own latest answer and with the others' as they stand now, so
// that the order in which they run does not matter. If those change much, the next call opens a component again.
func (s *solver) shareTolerance() {
	const inside = 0.99 // It keeps the gap that is reached inside the one that is asked for.
	standing := func(c *component) float64 {
		if c.gap.best.Energy == inf {
			return c.gap.lower
		}
		return c.gap.best.Energy
	}
	total, nodes, settled := s.loneEnergy, 0, 0.0
	for _, c := range s.components {
		total += standing(c)
		if c.exhausted && c.gap.best.Energy < inf {
			settled += c.gap.best.Energy - c.gap.lower
		} else if c.gap.lower < c.gap.best.Energy {
			nodes += c.model.Nodes()
		}
	}
	for _, c := range s.components {
		others, share := total-standing(c), min(float64(c.model.Nodes())/float64(nodes), 1)
		proof := mrf.Tolerance
		if c.model.Nodes() <= tinyNodes { // A closer proof costs it nothing.
			proof /= 1000
		}
		c.gap.setGoal(func(energy float64) float64 {
			size := s.Size(others + energy)
			return share * max(inside*proof*size, inside*s.Gap*size-settled)
		})
	}
}
