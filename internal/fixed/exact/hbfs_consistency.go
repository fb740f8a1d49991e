package exact

import "mrfopt/internal/engine/work"

// propagate restores full directional arc consistency (Larrosa and Schiex, 2003) around the nodes that have changed,
// within a limited number of moves. Like the functions below, it reports whether the branch is still open.
func (n *network) propagate() (open bool) {
	const movesPerNode = 50
	open, prunedAt := n.bound < n.cutoff, -inf
	for moves := movesPerNode * len(n.nodes); open && n.meter.Spend(work.Visit); moves-- {
		if i, ok := n.lostLabel.popHighest(); ok {
			open = n.enforceArc(i)
			continue
		}
		if prunedAt < n.bound {
			prunedAt = n.bound
			n.enforceNode()
			continue
		}
		i, ok := n.costRose.popHighest()
		if !ok || moves <= 0 {
			break
		}
		open = n.enforceDirectional(i)
	}
	return open
}

// enforceNode prunes the labels that a higher bound has brought to the cutoff.
func (n *network) enforceNode() {
	for i := range n.nodes {
		if n.undecided(i) {
			n.meter.Spent += int64(len(n.nodes[i].domain))
			n.pruneCostly(i)
		}
	}
	n.meter.Spent += int64(len(n.nodes))
}

// enforceArc projects what it can from the terms of node i, which has lost labels, onto their other nodes.
func (n *network) enforceArc(i int) (open bool) {
	if !n.projectUnary(i) {
		return false
	}
	n.costRose.add(i)
	// A decided node leaves nothing behind, however small, so that the bound of a full labelling is its energy.
	if !n.undecided(i) {
		defer func(epsilon float64) { n.epsilon = epsilon }(n.epsilon)
		n.epsilon = 0
	}
	for _, l := range n.model.LinksAt(i) {
		scope := n.terms[l.Term].Scope
		for k, j := range scope {
			emptied := len(scope) == 2 && !n.undecided(j) && !n.lostLabel.has(j) // when j was decided
			if j == i || emptied || !n.findMarginal(l.Term, k, false) {
				continue
			}
			n.project(l.Term, k)
			n.costRose.add(j)
			if !n.projectUnary(j) {
				return false
			}
		}
	}
	return true
}

// undecidedIn returns the number of term f's nodes that are undecided, and the position of the lowest.
func (n *network) undecidedIn(f int32) (count, lowest int) {
	scope := n.terms[f].Scope
	for k, i := range scope {
		if n.undecided(i) {
			if count == 0 || i < scope[lowest] {
				lowest = k
			}
			count++
		}
	}
	return count, lowest
}

// enforceDirectional passes the costs of node i through each of its terms to the lowest undecided node there.
func (n *network) enforceDirectional(i int) (open bool) {
	if !n.undecided(i) {
		return true
	}
	for _, l := range n.model.LinksAt(i) {
		n.meter.Spent += work.Visit
		count, lowest := n.undecidedIn(l.Term)
		scope := n.terms[l.Term].Scope
		if count > 1 && scope[lowest] != i && n.findMarginal(l.Term, lowest, true) && !n.projectFull(l.Term, lowest) {
			return false
		}
	}
	return true
}

// projectFull projects the full marginal of term f, which has just been found, onto position k. The other nodes extend
// their costs into the term for it, and get back what is left.
func (n *network) projectFull(f int32, k int) (open bool) {
	scope := n.terms[f].Scope
	n.project(f, k)
	n.costRose.add(scope[k])
	for position := range scope {
		if position != k {
			n.extend(f, position)
		}
	}
	n.pruneCostly(scope[k])
	for position, j := range scope {
		if position != k && n.findMarginal(f, position, false) {
			n.project(f, position)
			if !n.projectUnary(j) {
				return false
			}
		}
	}
	return n.projectUnary(scope[k])
}
