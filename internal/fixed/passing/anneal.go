package passing

import (
	"math"
	"math/rand/v2"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// Reader returns a copy of d for decoding and local search on another core. The model must have no Pⁿ Potts term.
func (d *Dual) Reader(meter *work.Meter) *Dual {
	reader, size := *d, len(d.scratch.costs)
	reader.meter, reader.scratch = meter, &Scratch{costs: make([]float64, size), message: make([]float64, size)}
	return &reader
}

// MeanMargin returns the mean, over the nodes that can change alone, of the least that this costs.
func (d *Dual) MeanMargin(labels []int) float64 {
	sum, count := 0.0, 0
	for i := 0; i < len(labels) && !d.meter.Stopped; i++ {
		costs := d.conditionalCosts(i, d.Domains[i], d.LinksAt(i), labels)
		present := costs[labels[i]]
		costs[labels[i]] = inf
		next, _ := minsum.Least(costs)
		if next < inf && present < inf {
			sum, count = sum+math.Abs(next-present), count+1
		}
	}
	return sum / float64(max(count, 1))
}

// Anneal is simulated annealing with a Gibbs sampler, whose temperature falls evenly to zero over the sweeps.
func (d *Dual) Anneal(labels []int, temperature float64, sweeps int, random *rand.Rand) {
	const negligible = 12 // a label that costs so many temperatures more is never drawn
	for left := sweeps; left > 0 && temperature > 0; left-- {
		now := temperature * float64(left) / float64(sweeps)
		for i := 0; i < len(labels) && d.meter.Spend(work.Link); i++ {
			costs := d.conditionalCosts(i, d.Domains[i], d.LinksAt(i), labels)
			least, best := minsum.Least(costs)
			if least == inf {
				continue
			}
			// Each label in turn replaces the one drawn so far, by its share of the weight so far.
			labels[i] = best
			total := 1.0
			for a, cost := range costs {
				if a != best && cost-least < negligible*now {
					weight := math.Exp((least - cost) / now)
					total += weight
					if random.Float64()*total < weight {
						labels[i] = a
					}
				}
			}
		}
	}
	d.Improve(labels)
}
