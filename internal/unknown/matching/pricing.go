package matching

import (
	"math"

	"mrfopt/internal/base/buffer"
)

// margin is how many edges beyond its capacity a vertex may bring into the core in one round.
const margin = 4

// shortlist keeps, for each vertex, the best few edges offered to it. Each list is a heap of events, with the
// edge's merit as the time and its index as the arc.
type shortlist struct {
	entries []event
	bounds  []int32 // the list of v is entries[bounds[v]:bounds[v+1]]
	bidders []bidder
	nests   []nest // for each blossom
}

// bidder is what a pass over all edges reads of a vertex.
type bidder struct {
	price int64 // subtracted from the weight of its edges
	worst int64 // the merit an edge must beat to enter its list
}

// nest describes the blossoms around and including one blossom.
type nest struct {
	z     int64 // the sum of their duals
	level int32 // their number
	jump  int32 // the blossom just outside its chain of heavy blossoms, or none
}

func (s *Solver) quota(v int) int32 {
	b := min(max(s.capacity[v], 0), s.degree[v])
	return min(b+b/4+margin, s.degree[v])
}

// isDense reports whether a core of each vertex's best edges is much smaller than the graph.
func (s *Solver) isDense(usable int) bool {
	total := 0
	for v := range s.degree {
		total += int(s.quota(v))
	}
	return usable > 2*total
}

// seedDense picks the first core. Pricing each vertex by its heaviest edge cancels a term u(i) + u(j) in the
// weights, which would otherwise send every vertex to the same few neighbours.
func (s *Solver) seedDense(largest float64) {
	s.bounds, s.bidders = zeroed(s.bounds, int(s.n)+1), buffer.Resized(s.bidders, int(s.n))
	for v, w := range s.heaviest {
		s.bounds[v+1] = s.bounds[v] + s.quota(v)
		s.bidders[v].price = s.integer(w) - s.integer(largest)/2
		s.nodes[v].dual = max(s.bidders[v].price, 0)
	}
	s.entries = buffer.Resized(s.entries, int(s.bounds[s.n]))
	s.clearLists()
	bidders := s.bidders
	for k, e := range s.edges {
		if s.status[k] != outside {
			continue
		}
		i, j := &bidders[e.I], &bidders[e.J]
		if merit := 2*int64(e.Weight*s.scale*s.scale) - i.price - j.price + jitter(k); merit > min(i.worst, j.worst) {
			s.nominate(k, merit)
		}
	}
	s.admit()
}

// jitter breaks ties in merit, and those hidden by rounding, so that equal edges spread evenly over the vertices.
func jitter(k int) int64 {
	const golden = 0x9e3779b97f4a7c15
	h := uint64(k) * golden
	return int64((h ^ h>>32) * golden >> 44)
}

// price adds to the core the edges that most exceed their cover, and reports whether there were any.
func (s *Solver) price() bool {
	s.clearLists()
	s.measureNests()
	bidders := s.bidders
	for v := range s.n {
		bidders[v].price = s.vertexDual(v)
	}
	for k, e := range s.edges {
		i, j := &bidders[e.I], &bidders[e.J]
		gain := s.integer(e.Weight) - i.price - j.price
		if gain <= 0 || s.status[k] != outside {
			continue
		}
		if gain -= s.sharedDual(e.I, e.J); gain > 0 {
			s.nominate(k, gain+jitter(k))
		}
	}
	s.work += len(s.edges)
	return s.admit()
}

// noMerit is below every merit, yet near enough for differences not to overflow.
const noMerit = math.MinInt64 / 4

func (s *Solver) clearLists() {
	for i := range s.entries {
		s.entries[i] = event{time: noMerit, arc: none}
	}
	for v := range s.bidders {
		s.bidders[v].worst = noMerit
	}
}

// nominate offers edge k to the lists of its ends.
func (s *Solver) nominate(k int, merit int64) {
	for _, v := range [...]int32{s.edges[k].I, s.edges[k].J} {
		if merit > s.bidders[v].worst {
			list := s.entries[s.bounds[v]:s.bounds[v+1]]
			replaceFirst(list, event{time: merit, arc: int32(k)})
			s.bidders[v].worst = list[0].time
		}
	}
}

// admit moves the listed edges into the core, and reports whether there were any.
func (s *Solver) admit() bool {
	before := len(s.core)
	for _, entry := range s.entries {
		if k := entry.arc; k != none && s.status[k] == outside {
			s.status[k] = inCore
			s.core = append(s.core, k)
		}
	}
	return len(s.core) > before
}

// measureNests fills in nests, from each top blossom inward.
func (s *Solver) measureNests() {
	s.nests = zeroed(s.nests, len(s.nodes)-int(s.n))
	pending := s.ring[:0]
	for v := range s.n {
		if b := s.top(v); b != v && s.nests[b-s.n].level == 0 {
			s.nests[b-s.n] = nest{2 * s.nodes[b].dual, 1, none}
			pending = s.appendChildren(pending, b)
		}
	}
	for i := 0; i < len(pending); i++ {
		if b := pending[i]; b >= s.n {
			up := s.links[b].up
			around := s.nests[up-s.n]
			if s.links[up].heavy != b {
				around.jump = up
			}
			s.nests[b-s.n] = nest{around.z + 2*s.nodes[b].dual, around.level + 1, around.jump}
			pending = s.appendChildren(pending, b)
		}
	}
	s.ring = pending
}

// sharedDual returns the sum of z over the blossoms that hold both vertices. The blossoms of one group form a
// chain, and a vertex is under O(log n) chains.
func (s *Solver) sharedDual(u, v int32) int64 {
	if group := s.nodes[u].group; group == 0 || group != s.nodes[v].group {
		return 0
	}
	jumpLevel := func(b int32) int32 {
		if jump := s.nests[b-s.n].jump; jump != none {
			return s.nests[jump-s.n].level
		}
		return 0
	}
	x, y := s.links[u].up, s.links[v].up
	for s.nodes[x].group != s.nodes[y].group {
		if jumpLevel(x) < jumpLevel(y) {
			x, y = y, x
		}
		x = s.nests[x-s.n].jump
	}
	return min(s.nests[x-s.n].z, s.nests[y-s.n].z)
}
