package starsolve

import (
	"cmp"
	"context"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/master"
	"mrfopt/internal/star"
)

// The two sides of a branching on a label.
const (
	take = iota
	refuse
)

// move is one side of a branching on a label, and how far it moves μ. A distance of 0 means no such branching.
type move struct {
	slot     int32
	side     int
	distance float64
}

// pseudoCosts has the mean rise of the bound per unit of distance, for each slot and, last, for all together.
type pseudoCosts [][2]struct{ sum, count float64 }

func newPseudoCosts(slots int) pseudoCosts { return make(pseudoCosts, slots+1) }

func (p pseudoCosts) observe(m move, rise float64) {
	if m.distance > 0 && math.Abs(rise) < inf {
		for _, slot := range [2]int{int(m.slot), len(p) - 1} {
			p[slot][m.side].sum += max(rise, 0) / m.distance
			p[slot][m.side].count++
		}
	}
}

func (p pseudoCosts) predict(m move) float64 {
	known := p[m.slot][m.side]
	if known.count == 0 {
		known = p[len(p)-1][m.side]
	}
	if known.count == 0 {
		return m.distance
	}
	return m.distance * known.sum / known.count
}

// candidate is a label to branch on.
type candidate struct {
	node, slot int32
	moves      [2]move
	rise       [2]float64
}

// branch splits a subtree: on a fractional label if there is one; else on an end of a fractional edge, or on that edge
// once both its labels are fixed; else on any choice that is left. With no choice left, a b-matching settles it.
func (b *tree) branch(ctx context.Context, node *subtree) ([]*subtree, error) {
	d := b.dual
	if candidates := b.fractionalLabels(); len(candidates) > 0 {
		best, err := b.strongest(ctx, candidates)
		return b.labelChildren(node, best), err
	}
	nodes := make([]int32, 0, d.Nodes()+2)
	if e := b.fractionalEdge(); e >= 0 {
		i, j := d.Edges[e].I, d.Edges[e].J
		if d.Choices(i) == 1 && d.Choices(j) == 1 {
			forced, off := node.child(), node.child()
			forced.edge, forced.state, off.edge, off.state = e, star.Forced, e, star.Off
			return []*subtree{forced, off}, nil
		}
		nodes = append(nodes, i, j)
	}
	for i := range int32(d.Nodes()) {
		nodes = append(nodes, i)
	}
	labels := d.Cheapest(d.Cost)
	for _, i := range nodes {
		if d.Choices(i) > 1 {
			slot := d.First[i] + int32(labels[i])
			for other := d.First[i]; other < d.First[i+1] && b.x != nil; other++ {
				if d.Cost[other] < inf && b.x[other] > b.x[slot] {
					slot = other
				}
			}
			return b.labelChildren(node, candidate{node: i, slot: slot}), nil
		}
	}
	b.settle(ctx)
	return nil, nil
}

func (s *subtree) child() *subtree { return &subtree{parent: s, bound: s.bound, depth: s.depth + 1} }

// bans returns the slots that one side of a branching bans.
func (b *tree) bans(c candidate, side int) (slots []int32) {
	for slot := b.First[c.node]; slot < b.First[c.node+1]; slot++ {
		if (slot == c.slot) == (side == refuse) && b.dual.Cost[slot] < inf {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (b *tree) labelChildren(node *subtree, c candidate) []*subtree {
	children := []*subtree{node.child(), node.child()}
	for side, child := range children {
		child.banned, child.origin = b.bans(c, side), c.moves[side]
	}
	if c.rise[refuse] < c.rise[take]*tunef("DIR", 0.5) {
		slices.Reverse(children)
	}
	return children
}

func (b *tree) labelsWhole() bool { return !slices.ContainsFunc(b.x[:len(b.Unary)], master.Fractional) }

// fractionalLabels returns the candidates, best first by their pseudo-costs.
func (b *tree) fractionalLabels() (candidates []candidate) {
	d := b.dual
	for i := int32(0); int(i) < d.Nodes() && b.x != nil; i++ {
		for slot := d.First[i]; slot < d.First[i+1]; slot++ {
			if share := b.x[slot]; master.Fractional(share) && d.Cost[slot] < inf && d.Choices(i) > 1 {
				c := candidate{node: i, slot: slot, moves: [2]move{{slot, take, 1 - share}, {slot, refuse, share}}}
				c.rise = [2]float64{b.history.predict(c.moves[take]), b.history.predict(c.moves[refuse])}
				candidates = append(candidates, c)
			}
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(b.merit(y), b.merit(x)) })
	return candidates
}

// merit is the product of the two rises, each taken as at least a little.
func (b *tree) merit(c candidate) float64 {
	const little = 1e-6
	return max(b.unit.Down(c.rise[take]), little) * max(b.unit.Down(c.rise[refuse]), little)
}

// strongest tries out the leading candidates whose pseudo-costs rest on too little, and returns the best.
func (b *tree) strongest(ctx context.Context, candidates []candidate) (candidate, error) {
	best, trials, idle := -1, 0, 0
	for k := range candidates {
		c := &candidates[k]
		seen := b.history[c.slot]
		if min(seen[take].count, seen[refuse].count) < tunef("REL", 1) && trials < tune("TR", 8) && len(candidates) > 2 {
			trials++
			for side := range c.rise {
				rise, err := b.trial(ctx, b.bans(*c, side))
				if err != nil {
					return *c, err
				}
				c.rise[side] = rise
				b.history.observe(c.moves[side], rise)
			}
		}
		if best < 0 || b.merit(*c) > b.merit(candidates[best]) {
			best, idle = k, 0
		} else if idle++; idle == tune("LOOK", 4) {
			break
		}
	}
	return candidates[best], nil
}

// trial estimates, by a few simplex steps without pricing, how far banning the slots raises the bound.
func (b *tree) trial(ctx context.Context, slots []int32) (float64, error) {
	d := b.dual
	for _, slot := range slots {
		d.Cost[slot] = inf
	}
	err := b.applyBounds()
	for _, slot := range slots {
		d.Cost[slot] = b.Unary[slot]
	}
	if err != nil {
		return 0, err
	}
	limits := b.limits(b.cutoff())
	limits.Iterations = tune("IT", 50)
	solution, err := b.session.Solve(ctx, limits)
	if err != nil || solution.Stop == backend.Cancelled {
		return 0, nil //nolint:nilerr // A failed trial only spoils an estimate.
	}
	return max(min(b.unit.Up(solution.Bound), b.cutoff(), b.value+b.unit.Up(1e6))-b.value, 0), nil
}

// fractionalEdge returns the open edge whose z is nearest to ½, or −1 if all are whole.
func (b *tree) fractionalEdge() int32 {
	if b.x == nil {
		return -1
	}
	best, distance := int32(-1), 0.5-master.Integral
	b.master.EdgeValues(b.x, func(e int32, value float64) {
		if math.Abs(value-0.5) < distance && b.dual.State[e] == star.Open {
			best, distance = e, math.Abs(value-0.5)
		}
	})
	return best
}
