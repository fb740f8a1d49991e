package expansion

import (
	"cmp"
	"math/bits"
	"slices"

	"mrfopt/internal/engine/work"
	"mrfopt/mrf"
)

// Descent cycles through the labels until no move gains. It goes a step at a time, so that it can take turns with others.
type Descent struct {
	// Labels changes in place.
	Labels []int
	// Cycles counts those that are complete.
	Cycles int

	search *Search
	// Label a may spread to the nodes candidates[a], which are in rising order.
	candidates [][]int32
	// A label is settled while nothing has changed since its last move.
	settled []bool
	// A step finds the moves of a group of labels at once. waiting has the groups that are left in this cycle.
	groupSize int
	waiting   [][]int
	// forbidden is Search.forbidden for these labels.
	forbidden float64
}

// Descend starts from labels, which may be forbidden, and lets each label spread anywhere.
func (s *Search) Descend(labels []int) *Descent {
	nodes, mostLabels := make([]int32, len(labels)), 0
	for i, costs := range s.problem.Unary {
		nodes[i], mostLabels = int32(i), max(mostLabels, len(costs))
	}
	// The first moves change most nodes, and would spoil each other in a group.
	d := s.newDescent(labels, slices.Repeat([][]int32{nodes}, mostLabels), 1)
	if !d.feasible() {
		d.forbidden = s.penalty()
	}
	return d
}

// Improve makes moves until none gains, or the meter has reached until at the end of a cycle. Label a may spread to the
// nodes candidates[a], which are in rising order. The labels must not be forbidden.
func (s *Search) Improve(labels []int, candidates [][]int32, until int64) {
	d := s.newDescent(labels, candidates, movesAtOnce)
	for !d.Converged() && s.meter.Before(until) {
		d.cycle()
	}
}

func (s *Search) newDescent(labels []int, candidates [][]int32, groupSize int) *Descent {
	return &Descent{
		Labels: labels, search: s, candidates: candidates, settled: make([]bool, len(candidates)), groupSize: groupSize, forbidden: inf,
	}
}

func (d *Descent) feasible() bool {
	energy, _ := d.search.problem.Energy(mrf.Solution{Labels: d.Labels}) // valid labels give no error
	return energy < inf
}

// Replace goes on from other labels, which must not be forbidden. Settled labels stay so until a move gains.
func (d *Descent) Replace(labels []int) {
	copy(d.Labels, labels)
	d.forbidden = inf
}

// Converged reports whether a cycle has ended with no move left to try.
func (d *Descent) Converged() bool { return len(d.waiting) == 0 && !slices.Contains(d.settled, false) }

// cycle steps to the end of a cycle, unless the meter stops.
func (d *Descent) cycle() {
	for more := true; more; more = len(d.waiting) > 0 && !d.search.meter.Stopped {
		d.Step()
	}
}

// Step makes the moves of the next group, and reports whether any gained.
func (d *Descent) Step() (changed bool) {
	if len(d.waiting) == 0 {
		d.waiting, d.groupSize = labelGroups(len(d.candidates), d.groupSize), movesAtOnce
	}
	changed = d.expand(slices.DeleteFunc(d.waiting[0], func(a int) bool { return d.settled[a] }))
	d.waiting = d.waiting[1:]
	if len(d.waiting) > 0 {
		return changed
	}
	d.Cycles++
	if d.forbidden < inf && d.feasible() {
		d.forbidden = inf
		clear(d.settled) // the penalty has blurred the small costs
	}
	return changed
}

// expand finds the moves of some labels on several cores, and then tries them in turn.
func (d *Descent) expand(group []int) (changed bool) {
	s := d.search
	s.labels, s.forbidden = d.Labels, d.forbidden
	s.meter.For(s.workers, len(group), func(k int, meter *work.Meter) {
		if s.movers[k] == nil {
			s.movers[k] = newMover(s)
		}
		s.movers[k].find(group[k], d.candidates[group[k]], meter)
	})
	if s.meter.Stopped { // Some of the moves may gain more than all of them, and a longer limit would then be worse.
		return false
	}
	for k, a := range group {
		upToDate := !changed && !s.meter.Stopped
		if s.try(s.movers[k]) {
			changed = true
			clear(d.settled)
		}
		d.settled[a] = upToDate
	}
	return changed
}

// labelGroups divides the labels into at least two groups of at most the given size. The labels of a group lie far apart,
// so that their moves seldom compete for a node. The groups go from coarse to fine, in the bit-reversed order of their first
// labels: where labels are levels, as in stereo, the first few moves then bring every node near its own.
func labelGroups(labels, size int) [][]int {
	groups := make([][]int, max((labels+size-1)/size, 2))
	for a := range labels {
		groups[a%len(groups)] = append(groups[a%len(groups)], a)
	}
	slices.SortFunc(groups[:min(labels, len(groups))], func(x, y []int) int {
		return cmp.Compare(bits.Reverse(uint(x[0])), bits.Reverse(uint(y[0])))
	})
	return groups
}
