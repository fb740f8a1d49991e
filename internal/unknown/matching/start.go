package matching

import (
	"slices"

	"mrfopt/internal/base/buffer"
)

// Sweeps of coordinate descent before the search. They cost far less than the trees they save, except on small
// graphs, and among ties, where they creep toward tight edges without reaching them.
const (
	fewSweeps  = 3
	manySweeps = 12
	maxEffort  = 8  // times manySweeps
	smallGraph = 48 // vertices
)

// seedSparse puts every usable edge in the core, with potentials that cover them all.
func (s *Solver) seedSparse(usable int) {
	s.core = slices.Grow(s.core, usable)
	for k, state := range s.status {
		if state != unusable {
			s.core = append(s.core, int32(k))
		}
	}
	for v, w := range s.heaviest {
		if s.degree[v] > s.capacity[v] {
			s.nodes[v].dual = s.integer(w) / 2
		}
	}
}

// start improves the potentials and takes the matching they imply. It reports whether it finished.
// Any potentials would do; good ones leave few vertices with too many or too few edges. Many rounds of pricing
// mean that the potentials have far to go, so later rounds sweep more.
func (s *Solver) start(round int) bool {
	s.loadPotentials()
	sweeps := manySweeps * min(1+round/2, maxEffort)
	switch {
	case s.n < smallGraph || s.manyTies():
		sweeps = fewSweeps
	case round > 0:
	case s.fitAdditive():
		sweeps = fewSweeps
	default:
		s.loadPotentials()
	}
	for i, moved := 0, true; i < sweeps && moved && !s.stopped; i++ {
		moved = s.sweep(sweeps > fewSweeps && 0 < i && i < sweeps-2)
		s.swept = s.swept || !s.stopped
	}
	for v, p := range s.potential {
		s.nodes[v].dual = p
	}
	return !s.stopped && s.matchUncovered() && s.matchTight()
}

func (s *Solver) loadPotentials() {
	s.potential = buffer.Resized(s.potential, int(s.n))
	for v := range s.potential {
		s.potential[v] = s.nodes[v].dual
	}
}

// manyTies reports whether a sample suggests that the core's weights gather at a few dozen values or fewer:
// neighbouring arcs often differ by less than a thousandth of the usual difference.
func (s *Solver) manyTies() bool {
	const samples = 256
	var usual int64
	gaps := s.gains[:0]
	for a, step := 1, 1+len(s.arcs)/samples; a < len(s.arcs); a += step {
		gap := s.arcs[a].weight - s.arcs[a-1].weight
		gaps = append(gaps, max(gap, -gap))
		usual += max(gap, -gap) / samples
	}
	s.gains = gaps
	ties := 0
	for _, gap := range gaps {
		if gap <= usual/1000 {
			ties++
		}
	}
	return 32*ties > len(gaps)
}

// sweep relaxes every vertex in turn and reports whether any moved. Overshooting by 5/8 of each step spreads
// changes through the graph in fewer sweeps, as in successive over-relaxation.
func (s *Solver) sweep(overshoot bool) (moved bool) {
	var change int64
	for v := range s.n {
		old, arcs := s.potential[v], s.arcs[s.first[v]:s.first[v+1]]
		p := s.relax(arcs, int(s.nodes[v].need))
		change |= p - old
		if overshoot {
			p = max(p+(p-old)/8*5, 0)
		}
		s.potential[v] = p
		if s.expired(len(arcs)) {
			break
		}
	}
	return change != 0
}

// relax returns the best potential for a vertex of capacity b while the others stay fixed. Any value between the
// b-th and the next largest gain w - p(neighbour) minimises the dual; the middle leaves the neighbours most room.
func (s *Solver) relax(arcs []arc, b int) int64 {
	if len(arcs) <= b {
		return 0
	}
	potential := s.potential
	if b <= 4 {
		var g0, g1, g2, g3, g4 int64 // the largest gains in order, kept without branches
		for _, a := range arcs {
			gain := a.weight - potential[a.to]
			g4 = max(g4, min(g3, gain))
			g3 = max(g3, min(g2, gain))
			g2 = max(g2, min(g1, gain))
			g1 = max(g1, min(g0, gain))
			g0 = max(g0, gain)
		}
		best := [...]int64{g0, g1, g2, g3, g4}
		return (best[b-1] + best[b]) / 2
	}
	s.gains = buffer.Resized(s.gains, len(arcs))
	for i, a := range arcs {
		s.gains[i] = max(a.weight-potential[a.to], 0)
	}
	partition(s.gains, b)
	return (slices.Min(s.gains[:b]) + s.gains[b]) / 2
}

// partition reorders x so that x[k] has its place in decreasing order, with nothing smaller before it.
func partition(x []int64, k int) {
	for low, high := 0, len(x)-1; low < high; {
		pivot, i, j := x[k], low, high
		for i <= j {
			for x[i] > pivot {
				i++
			}
			for x[j] < pivot {
				j--
			}
			if i <= j {
				x[i], x[j] = x[j], x[i]
				i++
				j--
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
}

// matchUncovered matches the edges that weigh more than their cover, whatever the capacities.
func (s *Solver) matchUncovered() bool {
	nodes, potential := s.nodes, s.potential
	for v := range s.n {
		arcs := s.arcs[s.first[v]:s.first[v+1]]
		p, need := nodes[v].dual, nodes[v].need
		for i := range arcs {
			a := &arcs[i]
			uncovered := (p + potential[a.to] - a.weight) >> 63 // all ones or zero
			a.weight = (a.weight ^ uncovered) - uncovered
			need += int32(uncovered)
		}
		nodes[v].need = need
		if s.expired(len(arcs)) {
			return false
		}
	}
	return true
}

// matchTight greedily matches the edges that weigh exactly their cover.
func (s *Solver) matchTight() bool {
	nodes := s.nodes
	for v := range s.n {
		from, end := &nodes[v], s.first[v+1]
		for a := s.first[v]; a < end && from.need > 0; a++ {
			if to := s.arcs[a].to; s.arcs[a].weight == from.dual+s.potential[to] && nodes[to].need > 0 {
				s.flip(a)
			}
		}
		if s.expired(int(end - s.first[v])) {
			return false
		}
	}
	return true
}
