package mrf

import (
	"math"
	"slices"
)

// eachTable visits the costs of every term, with their weight.
func (p *Problem) eachTable(visit func(costs []float64, weight float64)) {
	for _, costs := range p.Unary {
		visit(costs, 1)
	}
	for e := range p.Pairs {
		visit(p.Pairs[e].Cost.Table.Cost, p.Pairs[e].Cost.Weight)
	}
	for _, f := range p.Factors {
		visit(f.costs(), 1)
	}
	for _, port := range p.Ports {
		shared := slices.Concat(port.Cost...)
		for i := 0; i < len(p.Unary) && port.HasCosts(); i++ {
			if len(port.NodeCost) > 0 {
				shared = port.NodeCost[i].Cost
			}
			visit(shared, port.FiniteWeight(i))
		}
	}
}

// costs returns every cost that the factor may have.
func (f *Factor) costs() []float64 {
	if f.Potts != nil {
		return append([]float64{f.Potts.Mixed}, f.Potts.Uniform...)
	}
	return f.Cost
}

// extent is the least and the greatest finite cost of a table, and the least size of a non-zero one.
type extent struct{ low, high, smallest float64 }

func extentOf(costs []float64) extent {
	e := extent{math.Inf(1), math.Inf(-1), math.Inf(1)}
	for _, cost := range costs {
		// These branches are seldom taken, which makes them faster than min and max.
		if cost < e.low {
			e.low = cost
		}
		if cost > e.high && cost <= math.MaxFloat64 {
			e.high = cost
		}
		size := math.Abs(cost)
		if size < e.smallest && size != 0 {
			e.smallest = size
		}
	}
	if e.low > e.high {
		e.low, e.high = 0, 0
	}
	return e
}

// times returns the extent under a weight.
func (e extent) times(weight float64) extent {
	if weight < 0 {
		return extent{weight * e.high, weight * e.low, -weight * e.smallest}
	}
	return extent{weight * e.low, weight * e.high, weight * e.smallest}
}

// margin returns how far the second least distinct cost lies above the least, or 0 if there is none.
// Costs that differ only by rounding are not distinct.
func margin(costs []float64, least float64) float64 {
	const rounding = 1e-15
	second, tied := math.Inf(1), least+rounding*math.Abs(least)
	for _, cost := range costs {
		if cost < second && cost > tied {
			second = cost
		}
	}
	if second > math.MaxFloat64 {
		return 0
	}
	return second - least
}
