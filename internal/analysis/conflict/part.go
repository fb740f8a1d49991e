package conflict

import (
	"math"
	"slices"

	"mrfopt/internal/costs/memo"
	"mrfopt/mrf"
)

// search is a problem with the graph of its items: the nodes, and then the constraints.
type search struct {
	*mrf.Problem
	neighbours [][]int
	// hard marks the pairs whose tables forbid something. factors has those that do, with all their other costs 0.
	hard    []bool
	factors map[int]mrf.Factor
}

func forbids(costs []float64) bool { return slices.Contains(costs, math.Inf(1)) }

// hardened returns the costs with 0 for each finite one.
func hardened(costs []float64) []float64 {
	hard := make([]float64, len(costs))
	for k, cost := range costs {
		hard[k] = mrf.Weigh(0, cost)
	}
	return hard
}

func newSearch(p *mrf.Problem) *search {
	s := &search{p, make([][]int, len(p.Unary)+len(p.Constraints)), make([]bool, len(p.Pairs)), map[int]mrf.Factor{}}
	link := func(item int, nodes ...int) {
		for _, i := range nodes {
			s.neighbours[item], s.neighbours[i] = append(s.neighbours[item], i), append(s.neighbours[i], item)
		}
	}
	var tables memo.ByTable[bool]
	for e, pair := range p.Pairs {
		s.hard[e] = tables.Get(pair.Cost.Table.Cost, forbids)
		if s.hard[e] || !pair.Fixed {
			link(pair.I, pair.J)
		}
	}
	var copies memo.ByTable[[]float64]
	for k, f := range p.Factors {
		switch {
		case f.Potts == nil && tables.Get(f.Cost, forbids):
			f.Cost = copies.Get(f.Cost, hardened)
		case f.Potts != nil && (forbids(f.Potts.Uniform) || math.IsInf(f.Potts.Mixed, 1)):
			f.Potts = &mrf.Potts{Uniform: hardened(f.Potts.Uniform), Mixed: mrf.Weigh(0, f.Potts.Mixed)}
		default:
			continue
		}
		s.factors[k] = f
		link(f.Scope[0], f.Scope[1:]...)
	}
	for k := range p.Constraints {
		link(len(p.Unary)+k, p.NodesOf(&p.Constraints[k])...)
	}
	return s
}

// part is the problem of some items, in which every cost is 0 or infinite.
type part struct {
	mrf.Problem
	whole *search
	// has marks the items. nodes has the nodes that they touch, and place is one more than each one's place in that.
	has          []bool
	nodes, place []int
}

func (s *search) part(items []int) *mrf.Problem {
	x := &part{whole: s, has: make([]bool, len(s.neighbours)), place: make([]int, len(s.Unary))}
	named := map[int]int{} // the place in the part of each pair that its constraints name
	for _, item := range items {
		x.has[item] = true
	}
	for _, item := range items {
		if item < len(s.Unary) {
			x.node(item)
			continue
		}
		c := s.Constraints[item-len(s.Unary)]
		c.Labels, c.Edges = slices.Clone(c.Labels), slices.Clone(c.Edges)
		for t, term := range c.Labels {
			c.Labels[t].Node = x.node(term.Node)
		}
		for t, term := range c.Edges {
			if _, added := named[term.Pair]; !added {
				named[term.Pair] = len(x.Pairs)
				x.addPair(term.Pair)
			}
			c.Edges[t].Pair = named[term.Pair]
		}
		x.Constraints = append(x.Constraints, c)
	}
	for e := range s.Pairs {
		pair := &s.Pairs[e]
		mayBeNeeded := pair.Ports[0] != mrf.DefaultPort && (x.has[pair.I] || x.has[pair.J])
		if !mayBeNeeded && !s.binds(e, x.has) {
			continue
		}
		if _, added := named[e]; !added {
			x.addPair(e)
		}
	}
	for k := range s.Factors {
		if s.factorBinds(k, x.has) {
			f := s.factors[k]
			f.Scope = slices.Clone(f.Scope)
			for t, i := range f.Scope {
				f.Scope[t] = x.node(i)
			}
			x.Factors = append(x.Factors, f)
		}
	}
	x.addPorts()
	return &x.Problem
}

// binds reports whether pair e lies among the marked nodes, and rules out something by itself.
func (s *search) binds(e int, has []bool) bool {
	pair := &s.Pairs[e]
	return has[pair.I] && has[pair.J] && (pair.Required || pair.Fixed && s.hard[e])
}

func (s *search) factorBinds(k int, has []bool) bool {
	return !slices.ContainsFunc(s.Factors[k].Scope, func(i int) bool { return !has[i] }) && s.factors[k].Scope != nil
}

// node returns the place of node i in the part, and adds it if it is new.
func (x *part) node(i int) int {
	if x.place[i] == 0 {
		costs := hardened(x.whole.Unary[i])
		if !x.has[i] {
			clear(costs)
		}
		x.nodes, x.Unary = append(x.nodes, i), append(x.Unary, costs)
		x.place[i] = len(x.nodes)
	}
	return x.place[i] - 1
}

// addPair adds a pair. One that leaves the items' nodes forbids nothing, unless an infinite weight says that it is no candidate.
func (x *part) addPair(e int) {
	pair := x.whole.Pairs[e]
	table := pair.Cost.Table
	if !x.has[pair.I] || !x.has[pair.J] {
		pair.Required = false
		noCandidate := pair.Cost.Forbidden() && (x.has[pair.I] || x.has[pair.J])
		if x.whole.hard[e] && !noCandidate {
			table = &mrf.Table{Rows: table.Rows, Cols: table.Cols, Cost: make([]float64, len(table.Cost))}
		}
	}
	pair.I, pair.J, pair.Cost = x.node(pair.I), x.node(pair.J), table.Times(0)
	x.Pairs = append(x.Pairs, pair)
}

func (x *part) addPorts() {
	for id, counts := range candidates(&x.Problem, len(x.whole.Ports)) {
		given := x.whole.Port(mrf.PortID(id))
		port := mrf.Port{Name: given.Name, MaxDegree: counts}
		for k, i := range x.nodes {
			if x.has[i] {
				counts[k] = min(counts[k], given.Limit(i))
			}
			if given.HasCosts() {
				costs := mrf.NewTable("", len(x.Unary[k]), counts[k]+1, func(a, degree int) float64 {
					if !x.has[i] {
						return 0
					}
					return mrf.Weigh(0, given.At(i, a, degree))
				})
				port.NodeCost = append(port.NodeCost, mrf.DegreeCosts{Degrees: costs.Cols, Cost: costs.Cost})
			}
		}
		if id == 0 {
			x.MaxDegree = counts
		} else if len(x.nodes) > 0 {
			x.AddPort(port)
		}
	}
}

// candidates counts the pairs that may be chosen at each node, for the default port and each of so many others.
func candidates(p *mrf.Problem, ports int) [][]int {
	counts := make([][]int, ports+1)
	for id := range counts {
		counts[id] = make([]int, len(p.Unary))
	}
	for _, pair := range p.Pairs {
		if !pair.Fixed && !pair.Cost.Forbidden() {
			counts[pair.Ports[0]][pair.I]++
			counts[pair.Ports[1]][pair.J]++
		}
	}
	return counts
}
