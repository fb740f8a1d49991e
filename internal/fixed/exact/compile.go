package exact

import (
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

// compile returns a model of tables alone that has p's optimum. Its first nodes are p's.
func compile(p *mrf.Problem, meter *work.Meter) *passing.Model {
	return withoutPotts(passing.NewModel(p, meter), meter)
}

// withoutPotts rewrites the Pⁿ Potts terms of m as tables, and returns m. The terms keep their multipliers.
func withoutPotts(m *passing.Model, meter *work.Meter) *passing.Model {
	const largestExpandedPotts = 64 // the entries up to which a term becomes one table
	c, pairs := pottsCompiler{model: m}, max(0, len(m.Terms)-m.Factors)
	var large []passing.Term
	kept := m.Terms[:pairs]
	for _, t := range m.Terms[pairs:] {
		if t.Potts != nil && t.Labellings() > largestExpandedPotts {
			large = append(large, t)
		} else {
			kept = append(kept, passing.Term{Term: t.Expanded(), Multipliers: t.Multipliers})
		}
	}
	m.Terms = kept
	for k := 0; k < len(large) && meter.Spend(work.Term*len(large[k].Scope)); k++ {
		c.addPotts(&large[k])
	}
	m.Factors = len(m.Terms) - pairs
	m.FindKernels(meter)
	return m
}

// pottsCompiler writes Pⁿ Potts costs as small tables on auxiliary nodes, in space linear in their scopes.
type pottsCompiler struct {
	model *passing.Model
	// ruleTables lets equal rules share a table.
	ruleTables map[rule][]float64
}

// addPotts adds a hub node, which takes label a at the cost Uniform[a] only if every node has that label, and otherwise
// an extra label at the cost Mixed. That is exact where the uniform cost is the lower. A chain charges any excess.
func (c *pottsCompiler) addPotts(t *passing.Term) {
	scope, potts, labels := t.Scope, t.Potts, len(t.Potts.Uniform)
	hubCosts := append(slices.Clone(potts.Uniform), potts.Mixed)
	excess := make([]float64, 2*labels) // by the last node of the chain and the last of the scope
	for a, cost := range potts.Uniform {
		if cost >= potts.Mixed {
			hubCosts[a] = inf
		}
		if cost > potts.Mixed {
			excess[labels+a] = cost - potts.Mixed
		}
	}
	hub, least := c.addNode(hubCosts...), slices.Min(hubCosts)
	for k := 0; k < len(scope) && least < potts.Mixed; k++ {
		c.addRule(rule{labels: labels}, potts.Mixed-least, hub, scope[k])
		if t.Multipliers != nil {
			c.model.Terms[len(c.model.Terms)-1].Multipliers = append(make([]float64, labels+1, 2*labels+1), t.Multipliers[k*labels:][:labels]...)
		}
	}
	largest := slices.Max(excess)
	if largest == 0 {
		return
	}
	// Binary node k of the chain must be 1 if the nodes of the scope up to k all have the same label.
	last := c.addNode(inf, 0)
	for k, i := range scope[1:] {
		next := c.addNode(0, 0)
		c.addRule(rule{labels: labels, chain: true}, largest, last, next, scope[k], i)
		last = next
	}
	c.addTable(excess, 1, last, scope[len(scope)-1])
}

func (c *pottsCompiler) addNode(costs ...float64) int {
	c.model.Unary = append(c.model.Unary, costs)
	return len(c.model.Unary) - 1
}

func (c *pottsCompiler) addTable(table []float64, weight float64, scope ...int) {
	c.model.Terms = append(c.model.Terms, passing.Term{
		Term: factor.Term{Scope: scope, Sizes: sizesOf(scope, c.model.Unary, make([]int, len(scope))), Table: table, Weight: weight},
	})
}

// rule names the table that ties a link of the chain to the next, or else a node to the hub.
type rule struct {
	labels int
	chain  bool
	// violation is the table's entry where the rule is broken: 1 or +Inf.
	violation float64
}

// addRule adds a rule whose violation costs the penalty, which is no less than a violation could save.
func (c *pottsCompiler) addRule(r rule, penalty float64, scope ...int) {
	r.violation = 1
	if penalty == inf {
		r.violation, penalty = inf, 1
	}
	if c.ruleTables == nil {
		c.ruleTables = map[rule][]float64{}
	}
	if c.ruleTables[r] == nil {
		c.ruleTables[r] = r.table()
	}
	c.addTable(c.ruleTables[r], penalty, scope...)
}

func (r rule) table() []float64 {
	square := r.labels * r.labels
	if r.chain {
		table := make([]float64, 4*square)
		for a := range r.labels {
			table[2*square+a*r.labels+a] = r.violation // a link at 1, the next at 0, and equal labels
		}
		return table
	}
	table := make([]float64, square+r.labels)
	minsum.Fill(table[:square], r.violation)
	for a := range r.labels {
		table[a*r.labels+a] = 0
	}
	return table
}

// withAuxiliaryLabels extends a labelling of the problem to the nodes that compile has added, at the same energy.
// Each of those takes its best label under the terms that end at it, which stand in the order of their last nodes.
func withAuxiliaryLabels(m *passing.Model, labels []int) []int {
	all := passing.Unlabelled(len(m.Unary))
	terms := m.Terms
	for i := copy(all, labels); i < len(all); i++ {
		costs := slices.Clone(m.Unary[i])
		for ; len(terms) > 0 && slices.Max(terms[0].Scope) <= i; terms = terms[1:] {
			if slices.Contains(terms[0].Scope, i) {
				terms[0].AddConditional(i, all, costs)
			}
		}
		_, all[i] = minsum.Least(costs)
	}
	return all
}
