package exact

import (
	"math/rand/v2"
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/tune"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

var (
	// More parents, sweeps and work for each link make better children, and fewer.
	parentsPerChild = tune.Value("fixed.parentsPerChild", 4)
	annealingSweeps = tune.Value("fixed.annealingSweeps", 40)
	childWork       = tune.Value("fixed.childWork", 5000)
	// wideBoost multiplies the engine's share where no search is likely to end soon.
	wideBoost = tune.Value("fixed.wideBoost", 12.0)
)

// recombination improves the incumbent by a tournament of labellings, after the genetic renormalisation of Houdayer and
// Martin (1999). Annealing makes the first generation. A few parents have one child, which takes the best from each: the
// nodes on which they agree and differ alike form clusters, and the far smaller model of the clusters is solved.
// That finds changes of any size.
type recombination struct {
	// waiting has the labellings of each generation that have no child yet.
	waiting  [][][]int
	failures failures
}

func (e *recombination) turn(p *subproblem, budget int64) engine.Report {
	s := p.solver
	report := engine.Report{Bound: -inf, Priority: e.failures.priority()}
	if p.wide {
		report.Priority *= wideBoost
	}
	if p.incumbent == nil || budget < int64(2*childWork*p.dual.LinkCount()) { // It saves up for a turn in which to breed.
		report.Work = budget
		return report
	}
	before, temperature := p.upper, p.dual.MeanMargin(p.incumbent)/2
	for until := s.endOfTurn(budget); s.meter.Before(until) && !p.closed(); {
		e.join(p, 0, breedFamilies(p, temperature))
	}
	e.failures.count(p, before)
	return report
}

// breedFamilies anneals several sets of parents side by side, and returns the child of each.
func breedFamilies(p *subproblem, temperature float64) [][]int {
	children, forks, stream := make([][]int, parentsPerChild), make([]*solver, parentsPerChild), p.random.Uint64()
	for k := range forks {
		forks[k] = p.solver.fork()
	}
	p.solver.runForks(forks, func(k int) {
		d, random := p.dual.Reader(&forks[k].meter), rand.New(rand.NewPCG(stream, uint64(k)))
		parents := make([][]int, parentsPerChild)
		for n := range parents {
			parents[n] = slices.Clone(p.incumbent)
			d.Anneal(parents[n], temperature, annealingSweeps, random)
		}
		children[k] = childOf(forks[k], d, parents)
	})
	return children
}

// join adds labellings to a generation. Once there are enough, their child meets the incumbent and joins the next.
func (e *recombination) join(p *subproblem, generation int, labellings [][]int) {
	if generation == len(e.waiting) {
		e.waiting = append(e.waiting, nil)
	}
	e.waiting[generation] = append(e.waiting[generation], labellings...)
	if len(e.waiting[generation]) < parentsPerChild {
		return
	}
	child := childOf(p.solver, p.dual, e.waiting[generation])
	e.waiting[generation] = nil
	p.offer(childOf(p.solver, p.dual, [][]int{p.incumbent, child}))
	e.join(p, generation+1, [][]int{child})
}

// childOf returns a labelling that is no worse than the first parent, and within a limit of work the best that gives each
// cluster the labels of some parent.
func childOf(s *solver, d *passing.Dual, parents [][]int) []int {
	c := newClusters(d.Model, parents)
	m := c.contract(d.Model)
	s.meter.Spend(work.Term * d.LinkCount())
	until := s.meter.Spent + int64(childWork*d.LinkCount())
	search := newComponentSum(s, m, m.Unary, innerPlan, make([]int, len(m.Unary)))
	for !search.solved && s.meter.Before(until) {
		search.step(inf, 1.0/forksAtOnce)
	}
	child := slices.Clone(parents[0])
	for i := 0; i < len(child) && search.incumbent != nil; i++ {
		child[i] = c.labels[i][search.incumbent[c.of[i]]]
	}
	d.Improve(child)
	return child
}

// clusters are connected sets of nodes at which the same parents agree with each other.
type clusters struct {
	// of numbers the cluster of each node, and labels lists the node's label under each label of its cluster.
	of     []int
	labels [][]int
	count  int
}

func newClusters(m *passing.Model, parents [][]int) *clusters {
	c := &clusters{of: minsum.Fill(make([]int, len(m.Unary)), none), labels: make([][]int, len(m.Unary))}
	// A node's pattern has a digit for each parent: the place of its label in the node's list.
	patterns := make([]int, len(m.Unary))
	var lists buffer.Arena[int]
	for i := range patterns {
		labels := lists.Take(len(parents))[:0]
		for _, parent := range parents {
			if !slices.Contains(labels, parent[i]) {
				labels = append(labels, parent[i])
			}
			patterns[i] = patterns[i]*len(parents) + slices.Index(labels, parent[i])
		}
		if len(labels) == 1 && len(m.Unary[i]) == 2 { // all parents may be wrong, and there is just one other way
			labels, patterns[i] = append(labels, 1-labels[0]), -1
		}
		c.labels[i] = labels
	}
	var queue []int
	for start := range patterns {
		if c.of[start] != none {
			continue
		}
		queue, c.of[start] = append(queue[:0], start), c.count
		for next := 0; next < len(queue); next++ {
			for j := range m.Neighbours(queue[next]) {
				if c.of[j] == none && patterns[j] == patterns[start] {
					queue, c.of[j] = append(queue, j), c.count
				}
			}
		}
		c.count++
	}
	return c
}

// contract returns the model with a node for each cluster. Label 0 stands for the first parent.
func (c *clusters) contract(m *passing.Model) *passing.Model {
	small := &passing.Model{Unary: make([][]float64, c.count)}
	var floats buffer.Arena[float64]
	var ints buffer.Arena[int]
	for i, cluster := range c.of {
		if small.Unary[cluster] == nil {
			small.Unary[cluster] = floats.Take(len(c.labels[i]))
		}
		for k, a := range c.labels[i] {
			small.Unary[cluster][k] += m.Unary[i][a]
		}
	}
	labels, chosen := make([]int, len(m.Unary)), make([]int, c.count)
	for f := range m.Terms {
		t := &m.Terms[f]
		scope := renumbered(*t, c.of, &ints).Scope
		slices.Sort(scope)
		scope = slices.Compact(scope)
		sizes := sizesOf(scope, small.Unary, ints.Take(len(scope)))
		table := small.Unary[scope[0]]
		if len(scope) > 1 {
			table = floats.Take(int(labellings(scope, small.Unary)))
			small.Terms = append(small.Terms, passing.Term{Term: factor.Term{Scope: scope, Sizes: sizes, Table: table, Weight: 1}})
		}
		for index := range table {
			for k, rest := len(scope)-1, index; k >= 0; k, rest = k-1, rest/sizes[k] {
				chosen[scope[k]] = rest % sizes[k]
			}
			for _, i := range t.Scope {
				labels[i] = c.labels[i][chosen[c.of[i]]]
			}
			table[index] += t.At(labels)
		}
	}
	small.Factors = len(small.Terms)
	return small
}
