package packed

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"mrfopt/internal/base/parallel"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/mrf"
)

const (
	// A strip has about nodesPerLevel nodes on each level. More make longer batches, and leave fewer strips for the cores.
	nodesPerLevel, smallestStrip, largestStrip = 16, 1 << 10, 1 << 18
	// A strip tells its progress after every lead batches, and one that has to wait lets the others get so many levels ahead.
	// That spares the cores the exchange of cache lines, and keeps them idle for longer at the start of a pass.
	lead = 8
)

// schedule arranges the nodes so that a sequential pass can run in batches and on several cores.
//
// A pass needs only that each node comes after its earlier neighbours. A node's level is the length of the longest
// chain of earlier neighbours, so the nodes of a level are independent: in an image, they form a diagonal. The nodes
// are cut into strips, such as a few rows, and each strip is sorted by level. Cores take a strip each, and stay at a
// level behind the strips before. The result is that of the plain order, on any number of cores.
type schedule struct {
	// order has the problem's node at each position, and position is its inverse.
	order, position []int32
	strips          [][]batch
	// mostLinks is the greatest number of links in a batch.
	mostLinks int
}

// batch is the positions from `from` up to `to`, which have the same level.
type batch struct{ from, to, level int32 }

// newSchedule makes batches of at most batchLinks links, unless one node has more. degrees has those of the nodes.
func newSchedule(p *mrf.Problem, degrees []int32, batchLinks int) *schedule {
	nodes := len(degrees)
	plain := make([]int32, nodes)
	for i := range plain {
		plain[i] = int32(i)
	}
	s := &schedule{order: make([]int32, nodes), position: slices.Clone(plain)}
	levels, sources := levelsOf(p, plain, s.position), 0
	for i, level := range levels {
		if level == 1 && degrees[i] > 0 {
			sources++
		}
	}
	// Nodes that are numbered at random would let a pass carry messages only a few steps.
	const mostSourceShare = 0.02 // of the nodes have no earlier neighbour
	if float64(sources) > mostSourceShare*float64(nodes) {
		graph, seen := fixed.NewGraph(p), make([]bool, nodes)
		order := plain[:0] // which it overwrites
		for root := range seen {
			if !seen[root] {
				order = fixed.Reach(append(order, int32(root)), seen, graph.Neighbours)
			}
		}
		for k, i := range plain {
			s.position[i] = int32(k)
		}
		levels = levelsOf(p, plain, s.position)
	}
	start, low, high := 0, int32(nodes), int32(0)
	for k, i := range plain {
		low, high = min(low, levels[i]), max(high, levels[i])
		size := k + 1 - start
		if size >= max(smallestStrip, nodesPerLevel*int(high-low+1)) || size == largestStrip || k+1 == nodes {
			s.sortByLevel(plain[start:k+1], start, levels, low, high)
			s.addStrip(start, k+1, levels, degrees, batchLinks)
			start, low, high = k+1, int32(nodes), 0
		}
	}
	return s
}

// levelsOf returns the level of each node, from 1, under an order and its inverse.
func levelsOf(p *mrf.Problem, order, rank []int32) []int32 {
	// The pairs of each earlier node form a linked list. A link is one more than the pair's index.
	first, next := make([]int32, len(order)), make([]int32, len(p.Pairs))
	for e := range p.Pairs {
		k := min(rank[p.Pairs[e].I], rank[p.Pairs[e].J])
		next[e], first[k] = first[k], int32(e+1)
	}
	levels := minsum.Fill(make([]int32, len(order)), 1)
	for k, i := range order {
		for link := first[k]; link != 0; link = next[link-1] {
			j := p.Pairs[link-1].I + p.Pairs[link-1].J - int(i)
			levels[j] = max(levels[j], levels[i]+1)
		}
	}
	return levels
}

// sortByLevel gives the nodes, whose levels lie from low to high, the positions from start onward.
func (s *schedule) sortByLevel(nodes []int32, start int, levels []int32, low, high int32) {
	next := make([]int32, high-low+2)
	next[0] = int32(start)
	for _, i := range nodes {
		next[levels[i]-low+1]++
	}
	for k := range next[1:] {
		next[k+1] += next[k]
	}
	for _, i := range nodes {
		v := next[levels[i]-low]
		s.order[v], s.position[i] = i, v
		next[levels[i]-low]++
	}
}

// addStrip cuts the positions from `from` up to `to` into batches.
func (s *schedule) addStrip(from, to int, levels, degrees []int32, batchLinks int) {
	var strip []batch
	links := 0
	for v := from; v < to; v++ {
		i := int(s.order[v])
		links += int(degrees[i])
		if v == from || levels[i] != strip[len(strip)-1].level || links > batchLinks {
			strip, links = append(strip, batch{from: int32(v), level: levels[i]}), int(degrees[i])
		}
		strip[len(strip)-1].to = int32(v + 1)
		s.mostLinks = max(s.mostLinks, links)
	}
	s.strips = append(s.strips, strip)
}

// stripProgress says that a strip has finished its batches below a depth. A depth is a level, counted in the direction
// of the pass. The padding gives each strip a cache line.
type stripProgress struct {
	depth atomic.Int32
	_     [60]byte
}

// pass visits each batch after those of its neighbours on the side that is not ahead. It skips the strips that start once
// stopped is true, and reports whether it skipped none.
func (s *schedule) pass(ahead side, workers int, stopped func() bool, visit func(worker int, b batch)) (complete bool) {
	finished := int32(len(s.order) + 1)
	progress := make([]stripProgress, len(s.strips))
	// firstOpen is for each worker the first strip that it has not yet seen finished.
	firstOpen := make([]int, workers)
	var skipped atomic.Bool
	parallel.For(workers, len(s.strips), func(worker, k int) {
		defer progress[k].depth.Store(finished)
		if skipped.Load() || stopped() {
			skipped.Store(true)
			return
		}
		for firstOpen[worker] < k && progress[firstOpen[worker]].depth.Load() == finished {
			firstOpen[worker]++
		}
		strip, allowed := s.strips[inDirection(k, len(s.strips), ahead)], int32(-1)
		for step := range strip {
			b := strip[inDirection(step, len(strip), ahead)]
			depth := int32(inDirection(int(b.level), int(finished), ahead))
			if step%lead == 0 || depth > allowed {
				progress[k].depth.Store(depth)
			}
			if depth > allowed {
				allowed = awaitDepth(progress[firstOpen[worker]:k], min(depth+lead, finished), finished)
			}
			visit(worker, b)
		}
	})
	return !skipped.Load()
}

// inDirection returns the index of the item, of count, that a pass meets at the given step.
func inDirection(step, count int, ahead side) int {
	if ahead == earlier {
		return count - 1 - step
	}
	return step
}

// awaitDepth waits until all the strips have reached a depth, and returns the least that they have reached.
// Waits are usually microseconds, so it spins at first. A longer one means that another core is busy with other work.
func awaitDepth(strips []stripProgress, depth, finished int32) int32 {
	const mostSpins = 2000
	least := finished
	for k := range strips {
		for tries := 0; strips[k].depth.Load() < depth; tries++ {
			if tries < mostSpins {
				runtime.Gosched()
			} else {
				time.Sleep(time.Microsecond) // which the system rounds up
			}
		}
		least = min(least, strips[k].depth.Load())
	}
	return least
}
