package passing

import (
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// Ascend makes a sweep with no cutoff, and returns the bound.
func (d *Dual) Ascend() float64 {
	d.Sweep(inf)
	return d.Bound
}

// Labelling is Decode from nothing.
func (d *Dual) Labelling() []int { return d.Decode(nil) }

// Sweep is one pass of sequential tree-reweighted message passing (Kolmogorov, 2006; and 2015 for terms of any arity).
// The passes run forwards and backwards in turn. It sets Bound, and prunes the labels whose reduced costs show that no
// labelling below the cutoff has them.
//
// Each node pulls from the terms that have a node behind it, and shares its belief among those that have a node ahead.
// The sweep thus meets the minimum of each node and term, and their sum is the new bound.
func (d *Dual) Sweep(cutoff float64) {
	limit, bound := cutoff-d.Bound, 0.0
	for step := 0; step < len(d.Unary) && bound < inf; step++ {
		bound += d.update(d.nodeAt(step), limit)
		if d.meter.Stopped {
			return
		}
	}
	d.Bound, d.backward = bound, !d.backward
}

// nodeAt returns the node that the next sweep visits at the given step.
func (d *Dual) nodeAt(step int) int {
	if d.backward {
		return len(d.Unary) - 1 - step
	}
	return step
}

// sides reports whether the link's term has a node that the next sweep visits before the link's, and one after it.
func (d *Dual) sides(l Link) (behind, ahead bool) {
	if d.backward {
		return l.higher, l.lower
	}
	return l.lower, l.higher
}

// update is the work of Sweep at node i. It returns the minima of the node and of the terms that end there.
func (d *Dual) update(i int, limit float64) (bound float64) {
	links, belief := d.LinksAt(i), d.scratchCopy(d.Domains[i])
	pulls, pushes := 0, 0
	for _, l := range links {
		behind, ahead := d.sides(l)
		multipliers := d.multipliers(l)
		if behind || !ahead {
			pulls++
			least := d.pull(l, multipliers)
			if !ahead || least == inf {
				bound += least
			}
		}
		if ahead {
			pushes++
		}
		for a, multiplier := range multipliers {
			belief[a] -= multiplier
		}
	}
	bound += d.normalise(i, belief, limit)
	share := 1 / float64(max(pulls, pushes))
	for _, l := range links {
		_, ahead := d.sides(l)
		if ahead {
			minsum.Add(d.multipliers(l), share, belief)
		}
	}
	d.spendOnNode(i)
	return bound
}

func (d *Dual) spendOnNode(i int) {
	d.meter.Spend(work.Link + len(d.LinksAt(i))*(work.Visit+work.Label*len(d.Unary[i])))
}

// Diffuse is one pass of min-sum diffusion (see Werner, 2007): each node pulls from all its terms, and shares its belief
// evenly among them and itself. That spreads each preference over many terms, where Sweep heaps it up at one end.
// It prunes as Sweep does, and never lowers the true bound, but sets Bound only if that becomes +Inf.
func (d *Dual) Diffuse(cutoff float64) {
	limit := cutoff - d.Bound
	for i := 0; i < len(d.Unary) && !d.meter.Stopped; i++ {
		links := d.LinksAt(i)
		for _, l := range links {
			d.pull(l, d.multipliers(l))
		}
		belief := d.Belief(i)
		if d.normalise(i, belief, limit) == inf {
			d.Bound = inf
			return
		}
		for _, l := range links {
			minsum.Add(d.multipliers(l), 1/float64(len(links)+1), belief)
		}
		d.spendOnNode(i)
	}
}
