package learn

import (
	"context"
	"math"

	"mrfopt/infer/decompose"
)

// decomposed is the oracle of Komodakis's trainer. Each slave at a node gets an equal share of its costs plus a price λ,
// and a node's prices sum to zero. The loss is the truth's energy less the slaves' minima, which is at least the hinge
// loss for any λ. Training lowers it by subgradient steps on the weights and on λ alike, and λ is kept between visits.
type decomposed struct {
	*example
	slaves []decompose.Slave
	// copies lists the places of each node in the slaves. A node in no slave is minimised alone.
	copies [][]place
	// chosen holds each slave's labels, from first[slave].
	chosen, first []int
	price         []float64
	labels        []int
}

// place is where a copy of a node has its label in chosen, and its prices in memory.Prices.
type place struct{ label, prices int }

func newDecomposed(x *example) (*decomposed, error) {
	slaves, err := decompose.Split(x.Problem, x.settings.Inference.Slaves...)
	if err != nil {
		return nil, err
	}
	d := &decomposed{example: x, slaves: slaves, copies: make([][]place, len(x.Unary)), labels: make([]int, len(x.Unary))}
	var next place
	widest, shared := 0, false
	for _, slave := range slaves {
		start := next.prices
		d.first = append(d.first, next.label)
		for _, i := range slave.Nodes {
			d.copies[i] = append(d.copies[i], next)
			next, shared = place{next.label + 1, next.prices + len(x.Unary[i])}, shared || len(d.copies[i]) > 1
		}
		widest = max(widest, next.prices-start)
	}
	d.chosen, d.price = make([]int, next.label), make([]float64, widest)
	if shared {
		x.Prices, x.Disputes = make([]float64, next.prices), make([]float64, len(x.Unary))
	}
	return d, nil
}

// priceSteps is the most steps on λ for each on the weights. They cost little beside setting the costs, and keep λ from
// falling behind.
const priceSteps = 10

func (d *decomposed) step(context.Context) (float64, error) {
	bound := d.solveSlaves()
	for round := 1; round < priceSteps && d.reprice(); round++ {
		bound = d.solveSlaves()
	}
	for i, copies := range d.copies {
		if len(copies) == 0 {
			label := 0
			for a, cost := range d.Unary[i] {
				if cost < d.Unary[i][label] {
					label = a
				}
			}
			bound += d.Unary[i][label]
			d.contrast(i, d.Truth.Labels[i], label, 1)
		}
		for _, at := range copies {
			d.contrast(i, d.Truth.Labels[i], d.chosen[at.label], 1/float64(len(copies)))
		}
	}
	for s, slave := range d.slaves {
		for v, i := range slave.Nodes {
			d.labels[i] = d.chosen[d.first[s]+v]
		}
		for _, t := range slave.Terms {
			d.contrastTerm(t, d.labels, 1)
		}
	}
	d.reprice()
	truth, err := d.Energy(d.Truth)
	return truth - bound, err
}

// solveSlaves minimises each slave once, and returns the sum of the minima.
func (d *decomposed) solveSlaves() (bound float64) {
	prices := d.Prices
	for s, slave := range d.slaves {
		price := d.price[:0]
		for _, i := range slave.Nodes {
			share := 1 / float64(len(d.copies[i]))
			for _, cost := range d.Unary[i] {
				price = append(price, share*cost)
			}
		}
		if len(prices) > 0 {
			for k := range price {
				price[k] += prices[k]
			}
			prices = prices[len(price):]
		}
		bound += slave.Minimise(price, d.chosen[d.first[s]:][:len(slave.Nodes)])
	}
	return bound
}

// reprice adds to each λ a multiple of the slave's label indicator less its mean over the node's slaves. Costs are in
// units of the loss, so the step needs no scale; at each node it shrinks with the root of the disputes so far.
// It reports whether any slaves disagreed.
func (d *decomposed) reprice() (disputed bool) {
	const rate = 0.8
	for i, copies := range d.copies {
		agreed := true
		for _, at := range copies {
			agreed = agreed && d.chosen[at.label] == d.chosen[copies[0].label]
		}
		if agreed {
			continue
		}
		d.Disputes[i]++
		step, mean := rate/math.Sqrt(d.Disputes[i]), d.price[:len(d.Unary[i])]
		clear(mean)
		for _, at := range copies {
			mean[d.chosen[at.label]] += step / float64(len(copies))
		}
		for _, at := range copies {
			d.Prices[at.prices+d.chosen[at.label]] += step
			for a, share := range mean {
				d.Prices[at.prices+a] -= share
			}
		}
		disputed = true
	}
	return disputed
}
