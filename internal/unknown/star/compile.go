package star

import (
	"context"
	"errors"
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// pollEvery is the number of nodes or edges that a loop handles between two looks at its context.
const pollEvery = 1 << 12

// stopped reports, at every pollEvery-th step k, whether ctx has ended.
func stopped(ctx context.Context, k int) bool { return k%pollEvery == pollEvery-1 && ctx.Err() != nil }

// stoppedAtEdge is stopped for a loop over the columns of each edge. A large table takes as long as many small ones.
func (m *Model) stoppedAtEdge(ctx context.Context, e int32) bool {
	const manyColumns = 64
	return stopped(ctx, int(e)) || m.Edges[e].useful > manyColumns && ctx.Err() != nil
}

// Compiled is the model of a problem, with the way back to it. Its first nodes are the problem's.
type Compiled struct {
	*Model
	problem *mrf.Problem
	// pairs has the pair of each edge, and required lists the pairs that are always chosen. Those are terms.
	pairs    []int32
	required []int
	// splits has the nodes whose labels are split into sublabels with convex degree costs.
	splits   map[int]split
	splitter splitter
	// uses has an entry for each port of each node of the problem, the default port first.
	uses []portUse
}

// compiler holds what Compile needs on the way.
type compiler struct {
	Compiled
	tables tableSorter
	rows   []float64
}

// portUse counts the pairs at one port of one node of the problem.
type portUse struct {
	optional, required int32
	// port is the port in the model, or none.
	port int32
}

func (c *Compiled) useOf(i int, id mrf.PortID) *portUse {
	return &c.uses[i*(len(c.problem.Ports)+1)+int(id)]
}

// Compile returns the model of a valid problem. It fails if ctx ends, or if the model would be too large.
func Compile(ctx context.Context, p *mrf.Problem) (*Compiled, error) { return compile(ctx, p, true) }

// ErrNotConvex says that a problem has no model with its own star LP, since splitting labels tightens that.
var ErrNotConvex = errors.New("the degree costs are not convex")

// CompileUntightened is Compile with no cliques and no split labels, so that the model's star LP is the problem's.
func CompileUntightened(ctx context.Context, p *mrf.Problem) (*Compiled, error) {
	compiled, err := compile(ctx, p, false)
	if err == nil && compiled.splits != nil {
		return nil, ErrNotConvex
	}
	return compiled, err
}

func compile(ctx context.Context, p *mrf.Problem, cliques bool) (*Compiled, error) {
	c := &compiler{Compiled: Compiled{problem: p, uses: make([]portUse, len(p.Unary)*(len(p.Ports)+1))}}
	optional, slots := c.countPairs(), 0
	for _, costs := range p.Unary {
		slots += len(costs)
	}
	c.Model = newModel(len(p.Unary), slots, len(p.Unary)*max(len(p.Ports), 1), optional)
	terms := c.fixedTerms()
	if err := c.addNodes(ctx, terms); err != nil {
		return nil, err
	}
	if len(c.Unary) > math.MaxInt32 {
		return nil, errors.New("splitting the labels until their degree costs are convex gives over 2³¹ labels in all")
	}
	if err := c.addEdges(ctx); err != nil {
		return nil, err
	}
	c.addTerms(terms, cliques)
	c.normalise()
	compiled := c.Compiled
	return &compiled, ctx.Err()
}

// countPairs fills in the uses and the required pairs, and returns the number of other optional pairs.
func (c *compiler) countPairs() (optional int) {
	for e := range c.problem.Pairs {
		pair := &c.problem.Pairs[e]
		if pair.Fixed {
			continue
		}
		from, to := c.useOf(pair.I, pair.Ports[0]), c.useOf(pair.J, pair.Ports[1])
		if pair.Required {
			from.required++
			to.required++
			c.required = append(c.required, e)
		} else {
			from.optional++
			to.optional++
			optional++
		}
	}
	return optional
}

// fixedTerms returns the fixed pairs, the factors and the required pairs.
func (c *compiler) fixedTerms() []factor.Term {
	terms := factor.Terms(c.problem)
	for _, e := range c.required {
		pair := &c.problem.Pairs[e]
		table := pair.Cost.Table
		terms = append(terms, factor.Term{
			Scope: []int{pair.I, pair.J}, Sizes: []int{table.Rows, table.Cols}, Table: table.Cost, Weight: pair.Cost.Weight,
		})
	}
	return terms
}

// addNodes adds the problem's nodes with their ports. A node whose labels must be split, and which is also in a term,
// keeps its labels and hands its ports to an extra node, tied to it by one more term.
func (c *compiler) addNodes(ctx context.Context, terms []factor.Term) error {
	var inTerm []bool
	if len(c.problem.Ports) > 0 {
		inTerm = make([]bool, len(c.problem.Unary))
		for t := range terms {
			for _, i := range terms[t].Scope {
				inTerm[i] = true
			}
		}
	}
	var deferred []int
	for i, costs := range c.problem.Unary {
		if stopped(ctx, i) {
			return ctx.Err()
		}
		sublabels, err := c.sublabels(i)
		switch {
		case err != nil:
			return err
		case sublabels != nil && inTerm[i]:
			c.addNode(costs)
			deferred = append(deferred, i)
		default:
			c.addNodeWithPorts(i, costs, sublabels)
		}
	}
	for _, i := range deferred {
		sublabels, _ := c.sublabels(i)
		c.addNodeWithPorts(i, make([]float64, len(c.problem.Unary[i])), sublabels)
		c.Terms = append(c.Terms, c.splits[i].tie(i, len(c.problem.Unary[i])))
	}
	return nil
}

// portRow appends to c.rows, and returns, the costs of node i at a port under label a, for each number of its optional pairs there.
func (c *compiler) portRow(i int, id mrf.PortID, a, limit int) []float64 {
	port, required := &c.problem.Ports[id-1], int(c.useOf(i, id).required)
	start := len(c.rows)
	for d := range limit + 1 {
		c.rows = append(c.rows, port.At(i, a, required+d))
	}
	return c.rows[start:]
}

// limit returns the most optional pairs that node i can have at a port. It is negative if too many are required.
func (c *compiler) limit(i int, id mrf.PortID) int {
	port, use := c.problem.Port(id), c.useOf(i, id)
	return min(port.Limit(i)-int(use.required), int(use.optional))
}

// addNodeWithPorts adds a node that has the ports of the problem's node i. If sublabels is not nil, they are its labels.
func (c *compiler) addNodeWithPorts(i int, costs []float64, sublabels []sublabel) {
	if sublabels != nil {
		costs = c.recordSplit(i, costs, sublabels)
	}
	c.addNode(costs)
	for k := range len(c.problem.Ports) + 1 {
		id := mrf.PortID(k)
		limit := c.limit(i, id)
		if limit < 0 { // The required pairs alone are too many, so there is no answer.
			c.Offset = inf
			limit = 0
		}
		if id == mrf.DefaultPort || !c.problem.Ports[k-1].HasCosts() {
			c.useOf(i, id).port = c.addPort(limit, nil)
			continue
		}
		c.rows = c.rows[:0]
		for a := range costs {
			if sublabels == nil {
				c.portRow(i, id, a, limit)
			} else {
				sublabels[a].degrees[k-1].restrict(c.portRow(i, id, sublabels[a].label, limit))
			}
		}
		c.useOf(i, id).port = c.addPort(limit, c.rows)
	}
}

// addEdges adds the optional pairs that can be worth choosing: those with a cost below what one more edge saves at their two ports.
func (c *compiler) addEdges(ctx context.Context) error {
	c.pairs = make([]int32, 0, cap(c.Edges))
	for e := range c.problem.Pairs {
		pair := &c.problem.Pairs[e]
		if stopped(ctx, e) || len(pair.Cost.Table.Cost) > pollEvery && ctx.Err() != nil {
			return ctx.Err()
		}
		ports := [2]int32{c.useOf(pair.I, pair.Ports[0]).port, c.useOf(pair.J, pair.Ports[1]).port}
		if pair.Fixed || pair.Required || ports[0] == none || ports[1] == none {
			continue
		}
		table := pair.Cost.Table
		if c.splits != nil {
			table = c.splitter.expanded(table, c.splits[pair.I].labels, c.splits[pair.J].labels)
		}
		sorted, useful := c.tables.below(table, pair.Cost.Weight, c.Ports[ports[0]].Saving+c.Ports[ports[1]].Saving)
		if useful > 0 {
			c.Edges = append(c.Edges, Edge{ports, pair.Cost.Weight, sorted, int32(useful), [2]uint16{uint16(table.Rows), uint16(table.Cols)}})
			c.pairs = append(c.pairs, int32(e))
		}
	}
	return nil
}

// addTerms adds the terms on several nodes, with rival pairs merged into cliques if that is asked.
// A term on one node joins its label costs.
func (c *compiler) addTerms(terms []factor.Term, cliques bool) {
	var rivals rivalGraph
	for _, term := range terms {
		switch {
		case len(term.Scope) == 1:
			costs := c.OfNode(c.Unary, int32(term.Scope[0]))
			for a, cost := range slices.Collect(term.Costs)[:len(costs)] {
				costs[a] += cost
			}
		case !cliques || !rivals.add(&term):
			c.Terms = append(c.Terms, Term{Term: term})
		}
	}
	c.Terms = rivals.appendCliques(c.Terms, c.Model)
}

// Pair returns the pair that edge e stands for.
func (c *Compiled) Pair(e int32) *mrf.Pair { return &c.problem.Pairs[c.pairs[e]] }

// Answer returns a solution of the model in the problem's terms.
func (c *Compiled) Answer(s Solution) mrf.Solution {
	labels := slices.Clone(s.Labels[:len(c.problem.Unary)])
	for i, split := range c.splits {
		labels[i] = int(split.labels.of[s.Labels[split.node]])
	}
	pairs := append(make([]int, 0, len(s.Edges)+len(c.required)), c.required...)
	for _, e := range s.Edges {
		pairs = append(pairs, int(c.pairs[e]))
	}
	slices.Sort(pairs)
	return mrf.Solution{Labels: labels, Pairs: pairs}
}

// Adopt returns an answer to the problem in the model's terms, and no worse. A label that has been removed as dominated
// gives way, with its edges. The edges that are not worth choosing go too, since bounds and the cost step do not allow for them.
func (c *Compiled) Adopt(s mrf.Solution) Solution {
	var edges []int32
	for _, pair := range s.Pairs {
		if e, found := slices.BinarySearch(c.pairs, int32(pair)); found {
			edges = append(edges, int32(e))
		}
	}
	labels := c.adoptLabels(s.Labels, c.degrees(edges))
	replaced := c.replaceDominated(labels)
	edges = slices.DeleteFunc(edges, func(e int32) bool {
		from, to := &c.Ports[c.Edges[e].Port[0]], &c.Ports[c.Edges[e].Port[1]]
		return replaced[from.Node] || replaced[to.Node] || c.edgeCost(e, labels) >= from.Saving+to.Saving
	})
	return c.Evaluate(labels, edges)
}

// AdoptLabels returns the problem's labels in the model's terms. A split label takes a sublabel that needs no edge, if it has one.
func (c *Compiled) AdoptLabels(labels []int) []int { return c.adoptLabels(labels, c.degrees(nil)) }

func (c *Compiled) adoptLabels(labels []int, degree []int32) []int {
	own := make([]int, c.Nodes())
	copy(own, labels)
	for i, split := range c.splits {
		own[split.node] = split.sublabelFor(c.Model, labels[i], degree)
	}
	return own
}

// Complete returns the problem's labels with their best edges, or with good ones if ctx ends or a label is split.
// It changes labels only if no edges meet their demands.
func (c *Compiled) Complete(ctx context.Context, labels []int) mrf.Solution {
	return c.Answer(c.MatchOrRepair(ctx, c.AdoptLabels(labels)))
}
