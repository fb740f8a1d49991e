package exact

import (
	"math"
	"math/rand/v2"
	"slices"

	"mrfopt/internal/engine/tune"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/passing"
)

const (
	// mostOrderedNodes limits a model that gets an order, which takes a bit for each two nodes.
	mostOrderedNodes = 1 << 14
	// Beyond mostFillDegree, min-fill just sorts by degree.
	mostFillDegree = 100
)

var (
	// Orders get orderingShare of the work of the elimination for which they are sought.
	orderingShare = tune.Value("fixed.orderingShare", 0.1)
	// Each min-fill order but the first has a noise of up to fillNoise. More finds more varied orders, worse on average.
	fillNoise = tune.Value("fixed.fillNoise", 0.3)
)

// orderSearch keeps the best of a level order and of randomised min-fill orders.
type orderSearch struct {
	best  *eliminationOrder
	tries int
}

// improve tries more orders of a connected model, for an elimination that may take the budget.
func (o *orderSearch) improve(m *passing.Model, meter *work.Meter, random *rand.Rand, budget float64) {
	start, nodes := meter.Spent, len(m.Unary)
	if o.best == nil {
		o.best = newEliminationOrder(m, meter, levelOrder(m, random.IntN(nodes)))
	}
	for float64(nodes*nodes) <= budget { // which is about the work of min-fill
		firstTry := o.tries == 0 && o.best.visits > orderingShare*budget
		if !firstTry && float64(meter.Spent-start) >= orderingShare*min(budget, o.best.visits) {
			return
		}
		order := minFillOrder(m, meter, random, fillNoise*random.Float64()*float64(min(o.tries, 1)))
		if meter.Stopped {
			return
		}
		o.tries++
		next := newEliminationOrder(m, meter, order)
		if next.visits < o.best.visits {
			o.best = next
		}
	}
}

// eliminationOrder ranks the nodes: the node of rank 0 is eliminated first. The bucket engine knows nodes by rank.
type eliminationOrder struct {
	// nodes has the model's node of each rank, and rank is its inverse.
	nodes, rank []int
	// context[v] holds the higher ranks on which the subproblem below v depends. The lowest is v's parent in the
	// bucket tree.
	context []nodeSet
	// visits counts the table entries that exact elimination visits.
	visits float64
}

// newRanking returns an order without its contexts and visits.
func newRanking(nodes []int) *eliminationOrder {
	o := &eliminationOrder{nodes: nodes, rank: make([]int, len(nodes))}
	for v, i := range nodes {
		o.rank[i] = v
	}
	return o
}

func newEliminationOrder(m *passing.Model, meter *work.Meter, nodes []int) *eliminationOrder {
	o := newRanking(nodes)
	o.context = adjacency(m, o.rank)
	for v, context := range o.context {
		context.removeUpTo(v)
		entries := 1.0
		for u := range context.all() {
			entries *= float64(len(m.Unary[nodes[u]]))
			if entries > math.MaxFloat32 {
				break
			}
		}
		o.visits += entries * float64(len(m.Unary[nodes[v]]))
		parent := context.lowest()
		if parent != none {
			o.context[parent].addAll(context)
		}
	}
	meter.Spend(len(nodes)*(work.Term+work.Label*len(o.context[0])) + work.Visit*m.LinkCount())
	return o
}

// adjacency returns the neighbours of each node of m, with number[i] in place of each node i.
func adjacency(m *passing.Model, number []int) []nodeSet {
	words := len(newNodeSet(len(number)))
	storage, sets := make(nodeSet, len(number)*words), make([]nodeSet, len(number))
	for i, v := range number {
		sets[v] = storage[v*words:][:words]
		for j := range m.Neighbours(i) {
			sets[v].add(number[j])
		}
		sets[v].remove(v)
	}
	return sets
}

// levelOrder returns the nodes by their distance from one that is far from start. On grids it beats min-fill by far.
func levelOrder(m *passing.Model, start int) []int {
	nodes := breadthFirst(m, start)
	return breadthFirst(m, nodes[len(nodes)-1])
}

