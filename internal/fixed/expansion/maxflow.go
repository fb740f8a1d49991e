package expansion

import (
	"math"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/engine/work"
)

// network finds a minimum cut by the algorithm of Boykov and Kolmogorov (2004). It grows one search tree from the source
// and one from the sink, augments where they touch, and repairs the trees instead of starting again.
// A capacity may be +Inf, but for those from the source.
type network struct {
	vertices []vertex
	// Arcs 2k and 2k + 1 are each other's reverse.
	arcs []arc
	// The active vertices, from which a tree may grow, are a linked queue.
	firstActive, lastActive int32
	orphans                 []int32
	// now counts the augmentations.
	now int32
	// steps counts the arcs that have been followed since the meter was last charged.
	steps int
}

type vertex struct {
	// terminal is the residual capacity from the source, or if negative that to the sink.
	terminal float64
	firstArc int32
	// parent is the arc to the vertex's parent in its tree, or one of the constants below.
	parent int32
	// nextActive is none outside the queue, and the vertex itself at its end.
	nextActive int32
	// depth was the distance to the terminal at the time checked.
	depth, checked int32
	inSinkTree     bool
}

type arc struct {
	residual   float64
	head, next int32
}

// These stand for an arc or a vertex.
const (
	none         = -1 - iota
	rootParent   // the parent is a terminal
	orphanParent // the arc to the parent has just been saturated
)

func (n *network) reset() { n.vertices, n.arcs = n.vertices[:0], n.arcs[:0] }

// reserve makes room in an empty network. Growing a large one bit by bit takes as long as a cut.
func (n *network) reserve(vertices, arcs int) {
	if vertices > cap(n.vertices) || arcs > cap(n.arcs) {
		n.vertices, n.arcs = pages.Make[vertex](vertices)[:0], pages.Make[arc](arcs)[:0]
	}
}

// addVertex adds a vertex, which costs the given amount if it ends on the source's side.
func (n *network) addVertex(cost float64) int32 {
	n.vertices = append(n.vertices, vertex{terminal: -cost, firstArc: none, parent: none, nextActive: none})
	return int32(len(n.vertices) - 1)
}

func (n *network) addCost(u int32, cost float64) { n.vertices[u].terminal -= cost }

// addArcs adds the cost of u alone on the source's side, and that of v alone.
func (n *network) addArcs(u, v int32, onlyU, onlyV float64) {
	forward := int32(len(n.arcs))
	n.arcs = append(n.arcs, arc{onlyU, v, n.vertices[u].firstArc}, arc{onlyV, u, n.vertices[v].firstArc})
	n.vertices[u].firstArc, n.vertices[v].firstArc = forward, forward+1
}

// onSourceSide reports whether u is in the smallest source side of a minimum cut, once cut has run.
func (n *network) onSourceSide(u int32) bool {
	return n.vertices[u].parent != none && !n.vertices[u].inSinkTree
}

// cut pushes a maximum flow, unless the meter stops.
func (n *network) cut(meter *work.Meter) {
	n.firstActive, n.now, n.steps = none, 0, 0
	n.pushToNeighbours()
	meter.Spend(work.Label * (2*len(n.vertices) + len(n.arcs)))
	for u := range n.vertices {
		v := &n.vertices[u]
		if v.terminal != 0 {
			v.parent, v.depth, v.inSinkTree = rootParent, 1, v.terminal < 0
		}
		// The cut is found once the source's tree cannot grow. The sink's roots, which are most vertices, can stay passive.
		if v.terminal > 0 {
			n.activate(int32(u))
		}
	}
	for n.firstActive != none && meter.Spend(work.Link+2*work.Label*n.steps) {
		n.steps = 0
		u, bridge := n.firstActive, int32(none)
		if n.vertices[u].parent != none {
			bridge = n.grow(u)
		}
		if bridge == none {
			n.popActive()
			continue
		}
		n.now++
		n.augment(bridge)
		for k := 0; k < len(n.orphans); k++ { //nolint:intrange // The list grows in the loop.
			n.adopt(n.orphans[k])
		}
		meter.Spent += int64(work.Link * len(n.orphans))
		n.orphans = n.orphans[:0]
	}
}

// pushToNeighbours saturates the paths of one arc between the terminals. In an image they carry most of the flow, and
// need no trees.
func (n *network) pushToNeighbours() {
	for u := range n.vertices {
		from := &n.vertices[u]
		for a := from.firstArc; a != none && from.terminal > 0; a = n.arcs[a].next {
			to := &n.vertices[n.arcs[a].head]
			flow := max(min(from.terminal, -to.terminal, n.arcs[a].residual), 0)
			n.push(a, flow)
			from.terminal -= flow
			to.terminal += flow
		}
	}
}

func (n *network) activate(u int32) {
	if n.vertices[u].nextActive != none {
		return
	}
	if n.firstActive == none {
		n.firstActive = u
	} else {
		n.vertices[n.lastActive].nextActive = u
	}
	n.lastActive, n.vertices[u].nextActive = u, u
}

