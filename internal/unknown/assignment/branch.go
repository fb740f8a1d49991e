package assignment

import (
	"slices"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/unknown/bipartite"
)

// Violations are few and far apart, so each gets a branch and bound of its own, which starts from the root's prices.
// The trees' bounds add up as long as their footprints are independent, as in multi-agent path finding (Standley 2010).
//
// A tree node that meets the footprint of an earlier tree gives up that tree's gain, and takes on its violation. So a
// tree's gain is the least, over its leaves, of the rise of the bound less the gains given up. By induction on the
// last tree, any set of trees raises the root's bound by the sum of their gains: every answer lies in one of that
// tree's leaves, whose prices are independent of all the earlier trees that it has not given up.

// tree is the outcome of a branch and bound.
type tree struct {
	violation int32
	// It raises the bound by gain, and its best answer lies loss above that.
	gain, loss float64
	// flips lead from the root's matching to that answer, which takes the place of those of the trees in replaces.
	flips    []bipartite.End
	replaces []int32
}

// brancher is a depth-first branch and bound on the domains of violations.
type brancher struct {
	*model
	meter      *work.Meter
	footprints *footprints
	// trees has the earlier trees.
	trees []tree
	// Values within tolerance of each other are ties.
	tolerance float64

	// running is the tree that is being searched. best is the value of its best answer, and rounding that value's error.
	running        tree
	best, rounding float64
	// nodesLeft is the number of tree nodes that it may still solve.
	nodesLeft int
}

// path is what a tree node has taken on.
type path struct {
	// suspects has the nodes that may be violations.
	suspects []int32
	// met has the earlier trees whose footprints it meets. It has given up the first givenUp, whose gains sum to forgone.
	met     []int32
	givenUp int
	forgone float64
}

// search returns the tree of the graph as it stands, and whether that took no more than nodeLimit tree nodes. It starts
// from some nodes that may be violations, the first of which is its own. It leaves the tree's footprint running.
func (b *brancher) search(nodeLimit int, suspects ...int32) (_ tree, finished bool) {
	b.running, b.best, b.rounding, b.nodesLeft = tree{violation: suspects[0], gain: inf}, inf, 0, nodeLimit
	b.visit(bipartite.Mark{}, path{suspects: suspects, met: b.footprints.add(2*suspects[0], nil)})
	if b.running.gain < inf {
		b.running.loss = b.best + b.rounding - b.running.gain
	}
	return b.running, b.nodesLeft >= 0 && !b.meter.Stopped
}

// visit repairs the matching after the changes since the mark, and searches below that.
func (b *brancher) visit(since bipartite.Mark, p path) {
	const workPerNode = 1000
	b.meter.Spend(workPerNode)
	b.nodesLeft--
	p.suspects, p.met = slices.Clip(p.suspects), slices.Clip(p.met)
	if !b.repair(since, &p) {
		b.close(p)
		return
	}
	b.graph.Flipped(since, func(v int32) { p.suspects = append(p.suspects, v/2) })
	var excess float64
	p.suspects, excess = b.violationsAmong(p.suspects)
	bound := b.graph.Rise() - p.forgone
	if bound+excess < b.best {
		b.best, b.rounding = bound+excess, b.graph.Rounding()
		b.running.flips, b.running.replaces = slices.Clone(b.graph.Flips()), p.met
	}
	if len(p.suspects) == 0 {
		b.close(p)
		return
	}
	newest := p.suspects[len(p.suspects)-1]
	var halves [2]domain
	clash := b.clash(newest)
	if clash == nil {
		halves = b.halves(newest)
	}
	for k, half := range halves {
		if bound >= b.best-b.tolerance || b.nodesLeft < 0 || b.meter.Stopped {
			b.close(p)
			return
		}
		mark, forget := b.graph.Mark(), func() {}
		if clash == nil {
			forget = b.restrict(newest, half)
		} else {
			b.graph.SetCost(clash[k], inf)
		}
		b.visit(mark, p)
		forget()
		b.graph.Undo(mark)
	}
}

// close makes the present tree node a leaf.
func (b *brancher) close(p path) {
	if rise := b.graph.Rise(); rise < inf {
		b.running.gain = min(b.running.gain, rise-b.graph.Rounding()-p.forgone)
	}
}

// repair restores the matching, and gives up the trees that this meets. It reports false if the bound reaches the best answer first.
func (b *brancher) repair(since bipartite.Mark, p *path) bool {
	for traced := since; ; traced = b.graph.Mark() {
		repaired := b.graph.Repair(since, b.best+p.forgone, b.meter)
		if b.graph.Rise() == inf { // That holds whatever the prices are.
			return false
		}
		b.graph.Changed(traced, func(v int32) { p.met = b.footprints.add(v, p.met) })
		if len(b.excluded) > 0 {
			b.graph.Flipped(traced, func(v int32) { b.claimExcluded(v, p) })
		}
		before := p.givenUp
		for ; p.givenUp < len(p.met); p.givenUp++ {
			other := &b.trees[p.met[p.givenUp]]
			p.suspects, p.forgone = append(p.suspects, other.violation), p.forgone+other.gain
			p.met = b.footprints.add(2*other.violation, p.met)
		}
		if repaired || p.givenUp == before {
			return repaired
		}
	}
}

// violationsAmong returns the suspects that are violations, and the sum of their excess.
func (b *brancher) violationsAmong(suspects []int32) (violations []int32, excess float64) {
	for _, i := range suspects {
		own := b.stateOf(i).excess
		if b.clash(i) != nil {
			own = inf
		}
		if own > b.tolerance && !slices.Contains(violations, i) {
			violations, excess = append(violations, i), excess+own
		}
	}
	return violations, excess
}
