package matching

import "math"

// Labels of the tops in the tree. A dual step lowers y in outer nodes and raises it in inner ones.
const (
	outer = 1
	inner = -1
)

// forest grows one alternating tree at a time, from a vertex with too many edges, or too few and y > 0.
//
// An edge's slack is how far it is from changing sides: cover - weight if unmatched, weight - cover if matched.
// Each end in the tree either uses up slack at rate 1, and is called open, or adds to it at rate 1. The open ends are
//
//	outer atom: its unmatched edges     outer blossom: all but its stem
//	inner atom: its matched edges       inner blossom: its stem
//
// A trail from the root may go on through exactly these, and an end stays open until the search is over. The tree's
// edges are tight and weights are even, so its vertices' y have one parity and a slack used at rate 2 is even.
type forest struct {
	graph
	queue
	clock

	root     int32
	labelled []int32 // every node that got a label in this search
	goal     goal    // the earliest known way to end the search

	ring, opened []int32 // scratch for shrink and expand
}

// goal is the end of a trail from the root whose flip repairs one unit there. The trail leaves vertex by arc, or
// stops at vertex if there is none, as though it left by an edge on the given side.
type goal struct {
	time   int64
	vertex int32
	arc    int32
	side   int64
}

// repair satisfies every degree row. It reports whether it finished.
func (f *forest) repair() bool {
	for v := range f.n {
		for f.nodes[v].need < 0 || f.nodes[v].need > 0 && f.vertexDual(v) > 0 {
			if !f.search(v) {
				return false
			}
		}
	}
	return true
}

// search repairs one unit at root, which is an atom. It reports whether it finished.
func (f *forest) search(root int32) bool {
	f.root, f.goal.time = root, math.MaxInt64
	if f.nodes[root].need > 0 {
		f.enter(root, none, outer)
	} else {
		f.enter(root, none, inner)
	}
	f.explore(root)
	for !f.expired(1) {
		e, ok := f.pop(f.goal.time)
		if !ok {
			f.augment()
			break
		}
		f.handle(e)
	}
	f.uproot()
	return !f.stopped
}

// handle acts on an event, unless it is out of date.
func (f *forest) handle(e event) {
	if e.arc == none {
		if f.nodes[e.from].label == inner && f.radius(e.from) == 0 {
			f.expand(e.from)
		}
		return
	}
	a := &f.arcs[e.arc]
	near, _, from := f.end(e.from, e.arc, a.side())
	far, rate, to := f.end(a.to, a.twin, a.side())
	switch {
	case from == to || rate < 0 || near+far != a.weight:
	case rate > 0:
		f.shrink(from, to, e.arc)
	default:
		f.attach(to, a.twin)
		f.explore(to)
	}
}

// end describes arc a, which leaves both vertex v and v's top. The edge's slack is the sum of the shares of its
// two ends less the arc's signed weight, and this end uses it up at the given rate.
func (f *forest) end(v, a int32, side int64) (share, rate int64, top int32) {
	x := &f.nodes[v]
	if x.group == 0 {
		return side * (x.dual - int64(x.label)*f.now), side * int64(x.label), v
	}
	top = f.links[x.group].top
	depth, rate := f.depth(v, top), int64(f.nodes[top].label)
	if f.links[top].stem == a {
		return side*x.dual + depth, -rate, top
	}
	return side*x.dual - depth, rate, top
}

func (f *forest) radius(b int32) int64 { return f.nodes[b].dual + int64(f.nodes[b].label)*f.now }

// depth returns r(v) for a vertex in the given top blossom.
func (f *forest) depth(v, top int32) int64 {
	return f.nodes[v].offset + f.nodes[top].offset + f.radius(top)
}

// vertexDual returns y(v).
func (f *forest) vertexDual(v int32) int64 {
	x := &f.nodes[v]
	if x.group == 0 {
		return x.dual - int64(x.label)*f.now
	}
	return x.dual - f.depth(v, f.links[x.group].top)
}

// setLabel changes the rate at which a top's dual moves, and keeps its present value.
func (f *forest) setLabel(x int32, label int8) {
	t := &f.nodes[x]
	shift := int64(label-t.label) * f.now
	if x >= f.n {
		shift = -shift
	}
	t.dual += shift
	t.label = label
}

// enter puts a top in the tree.
func (f *forest) enter(x, parent int32, label int8) {
	f.setLabel(x, label)
	f.nodes[x].parent = parent
	f.labelled = append(f.labelled, x)
}

// attach puts a top in the tree, with the label that closes its end of the arc to its parent.
func (f *forest) attach(x, parent int32) {
	if x < f.n && f.arcs[parent].matched() || x >= f.n && f.links[x].stem == parent {
		f.enter(x, parent, outer)
	} else {
		f.enter(x, parent, inner)
	}
}

