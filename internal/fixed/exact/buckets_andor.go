package exact

import (
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// A solution is the index in andOrSearch.solutions of a subtree's labelling: the label of its top node, and then the
// solution of each child. These two stand in where there is no such index.
const (
	noSolution      = none
	impliedSolution = -2 // the subtree's buckets are exact, and give the labelling
)

// andOrSearch is depth-first AND/OR branch and bound with context-based caching (Marinescu and Dechter, 2009).
// Once a node and its ancestors in the bucket tree have labels, its children's subtrees are independent, and the
// messages that leave a subtree sum to a lower bound on it: its heuristic.
type andOrSearch struct {
	buckets *miniBuckets
	meter   *work.Meter
	tree    []treeNode
	labels  []int
	// until is the work at which to give up, and aborted says that it, or the memory limit, was reached.
	until   int64
	aborted bool

	cache         contextCache
	solutions     []int32
	mostSolutions int
	tolerance     float64
}

type treeNode struct {
	labelCount, parent int
	// children are in rising order of their subtrees' sizes, so that an aborted search can still complete a labelling.
	children    []int
	subtreeSize int
	// exact says that no bucket of the subtree is split.
	exact bool
	// inputs are the bucket's tables.
	inputs []input
	// bypassing lists the subtree's messages that go past its parent. A last child needs no list, since its messages
	// are what its siblings leave of their parent's.
	bypassing []*bucketTable
	// context lists the nodes on which the subtree's optimum depends, if that is worth caching.
	context []int
	// work is the charge for one expansion.
	work int

	// bounds has a row for the whole subtree and one for each child's, with a lower bound under each label.
	bounds         []float64
	childSolutions []int32
}

// input is a table of a bucket, with the index of the child from whose subtree it comes, or none.
type input struct {
	table *bucketTable
	child int
}

// newAndOrSearch builds the bucket tree, in which a node's parent has a higher rank, over mini-buckets that are filled.
func newAndOrSearch(b *miniBuckets) *andOrSearch {
	nodes, room := len(b.buckets), b.solver.turnRoom()/4
	s := &andOrSearch{
		buckets: b, meter: &b.solver.meter, tree: make([]treeNode, nodes), labels: make([]int, nodes),
		cache: newContextCache(room), mostSolutions: int(min(room/8, 1<<30)), tolerance: b.solver.tolerance,
	}
	for v := range s.tree {
		node := &s.tree[v]
		slices.SortStableFunc(node.children, func(c, d int) int { return s.tree[c].subtreeSize - s.tree[d].subtreeSize })
		node.labelCount, node.parent = len(b.unary[v]), b.order.context[v].lowest()
		node.subtreeSize, node.exact = 1, len(b.buckets[v].minis) == 1
		for _, c := range node.children {
			node.subtreeSize, node.exact = node.subtreeSize+s.tree[c].subtreeSize, node.exact && s.tree[c].exact
		}
		if node.parent != none {
			s.tree[node.parent].children = append(s.tree[node.parent].children, v)
		}
		node.bounds, node.childSolutions = make([]float64, (len(node.children)+1)*node.labelCount), make([]int32, len(node.children))
	}
	for v := 0; v < nodes && !s.meter.Stopped; v++ {
		s.listInputs(v)
		s.chooseCaching(v)
	}
	for _, t := range b.constants {
		s.routeMessage(t, none)
	}
	return s
}

// listInputs lists the tables of node v's bucket, each with the child whose subtree sent it.
func (s *andOrSearch) listInputs(v int) {
	node := &s.tree[v]
	node.work += work.Term + work.Label*len(node.bounds)
	for _, t := range s.buckets.buckets[v].tables {
		child := none
		if t.origin == nil {
			child = slices.Index(node.children, s.routeMessage(t, v))
		}
		node.inputs = append(node.inputs, input{t, child})
		node.work += work.Visit + work.Label*len(t.Scope) + node.labelCount
	}
	s.meter.Spend(tableSetUp + work.Term*len(node.inputs))
}

// routeMessage follows a message up the tree, and lists it wherever it bypasses a node. It returns the last node below
// the receiver.
func (s *andOrSearch) routeMessage(t *bucketTable, receiver int) int {
	u := t.sender
	for ; s.tree[u].parent != none && s.tree[u].parent != receiver; u = s.tree[u].parent {
		parent := &s.tree[s.tree[u].parent]
		if u != parent.children[len(parent.children)-1] {
			s.tree[u].bypassing = append(s.tree[u].bypassing, t)
			parent.work += work.Visit + work.Label*len(t.Scope)
		}
		s.meter.Spent += work.Visit
	}
	return u
}

// chooseCaching caches node v if the labels of its context fit in a 63-bit key. It leaves out a dead cache: if the
// context is the parent with all of the parent's context, the parent's cache catches every repetition first.
func (s *andOrSearch) chooseCaching(v int) {
	node, contexts := &s.tree[v], s.buckets.order.context
	size := contexts[v].count()
	if node.parent == none || size >= 64 || size > contexts[node.parent].count() {
		return
	}
	context := slices.Collect(contexts[v].all())
	if labellings(context, s.buckets.unary) < math.MaxInt64 {
		node.context = context
		node.work += work.Term + work.Label*size
	}
}

// run looks for the subproblem's optimum below its cutoff, given the mini-buckets' bound, until the work is reached.
func (s *andOrSearch) run(p *subproblem, bound float64, until int64) {
	s.until = until
	root := len(s.tree) - 1
	value, solution := s.solve(root, bound, p.cutoff)
	if solution != noSolution {
		minsum.Fill(s.labels, factor.Unlabelled)
		s.readSolution(root, solution)
		labels := s.buckets.complete(s.labels)
		if s.meter.Stopped { // A longer search would pass through them too, so they may be kept as they are.
			p.keep(labels, p.dual.Energy(labels))
		} else {
			p.offer(labels)
		}
	}
	if !s.aborted {
		p.raise(value)
		p.solved = true
	}
}

// readSolution copies the labels that a solution of the subtree at v holds. The implied ones stay unlabelled.
func (s *andOrSearch) readSolution(v int, solution int32) {
	if solution != impliedSolution {
		s.labels[v] = int(s.solutions[solution])
		for k, c := range s.tree[v].children {
			s.readSolution(c, s.solutions[int(solution)+1+k])
		}
	}
}

// solve returns the optimum of the subtree at v with its solution, or else a lower bound that reaches the cutoff.
// The ancestors have their labels, under which the subtree has the given heuristic.
func (s *andOrSearch) solve(v int, heuristic, cutoff float64) (value float64, solution int32) {
	node := &s.tree[v]
	if node.exact {
		return heuristic, impliedSolution
	}
	var key uint64
	if node.context != nil {
		for _, u := range node.context {
			key = key*uint64(len(s.buckets.unary[u])) + uint64(s.labels[u])
		}
		known := s.cache.find(v, key)
		if known != nil && (known.solution != noSolution || known.value >= cutoff-s.tolerance) {
			s.meter.Spent += work.Term
			return known.value, known.solution
		}
	}
	if !s.meter.Spend(node.work) || s.meter.Spent >= s.until || len(s.solutions) > s.mostSolutions {
		s.aborted = true
		return inf, noSolution
	}
	s.expand(v, heuristic)
	value, solution = s.tryLabels(v, cutoff)
	if node.context != nil && !s.aborted {
		s.cache.store(v, key, value, solution)
	}
	return value, solution
}

// expand fills in the bounds of node v, under the labels of its ancestors. A child's heuristic is what its subtree sends
// to v's bucket, which depends on v's label, plus what it sends past v, which does not.
func (s *andOrSearch) expand(v int, heuristic float64) {
	node, size := &s.tree[v], s.tree[v].labelCount
	totals := node.bounds[:size]
	copy(totals, s.buckets.unary[v])
	clear(node.bounds[size:])
	s.labels[v] = 0 // v changes fastest in its bucket's tables, so entriesFrom now gives a row over its labels
	for _, in := range node.inputs {
		row := s.entriesFrom(in.table)
		minsum.Add(totals, 1, row)
		if in.child != none {
			minsum.Add(node.bounds[(in.child+1)*size:][:size], 1, row)
		}
	}
	// What is left of the heuristic without this node's own messages comes from below and bypasses it.
	bypassing, minis := heuristic, s.buckets.buckets[v].minis
	if len(minis) == 1 {
		bypassing -= slices.Min(totals)
	} else {
		for k := range minis {
			bypassing -= s.entriesFrom(minis[k].message)[0]
		}
	}
	minsum.Shift(totals, bypassing)
	for k, c := range node.children {
		fromChild := bypassing // the last child sends all that the others have left
		if k < len(node.children)-1 {
			fromChild = 0
			for _, t := range s.tree[c].bypassing {
				fromChild += s.entriesFrom(t)[0]
			}
		}
		bypassing -= fromChild
		minsum.Shift(node.bounds[(k+1)*size:][:size], fromChild)
	}
}

// entriesFrom returns the entries of t from that of the present labels onward.
func (s *andOrSearch) entriesFrom(t *bucketTable) []float64 {
	index, sizes := 0, t.Sizes[:len(t.Scope)]
	for k, u := range t.Scope {
		index = index*sizes[k] + s.labels[u]
	}
	return t.Table[index:]
}

// tryLabels solves the children under each label of node v, from the least bound upward. It returns as solve does.
func (s *andOrSearch) tryLabels(v int, cutoff float64) (float64, int32) {
	node, solution, leastFailed := &s.tree[v], int32(noSolution), inf
	totals := node.bounds[:node.labelCount]
	for !s.aborted {
		total, a := minsum.Least(totals)
		if total >= cutoff-s.tolerance {
			leastFailed = min(leastFailed, total)
			break
		}
		s.labels[v], totals[a] = a, inf
		solved := true
		for k := 0; k < len(node.children) && solved; k++ {
			heuristic := node.bounds[(k+1)*len(totals)+a]
			others := total - heuristic
			total, node.childSolutions[k] = s.solve(node.children[k], heuristic, cutoff-others)
			total += others
			solved = node.childSolutions[k] != noSolution && total < cutoff-s.tolerance
		}
		if solved {
			cutoff, solution = total, int32(len(s.solutions))
			s.solutions = append(append(s.solutions, int32(a)), node.childSolutions...)
		} else {
			leastFailed = min(leastFailed, total)
		}
	}
	if solution != noSolution {
		return cutoff, solution
	}
	return leastFailed, noSolution
}
