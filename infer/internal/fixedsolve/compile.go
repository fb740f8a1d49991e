package fixedsolve

import (
	"slices"

	"mrfopt/internal/factor"
	"mrfopt/mrf"
)

// largestExpansion is the most entries for which a Pⁿ Potts cost becomes a table.
const largestExpansion = 64

// tableKey tells a table by its storage and its first size.
type tableKey struct {
	start        *float64
	length, rows int
}

// compiler turns a problem into a model with the same optimum, whose first nodes are the problem's.
type compiler struct {
	model
	gadgets map[gadget][]float64
}

func compile(p *mrf.Problem) *model {
	c := compiler{model: model{unary: slices.Clip(p.Unary)}}
	terms := factor.Terms(p)
	c.terms = make([]term, 0, len(terms))
	for f, t := range terms {
		switch {
		case t.Potts != nil && t.Labellings() > largestExpansion:
			c.addPotts(t.Scope, t.Potts)
		case t.Weight == 0:
			c.addForbidden(t)
		default:
			c.terms = append(c.terms, term{Term: t.Expanded(), unmerged: f >= len(p.Pairs)})
		}
	}
	return &c.model
}

// addForbidden adds what remains of a table under a weight of zero. No other code then meets 0 × ∞.
func (c *compiler) addForbidden(t factor.Term) {
	if slices.Contains(t.Table, inf) {
		t.Table, t.Weight = slices.Collect(t.Costs), 1
		c.terms = append(c.terms, term{Term: t})
	}
}

// markShared finds the terms that have the same table. A small model, or a small table in one that is not large,
// gains nothing from that.
func (m *model) markShared() {
	const fewTerms = 64
	if len(m.terms) <= fewTerms {
		return
	}
	firstUser := map[tableKey]*term{}
	var lastKey tableKey
	var user *term
	for f := range m.terms {
		t := &m.terms[f]
		if len(t.Table) < smallestShared && len(m.terms) <= manyTerms {
			continue
		}
		if key := (tableKey{&t.Table[0], len(t.Table), t.Sizes[0]}); key != lastKey {
			lastKey, user = key, firstUser[key]
		}
		switch {
		case user == nil:
			firstUser[lastKey], user = t, t
		case len(user.Sizes) == len(t.Sizes):
			if user.shared == nil {
				user.shared = newSharedTable(&t.Term)
			}
			t.shared = user.shared
		}
	}
}

// addPotts writes a Pⁿ Potts cost with extra nodes, in space linear in its scope.
//
// A hub takes label a, at the cost Uniform[a], only if every node has that label, and otherwise a last label at the
// cost Mixed. That is exact for the labels whose uniform cost is the lower. Each other label gets a chain.
func (c *compiler) addPotts(scope []int, potts *mrf.Potts) {
	labels, least := len(potts.Uniform), potts.Mixed
	costs := make([]float64, labels+1)
	for a, cost := range potts.Uniform {
		if costs[a], least = cost, min(least, cost); cost >= potts.Mixed {
			costs[a] = inf
		}
		if cost > potts.Mixed {
			c.addChain(scope, labels, a, cost-potts.Mixed)
		}
	}
	costs[labels] = potts.Mixed
	hub := c.addNode(costs...)
	if least < potts.Mixed {
		for _, i := range scope {
			c.addGadget(gadget{labels: labels, watched: unset}, potts.Mixed-least, hub, i)
		}
	}
}

// addChain charges extra if all nodes have the watched label. Link k of the chain must be on if the first k nodes do.
func (c *compiler) addChain(scope []int, labels, watched int, extra float64) {
	previous := c.addNode(inf, 0)
	for _, i := range scope {
		next := c.addNode(0, 0)
		c.addGadget(gadget{labels: labels, watched: watched}, extra, previous, i, next)
		previous = next
	}
	c.unary[previous][1] = extra
}

func (c *compiler) addNode(costs ...float64) int {
	c.unary = append(c.unary, costs)
	return len(c.unary) - 1
}

// gadget names the table of a hub's spoke, if watched is unset, or of a chain's step.
type gadget struct {
	labels, watched int
	hard            bool
}

// addGadget adds a rule whose breach costs penalty, which is no less than a breach could save.
func (c *compiler) addGadget(g gadget, penalty float64, scope ...int) {
	if g.hard = penalty == inf; g.hard {
		penalty = 1
	}
	if c.gadgets == nil {
		c.gadgets = map[gadget][]float64{}
	}
	if c.gadgets[g] == nil {
		c.gadgets[g] = g.table()
	}
	sizes := make([]int, len(scope))
	for k, i := range scope {
		sizes[k] = len(c.unary[i])
	}
	c.terms = append(c.terms, term{Term: factor.Term{Scope: scope, Sizes: sizes, Table: c.gadgets[g], Weight: penalty}})
}

func (g gadget) table() []float64 {
	breach := 1.0
	if g.hard {
		breach = inf
	}
	if g.watched != unset {
		table := make([]float64, 2*g.labels*2)
		table[(g.labels+g.watched)*2] = breach
		return table
	}
	table := make([]float64, (g.labels+1)*g.labels)
	fill(table[:g.labels*g.labels], breach)
	for a := range g.labels {
		table[a*g.labels+a] = 0
	}
	return table
}
