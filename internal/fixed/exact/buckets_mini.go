package exact

import (
	"cmp"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

// tableSetUp is the work of planning a bucket, or a table in it.
const tableSetUp = 300

// miniBuckets is mini-bucket elimination (Dechter and Rish, 2003).
//
// Nodes go by their ranks, and every scope is in falling order, so the node to be eliminated changes fastest. A table
// lies in the bucket of its lowest node. A bucket is packed into mini-buckets of limited size, each of which sends on
// its minimum over that node as a message. The messages bound every subproblem from below, and are exact where no
// bucket below is split.
type miniBuckets struct {
	solver *solver
	order  *eliminationOrder
	// unary has the beliefs. With the reparametrised terms they sum to the model's energy.
	unary   [][]float64
	buckets []bucket
	// constants are the messages that depend on no node.
	constants []*bucketTable
	// entries is the size of all tables.
	entries float64
	// split says that some bucket has several mini-buckets.
	split bool

	// Scratch space.
	marginals []float64
	summands  []*factor.Term
}

// bucketTable is a reparametrised term of the model, or else a message from the bucket of the sender.
type bucketTable struct {
	factor.Term
	origin *passing.Term
	sender int
	// inexact marks a message that comes from a split bucket, or from above one.
	inexact bool
}

type bucket struct {
	tables []*bucketTable
	minis  []miniBucket
}

type miniBucket struct {
	// scope is the union of those of the tables.
	scope   []int
	tables  []*factor.Term
	message *bucketTable
	// inexact lists the inexact messages among the tables.
	inexact []*bucketTable
	// shift is what moment matching has added, if the bucket is split. The shifts of a bucket sum to zero.
	shift *factor.Term
}

// planMiniBuckets packs mini-buckets of at most limit entries, unless one table has more. It computes no table yet.
func planMiniBuckets(s *solver, d *passing.Dual, order *eliminationOrder, limit float64) *miniBuckets {
	nodes := len(order.nodes)
	b := &miniBuckets{solver: s, order: order, unary: make([][]float64, nodes), buckets: make([]bucket, nodes)}
	var beliefs buffer.Arena[float64]
	for v, i := range order.nodes {
		b.unary[v] = beliefs.Clone(d.Belief(i))
	}
	var ints buffer.Arena[int]
	var tables buffer.Arena[bucketTable]
	// addTable puts a table, with no entries yet, into the bucket of its lowest node.
	addTable := func(scope []int, origin *passing.Term, sender int) *bucketTable {
		t := &tables.Take(1)[0]
		t.Term = factor.Term{Scope: scope, Sizes: sizesOf(scope, b.unary, ints.Take(len(scope))), Weight: 1}
		t.origin, t.sender = origin, sender
		b.entries += t.Labellings()
		list := &b.constants
		if len(scope) > 0 {
			list = &b.buckets[scope[len(scope)-1]].tables
		}
		*list = append(*list, t)
		return t
	}
	for f := range d.Terms {
		scope := renumbered(d.Terms[f], order.rank, &ints).Scope
		slices.SortFunc(scope, falling)
		addTable(scope, &d.Terms[f], none)
	}
	for v := 0; v < nodes && !s.meter.Stopped; v++ {
		minis := b.pack(v, limit)
		for k := range minis {
			mini := &minis[k]
			mini.message = addTable(mini.scope[:len(mini.scope)-1], nil, v)
			mini.message.inexact = len(minis) > 1 || len(mini.inexact) > 0
		}
		b.buckets[v].minis, b.split = minis, b.split || len(minis) > 1
	}
	return b
}

// falling orders a scope from the highest rank down.
func falling(u, v int) int { return v - u }

// pack puts each table of bucket v, largest first, into the mini-bucket that it enlarges least.
func (b *miniBuckets) pack(v int, limit float64) (minis []miniBucket) {
	tables := b.buckets[v].tables
	if len(tables) == 0 {
		return []miniBucket{{scope: []int{v}}}
	}
	slices.SortStableFunc(tables, func(x, y *bucketTable) int { return cmp.Compare(y.Labellings(), x.Labellings()) })
	for _, t := range tables {
		best, least := none, inf
		for k := range minis {
			growth := b.growth(minis[k].scope, t.Scope)
			if growth < least && (growth == 1 || growth*labellings(minis[k].scope, b.unary) <= limit) {
				best, least = k, growth
			}
		}
		b.solver.meter.Spend(tableSetUp + work.Term*len(minis))
		if best == none {
			best, minis = len(minis), append(minis, miniBucket{scope: t.Scope})
		} else if least > 1 {
			union := slices.Concat(minis[best].scope, t.Scope)
			slices.SortFunc(union, falling)
			minis[best].scope = slices.Compact(union)
		}
		minis[best].tables = append(minis[best].tables, &t.Term)
		if t.inexact {
			minis[best].inexact = append(minis[best].inexact, t)
		}
	}
	return minis
}

// growth returns the number of labellings of the nodes of extra that scope lacks. Both are in falling order.
func (b *miniBuckets) growth(scope, extra []int) float64 {
	growth := 1.0
	for _, v := range extra {
		for len(scope) > 0 && scope[0] > v {
			scope = scope[1:]
		}
		if len(scope) == 0 || scope[0] != v {
			growth *= float64(len(b.unary[v]))
		}
	}
	return growth
}

// allocate gives all tables their memory, in the solver's workspace, and fills those of the model's terms.
func (b *miniBuckets) allocate() {
	take, meter := b.solver.tableSpace(b.entries), &b.solver.meter
	for v := 0; v < len(b.buckets) && !meter.Stopped; v++ {
		for _, t := range b.buckets[v].tables {
			if t.origin != nil {
				t.Table = take(len(t.origin.Table))
				b.copyOrigin(t)
			}
		}
		minis := b.buckets[v].minis
		minis[0].tables = append(minis[0].tables, &factor.Term{Scope: []int{v}, Table: b.unary[v], Weight: 1})
		for _, mini := range minis {
			mini.message.Table = take(int(mini.message.Labellings()))
		}
	}
}

// copyOrigin fills t with its reparametrised term.
func (b *miniBuckets) copyOrigin(t *bucketTable) {
	term := renumbered(*t.origin, b.order.rank, new(buffer.Arena[int]))
	multipliers := make([]factor.Term, len(term.Scope))
	b.summands = append(b.summands[:0], &term.Term)
	for k := range multipliers {
		multipliers[k] = factor.Term{Scope: term.Scope[k : k+1], Table: term.MultipliersAt(k), Weight: 1}
		b.summands = append(b.summands, &multipliers[k])
	}
	b.solver.presolver.combiner.minimiseSum(t.Table, t.Scope, b.summands, t.Scope, b.unary)
}

// minMarginal sets out to a mini-bucket's min-marginal on some of its nodes. informed says that its message holds what
// backward has sent it, and counts.
func (b *miniBuckets) minMarginal(out []float64, scope []int, mini *miniBucket, informed bool) {
	b.summands = append(b.summands[:0], mini.tables...)
	if informed {
		b.summands = append(b.summands, &mini.message.Term)
	}
	b.solver.presolver.combiner.minimiseSum(out, scope, b.summands, mini.scope, b.unary)
}

// forward sends every message, and returns the bound. informed says that backward has run.
func (b *miniBuckets) forward(informed bool) (bound float64) {
	meter := &b.solver.meter
	for v := 0; v < len(b.buckets) && !meter.Stopped; v++ {
		minis := b.buckets[v].minis
		b.matchMoments(minis, informed)
		for k := range minis {
			b.minMarginal(minis[k].message.Table, minis[k].message.Scope, &minis[k], false)
		}
	}
	if meter.Stopped {
		return -inf
	}
	for _, t := range b.constants {
		bound += t.Table[0]
	}
	return bound
}

// complete gives each unlabelled rank, from the root down, the label that its bucket prefers.
// It returns the labelling by the model's nodes.
func (b *miniBuckets) complete(labels []int) []int {
	byNode := make([]int, len(labels))
	for v := len(labels) - 1; v >= 0; v-- {
		if labels[v] == factor.Unlabelled {
			b.marginals = append(b.marginals[:0], b.unary[v]...)
			for _, t := range b.buckets[v].tables {
				t.AddConditional(v, labels, b.marginals)
			}
			_, labels[v] = minsum.Least(b.marginals)
			b.solver.meter.Spend(work.Term * len(b.buckets[v].tables))
		}
		byNode[b.order.nodes[v]] = labels[v]
	}
	return byNode
}
