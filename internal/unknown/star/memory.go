package star

import "mrfopt/mrf"

// ModelBytes estimates the memory of Compile, with the parts and matchings of its model.
func ModelBytes(p *mrf.Problem) int64 {
	const perNode, perPair, perLink = 300, 80, 100
	bytes := perNode*len(p.Unary) + perPair*len(p.Pairs)
	for _, f := range p.Factors {
		bytes += perLink * len(f.Scope)
	}
	return int64(bytes)
}

// DualBytes estimates the memory of a Dual with its focus and copies. Most of it is for the active edges and their columns.
func DualBytes(p *mrf.Problem) int64 {
	const perSlot, activePerNode, samples = 150, 10, 1000
	const perActive, perEndLabel, perColumn = 300, 16, 18
	bytes := 0
	for _, costs := range p.Unary {
		bytes += perSlot * len(costs)
	}
	// One entry of each of some pairs shows the share of the entries that are columns.
	sum, count := 0, 0
	for e := 0; e < len(p.Pairs); e += 1 + len(p.Pairs)/samples {
		pair := &p.Pairs[e]
		table := pair.Cost.Table
		cost := mrf.Weigh(pair.Cost.Weight, table.Cost[int(Hash(int32(e), 1)>>1)%len(table.Cost)])
		sum, count = sum+perActive+perEndLabel*(table.Rows+table.Cols), count+1
		if !pair.Fixed && (cost < 0 || cost < inf && pair.Ports[0] != mrf.DefaultPort) {
			sum += perColumn * len(table.Cost)
		}
	}
	return int64(bytes + min(len(p.Pairs), activePerNode*len(p.Unary))*(sum/max(count, 1)))
}
