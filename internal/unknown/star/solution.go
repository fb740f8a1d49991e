package star

// Solution is an answer to a model, or an attempt at one.
type Solution struct {
	Labels []int
	Edges  []int32
	// Energy leaves out the model's Offset. It is +Inf if there is any violation.
	Energy float64
	// Violations counts the forbidden labels, degrees and terms.
	Violations int
}

// Beats reports whether s has less energy than other or, if neither is an answer, no more violations.
func (s Solution) Beats(other Solution) bool {
	return s.Energy < other.Energy || other.Energy == inf && (other.Labels == nil || s.Violations <= other.Violations)
}

// Evaluate returns the solution with these labels and edges. The edges must keep to the ports' limits.
func (m *Model) Evaluate(labels []int, edges []int32) Solution {
	s := Solution{Labels: labels, Edges: edges}
	m.eachCost(s, func(_ []int, cost float64) {
		s.Energy += cost
		if cost == inf {
			s.Violations++
		}
	})
	return s
}

// eachCost visits each cost that a solution pays, with the nodes on which it depends.
func (m *Model) eachCost(s Solution, multiplier func(nodes []int, cost float64)) {
	var degree []int32
	if m.HasDegreeCosts() {
		degree = m.degrees(s.Edges)
	}
	nodes := make([]int, 2)
	for i, a := range s.Labels {
		nodes[0] = i
		multiplier(nodes[:1], m.Unary[int(m.First[i])+a])
		if degree != nil {
			multiplier(nodes[:1], m.degreeCost(int32(i), a, degree))
		}
	}
	for t := range m.Terms {
		multiplier(m.Terms[t].Scope, m.Terms[t].At(s.Labels))
	}
	for _, e := range s.Edges {
		nodes[0], nodes[1] = int(m.End(e, 0)), int(m.End(e, 1))
		multiplier(nodes, m.Edges[e].Cost(s.Labels[nodes[0]], s.Labels[nodes[1]]))
	}
}

// edgeCost returns the cost of edge e under labels, which has an entry for every node.
func (m *Model) edgeCost(e int32, labels []int) float64 {
	return m.Edges[e].Cost(labels[m.End(e, 0)], labels[m.End(e, 1)])
}

// degrees counts the edges at each port.
func (m *Model) degrees(edges []int32) []int32 {
	degree := make([]int32, len(m.Ports))
	for _, e := range edges {
		degree[m.Edges[e].Port[0]]++
		degree[m.Edges[e].Port[1]]++
	}
	return degree
}

// degreeCost returns what node i pays at its ports under label a.
func (m *Model) degreeCost(i int32, a int, degree []int32) float64 {
	cost := 0.0
	for q := m.FirstPort[i]; q < m.FirstPort[i+1]; q++ {
		if degree[q] > m.Ports[q].Limit {
			return inf
		}
		cost += m.Row(q, a)[degree[q]]
	}
	return cost
}

// Chosen marks the given edges among all of the model's.
func (m *Model) Chosen(edges []int32) []bool {
	chosen := make([]bool, len(m.Edges))
	for _, e := range edges {
		chosen[e] = true
	}
	return chosen
}

// EvaluateChosen is Evaluate for edges that are marked as by Chosen.
func (m *Model) EvaluateChosen(labels []int, chosen []bool) Solution {
	var edges []int32
	for e, marked := range chosen {
		if marked {
			edges = append(edges, int32(e))
		}
	}
	return m.Evaluate(labels, edges)
}

// Cheapest returns each node's first label of least cost, where costs has an entry for each slot.
func (m *Model) Cheapest(costs []float64) []int {
	labels := make([]int, m.Nodes())
	for i := range labels {
		labels[i], _ = Lead(m.OfNode(costs, int32(i)))
	}
	return labels
}

// Likeliest returns each node's first label of largest μ, where x starts with a μ for each slot.
func (m *Model) Likeliest(x []float64) []int {
	costs := make([]float64, len(m.Unary))
	for slot := range costs {
		costs[slot] = -x[slot]
	}
	return m.Cheapest(costs)
}

// Edgeless returns the solution with no edge, in which each node has the label that is then cheapest for it.
func (m *Model) Edgeless() Solution { return m.Evaluate(m.Cheapest(m.EdgelessCosts()), nil) }

// EdgelessCosts returns the cost of each slot if its node has no edge. The caller must not change it.
func (m *Model) EdgelessCosts() []float64 {
	if !m.HasDegreeCosts() {
		return m.Unary
	}
	costs, degree := make([]float64, len(m.Unary)), make([]int32, len(m.Ports))
	for i := range int32(m.Nodes()) {
		for a, cost := range m.OfNode(m.Unary, i) {
			m.OfNode(costs, i)[a] = cost + m.degreeCost(i, a, degree)
		}
	}
	return costs
}

// Greedy returns the labels with edges taken in their order while they gain. It is for when there is no time to match.
func (m *Model) Greedy(labels []int) Solution {
	var edges []int32
	degree := make([]int32, len(m.Ports))
	for e := range int32(len(m.Edges)) {
		ports, cost := m.Edges[e].Port, m.edgeCost(e, labels)
		for _, q := range ports {
			if row := m.Row(q, labels[m.Ports[q].Node])[degree[q]:]; len(row) > 1 {
				cost += row[1] - row[0]
			} else {
				cost = inf
			}
		}
		if cost < 0 {
			edges = append(edges, e)
			degree[ports[0]]++
			degree[ports[1]]++
		}
	}
	return m.Evaluate(labels, edges)
}

// Lead returns the position of the first least value, and its distance to the next, which is +Inf if no other is finite.
func Lead(values []float64) (best int, margin float64) {
	second := inf
	for a := 1; a < len(values); a++ {
		if values[a] < values[best] {
			best, second = a, values[best]
		} else if values[a] < second {
			second = values[a]
		}
	}
	if second == inf {
		return best, inf
	}
	return best, second - values[best]
}

// Rewired marks the nodes at which two solutions have different edges.
func (m *Model) Rewired(x, y Solution) []bool {
	rewired, inY := make([]bool, m.Nodes()), m.Chosen(y.Edges)
	for e, inX := range m.Chosen(x.Edges) {
		if inX != inY[e] {
			rewired[m.End(int32(e), 0)], rewired[m.End(int32(e), 1)] = true, true
		}
	}
	return rewired
}