// explore schedules the events of a newly labelled top.
func (f *forest) explore(x int32) {
	switch {
	case x < f.n:
		f.scanAtom(x)
	case f.nodes[x].label == outer:
		for _, v := range f.vertices(x) {
			f.scanMember(v)
		}
	default:
		f.schedule(event{f.now + f.radius(x), x, none})
		f.watch(f.tail(f.links[x].stem), f.links[x].stem)
	}
}

// scanAtom schedules the open ends of a labelled atom. It is the hot loop: watch, specialised.
func (f *forest) scanAtom(v int32) {
	nodes, now := f.nodes, f.now
	side := int64(nodes[v].label)
	p := nodes[v].dual - side*now
	if side == outer {
		f.offer(goal{now + p, v, none, 1})
	}
	first := f.first[v]
	arcs := f.arcs[first:f.first[v+1]]
	f.work += len(arcs)
	for i := range arcs {
		a := &arcs[i]
		if a.weight^side < 0 {
			continue
		}
		to := &nodes[a.to]
		if to.group != 0 || to.label != 0 {
			if to.group != 0 || int64(to.label) == side {
				f.watch(v, first+int32(i))
			}
			continue
		}
		switch time := now + side*(p+to.dual) - a.weight; {
		case time >= f.goal.time:
		case side*int64(to.need) > 0:
			f.goal = goal{time, v, first + int32(i), side}
		default:
			f.push(event{time, v, first + int32(i)})
		}
	}
}

// scanMember schedules the events of a vertex in an outer blossom, where a trail can stop on either side.
func (f *forest) scanMember(v int32) {
	need := f.nodes[v].need
	if v == f.root {
		need /= 2 // one unit belongs to the start of the trail
	}
	switch {
	case need > 0:
		f.offer(goal{f.now, v, none, -1})
	case need < 0:
		f.offer(goal{f.now, v, none, 1})
	default:
		f.offer(goal{f.now + f.vertexDual(v), v, none, 1})
	}
	if f.goal.time == f.now {
		return
	}
	f.work += int(f.first[v+1] - f.first[v])
	group := f.nodes[v].group
	for a := f.first[v]; a < f.first[v+1]; a++ {
		if f.nodes[f.arcs[a].to].group != group {
			f.watch(v, a)
		}
	}
}

// watch schedules the time at which arc a becomes tight, if its end at v is open and its slack is falling.
func (f *forest) watch(v, a int32) {
	e := &f.arcs[a]
	side := e.side()
	near, open, from := f.end(v, a, side)
	far, rate, to := f.end(e.to, e.twin, side)
	slack := near + far - e.weight
	switch {
	case from == to || open <= 0 || rate < 0:
	case rate > 0:
		f.schedule(event{f.now + slack/2, v, a})
	case to < f.n && side*int64(f.nodes[to].need) > 0, to >= f.n && f.links[to].stem == none:
		f.offer(goal{f.now + slack, v, a, side})
	default:
		f.schedule(event{f.now + slack, v, a})
	}
}

// schedule queues an event unless the search will be over by then.
func (f *forest) schedule(e event) {
	if e.time < f.goal.time {
		f.push(e)
	}
}

// offer keeps the earlier goal.
func (f *forest) offer(g goal) {
	if g.time < f.goal.time {
		f.goal = g
	}
}

// augment flips the trail from the goal back to the root.
func (f *forest) augment() {
	v, exit, side := f.goal.vertex, f.goal.arc, f.goal.side
	if exit != none {
		last := f.arcs[exit]
		f.rebase(f.top(last.to), last.to, last.twin, side)
		f.flip(exit)
	}
	for {
		x := f.top(v)
		parent := f.nodes[x].parent
		if f.nodes[x].label == outer {
			f.rebase(x, v, exit, side)
		} else if x >= f.n {
			f.rebase(x, f.tail(parent), parent, f.arcs[parent].side())
		}
		if parent == none {
			return
		}
		v, exit, side = f.arcs[parent].to, f.arcs[parent].twin, f.arcs[parent].side()
		f.flip(parent)
	}
}

// uproot writes the dual steps into the nodes, removes the labels, and dissolves top blossoms of radius 0.
func (f *forest) uproot() {
	pending := f.ring[:0]
	for _, x := range f.labelled {
		if x >= f.n && f.nodes[x].label != 0 {
			pending = append(pending, x)
		}
		f.setLabel(x, 0)
	}
	f.labelled = f.labelled[:0]
	f.restart()
	for i := 0; i < len(pending); i++ {
		if b := pending[i]; b >= f.n && f.nodes[b].dual == 0 {
			pending = f.appendChildren(pending, b)
			f.dissolve(b)
		}
	}
	f.ring = pending
}