// breadthFirst returns the nodes of a connected model by their distance from start.
func breadthFirst(m *passing.Model, start int) []int {
	return fixed.Reach([]int{start}, make([]bool, len(m.Unary)), m.Neighbours)
}

// fillGraph is a graph under elimination. fill[i] is the number of edges that eliminating node i would add.
type fillGraph struct {
	meter        *work.Meter
	neighbours   []nodeSet
	degree, fill []int
	// bits has the logarithm of each node's label count, and neighbourBits the sum of those of its neighbours.
	bits, neighbourBits []float64
}

// minFillOrder repeatedly eliminates the node that adds the fewest edges, with the size of its table to break ties.
// Each node's score is raised by a random share of up to noise. The order is incomplete if the meter stops.
func minFillOrder(m *passing.Model, meter *work.Meter, random *rand.Rand, noise float64) (order []int) {
	left, bias, sizeWeight := make([]int, len(m.Unary)), make([]float64, len(m.Unary)), 0.01
	if noise > 0 {
		sizeWeight = math.Pow(100, random.Float64()-0.7) // between 0.04 and 4
	}
	for i := range left {
		left[i], bias[i] = i, 1+(noise+1e-6)*random.Float64()
	}
	g := newFillGraph(m, meter, adjacency(m, left))
	for len(left) > 0 && meter.Spend(work.Label*len(left)) {
		best, least := 0, inf
		for k, i := range left {
			score := (float64(g.fill[i]) + sizeWeight*g.neighbourBits[i]) * bias[i]
			if score < least {
				best, least = k, score
			}
		}
		i := left[best]
		if g.degree[i] > mostFillDegree {
			slices.SortStableFunc(left, func(i, j int) int { return g.degree[i] - g.degree[j] })
			return append(order, left...)
		}
		left[best] = left[len(left)-1]
		left, order = left[:len(left)-1], append(order, i)
		g.eliminate(i)
	}
	return order
}

func newFillGraph(m *passing.Model, meter *work.Meter, neighbours []nodeSet) *fillGraph {
	n := len(neighbours)
	g := &fillGraph{meter, neighbours, make([]int, n), make([]int, n), make([]float64, n), make([]float64, n)}
	for i, costs := range m.Unary {
		g.bits[i] = math.Log2(float64(len(costs)))
	}
	for i := 0; i < n && !meter.Stopped; i++ {
		around := neighbours[i]
		g.degree[i] = around.count()
		for j := range around.all() {
			g.fill[i] += g.degree[i] - 1 - around.countCommon(neighbours[j])
			g.neighbourBits[i] += g.bits[j]
		}
		g.fill[i] /= 2
		meter.Spend(g.degree[i] * (work.Visit + len(around)))
	}
	return g
}

// eliminate joins all neighbours of node i to each other, and removes it.
func (g *fillGraph) eliminate(i int) {
	around := slices.AppendSeq(make([]int, 0, mostFillDegree), g.neighbours[i].all())
	for k, a := range around {
		for _, b := range around[:k] {
			if !g.neighbours[a].has(b) {
				g.addEdge(a, b)
			}
		}
	}
	for _, a := range around {
		g.fill[a] -= g.degree[a] - len(around)
		g.degree[a]--
		g.neighbourBits[a] -= g.bits[i]
		g.neighbours[a].remove(i)
	}
	g.meter.Spend(work.Term + len(around)*len(around))
}

func (g *fillGraph) addEdge(a, b int) {
	common := 0
	for c := range g.neighbours[a].common(g.neighbours[b]) {
		g.fill[c]--
		common++
	}
	for _, end := range [2][2]int{{a, b}, {b, a}} {
		i, j := end[0], end[1]
		g.fill[i] += g.degree[i] - common
		g.degree[i]++
		g.neighbourBits[i] += g.bits[j]
		g.neighbours[i].add(j)
	}
	g.meter.Spent += int64(work.Link + work.Label*common + len(g.neighbours[a]))
}
