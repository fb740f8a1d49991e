package pricing

import (
	"slices"

	"mrfopt/internal/base/disjoint"
	"mrfopt/mrf"
)

// point is an answer with a mark on each of its pairs.
type point struct {
	mrf.Solution
	chosen []bool
}

// move is a change to the reference. It occupies the nodes of every term whose cost it may change, so moves that
// share no node can be made together, and their costs add up.
type move struct {
	nodes, labels []int
	// toggled has the pairs that it adds or drops.
	toggled []int
	cost    float64
}

// Add cuts the difference between an answer and the reference into moves, and reports whether any is new.
func (m *Master) Add(s mrf.Solution) bool {
	x, before := point{s, m.problem.Chosen(s)}, len(m.moves)
	moves, moveOf := m.split(x)
	m.cost(x, moves, moveOf)
	columns := make([]int32, len(moves))
	for k, move := range moves {
		columns[k] = -1
		if key := move.hash(); !m.known[key] {
			m.known[key], columns[k], m.moves = true, int32(len(m.moves)), append(m.moves, move)
			for _, i := range move.nodes {
				m.users[i] = append(m.users[i], columns[k])
			}
		}
	}
	change := make([]float64, len(moves))
	var touched []int
	count := func(i int, coefficient float64, was, is bool) {
		if was == is || columns[moveOf[i]] < 0 {
			return
		}
		if was {
			coefficient = -coefficient
		}
		change[moveOf[i]] += coefficient
		touched = append(touched, moveOf[i])
	}
	for r, c := range m.problem.Constraints {
		for _, term := range c.Labels {
			count(term.Node, term.Coefficient, m.reference.Labels[term.Node] == term.Label, x.Labels[term.Node] == term.Label)
		}
		for _, term := range c.Edges {
			count(m.problem.Pairs[term.Pair].I, term.Coefficient, m.reference.chosen[term.Pair], x.chosen[term.Pair])
		}
		for _, k := range touched {
			if change[k] != 0 {
				m.rows[r].changes.Put(columns[k], change[k])
				change[k] = 0
			}
		}
		touched = touched[:0]
	}
	return len(m.moves) > before
}

// hash tells moves apart. A collision would only lose a move.
func (v *move) hash() (key uint64) {
	const prime = 0x9e3779b97f4a7c15
	for _, x := range slices.Concat(v.nodes, v.labels, v.toggled) {
		key = (key ^ key>>29 + uint64(x) + 1) * prime
	}
	return key
}

// split returns the moves that lead to x, without their costs, and the move that occupies each node, or −1.
func (m *Master) split(x point) (moves []move, moveOf []int) {
	p, old := m.problem, &m.reference
	relabelled := func(i int) bool { return x.Labels[i] != old.Labels[i] }
	groups, occupied := disjoint.New(len(p.Unary)), make([]bool, len(p.Unary))
	occupy := func(nodes ...int) {
		for _, i := range nodes {
			occupied[i] = true
			groups.Join(i, nodes[0])
		}
	}
	var toggled []int
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if x.chosen[e] != old.chosen[e] {
			toggled = append(toggled, e)
			occupy(pair.I, pair.J)
		} else if (pair.Fixed || x.chosen[e]) && (relabelled(pair.I) || relabelled(pair.J)) {
			occupy(pair.I, pair.J)
		}
	}
	for _, f := range p.Factors {
		if slices.ContainsFunc(f.Scope, relabelled) {
			occupy(f.Scope...)
		}
	}
	moveOf = slices.Repeat([]int{-1}, len(p.Unary))
	for i, label := range x.Labels {
		if !occupied[i] && !relabelled(i) {
			continue
		}
		root := groups.Find(i)
		if moveOf[root] < 0 {
			moveOf[root], moves = len(moves), append(moves, move{})
		}
		moveOf[i] = moveOf[root]
		own := &moves[moveOf[i]]
		own.nodes, own.labels = append(own.nodes, i), append(own.labels, label)
	}
	for _, e := range toggled {
		own := &moves[moveOf[p.Pairs[e].I]]
		own.toggled = append(own.toggled, e)
	}
	return moves, moveOf
}

// cost gives each move what its terms cost under x, less what they cost under the reference.
func (m *Master) cost(x point, moves []move, moveOf []int) {
	p, n := m.problem, len(m.problem.Unary)
	degrees := make([]int32, (len(p.Ports)+1)*n)
	add := func(s point, sign float64) {
		clear(degrees)
		for e := range p.Pairs {
			if pair := &p.Pairs[e]; s.chosen[e] {
				degrees[int(pair.Ports[0])*n+pair.I]++
				degrees[int(pair.Ports[1])*n+pair.J]++
			}
			if pair := &p.Pairs[e]; (pair.Fixed || s.chosen[e]) && moveOf[pair.I] >= 0 {
				moves[moveOf[pair.I]].cost += sign * pair.Cost.At(s.Labels[pair.I], s.Labels[pair.J])
			}
		}
		for f := range p.Factors {
			if k := moveOf[p.Factors[f].Scope[0]]; k >= 0 {
				moves[k].cost += sign * p.FactorCost(&p.Factors[f], s.Labels)
			}
		}
		for k := range moves {
			for _, i := range moves[k].nodes {
				moves[k].cost += sign * p.Unary[i][s.Labels[i]]
				for id := range p.Ports {
					moves[k].cost += sign * p.Ports[id].At(i, s.Labels[i], int(degrees[(id+1)*n+i]))
				}
			}
		}
	}
	add(x, 1)
	add(m.reference, -1)
}

// apply returns the reference after the moves whose columns exceed ½. No two of those share a node.
func (m *Master) apply(x []float64) mrf.Solution {
	s, chosen := mrf.Solution{Labels: slices.Clone(m.reference.Labels)}, slices.Clone(m.reference.chosen)
	for k, move := range m.moves {
		if x[k] <= 0.5+tolerance {
			continue
		}
		for t, i := range move.nodes {
			s.Labels[i] = move.labels[t]
		}
		for _, e := range move.toggled {
			chosen[e] = !chosen[e]
		}
	}
	s.Pairs = make([]int, 0, len(m.reference.Pairs))
	for e, is := range chosen {
		if is {
			s.Pairs = append(s.Pairs, e)
		}
	}
	return s
}
