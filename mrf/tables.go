package mrf

import (
	"math"
	"slices"
)

// costTable is one term of the energy, as far as the sizes of its costs go.
type costTable struct {
	kind   tableKind
	nodes  []int
	costs  []float64
	weight float64
}

type tableKind uint8

const (
	unaryTable  tableKind = iota
	paidTable             // a fixed or required pair, a factor, or a node's port
	edgeTable             // an optional pair with ports, which may also cost 0
	rewardTable           // an optional pair with no ports, whose positive costs are never paid
)

func (t *costTable) optional() bool { return t.kind == edgeTable || t.kind == rewardTable }

// eachTable visits every term. The table is valid only during the call.
func (p *Problem) eachTable(visit func(*costTable)) {
	ends, t := make([]int, 2), new(costTable)
	yield := func(kind tableKind, nodes []int, costs []float64, weight float64) {
		t.kind, t.nodes, t.costs, t.weight = kind, nodes, costs, weight
		visit(t)
	}
	for i, costs := range p.Unary {
		ends[0] = i
		yield(unaryTable, ends[:1], costs, 1)
	}
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		ends[0], ends[1] = pair.I, pair.J
		kind := edgeTable
		if pair.Fixed || pair.Required {
			kind = paidTable
		} else if pair.Ports[0] == DefaultPort {
			kind = rewardTable
		}
		yield(kind, ends, pair.Cost.Table.Cost, pair.Cost.Weight)
	}
	for _, f := range p.Factors {
		costs := f.Cost
		if f.Potts != nil {
			costs = append([]float64{f.Potts.Mixed}, f.Potts.Uniform...)
		}
		yield(paidTable, f.Scope, costs, 1)
	}
	for _, port := range p.Ports {
		costs := slices.Concat(port.Cost...)
		for i := 0; i < len(p.Unary) && len(costs)+len(port.NodeCost) > 0; i++ {
			ends[0] = i
			if len(port.NodeCost) > 0 {
				costs = port.NodeCost[i].Cost
			}
			yield(paidTable, ends[:1], costs, port.FiniteWeight(i))
		}
	}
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

// weighted returns the extent of what the table may add to the energy, from that of its bare costs.
func (t *costTable) weighted(bare extent) extent {
	if t.weight == 0 {
		return extent{smallest: math.Inf(1)}
	}
	e := extent{t.weight * bare.low, t.weight * bare.high, math.Abs(t.weight) * bare.smallest}
	if t.weight < 0 {
		e.low, e.high = e.high, e.low
	}
	if t.optional() && e.low > 0 {
		e.low = 0
	}
	if t.kind == rewardTable || t.kind == edgeTable && e.high < 0 {
		e.high = 0
	}
	return e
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
