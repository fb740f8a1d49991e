package condition

import (
	"slices"

	"mrfopt/mrf"
)

// PlainDegrees returns a valid problem with Problem.MaxDegree in place of its ports, if they say no more: none charges
// anything, and all optional pairs attach to the same one. Otherwise it returns p. The two have the same answers.
func PlainDegrees(p *mrf.Problem) *mrf.Problem {
	if len(p.Ports) == 0 || slices.ContainsFunc(p.Ports, charges) {
		return p
	}
	optional := func(pair mrf.Pair) bool { return !pair.Fixed }
	id := mrf.DefaultPort
	if first := slices.IndexFunc(p.Pairs, optional); first >= 0 {
		id = p.Pairs[first].Ports[0]
	}
	if slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool { return optional(pair) && pair.Ports != [2]mrf.PortID{id, id} }) {
		return p
	}
	plain, port := *p, p.Port(id)
	plain.Ports, plain.Pairs, plain.MaxDegree = nil, slices.Clone(p.Pairs), port.MaxDegree
	for e := range plain.Pairs {
		plain.Pairs[e].Ports = [2]mrf.PortID{}
	}
	if port.HasCosts() { // The length of their rows is a limit too.
		plain.MaxDegree = make([]int, len(p.Unary))
		for i := range plain.MaxDegree {
			plain.MaxDegree[i] = port.Limit(i)
		}
	}
	return &plain
}

// charges reports whether a port does more than limit degrees, in the same way under every label.
func charges(port mrf.Port) bool {
	nonzero := func(costs []float64) bool {
		return slices.ContainsFunc(costs, func(cost float64) bool { return cost != 0 })
	}
	return slices.ContainsFunc(port.Cost, func(row []float64) bool { return nonzero(row) || len(row) != max(len(port.Cost[0]), 1) }) ||
		slices.ContainsFunc(port.NodeCost, func(own mrf.DegreeCosts) bool { return nonzero(own.Cost) })
}

// rewritePort applies change to each node's costs at a port. If that changes any, the nodes get costs of their own.
func rewritePort(p *mrf.Problem, port *mrf.Port, change func(term) term) {
	own, weights, changed := nodeCosts(p, port), make([]float64, len(p.Unary)), false
	for i := range own {
		if len(port.Weight) > 0 && port.Weight[i] == inf { // The node pays 0 or is forbidden.
			weights[i] = inf
			continue
		}
		t := change(term{costs: own[i].Cost, weight: port.FiniteWeight(i)})
		changed = changed || &t.costs[0] != &own[i].Cost[0]
		own[i].Cost, weights[i] = t.costs, t.weight
	}
	if changed {
		port.Cost, port.NodeCost, port.Weight = nil, own, weights
	}
}

// nodeCosts returns a new list of each node's costs at a port, which is empty if the port has none.
func nodeCosts(p *mrf.Problem, port *mrf.Port) []mrf.DegreeCosts {
	if len(port.Cost) == 0 {
		return slices.Clone(port.NodeCost)
	}
	degrees := 1
	for _, row := range port.Cost {
		degrees = max(degrees, len(row))
	}
	rows := slices.Repeat([]float64{inf}, len(port.Cost)*degrees)
	for a, row := range port.Cost {
		copy(rows[a*degrees:], row)
	}
	own := make([]mrf.DegreeCosts, len(p.Unary))
	for i, labels := range p.Unary {
		own[i] = mrf.DegreeCosts{Degrees: degrees, Cost: rows[:min(len(labels), len(port.Cost))*degrees]}
	}
	return own
}
