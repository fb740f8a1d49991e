// Package proximal maximises the dual of a decomposition through the slaves' minimisers alone, by a proximal method with
// Frank-Wolfe steps (after Swoboda and Kolmogorov, 2019).
//
// Each slave s keeps a mixture y_s of labellings that it has returned, and ν is the mean of the mixtures at each node.
// The prices are λ_s = centre_s + c·(y_s − ν) for a step c. Frank-Wolfe steps on the mixtures maximise the dual less
// ‖λ − centre‖²/2c, and the centre then moves to λ.
package proximal

import (
	"context"
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/soft"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/mrf"
)

// With these, the bound should end within 10⁻⁶ of the local LP on the UAI models. After each window of rounds, the step
// shrinks by a factor: a little if the window closed at least stallShare of the gap, and otherwise much. The method ends
// after mostStalls stalled windows in a row.
const (
	window, stallShare, mostStalls = 50, 1e-5, 5
	shrinkAlways, shrinkStalls     = 0.9, 1.0 / 3
)

// rounding is the relative error of one addition, with room to spare.
const rounding = 0x1p-51

// Slave is a part of the energy that can be minimised exactly under prices on its nodes, as decompose.Slave describes.
type Slave struct {
	Nodes    []int
	Minimise func(price []float64, labels []int) float64
}

type solver struct {
	unary  [][]float64
	blocks []block
	// mean is ν, and first[i] where node i starts in it.
	mean  []float64
	first []int
	// share[i] is 1 over the number of slaves at node i, or 0 if there is none.
	share []float64
	// step is c, in units of cost.
	step float64
	// calls counts the calls of minimisers, which are this solver's unit of work.
	calls int64

	price, scratch []float64
	labels         []int
}

// Ascend raises the record's bound until it stalls. Now and then it rounds the mixtures to a labelling, which it lets
// improve change and then offers to the record.
func Ascend(ctx context.Context, p *mrf.Problem, slaves []Slave, record *fixed.Record, improve func(labels []int)) mrf.Stop {
	const name = "frank-wolfe"
	s := newSolver(ctx, p, slaves)
	defer record.Account(name, &s.calls)()
	record.Raise(name, s.bound(ctx))
	if record.Done() || ctx.Err() != nil {
		return mrf.Converged
	}
	s.step = typicalCost(p)
	s.eachBlock(ctx, s.startMixture)
	earlier, stalls := record.Bound, 0
	for round := 0; round < fixed.MostSweeps && ctx.Err() == nil; round++ {
		s.eachBlock(ctx, s.visit)
		s.eachBlock(ctx, func(b *block) { s.prices(b, b.centre) })
		record.Raise(name, s.bound(ctx))
		if round%fixed.DecodingPeriod == 0 && ctx.Err() == nil {
			labels := s.likeliestLabels()
			improve(labels)
			record.Offer(name, labels)
		}
		if (round+1)%window == 0 {
			// A stall may only mean that the step is too long for the mixtures to follow.
			if record.Stalled(earlier, stallShare) {
				stalls, s.step = stalls+1, s.step*shrinkStalls
			} else {
				stalls, s.step = 0, s.step*shrinkAlways
			}
			earlier = record.Bound
		}
		if record.Done() || stalls == mostStalls {
			return mrf.Converged
		}
	}
	return mrf.IterationLimit
}

// newSolver gives each slave at a node an equal share of the node's costs as its centre.
func newSolver(ctx context.Context, p *mrf.Problem, slaves []Slave) *solver {
	nodes := len(p.Unary)
	s := &solver{unary: p.Unary, blocks: make([]block, len(slaves)), share: make([]float64, nodes), first: make([]int, nodes+1)}
	for k, slave := range slaves {
		s.blocks[k].Slave = slave
		for _, i := range slave.Nodes {
			s.share[i]++
		}
	}
	for i, count := range s.share {
		s.first[i+1] = s.first[i] + len(p.Unary[i])
		if count > 0 {
			s.share[i] = 1 / count
		}
	}
	widest := 0
	s.eachBlock(ctx, func(b *block) {
		s.initialise(b)
		widest = max(widest, len(b.centre))
	})
	s.mean, s.scratch = make([]float64, s.first[nodes]), make([]float64, s.first[nodes])
	s.price, s.labels = make([]float64, widest), make([]int, nodes)
	return s
}

// eachBlock visits the blocks until ctx ends.
func (s *solver) eachBlock(ctx context.Context, visit func(*block)) {
	for k := 0; k < len(s.blocks) && ctx.Err() == nil; k++ {
		visit(&s.blocks[k])
	}
}

// typicalCost returns the median, over a sample of the terms, of how far the mean finite cost lies above the least.
func typicalCost(p *mrf.Problem) float64 {
	var spreads []float64
	seen, period := 0, 1+(len(p.Pairs)+len(p.Factors))/fixed.SampleSize
	for term := range factor.All(p) {
		seen++
		if (seen-1)%period != 0 {
			continue
		}
		term.Table = term.Table[:min(len(term.Table), fixed.SampleSize)]
		least, sum, count := math.Inf(1), 0.0, 0.0
		for cost := range term.Costs {
			if cost < soft.Far {
				least, sum, count = min(least, cost), sum+cost, count+1
			}
		}
		spread := sum/count - least
		if spread > rounding*count*math.Abs(least) {
			spreads = append(spreads, spread)
		}
	}
	if len(spreads) == 0 {
		return 1
	}
	slices.Sort(spreads)
	return spreads[len(spreads)/2]
}

// bound returns the dual value at the centre, or −Inf if ctx ends. Each node keeps the costs that its slaves were not
// given, so the bound holds even if rounding has made the prices drift.
func (s *solver) bound(ctx context.Context) (bound float64) {
	given := s.scratch
	clear(given)
	s.eachBlock(ctx, func(b *block) {
		largest := 0.0
		for v, i := range b.Nodes {
			for a, price := range b.centre[b.first[v]:b.first[v+1]] {
				given[s.first[i]+a] += price
				if price < soft.Far {
					largest = max(largest, math.Abs(price))
				}
			}
		}
		bound += s.minimise(b, b.centre, s.price) - rounding*largest*float64(len(b.Nodes))
	})
	if ctx.Err() != nil {
		return math.Inf(-1)
	}
	for i, costs := range s.unary {
		least := math.Inf(1)
		for a, cost := range costs {
			if cost < soft.Far {
				least = min(least, cost-given[s.first[i]+a])
			}
		}
		bound += least
	}
	return bound
}

// minimise calls the slave's minimiser on a copy of the prices in scratch, and leaves its labelling in s.labels.
func (s *solver) minimise(b *block, price, scratch []float64) float64 {
	s.calls++
	return b.Minimise(scratch[:copy(scratch, price)], s.labels[:len(b.Nodes)])
}

// likeliestLabels returns each node's heaviest label in ν, or its cheapest if it is in no slave.
func (s *solver) likeliestLabels() []int {
	labels := minsum.Cheapest(s.unary)
	for i := range labels {
		mean := s.mean[s.first[i]:s.first[i+1]]
		for a, mass := range mean {
			if mass > mean[labels[i]] {
				labels[i] = a
			}
		}
	}
	return labels
}
