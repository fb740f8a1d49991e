package pricing

import (
	"math"
	"slices"

	"mrfopt/mrf"
)

const (
	// mostRivals is the most nodes of a row that becomes factors, of which it needs one for each two.
	mostRivals = 64
	// With ports, rivals that have less than one term for each fewRivals nodes stay rows. Without them the problem may be
	// an assignment, and a few rounds of that are faster than one solve with factors.
	fewRivals = 10
	// A solve takes up to about this many bytes for each factor, and for each entry of a table.
	factorBytes, entryBytes = 1000, 64
)

// labelSet is some labels of a node, as bits.
type labelSet struct {
	node   int
	labels uint64
}

// WithRivalFactors returns p with factors in place of the rows that say "at most one of these labels". The solvers
// handle those directly, and gather them into cliques again. The two problems have the same answers and energies.
// If the factors would need more than the given bytes of memory, it returns p.
func WithRivalFactors(p *mrf.Problem, memory int64) *mrf.Problem {
	q, terms := *p, 0
	q.Constraints, q.Factors = nil, slices.Clip(p.Factors)
	seen, tables := map[[2]labelSet]bool{}, map[[2]labelSet][]float64{}
	for _, c := range p.Constraints {
		sets := rivalsOf(&c)
		if sets == nil {
			q.Constraints = append(q.Constraints, c)
		}
		terms += len(sets)
		for k, v := range sets {
			for _, u := range sets[:k] {
				if seen[[2]labelSet{u, v}] {
					continue
				}
				rows, cols := len(p.Unary[u.node]), len(p.Unary[v.node])
				shape := [2]labelSet{{rows, u.labels}, {cols, v.labels}}
				memory -= factorBytes
				if tables[shape] == nil {
					memory -= entryBytes * int64(rows) * int64(cols)
				}
				if memory < 0 {
					return p
				}
				if tables[shape] == nil {
					tables[shape] = mrf.NewTable("", rows, cols, func(a, b int) float64 {
						return [2]float64{0, math.Inf(1)}[u.labels>>a&(v.labels>>b)&1]
					}).Cost
				}
				seen[[2]labelSet{u, v}] = true
				q.Factors = append(q.Factors, mrf.Factor{Scope: []int{u.node, v.node}, Cost: tables[shape]})
			}
		}
	}
	if terms == 0 || len(p.Ports) > 0 && fewRivals*terms < len(p.Unary) {
		return p
	}
	return &q
}

// rivalsOf returns, by rising node, the sets of which a row allows at most one to hold, or nil if it says anything else.
func rivalsOf(c *mrf.Constraint) (sets []labelSet) {
	if low, high := c.Range(); low > 0 || high != 1 || len(c.Edges) > 0 {
		return nil
	}
	for _, term := range c.Labels {
		k := slices.IndexFunc(sets, func(set labelSet) bool { return set.node == term.Node })
		if k < 0 {
			k, sets = len(sets), append(sets, labelSet{node: term.Node})
		}
		bit := uint64(1) << term.Label
		if term.Coefficient != 1 || bit == 0 || sets[k].labels&bit != 0 || k == mostRivals {
			return nil
		}
		sets[k].labels |= bit
	}
	slices.SortFunc(sets, func(u, v labelSet) int { return u.node - v.node })
	return sets
}
