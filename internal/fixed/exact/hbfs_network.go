package exact

import (
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

// network is a cost function network: a reparametrised model that changes in place, and can be restored from a trail.
// All its unary costs and reparametrised terms are at least 0, and with bound they sum to the energy.
type network struct {
	meter *work.Meter
	model *passing.Model
	// terms are the model's, with multipliers of their own.
	terms []passing.Term
	nodes []networkNode
	bound float64
	// cutoff is the bound at which a branch fails, and epsilon the least cost that is worth moving.
	cutoff, epsilon float64
	// lastProjected is the term that last gave up a cost, and is blamed for a failure.
	lastProjected int32
	// These queue the nodes around which arc and directional consistency may be broken.
	lostLabel, costRose nodeSet

	// The trail holds the old values of what has changed. An epoch is the time between two snapshots, in which a node's
	// costs or a term's multipliers need saving only once. termEpochs holds the last epoch in which each term's were.
	epoch       int64
	termEpochs  []int64
	trail       []trailEntry
	trailValues []float64
	// pruned lists the node of each pruned label.
	pruned []int32

	// Scratch space. marginal holds the result of findMarginal.
	marginal, prices []float64
	columns          []column
}

type networkNode struct {
	costs []float64
	// domain lists the labels that are left. The pruned ones follow within its capacity, the latest first.
	domain []int32
	epoch  int64
}

// column is a label of a pair's other node: its offset in a row, and what it adds to the entry.
type column struct {
	offset int
	price  float64
}

// trailEntry says that the old content of values starts at the given index of trailValues.
type trailEntry struct {
	values []float64
	start  int
}

// snapshot is a state to restore.
type snapshot struct {
	trail, pruned int
	bound         float64
}

// newNetwork copies a dual point, and moves the minimum of each belief and reparametrised term into the bound.
func newNetwork(d *passing.Dual, meter *work.Meter) *network {
	nodes, terms := len(d.Unary), len(d.Terms)
	n := &network{
		meter: meter, model: d.Model, terms: slices.Clone(d.Terms), nodes: make([]networkNode, nodes), epoch: 1,
		termEpochs: make([]int64, terms),
		lostLabel:  newNodeSet(nodes), costRose: newNodeSet(nodes),
	}
	var floats buffer.Arena[float64]
	var labels buffer.Arena[int32]
	// moveToBound subtracts a minimum from costs of which every labelling pays one: a belief, or a term's first multipliers.
	moveToBound := func(least float64, costs []float64) {
		n.bound += least
		if least < inf {
			minsum.Shift(costs, -least)
		}
	}
	for i := range n.nodes {
		node := &n.nodes[i]
		node.costs, node.domain = floats.Clone(d.Belief(i)), labels.Take(len(d.Unary[i]))[:0]
		for a, cost := range node.costs {
			if cost < inf {
				node.domain = append(node.domain, int32(a))
			}
		}
		moveToBound(slices.Min(node.costs), node.costs)
		n.lostLabel.add(i)
		n.costRose.add(i)
		if len(node.costs) > len(n.marginal) {
			n.marginal, n.columns = make([]float64, len(node.costs)), make([]column, len(node.costs))
		}
	}
	// Diffuse has left +Inf in the multipliers of every pruned label.
	for f := 0; f < terms && meter.Spend(work.Term); f++ {
		t := &n.terms[f]
		t.Multipliers = floats.Clone(t.Multipliers)
		moveToBound(d.TermMinimum(f), t.MultipliersAt(0))
	}
	if meter.Stopped {
		n.bound = -inf
	}
	return n
}

func (n *network) undecided(i int) bool { return len(n.nodes[i].domain) > 1 }

// labels returns the labelling of a network whose nodes are all decided.
func (n *network) labels() []int {
	labels := make([]int, len(n.nodes))
	for i := range labels {
		labels[i] = int(n.nodes[i].domain[0])
	}
	return labels
}

// snapshot starts an epoch, so that whatever changes next is saved first.
func (n *network) snapshot() snapshot {
	n.epoch++
	return snapshot{len(n.trail), len(n.pruned), n.bound}
}

// restore undoes every change since the snapshot. A pruned label is still in place just beyond its domain.
func (n *network) restore(to snapshot) {
	for _, entry := range slices.Backward(n.trail[to.trail:]) {
		copy(entry.values, n.trailValues[entry.start:])
		n.trailValues = n.trailValues[:entry.start]
	}
	for _, i := range n.pruned[to.pruned:] {
		node := &n.nodes[i]
		node.domain = node.domain[:len(node.domain)+1]
	}
	n.meter.Spent += int64(work.Visit * (len(n.trail) - to.trail))
	n.trail, n.pruned, n.bound = n.trail[:to.trail], n.pruned[:to.pruned], to.bound
	n.epoch++
	clear(n.lostLabel)
	clear(n.costRose)
}

// save puts values on the trail, unless the given epoch shows that they are on it.
func (n *network) save(values []float64, epoch *int64) {
	if *epoch != n.epoch {
		*epoch = n.epoch
		n.trail = append(n.trail, trailEntry{values, len(n.trailValues)})
		n.trailValues = append(n.trailValues, values...)
		n.meter.Spent += int64(work.Link + len(values)/2)
	}
}

// prune removes the label at index k of node i's domain, and moves the last one there.
func (n *network) prune(i, k int) {
	node := &n.nodes[i]
	a, last := node.domain[k], len(node.domain)-1
	n.save(node.costs, &node.epoch)
	node.domain[k], node.domain[last] = node.domain[last], a
	node.domain, node.costs[a] = node.domain[:last], inf
	n.pruned = append(n.pruned, int32(i))
	n.lostLabel.add(i)
	n.meter.Spent += work.Visit
}

// pruneCostly removes the labels of node i whose costs bring the bound to the cutoff.
func (n *network) pruneCostly(i int) {
	node, gap := &n.nodes[i], n.cutoff-n.bound
	for k := len(node.domain) - 1; k >= 0; k-- {
		if node.costs[node.domain[k]] >= gap {
			n.prune(i, k)
		}
	}
}

// projectUnary moves the least cost of node i into the bound, and prunes. It reports whether the branch is still open.
// Whatever changed that least cost has put the costs on the trail.
func (n *network) projectUnary(i int) (open bool) {
	node, least := &n.nodes[i], inf
	for _, a := range node.domain {
		least = min(least, node.costs[a])
	}
	n.bound += least
	if n.bound >= n.cutoff {
		return false
	}
	if least != 0 {
		for _, a := range node.domain {
			node.costs[a] -= least
		}
	}
	n.pruneCostly(i)
	n.meter.Spent += int64(work.Visit + work.Label*len(node.domain))
	return true
}

// project moves the marginal out of term f and into the costs of its node at position k.
func (n *network) project(f int32, k int) {
	t := &n.terms[f]
	node, multipliers := &n.nodes[t.Scope[k]], t.Multipliers[t.Offset(k):]
	n.save(t.Multipliers, &n.termEpochs[f])
	n.save(node.costs, &node.epoch)
	for _, a := range node.domain {
		node.costs[a] += n.marginal[a]
		if node.costs[a] < inf {
			multipliers[a] -= n.marginal[a]
		}
	}
	n.lastProjected = f
	n.meter.Spent += int64(work.Visit + work.Label*len(node.domain))
}

// extend moves the costs of the node at position k into term f, which project has put on the trail.
func (n *network) extend(f int32, k int) {
	t := &n.terms[f]
	node, multipliers := &n.nodes[t.Scope[k]], t.Multipliers[t.Offset(k):]
	n.save(node.costs, &node.epoch)
	for _, a := range node.domain {
		multipliers[a] += node.costs[a]
		node.costs[a] = 0
	}
	n.meter.Spent += int64(work.Visit + work.Label*len(node.domain))
}

// findMarginal sets marginal[a], for each label a left at position k, to the least value of reparametrised term f.
// A full marginal includes the costs of the other nodes. It reports whether any entry is worth moving.
func (n *network) findMarginal(f int32, k int, full bool) (worthMoving bool) {
	t := &n.terms[f]
	domain := n.nodes[t.Scope[k]].domain
	if len(t.Scope) == 2 {
		return n.findPairMarginal(t, k, full)
	}
	n.prices = append(n.prices[:0], t.Multipliers...)
	prices := n.prices // the multipliers, with +Inf for the pruned labels and, if full, the costs of the others
	for _, j := range t.Scope {
		for b, cost := range n.nodes[j].costs {
			if full || cost == inf {
				prices[b] += cost
			}
		}
		prices = prices[len(n.nodes[j].costs):]
	}
	n.meter.Spent += int64(t.MinMarginal(k, n.prices, n.marginal))
	own := t.MultipliersAt(k)
	for _, a := range domain {
		n.marginal[a] += own[a]
		worthMoving = worthMoving || n.marginal[a] > n.epsilon
	}
	return worthMoving
}

// findPairMarginal is findMarginal for a pair. It reads only the entries of the labels that are left.
func (n *network) findPairMarginal(t *passing.Term, k int, full bool) (worthMoving bool) {
	// A stride is a label's step in the table, and an offset is where a node's multipliers start.
	rows, cols := t.Sizes[0], t.Sizes[1]
	stride, otherStride, offset, otherOffset := cols, 1, 0, rows
	if k == 1 {
		stride, otherStride, offset, otherOffset = 1, cols, rows, 0
	}
	domain, other := n.nodes[t.Scope[k]].domain, &n.nodes[t.Scope[1-k]]
	columns := n.columns[:len(other.domain)]
	for index, b := range other.domain {
		columns[index] = column{int(b) * otherStride, t.Multipliers[otherOffset+int(b)]}
		if full {
			columns[index].price += other.costs[b]
		}
	}
	weight, largest := t.Weight, 0.0
	for _, a := range domain {
		row, least := t.Table[int(a)*stride:], inf
		for _, c := range columns {
			least = min(least, weight*row[c.offset]+c.price)
		}
		n.marginal[a] = least + t.Multipliers[offset+int(a)]
		largest = max(largest, n.marginal[a])
	}
	n.meter.Spent += int64(work.Link + work.Label*(len(domain)+len(columns)) + len(domain)*len(columns))
	return largest > n.epsilon
}
