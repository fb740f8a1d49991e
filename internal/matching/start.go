package matching

import "slices"

var sweeps, resweeps = 3, 0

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
func (s *Solver) start(round int) bool {
	count := sweeps
	if round > 0 {
		count = resweeps
	}
	for range count {
		for v := range s.n {
			arcs := s.arcs[s.first[v]:s.first[v+1]]
			s.nodes[v].dual = s.relax(arcs, int(s.nodes[v].need))
			if s.expired(len(arcs)) {
				return false
			}
		}
	}
	if round > 0 {
		s.keepTight()
	}
	return s.matchUncovered() && s.matchTight()
}

// relax returns the best potential for a vertex of capacity b while the others stay fixed. Any value between the
// b-th and the next largest gain w - p(neighbour) minimises the dual; the middle leaves the neighbours most room.
func (s *Solver) relax(arcs []arc, b int) int64 {
	if len(arcs) <= b {
		return 0
	}
	nodes := s.nodes
	if b <= 3 {
		var g0, g1, g2, g3 int64 // the largest gains in order, kept without branches
		for _, a := range arcs {
			gain := a.weight - nodes[a.to].dual
			g3 = max(g3, min(g2, gain))
			g2 = max(g2, min(g1, gain))
			g1 = max(g1, min(g0, gain))
			g0 = max(g0, gain)
		}
		best := [...]int64{g0, g1, g2, g3}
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

// keepTight matches again the edges of the last round's matching that weigh exactly their cover.
func (s *Solver) keepTight() {
	for c, k := range s.core {
		e := &s.edges[k]
		if a := s.slot[c]; s.status[k] == taken && s.arcs[a].weight == s.nodes[e.I].dual+s.nodes[e.J].dual {
			s.flip(a)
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
			if a.matched() {
				continue
			}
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
