// Package matching finds a maximum-weight simple b-matching of a general graph: a heaviest set of edges in
// which vertex v has at most b(v).
//
// The method is the primal-dual blossom algorithm, run on the graph itself with no gadgets, so memory does not
// depend on the capacities. Its linear program has 0 <= x <= 1, a degree row per vertex with dual y(v) >= 0, and
// for a vertex set B and a set I of edges leaving it the row
//
//	x(edges within B) + x(I) <= floor((b(B) + |I|) / 2)
//
// with dual z(B) >= 0. An edge's cover is the sum of the duals of the rows it is in. A matching is optimal when
// matched edges weigh at least their cover, the others at most their cover, and every row with a positive dual is
// tight. The solver keeps all of this true except the degree rows, which it repairs one unit at a time.
//
// Weights are rounded up to integers of 56 or 57 bits, so every comparison is exact.
package matching

import (
	"context"
	"math"

	"mrfopt/internal/base/buffer"
)

// Edge joins two different vertices. Its weight must be below +Inf; an edge without positive weight is never chosen.
type Edge struct {
	I, J   int32
	Weight float64
}

// Solver holds the memory that successive calls share. The zero value is ready; it is not safe for concurrent use.
type Solver struct {
	forest
	shortlist

	capacity []int32
	edges    []Edge
	// scale is the square root of the power of two that turns weights into integers. The power itself could overflow.
	scale float64

	degree    []int32   // usable edges at each vertex
	heaviest  []float64 // the largest usable weight at each vertex
	status    []status  // of each edge
	core      []int32   // the edges the blossom algorithm sees
	slot      []int32   // an arc of each core edge
	potential []int64   // a copy of the vertices' duals that fits the cache better
	gains     []int64   // scratch for the sweeps
	swept     bool      // the potentials are more than a first guess
	chosen    []int32
}

// status says what part an input edge plays.
type status uint8

const (
	unusable status = iota // no positive weight, or an end with no capacity
	outside                // usable, but not in the core
	inCore
	taken // in the core and matched
)

// weightBits leaves room in an int64 for the sum of a few duals, each of which is at most the largest weight.
const weightBits = 56

// Solve returns a heaviest matching, as increasing indices into edges, and an upper bound on its weight that is
// tight up to rounding. Vertex v is in at most capacity[v] chosen edges, and no two edges may be parallel.
// The indices are valid until the next call.
//
// If ctx ends first, Solve returns a maximal matching and a bound that is valid but not tight.
func (s *Solver) Solve(ctx context.Context, capacity []int32, edges []Edge) (chosen []int32, bound float64) {
	s.capacity, s.edges = capacity, edges
	s.clock = clock{ctx: ctx}
	usable, largest := s.survey()
	switch {
	case !s.overfull():
		bound = s.takeAll()
	case s.optimise(usable, largest):
		bound = s.collect()
	default:
		bound = s.salvage()
	}
	s.capacity, s.edges, s.ctx = nil, nil, nil
	return s.chosen, bound
}

// survey classifies the edges, and returns the number of usable ones and their largest weight.
func (s *Solver) survey() (usable int, largest float64) {
	capacity := s.capacity
	degree, heaviest := zeroed(s.degree, len(capacity)), zeroed(s.heaviest, len(capacity))
	state := zeroed(s.status, len(s.edges))
	for k, e := range s.edges {
		if e.Weight > 0 && capacity[e.I] > 0 && capacity[e.J] > 0 {
			state[k] = outside
			usable++
			degree[e.I]++
			degree[e.J]++
			heaviest[e.I] = maxPositive(heaviest[e.I], e.Weight)
			heaviest[e.J] = maxPositive(heaviest[e.J], e.Weight)
		}
	}
	for _, w := range heaviest {
		largest = maxPositive(largest, w)
	}
	s.degree, s.heaviest, s.status = degree, heaviest, state
	return usable, largest
}

// maxPositive is max for numbers that are not negative, which are ordered as their bits are. It needs no branch.
func maxPositive(a, b float64) float64 {
	return math.Float64frombits(max(math.Float64bits(a), math.Float64bits(b)))
}

// overfull reports whether some vertex has more usable edges than capacity.
func (s *Solver) overfull() bool {
	for v, d := range s.degree {
		if d > max(s.capacity[v], 0) {
			return true
		}
	}
	return false
}

// takeAll chooses every usable edge and returns their weight.
func (s *Solver) takeAll() (total float64) {
	s.chosen = s.chosen[:0]
	for k, state := range s.status {
		if state != unusable {
			s.chosen = append(s.chosen, int32(k))
			total += s.edges[k].Weight
		}
	}
	return total
}

// optimise solves on a core of edges, and widens the core until its duals cover all the others.
// It reports whether it finished.
func (s *Solver) optimise(usable int, largest float64) bool {
	_, exponent := math.Frexp(largest)
	s.scale = math.Ldexp(1, (weightBits-exponent)>>1)
	dense := s.isDense(usable)
	s.reset(len(s.capacity))
	s.core, s.swept = s.core[:0], false
	if dense {
		s.seedDense(largest)
	} else {
		s.seedSparse(usable)
	}
	for round := 0; ; round++ {
		if !s.build() || !s.start(round) {
			return false
		}
		finished := s.repair()
		s.record()
		if !finished || !dense || !s.price() {
			return finished
		}
		s.dropBlossoms()
	}
}

// integer scales a weight and rounds it up, which keeps bounds valid. The result is even, which keeps duals whole.
func (s *Solver) integer(weight float64) int64 {
	return 2 * max(int64(math.Ceil(weight*s.scale*s.scale)), 1)
}

// unscaled is the inverse of integer.
func (s *Solver) unscaled(x int64) float64 { return float64(x) / 2 / s.scale / s.scale }

// record copies the matching from the arcs to the edges.
func (s *Solver) record() {
	for c, k := range s.core {
		state := inCore
		if s.arcs[s.slot[c]].matched() {
			state = taken
		}
		s.status[k] = state
	}
}

// collect chooses the matched edges and returns their rounded-up weight, which no matching exceeds.
func (s *Solver) collect() (bound float64) {
	s.chosen = s.chosen[:0]
	for k, state := range s.status {
		if state == taken {
			s.chosen = append(s.chosen, int32(k))
			bound += s.unscaled(s.integer(s.edges[k].Weight))
		}
	}
	return bound
}

// zeroed is buffer.Resized with zero contents.
func zeroed[T any](s []T, n int) []T {
	s = buffer.Resized(s, n)
	clear(s)
	return s
}
