package exact

import (
	"cmp"
	"slices"

	"mrfopt/internal/base/heap"
	"mrfopt/internal/engine"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

const (
	trailedCopies = 8    // how often a dive saves the whole network
	divePerReplay = 10   // the least ratio of a dive's work to that of replaying its branch
	epsilonShare  = 1e-3 // the least cost that is moved, as a share of the gap
)

// hbfs is hybrid best-first search (Allouche, de Givry, Katsirelos, Schiex and Zytnicki, 2015): it takes the open branch
// of least bound, and searches depth first from there for a while. Its bounds come from soft arc consistency.
// It learns from failures which terms matter, so it suits dense models and constraints.
type hbfs struct {
	network *network
	root    snapshot
	open    heap.Min[openBranch]
	// conflicts counts the failures of each term.
	conflicts []float64
	// diveWork is the work of a depth-first dive, and until the work at which the present one ends.
	diveWork, until int64
	// nodeWeights is scratch space for chooseNode.
	nodeWeights []float64
}

// decision keeps only one label of a node, or removes it. It follows the earlier decisions of its branch.
type decision struct {
	earlier *decision
	node    int
	label   int32
	keep    bool
}

// openBranch is a part of the search that is still to do: the labellings that obey the decisions up to the last.
type openBranch struct {
	last  *decision
	bound float64
	depth int
}

// Before puts the least bound first, and then the greatest depth.
func (b openBranch) Before(other openBranch) bool {
	return cmp.Or(cmp.Compare(b.bound, other.bound), other.depth-b.depth) < 0
}

func (e *hbfs) turn(p *subproblem, budget int64) engine.Report {
	if len(p.dual.Unary) > mostOrderedNodes || trailedCopies*modelBytes(p.dual.Model)+e.openBytes() > p.room() {
		return engine.Retired
	}
	if e.network == nil {
		e.start(p)
	}
	until := p.solver.endOfTurn(budget)
	for p.solver.meter.Before(until) && !p.closed() && len(e.open) > 0 && e.open[0].bound < p.searchLimit() {
		e.resume(p, e.open.Take())
	}
	bound := inf
	if len(e.open) > 0 {
		bound = e.open[0].bound
	}
	p.raise(bound)
	return engine.Report{Bound: bound, Priority: 1}
}

// openBytes estimates the memory of the open branches, with their decisions.
func (e *hbfs) openBytes() int64 {
	const bytesPerBranch = 300
	return bytesPerBranch * int64(len(e.open))
}

// start builds the network, and opens the root as the first branch.
func (e *hbfs) start(p *subproblem) {
	p.dual.Diffuse(p.searchLimit())
	e.network, e.diveWork = newNetwork(p.dual, &p.solver.meter), shortestTurn
	e.conflicts, e.nodeWeights = minsum.Fill(make([]float64, len(p.dual.Terms)), 1), make([]float64, len(p.dual.Unary))
	if e.propagate(p) {
		e.open.Add(openBranch{bound: e.network.bound})
	}
	e.root = e.network.snapshot()
}

// propagate is that of the network under the present cutoff. It ignores costs that are tiny beside the gap.
func (e *hbfs) propagate(p *subproblem) (open bool) {
	n := e.network
	n.cutoff = p.searchLimit()
	n.epsilon = max(epsilonShare*min(n.cutoff-n.bound, p.cutoff-p.lower, p.solver.largestCost), p.solver.tolerance)
	return n.propagate()
}

// resume replays the decisions of a branch, and dives from there. Dives lengthen until replays are a small share of the
// work, and when the open branches take much memory.
func (e *hbfs) resume(p *subproblem, branch openBranch) {
	meter := &p.solver.meter
	start := meter.Spent
	e.network.restore(e.root)
	for d := branch.last; d != nil; d = d.earlier {
		e.apply(d)
	}
	if !e.propagate(p) {
		return
	}
	if (meter.Spent-start)*divePerReplay > e.diveWork || e.openBytes() > p.room()/4 {
		e.diveWork += e.diveWork / 4
	}
	e.until = meter.Spent + e.diveWork
	e.dive(p, branch)
}

// apply prunes the labels that a decision rules out.
func (e *hbfs) apply(d *decision) {
	for k, a := range slices.Backward(e.network.nodes[d.node].domain) {
		if (a == d.label) != d.keep {
			e.network.prune(d.node, k)
		}
	}
}

// dive searches a propagated branch depth first. What it has no time for stays open. It goes on past its time to reach
// a first leaf or failure, up to a limit.
func (e *hbfs) dive(p *subproblem, branch openBranch) {
	n := e.network
	for {
		branch.bound = max(branch.bound, n.bound)
		if branch.bound >= p.searchLimit() {
			return
		}
		if !n.meter.Before(e.until + 2*e.diveWork) {
			e.diveWork += e.diveWork / 2
			break
		}
		i := e.chooseNode()
		if i == none {
			p.offer(n.labels())
			return
		}
		// Search with the chosen label kept, and then go on in this loop with it removed.
		left, before := &decision{earlier: branch.last, node: i, label: e.chooseLabel(i, p.incumbent), keep: true}, n.snapshot()
		if e.decide(p, left) {
			e.dive(p, openBranch{left, branch.bound, branch.depth + 1})
		}
		n.restore(before)
		branch.last, branch.depth = &decision{earlier: branch.last, node: i, label: left.label, keep: false}, branch.depth+1
		if !n.meter.Before(e.until) {
			break
		}
		if !e.decide(p, branch.last) {
			return
		}
	}
	e.open.Add(branch)
}

// decide applies and propagates a decision, and reports whether the branch is still open.
func (e *hbfs) decide(p *subproblem, d *decision) (open bool) {
	e.apply(d)
	open = e.propagate(p)
	if !open {
		e.conflicts[e.network.lastProjected]++
	}
	return open
}

// chooseNode returns the node with the least ratio of labels to its terms' failures (dom/wdeg; Boussemart, Hemery,
// Lecoutre and Sais, 2004). It returns none if all nodes are decided.
func (e *hbfs) chooseNode() (best int) {
	n := e.network
	weights := minsum.Fill(e.nodeWeights, 0)
	for f := range n.terms {
		count, _ := n.undecidedIn(int32(f))
		if count > 1 {
			for _, i := range n.terms[f].Scope {
				weights[i] += e.conflicts[f]
			}
		}
	}
	best, most := none, -1.0
	for i := range n.nodes {
		labels := float64(len(n.nodes[i].domain))
		if labels > 1 && weights[i] > most*labels {
			best, most = i, weights[i]/labels
		}
	}
	n.meter.Spend(work.Visit*n.model.LinkCount() + work.Label*len(n.nodes))
	return best
}

// chooseLabel returns the label of node i to try first: the incumbent's if it is left, and otherwise the cheapest.
func (e *hbfs) chooseLabel(i int, incumbent []int) int32 {
	costs := e.network.nodes[i].costs
	if incumbent != nil && costs[incumbent[i]] < inf {
		return int32(incumbent[i])
	}
	_, cheapest := minsum.Least(costs)
	return int32(cheapest)
}
