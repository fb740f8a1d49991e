package passing

import (
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// Decode completes labels, or makes them all if that is nil. Each node in turn takes its best label, given the labels
// so far and the multipliers of the other nodes. It returns nil if the meter stops.
func (d *Dual) Decode(labels []int) []int {
	if d.meter.Stopped {
		return nil
	}
	if labels == nil {
		labels = Unlabelled(len(d.Unary))
	}
	d.clampCliques(labels)
	for step := range labels {
		i := d.nodeAt(step)
		if labels[i] != factor.Unlabelled {
			continue
		}
		least, best := minsum.Least(d.conditionalCosts(i, d.Domains[i], d.LinksAt(i), labels))
		if least == inf {
			_, best = minsum.Least(d.Belief(i))
		}
		d.assign(labels, i, best)
		if d.meter.Stopped {
			return nil
		}
	}
	return labels
}

// conditionalCosts returns unary plus the min-marginals of some terms at node i, with the labelled nodes held at their
// labels.
func (d *Dual) conditionalCosts(i int, unary []float64, links []Link, labels []int) []float64 {
	costs := d.scratchCopy(unary)
	message := d.scratch.message[:len(costs)]
	for _, l := range links {
		t := &d.Terms[l.Term]
		switch {
		case t.Potts != nil:
			d.cliques[l.Term].conditional.Marginal(int(l.Position), message)
		case t.AddConditional(i, labels, costs):
			continue
		case len(t.Scope) == 2:
			d.meter.Spend(t.MinMarginal(int(l.Position), t.Multipliers, message))
		default:
			d.scratch.clamped = t.clamp(d.scratch.clamped, labels)
			d.meter.Spend(t.MinMarginal(int(l.Position), d.scratch.clamped, message))
		}
		minsum.Add(costs, 1, message)
	}
	d.meter.Spend(len(links) * (work.Link + len(costs)))
	return costs
}

// clamp returns a copy of the multipliers, in the storage of clamped, in which each labelled node is held at its label.
func (t *Term) clamp(clamped []float64, labels []int) []float64 {
	clamped = append(clamped[:0], t.Multipliers...)
	for k, j := range t.Scope {
		if labels[j] != factor.Unlabelled {
			minsum.Clamp(clamped[t.Offset(k):][:t.Sizes[k]], labels[j])
		}
	}
	return clamped
}

// Improve is the local search of iterated conditional modes (Besag, 1986): it gives one node at a time its best label,
// until no change gains or a few passes are made. It may use pruned labels.
func (d *Dual) Improve(labels []int) {
	const improvementPasses = 8 // Later ones change few labels.
	if d.meter.Stopped {
		return
	}
	d.clampCliques(labels)
	pending := minsum.Fill(make([]bool, len(labels)), true)
	for pass := 0; pass < improvementPasses && slices.Contains(pending, true); pass++ {
		for i := 0; i < len(labels) && !d.meter.Stopped; i++ {
			if !pending[i] {
				continue
			}
			costs := d.conditionalCosts(i, d.Unary[i], d.LinksAt(i), labels)
			least, best := minsum.Least(costs)
			if least < costs[labels[i]] {
				d.assign(labels, i, best)
				d.markNeighbours(i, pending)
			}
			pending[i] = false
		}
	}
}

// markNeighbours marks the nodes that share a table with node i. Those of a Pⁿ Potts term would be too many.
func (d *Dual) markNeighbours(i int, marks []bool) {
	for _, l := range d.LinksAt(i) {
		t := &d.Terms[l.Term]
		if t.Potts == nil {
			for _, j := range t.Scope {
				marks[j] = true
			}
		}
	}
}
