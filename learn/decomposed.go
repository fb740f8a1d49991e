package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/infer/decompose"
)

// decomposed is the oracle of Komodakis's trainer. Each slave at a node gets an equal share of its costs plus a
// multiplier λ, and a node's multipliers sum to zero. The loss is the truth's energy less the slaves' minima, which is at
// least the hinge loss for any λ. Subgradient steps lower it in the weights and in λ, which is kept between visits.
type decomposed struct {
	*example
	slaves []decompose.Slave
	// copies lists the places of each node in the slaves. A node in no slave is minimised alone.
	copies [][]place
	// chosen holds each slave's labels, from first[slave].
	chosen, first []int
	costs         []float64
	labels        []int
}

// place is where a copy of a node has its label in chosen, and its multipliers in Multipliers.
type place struct{ label, multipliers int }

// decomposition returns that oracle for an example.
func decomposition(ctx context.Context, x *example) (func(context.Context) (float64, error), error) {
	slaves, err := decompose.Split(ctx, x.Problem, x.settings.Inference.Slaves...)
	if err != nil {
		return nil, err
	}
	d := &decomposed{example: x, slaves: slaves, copies: make([][]place, len(x.Unary)), labels: make([]int, len(x.Unary))}
	var next place
	widest, shared := 0, false
	for _, slave := range slaves {
		start := next.multipliers
		d.first = append(d.first, next.label)
		for _, i := range slave.Nodes {
			d.copies[i] = append(d.copies[i], next)
			next, shared = place{next.label + 1, next.multipliers + len(x.Unary[i])}, shared || len(d.copies[i]) > 1
		}
		widest = max(widest, next.multipliers-start)
	}
	d.chosen, d.costs = make([]int, next.label), make([]float64, widest)
	if shared {
		x.Multipliers, x.Disagreements = make([]float64, next.multipliers), make([]float64, len(x.Unary))
	}
	return d.step, nil
}

// multiplierSteps is the most steps on λ for each on the weights. They cost little beside setting the costs, and keep
// λ from falling behind.
const multiplierSteps = 10

func (d *decomposed) step(context.Context) (float64, error) {
	bound := d.solveSlaves()
	for round := 1; round < multiplierSteps && d.updateMultipliers(); round++ {
		bound = d.solveSlaves()
	}
	for i, copies := range d.copies {
		if len(copies) == 0 {
			label := floats.MinIdx(d.Unary[i])
			bound += d.Unary[i][label]
			d.addDifference(i, d.Truth.Labels[i], label, 1)
		}
		for _, at := range copies {
			d.addDifference(i, d.Truth.Labels[i], d.chosen[at.label], 1/float64(len(copies)))
		}
	}
	for s, slave := range d.slaves {
		for v, i := range slave.Nodes {
			d.labels[i] = d.chosen[d.first[s]+v]
		}
		for _, t := range slave.Terms {
			d.addTermDifference(t, d.labels, 1)
		}
	}
	d.updateMultipliers()
	truth, err := d.Energy(d.Truth)
	return truth - bound, err
}

// solveSlaves minimises each slave once, and returns the sum of the minima.
func (d *decomposed) solveSlaves() (bound float64) {
	multipliers := d.Multipliers
	for s, slave := range d.slaves {
		costs := d.costs[:0]
		for _, i := range slave.Nodes {
			share := 1 / float64(len(d.copies[i]))
			for _, cost := range d.Unary[i] {
				costs = append(costs, share*cost)
			}
		}
		if len(multipliers) > 0 {
			floats.Add(costs, multipliers[:len(costs)])
			multipliers = multipliers[len(costs):]
		}
		bound += slave.Minimise(costs, d.chosen[d.first[s]:][:len(slave.Nodes)])
	}
	return bound
}

// updateMultipliers adds to each λ a multiple of the slave's label indicator less its mean over the node's slaves.
// Costs are in units of the loss, so the step needs no scale; it shrinks with the root of the node's disagreements.
// It reports whether any slaves disagreed.
func (d *decomposed) updateMultipliers() (disagreed bool) {
	const rate = 0.8
	for i, copies := range d.copies {
		if !slices.ContainsFunc(copies, func(at place) bool { return d.chosen[at.label] != d.chosen[copies[0].label] }) {
			continue
		}
		d.Disagreements[i]++
		step, mean := rate/math.Sqrt(d.Disagreements[i]), d.costs[:len(d.Unary[i])]
		clear(mean)
		for _, at := range copies {
			mean[d.chosen[at.label]] += step / float64(len(copies))
		}
		for _, at := range copies {
			d.Multipliers[at.multipliers+d.chosen[at.label]] += step
			floats.Sub(d.Multipliers[at.multipliers:][:len(mean)], mean)
		}
		disagreed = true
	}
	return disagreed
}
