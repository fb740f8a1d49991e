package mrftest

import (
	"math"
	"math/rand/v2"
	"slices"

	"mrfopt/mrf"
)

// Huge returns a random problem with costs near 1, to which people's huge costs, of 1e6 to 1e38 and either sign, have
// been added: to single entries, to force or forbid them, and to whole tables, as constants.
func Huge(seed uint64, shape Shape) *mrf.Problem {
	s := sampler{Rand: rand.New(rand.NewPCG(seed, 2)), scale: 1}
	s.whole, s.forbidden = s.IntN(3) == 0, []float64{0, 0, 0.05}[s.IntN(3)]
	p := s.problem(seed, shape)
	all := []float64{1e6, 1e9, 2.5e9, 1e12, 1e15, 1e17, 1e20, 1e30, math.MaxFloat32}
	sizes := []float64{all[s.IntN(len(all))], all[s.IntN(len(all))]}
	draw := func() float64 { return sizes[s.IntN(2)] * []float64{1, -1}[s.IntN(2)] }
	share := []float64{0.1, 0.3, 0.6}[s.IntN(3)]
	spoil := func(costs []float64) []float64 {
		costs = slices.Clone(costs)
		switch {
		case len(costs) == 0 || s.Float64() > share:
		case s.IntN(3) == 0:
			constant := draw()
			for k := range costs {
				costs[k] += constant
			}
		default:
			costs[s.IntN(len(costs))] = draw()
		}
		return costs
	}
	for i := range p.Unary {
		p.Unary[i] = spoil(p.Unary[i])
	}
	for e := range p.Pairs {
		cost := &p.Pairs[e].Cost
		cost.Table = &mrf.Table{Rows: cost.Table.Rows, Cols: cost.Table.Cols, Cost: spoil(cost.Table.Cost)}
	}
	for _, f := range p.Factors {
		copy(f.Cost, spoil(f.Cost))
		if f.Potts != nil {
			f.Potts.Mixed = spoil([]float64{f.Potts.Mixed})[0]
		}
	}
	for _, port := range p.Ports {
		for a := range port.Cost {
			port.Cost[a] = spoil(port.Cost[a])
		}
		for i := range port.NodeCost {
			port.NodeCost[i].Cost = spoil(port.NodeCost[i].Cost)
		}
		if slices.Contains(port.Weight, math.Inf(1)) { // That weight takes no negative cost.
			for _, costs := range port.Cost {
				makePositive(costs)
			}
			for _, own := range port.NodeCost {
				makePositive(own.Cost)
			}
		}
	}
	return p
}

func makePositive(costs []float64) {
	for k := range costs {
		costs[k] = math.Abs(costs[k])
	}
}
