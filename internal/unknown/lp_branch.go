package unknown

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/unknown/master"
	"mrfopt/internal/unknown/star"
)

// The two sides of a branching on a label.
const (
	take = iota
	refuse
)

// branching is one side of a branching on a label, and how far it moves μ. A distance of 0 means no such branching.
type branching struct {
	slot     int32
	side     int
	distance float64
}

// observation is the rise of the bound that a branching gave.
type observation struct {
	branching
	rise float64
}

// pseudoCosts has the mean rise of the bound per unit of distance, for each slot and, last, for all together
// (Bénichou et al. 1971).
type pseudoCosts [][2]struct{ sum, count float64 }

func newPseudoCosts(slots int) pseudoCosts { return make(pseudoCosts, slots+1) }

func (p pseudoCosts) observe(seen observation) {
	if seen.distance == 0 || !isFinite(seen.rise) {
		return
	}
	for _, slot := range [2]int{int(seen.slot), len(p) - 1} {
		p[slot][seen.side].sum += max(seen.rise, 0) / seen.distance
		p[slot][seen.side].count++
	}
}

func (p pseudoCosts) predict(b branching) float64 {
	known := p[b.slot][b.side]
	if known.count == 0 {
		known = p[len(p)-1][b.side]
	}
	if known.count == 0 {
		return b.distance
	}
	return b.distance * known.sum / known.count
}

// candidate is a label to branch on, with the rise that each side promises.
type candidate struct {
	node, slot int32
	sides      [2]branching
	rise       [2]float64
}

// branch splits a node on a fractional label if there is one. Otherwise it splits on an end of a fractional edge, or
// on that edge once both its labels are fixed, or else on any choice that is left. With none left, it solves the leaf.
func (l *lpExplorer) branch(ctx context.Context, node *treeNode) []*treeNode {
	d := l.dual
	if label, found := l.fractionalLabel(); found {
		return l.labelChildren(node, label)
	}
	undecided := func(i int32) bool { return d.Choices(i) > 1 }
	if e := l.fractionalEdge(); e >= 0 {
		for side := range 2 {
			if i := d.End(e, side); undecided(i) {
				return l.labelChildren(node, l.likeliestLabel(i))
			}
		}
		forced, off := node.child(), node.child()
		forced.edge, forced.state, off.edge, off.state = e, star.Forced, e, star.Off
		for side := range 2 { // The edge's labels now stand out from their twins.
			label, _ := star.Lead(d.OfNode(d.Cost, d.End(e, side)))
			forced.used, off.used = forced.used.With(label), off.used.With(label)
		}
		return []*treeNode{forced, off}
	}
	for i := range int32(d.Nodes()) {
		if undecided(i) {
			return l.labelChildren(node, l.likeliestLabel(i))
		}
	}
	l.solveLeaf(ctx, d.Cheapest(d.Cost))
	return nil
}

func (n *treeNode) child() *treeNode {
	return &treeNode{bound: n.bound, depth: n.depth + 1, used: n.used, restriction: &restriction{parent: n.restriction, countRows: n.countRows}}
}

// labelChildren returns the child in which the node takes the label, and the one in which it refuses it and its twins.
func (l *lpExplorer) labelChildren(node *treeNode, c candidate) []*treeNode {
	d, first := l.dual, l.model.First[c.node]
	taking, refusing := node.child(), node.child()
	taking.origin, refusing.origin, taking.used = c.sides[take], c.sides[refuse], node.used.With(int(c.slot-first))
	for slot := first; slot < d.First[c.node+1]; slot++ {
		if slot != c.slot && d.Cost[slot] < inf {
			taking.banned = append(taking.banned, slot)
		}
	}
	for a := range l.tree.symmetry.Twins(int(c.slot-first), node.used) {
		refusing.banned = append(refusing.banned, first+int32(a))
	}
	children := []*treeNode{taking, refusing}
	if c.rise[refuse] < c.rise[take]/2 {
		slices.Reverse(children)
	}
	return children
}

// likeliestLabel returns the label of node i with the largest μ among those left.
func (l *lpExplorer) likeliestLabel(i int32) candidate {
	d, x := l.dual, l.lp.X
	label, _ := star.Lead(d.OfNode(d.Cost, i))
	best := d.First[i] + int32(label)
	for slot := d.First[i]; slot < d.First[i+1] && x != nil; slot++ {
		if d.Cost[slot] < inf && x[slot] > x[best] {
			best = slot
		}
	}
	return candidate{node: i, slot: best}
}

// fractionalLabel returns the fractional label with the largest product of the rises that its two sides promise and of
// the bound's reliance on its node's labels.
func (l *lpExplorer) fractionalLabel() (best candidate, found bool) {
	const leastRise, leastReliance = 1e-6, 0.01 // in the LP's unit
	d, unit, most := l.dual, l.lp.Unit(), -inf
	for i := int32(0); int(i) < d.Nodes() && l.lp.X != nil; i++ {
		for slot := d.First[i]; slot < d.First[i+1]; slot++ {
			share := l.lp.X[slot]
			if !master.Fractional(share) || d.Cost[slot] == inf || d.Choices(i) < 2 {
				continue
			}
			c := candidate{node: i, slot: slot, sides: [2]branching{{slot, take, 1 - share}, {slot, refuse, share}}}
			merit := leastReliance + unit.Down(d.Reliance(i, -1))
			for side, b := range c.sides {
				c.rise[side] = l.tree.history.predict(b)
				merit *= max(unit.Down(c.rise[side]), leastRise)
			}
			if merit > most {
				best, most = c, merit
			}
		}
	}
	return best, most > -inf
}

// fractionalEdge returns the open edge whose z is nearest to ½, or −1 if all are whole.
func (l *lpExplorer) fractionalEdge() int32 {
	if l.lp.X == nil {
		return -1
	}
	best, distance := int32(-1), 0.5-master.Integral
	edges, values := l.lp.EdgeValues()
	for k, e := range edges {
		if math.Abs(values[k]-0.5) < distance && l.dual.State[e] == star.Open {
			best, distance = e, math.Abs(values[k]-0.5)
		}
	}
	return best
}
