package star

import "context"

// RemoveDominatedLabels removes each label whose edges cannot repay its excess over the node's best label with no edge.
// An edge repays at most its reward and what it saves at its other end. That changes neither the optimum nor the star LP.
// It leaves alone a node whose best label may raise the cost of a term.
//
// It returns for each node its share of a lower bound that leaves out the terms: every edge's reward is split evenly
// between its ends. It fails if ctx ends.
func (m *Model) RemoveDominatedLabels(ctx context.Context) (shares []float64, err error) {
	rewards := m.bestGains(ctx, false)
	gains := rewards
	if m.HasDegreeCosts() {
		gains = m.bestGains(ctx, true)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	edgeless := m.EdgelessCosts()
	fallback, entangled := m.Cheapest(edgeless), make([]bool, m.Nodes())
	for t := range m.Terms {
		for k, i := range m.Terms[t].Scope {
			entangled[i] = entangled[i] || m.Terms[t].Rivals == nil || m.Terms[t].IsRival(k, fallback[i])
		}
	}
	shares = make([]float64, m.Nodes())
	for i := range int32(m.Nodes()) {
		costs, alone := m.OfNode(m.Unary, i), m.OfNode(edgeless, i)[fallback[i]]
		shares[i] = inf
		for a := range costs {
			if a != fallback[i] && !entangled[i] && costs[a]+m.leastPortCosts(i, a, gains, 1) >= alone {
				costs[a] = inf
			}
			shares[i] = min(shares[i], costs[a]+m.leastPortCosts(i, a, rewards, 0.5))
		}
	}
	return shares, nil
}

// replaceDominated gives each node whose label has been removed its best label with no edge, and marks it.
func (m *Model) replaceDominated(labels []int) (replaced []bool) {
	replaced = make([]bool, len(labels))
	for i, fallback := range m.Cheapest(m.EdgelessCosts()) {
		if m.OfNode(m.Unary, int32(i))[labels[i]] == inf {
			labels[i], replaced[i] = fallback, true
		}
	}
	return replaced
}

// gain has the largest two and the sum of what the edges of a port can gain under one label.
type gain struct {
	best, second, total float64
	// counted is the last edge that was counted, plus one.
	counted int32
}

// leastPortCosts returns at most the least degree costs of node i under label a, less a share of what the edges gain.
func (m *Model) leastPortCosts(i int32, a int, gains []gain, share float64) (total float64) {
	for q := m.FirstPort[i]; q < m.FirstPort[i+1]; q++ {
		g, row := gains[m.Ports[q].Slot+a], m.Row(q, a)
		least, gained := row[0], g.best
		for _, cost := range row[1:] {
			if cost < inf {
				least = min(least, cost-share*min(gained, g.total))
			}
			gained += g.second
		}
		total += least
	}
	return total
}

// bestGains returns the gain for each label of each port. An edge gains its reward, and with savings also what it may
// save at its other end.
func (m *Model) bestGains(ctx context.Context, savings bool) []gain {
	gains := make([]gain, m.portSlots)
	for e := int32(0); int(e) < len(m.Edges) && !m.stoppedAtEdge(ctx, e); e++ {
		edge := &m.Edges[e]
		for side, q := range edge.Port {
			saving := 0.0
			if savings {
				saving = m.Ports[edge.Port[1-side]].Saving
			}
			for _, entry := range edge.table.leaders {
				g, value := &gains[m.Ports[q].Slot+int(entry.Label[side])], saving-edge.Weight*entry.Value
				if value <= 0 {
					break
				}
				if g.counted != e+1 {
					*g = gain{max(g.best, value), max(g.second, min(g.best, value)), g.total + value, e + 1}
				}
			}
		}
	}
	return gains
}

// LeastTermCosts returns the sum of the terms' least costs.
func (m *Model) LeastTermCosts() float64 {
	total := 0.0
	for t := range m.Terms {
		least, _ := m.Terms[t].extent()
		total += least
	}
	return total
}
