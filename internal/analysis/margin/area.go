package margin

import (
	"cmp"
	"context"
	"slices"
)

// area is a union of pieces, with its region once that has been opened.
type area struct {
	nodes  []int32
	region Region
}

// worker is what one goroutine needs to solve regions.
type worker struct {
	*Search
	number int
	// place has the position in the present area of each node, or None.
	place   []int32
	present *area
	// banned and links are scratch.
	banned []bool
	links  []link
}

type link struct {
	node   int32
	margin float64
}

func newArea(nodes []int32) *area { return &area{nodes: slices.Clip(nodes)} }

// enter makes a the present area.
func (w *worker) enter(a *area) {
	if w.present == a {
		return
	}
	if w.present == nil {
		w.place = slices.Repeat([]int32{None}, len(w.pieceOf))
	} else {
		for _, i := range w.present.nodes {
			w.place[i] = None
		}
	}
	w.present = a
	for k, i := range a.nodes {
		w.place[i] = int32(k)
	}
}

func (w *worker) open(ctx context.Context, a *area) Region {
	if a.region == nil {
		a.region = w.model.Open(ctx, w.number, a.nodes)
	}
	return a.region
}

// include adds the piece of node i to the present area, which must not have been opened.
func (w *worker) include(i int32) {
	if w.place[i] != None {
		return
	}
	for _, j := range w.pieceOf[i].nodes {
		w.place[j] = int32(len(w.present.nodes))
		w.present.nodes = append(w.present.nodes, j)
	}
}

// grown returns a with the given nodes. After the first rounds it also takes the neighbours that are most likely to
// change with those, so that the area grows geometrically.
func (w *worker) grown(a *area, nodes []int32, round int) *area {
	larger := newArea(a.nodes)
	w.enter(larger)
	for _, i := range nodes {
		w.include(i)
	}
	wanted := 0
	if round > plainRounds {
		wanted = int(growth*float64(len(a.nodes))) + 1
	}
	for next := len(a.nodes); next < len(larger.nodes) && len(larger.nodes) < wanted; {
		w.links = w.links[:0]
		for ; next < len(larger.nodes); next++ {
			w.model.Links(larger.nodes[next], w.addLink)
		}
		slices.SortFunc(w.links, func(x, y link) int { return cmp.Compare(x.margin, y.margin) })
		for k := 0; k < len(w.links) && len(larger.nodes) < wanted; k++ {
			w.include(w.links[k].node)
		}
	}
	return larger
}

func (w *worker) addLink(j int32, margin float64) {
	if w.place[j] == None && len(w.pieceOf[j].nodes) <= len(w.present.nodes) {
		w.links = append(w.links, link{j, margin})
	}
}

// query enters an area, and returns a query that bans nothing and starts from the reference.
func (w *worker) query(a *area, other int, effort Effort) *Query {
	w.enter(a)
	start := make([]int, len(a.nodes))
	for k, i := range a.nodes {
		start[k] = w.reference[i]
	}
	w.banned = append(w.banned[:0], make([]bool, w.table.labelsOf(a.nodes))...)
	share := float64(len(a.nodes)) / float64(len(w.pieceOf))
	return &Query{Other: other, Banned: w.banned, Start: start, Cutoff: inf, Effort: effort, Tolerance: share * w.goal.Tolerance}
}
