package matching

import "slices"

// Sweeps of coordinate descent before the search. They cost far less than the trees they save, except on small
// graphs, and among ties, where they creep toward tight edges without reaching them.
const (
	fewSweeps  = 3
	manySweeps = 12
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
// Any potentials would do; good ones leave few vertices with too many or too few edges.
func (s *Solver) start() bool {
	sweeps := manySweeps
	if s.n < smallGraph || s.manyTies() {
		sweeps = fewSweeps
	}
	for i := range sweeps {
		moved := s.sweep(0 < i && i < sweeps-2)
		if s.stopped {
			return false
		}
		s.swept = true
		if !moved {
			break
		}
	}
	return s.matchUncovered() && s.matchTight()
}

// manyTies reports whether a sample suggests that the core has only a few dozen distinct weights.
func (s *Solver) manyTies() bool {
	const samples = 256
	ties, pairs := 0, 0
	for a, step := 1, 1+len(s.arcs)/samples; a < len(s.arcs); a += step {
		pairs++
		if s.arcs[a].weight == s.arcs[a-1].weight {
			ties++
		}
	}
	return 32*ties > pairs
}

// sweep relaxes every vertex in turn and reports whether any moved. Overshooting by 5/8 of each step spreads
// changes through the graph in fewer sweeps, as in successive over-relaxation.
func (s *Solver) sweep(overshoot bool) (moved bool) {
	var change int64
	for v := range s.n {
		x, arcs := &s.nodes[v], s.arcs[s.first[v]:s.first[v+1]]
		p := s.relax(arcs, int(x.need))
		change |= p - x.dual
		if overshoot {
			p = max(p+(p-x.dual)/8*5, 0)
		}
		x.dual = p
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
	nodes := s.nodes
	if b <= 4 {
		var g0, g1, g2, g3, g4 int64 // the largest gains in order, kept without branches
		for _, a := range arcs {
			gain := a.weight - nodes[a.to].dual
			g4 = max(g4, min(g3, gain))
			g3 = max(g3, min(g2, gain))
			g2 = max(g2, min(g1, gain))
			g1 = max(g1, min(g0, gain))
			g0 = max(g0, gain)
		}
		best := [...]int64{g0, g1, g2, g3, g4}
		return (best[b-1] + best[b]) / 2
	}
	s.gains = resized(s.gains, len(arcs))
	for i, a := range arcs {
		s.gains[i] = max(a.weight-nodes[a.to].dual, 0)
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
	nodes := s.nodes
	for v := range s.n {
		arcs := s.arcs[s.first[v]:s.first[v+1]]
		p, need := nodes[v].dual, nodes[v].need
		for i := range arcs {
			a := &arcs[i]
			uncovered := (p + nodes[a.to].dual - a.weight) >> 63 // all ones or zero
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
			if to := &nodes[s.arcs[a].to]; s.arcs[a].weight == from.dual+to.dual && to.need > 0 {
				s.flip(a)
			}
		}
		if s.expired(int(end - s.first[v])) {
			return false
		}
	}
	return true
}