func (n *network) popActive() {
	v := &n.vertices[n.firstActive]
	n.firstActive, v.nextActive = v.nextActive, none
	if v == &n.vertices[n.lastActive] {
		n.firstActive = none
	}
}

// reversal is 1 for a vertex of the sink's tree, and otherwise 0. For an arc a out of the vertex, a^reversal is the arc
// that carries flow between it and a child.
func (v *vertex) reversal() int32 {
	if v.inSinkTree {
		return 1
	}
	return 0
}

// grow adds the free neighbours of u to its tree. If it meets the other tree, it returns the arc from the source's
// tree to the sink's.
func (n *network) grow(u int32) (bridge int32) {
	from := &n.vertices[u]
	reversal := from.reversal()
	for a := from.firstArc; a != none; a = n.arcs[a].next {
		n.steps++
		if n.arcs[a^reversal].residual == 0 {
			continue
		}
		to := &n.vertices[n.arcs[a].head]
		switch {
		case to.parent == none:
			to.inSinkTree, to.parent, to.depth, to.checked = from.inSinkTree, a^1, from.depth+1, from.checked
			n.activate(n.arcs[a].head)
		case to.inSinkTree != from.inSinkTree:
			return a ^ reversal
		case to.checked <= from.checked && to.depth > from.depth: // a shorter path
			to.parent, to.depth, to.checked = a^1, from.depth+1, from.checked
		}
	}
	return none
}

// augment saturates the path through the bridge, and lists the vertices that lose their parents.
func (n *network) augment(bridge int32) {
	flow := n.arcs[bridge].residual
	// The path runs from the sink's end of the bridge up its tree, and likewise against the arcs on the source's side.
	for against := range int32(2) {
		v := &n.vertices[n.arcs[bridge^against].head]
		for ; v.parent != rootParent; v = &n.vertices[n.arcs[v.parent].head] {
			flow = min(flow, n.arcs[v.parent^against].residual)
			n.steps += 2 // once more to push the flow
		}
		flow = min(flow, math.Abs(v.terminal))
	}
	n.push(bridge, flow)
	for against := range int32(2) {
		u := n.arcs[bridge^against].head
		for a := n.vertices[u].parent; a != rootParent; a = n.vertices[u].parent {
			if n.push(a^against, flow) {
				n.orphan(u)
			}
			u = n.arcs[a].head
		}
		root := &n.vertices[u]
		root.terminal -= math.Copysign(flow, root.terminal)
		if root.terminal == 0 {
			n.orphan(u)
		}
	}
}

func (n *network) push(a int32, flow float64) (saturated bool) {
	n.arcs[a].residual -= flow
	n.arcs[a^1].residual += flow
	return n.arcs[a].residual == 0
}

func (n *network) orphan(u int32) {
	n.vertices[u].parent, n.orphans = orphanParent, append(n.orphans, u)
}

// adopt gives an orphan the parent in its tree that is nearest to the terminal. If there is none, the orphan leaves the
// tree, and its children become orphans.
func (n *network) adopt(u int32) {
	v := &n.vertices[u]
	best, least, fromParent := int32(none), int32(math.MaxInt32), 1-v.reversal()
	for a := v.firstArc; a != none; a = n.arcs[a].next {
		n.steps += 2 // about half of the orphans scan their arcs again, and the others follow a path
		other := &n.vertices[n.arcs[a].head]
		if n.arcs[a^fromParent].residual != 0 && other.parent != none && other.inSinkTree == v.inSinkTree {
			depth := n.depthOf(other)
			if depth < least {
				best, least = a, depth
			}
		}
	}
	v.parent = best
	if best != none {
		v.depth, v.checked = least+1, n.now
		return
	}
	for a := v.firstArc; a != none; a = n.arcs[a].next {
		w := n.arcs[a].head
		other := &n.vertices[w]
		if other.parent == none {
			continue
		}
		if n.arcs[a^1^other.reversal()].residual != 0 { // it could take u as a child
			n.activate(w)
		}
		if other.parent == a^1 {
			n.orphan(w)
		}
	}
}

// depthOf returns the distance from a vertex to its terminal, or the largest int32 if an orphan lies between.
// It notes the depths along the way.
func (n *network) depthOf(start *vertex) int32 {
	v, depth := start, int32(0)
	for ; v.checked != n.now && v.parent != rootParent; v = &n.vertices[n.arcs[v.parent].head] {
		if v.parent == orphanParent {
			return math.MaxInt32
		}
		depth++
	}
	if v.checked != n.now {
		v.depth, v.checked = 1, n.now
	}
	depth += v.depth
	for v, left := start, depth; v.checked != n.now; v, left = &n.vertices[n.arcs[v.parent].head], left-1 {
		v.depth, v.checked = left, n.now
	}
	return depth
}
