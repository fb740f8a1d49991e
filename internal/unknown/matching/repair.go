package matching

import "mrfopt/internal/base/buffer"

// patience is the size at which a lone tree is put off.
const patience = 250

// repair satisfies every degree row. It reports whether it finished.
//
// One tree at a time is fastest while trails are short: it stays in the cache and knows early where it will end.
// But the last roots of a large graph are far apart, and a lone tree would flood the graph for each. Those are put
// off and grown together, so that they meet halfway.
func (f *forest) repair() bool {
	f.roster, f.vacant, f.alive, f.roots = f.roster[:0], none, 0, f.roots[:0]
	f.restart()
	f.trees, f.alone = buffer.Resized(f.trees, 1), true
	for v := range f.n {
		if f.violated(v) && !f.growAlone(v) {
			if f.stopped {
				return false
			}
			f.roots = append(f.roots, v)
		}
	}
	return len(f.roots) == 0 || f.growTogether()
}

// violated reports whether v breaks its degree row or that row's complementary slackness.
func (f *forest) violated(v int32) bool {
	need := f.nodes[v].need
	return need < 0 || need > 0 && f.vertexDual(v) > 0
}

// growAlone repairs one root, and reports whether it did so before its tree grew too large.
func (f *forest) growAlone(root int32) bool {
	f.trees[0].root = root
	f.plant(0)
	for f.alive > 0 && !f.expired(eventWork) {
		if f.trees[0].size > patience {
			f.opened = f.opened[:0]
			f.uproot(0)
			f.restart()
			return false
		}
		f.handle(f.pop())
	}
	return !f.stopped
}

// growTogether repairs the roots that were put off, and reports whether it finished. Roots with odd y start one unit
// of time late, which gives all trees one parity. No tight edge leads to them before that.
func (f *forest) growTogether() bool {
	f.trees, f.alone = f.trees[:0], false
	for parity := range int64(2) {
		for f.alive > 0 && f.head < len(f.due) && !f.expired(eventWork) {
			f.handle(f.pop())
		}
		f.now = parity
		for _, v := range f.roots {
			if f.nodes[f.top(v)].label == 0 && f.violated(v) && f.vertexDual(v)&1 == parity {
				f.trees = append(f.trees, tree{root: v})
				f.plant(int32(len(f.trees) - 1))
			}
		}
	}
	for kept := len(f.heap); f.alive > 0 && !f.expired(eventWork); {
		if len(f.heap) > 2*kept+int(f.n) {
			f.reschedule()
			kept = len(f.heap)
		} else {
			f.handle(f.pop())
		}
	}
	return !f.stopped
}

// reschedule builds the queue afresh, so that events that are out of date cannot pile up.
func (f *forest) reschedule() {
	f.empty()
	for t := range f.trees {
		f.trees[t].deadline = never
	}
	for x := range f.nodes {
		if f.nodes[x].label != 0 && !f.expired(0) {
			f.explore(int32(x))
		}
	}
}
