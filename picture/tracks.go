package picture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/spatial/r2"

	"mrfopt/internal/base/disjoint"
	"mrfopt/mrf"
)

// tracks is the chosen edges that have a direction, because their two ports differ.
type tracks struct {
	// arrows run from their first node to their second. candidates has those that were not chosen too.
	arrows, candidates [][2]int
	// of[i] is the track of node i: its connected component under the arrows, or −1 if it has none.
	of    []int
	count int
}

// findTracks sorts the chosen pairs into those with a direction and the others.
func findTracks(p *mrf.Problem, chosen []int) (t tracks, plain [][2]int) {
	leadsTo := map[[2]mrf.PortID]bool{}
	for e, pair := range p.Pairs {
		ends, from, to := [2]int{pair.I, pair.J}, pair.Ports[0], pair.Ports[1]
		if from != to {
			forward, known := leadsTo[pair.Ports]
			if !known { // The names decide if they can, and otherwise the first pair between the two ports does.
				forward = !strings.EqualFold(p.Port(from).Name, "in") && !strings.EqualFold(p.Port(to).Name, "out")
				leadsTo[pair.Ports], leadsTo[[2]mrf.PortID{to, from}] = forward, !forward
			}
			if !forward {
				ends = [2]int{pair.J, pair.I}
			}
			t.candidates = append(t.candidates, ends)
		}
		if len(chosen) == 0 || chosen[0] != e {
			continue
		}
		chosen = chosen[1:]
		if from != to {
			t.arrows = append(t.arrows, ends)
		} else {
			plain = append(plain, ends)
		}
	}
	t.number(len(p.Unary))
	return t, plain
}

// number finds the track of each node.
func (t *tracks) number(nodes int) {
	roots, sizes := disjoint.Components(nodes, t.arrows)
	t.of = slices.Repeat([]int{-1}, nodes)
	for i, root := range roots {
		if t.of[i] = t.of[root]; sizes[i] > 1 {
			t.of[i], t.count = t.count, t.count+1
		}
	}
}

// skips reports whether there are tracks, and node i is on none.
func (t *tracks) skips(i int) bool { return t.count > 0 && t.of[i] < 0 }

func successors(nodes int, arrows [][2]int) (next [][]int, predecessors []int) {
	next, predecessors = make([][]int, nodes), make([]int, nodes)
	for _, arrow := range arrows {
		next[arrow[0]] = append(next[arrow[0]], arrow[1])
		predecessors[arrow[1]]++
	}
	return next, predecessors
}

// times estimates each node's frame by the longest path of candidates that leads to it. It returns the nodes in
// topological order too, or nothing if the candidates have a cycle.
func (t *tracks) times() (time, order []int) {
	next, waiting := successors(len(t.of), t.candidates)
	time, order = make([]int, len(t.of)), lo.FilterMap(waiting, func(count, i int) (int, bool) { return i, count == 0 })
	for k := 0; k < len(order); k++ {
		for _, j := range next[order[k]] {
			time[j] = max(time[j], time[order[k]]+1)
			waiting[j]--
			if waiting[j] == 0 {
				order = append(order, j)
			}
		}
	}
	if len(order) < len(t.of) {
		return nil, nil
	}
	for _, i := range slices.Backward(order) { // A late start moves up to its successors.
		if len(next[i]) > 0 {
			time[i] = time[slices.MinFunc(next[i], func(j, k int) int { return cmp.Compare(time[j], time[k]) })] - 1
		}
	}
	for i := 1; i < len(time); i++ { // Detections are mostly listed frame by frame.
		if time[i] == 0 && len(next[i]) == 0 {
			time[i] = time[i-1]
		}
	}
	return time, order
}

// lineages lays the tracks out as trees, with time running to the right and the other nodes below them.
// It returns nil if there are no tracks, or no order in time.
func (t *tracks) lineages() []r2.Vec {
	time, order := t.times()
	if t.count == 0 || time == nil {
		return nil
	}
	next, _ := successors(len(t.of), t.arrows)
	row, rows := t.rows(next, order)
	spare, height := make([]int, slices.Max(time)+1), rows
	for _, i := range slices.Backward(order) {
		if t.skips(i) {
			spare[time[i]]++
			row[i] = float64(rows + spare[time[i]])
			height = max(height, rows+spare[time[i]])
		}
	}
	step := max(2, float64(height)/float64(len(spare))) // of time, in rows
	return lo.Times(len(t.of), func(i int) r2.Vec { return r2.Vec{X: step * float64(time[i]), Y: -row[i]} })
}

// rows gives the last node of each branch a row, depth first, so that sisters lie side by side. The other nodes lie
// amid their successors.
func (t *tracks) rows(next [][]int, order []int) (row []float64, rows int) {
	row = slices.Repeat([]float64{-1}, len(t.of))
	var place func(i int) float64
	place = func(i int) float64 {
		switch {
		case row[i] >= 0 || t.skips(i):
		case len(next[i]) == 0:
			row[i], rows = float64(rows), rows+1
		default:
			row[i] = lo.MeanBy(next[i], place)
		}
		return row[i]
	}
	for _, root := range order {
		place(root)
	}
	return row, rows
}
