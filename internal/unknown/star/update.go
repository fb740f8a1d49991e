package star

import (
	"mrfopt/internal/base/buffer"
)

// update raises the smoothed bound over the multipliers of one node in focus, and sets its beliefs.
// It takes each port in turn, with the other ports at their present values, and then the terms.
func (d *Dual) update(work *scratch, node *focusNode, step Step) {
	f := &d.focus
	labels, ports := f.labels[node.firstLabel:node.lastLabel], f.ports[node.firstPort:node.lastPort]
	work.costs = append(work.costs[:0], f.labelCosts[node.firstLabel:][:padded(len(labels))]...)
	costs, members := work.costs, d.graph.members.at(node.node)
	for _, at := range members {
		phi := d.visitPhi(at)
		for l, a := range labels {
			costs[l] = min(costs[l]-phi[a], impossible)
			if phi[a] == inf {
				costs[l] = impossible
			}
		}
	}
	work.blocks = buffer.Resized(work.blocks, len(ports))
	blocks := work.blocks
	for k := range blocks {
		blocks[k].load(f, &ports[k], len(labels), step)
	}
	for k := range blocks {
		rest := costs
		if k+1 < len(blocks) {
			rest = work.floats(len(costs))
			copy(rest, costs)
		}
		for later := k + 1; later < len(blocks); later++ {
			addTo(rest, blocks[later].value[:len(labels)])
		}
		blocks[k].ascend(rest, node.frozen)
		addTo(costs, blocks[k].value[:len(labels)])
	}
	if len(members) > 0 {
		d.updateTerms(work, node, step, costs)
	}
	belief := d.OfNode(d.Belief, node.node)
	for a := range belief {
		belief[a] = inf
	}
	for l, a := range labels {
		belief[a] = costs[l]
	}
}

func addTo(sums, values []float64) {
	for k, value := range values {
		sums[k] += value
	}
}

// updateTerms shares a node's beliefs evenly between its star and its terms. They come in as the star's values.
// It bans the labels that a term rules out.
func (d *Dual) updateTerms(work *scratch, node *focusNode, step Step, beliefs []float64) {
	labels, members, size := d.focus.labels[node.firstLabel:node.lastLabel], d.graph.members.at(node.node), d.Labels(node.node)
	messages := work.floats(size * len(members))
	for k, at := range members {
		message, phi := messages[k*size:][:size], d.phi(at)
		d.message(at, step.Kernel, message)
		for l, a := range labels {
			beliefs[l] += phi[a] + message[a]
		}
	}
	for l := range labels {
		beliefs[l] /= float64(len(members) + 1)
		if beliefs[l] == inf {
			d.banInFocus(node, l)
		}
	}
	// The star takes the sum of all terms' steps, so with many terms a full over-relaxation would diverge.
	stride := 1 + (step.Stride-1)/float64(len(members))
	for k, at := range members {
		phi := d.phi(at)
		for l, a := range labels {
			if beliefs[l] < nearlyImpossible {
				phi[a] += stride * (beliefs[l] - messages[k*size+int(a)] - phi[a])
			}
		}
	}
}

// banInFocus bans a node's l-th label in focus, and tells its edges and terms.
func (d *Dual) banInFocus(node *focusNode, l int) {
	f := &d.focus
	width, a := padded(int(node.lastLabel-node.firstLabel)), f.labels[int(node.firstLabel)+l]
	d.OfNode(d.Cost, node.node)[a], f.labelCosts[int(node.firstLabel)+l] = inf, impossible
	for _, port := range f.ports[node.firstPort:node.lastPort] {
		for e := range int(port.lastEnd - port.firstEnd) {
			f.multiplier[port.firstCell+e*width+l] = impossible
		}
	}
	for _, at := range d.graph.members.at(node.node) {
		d.visitPhi(at)[a] = inf
	}
}

// fixInFocus bans every label of a node in focus but a.
func (d *Dual) fixInFocus(node *focusNode, a int) {
	for l, b := range d.focus.labels[node.firstLabel:node.lastLabel] {
		if int(b) != a {
			d.banInFocus(node, l)
		}
	}
	node.frozen = impossible
	for _, at := range d.graph.members.at(node.node) {
		phi := d.visitPhi(at)
		for b := range phi {
			if b != a {
				phi[b] = inf
			}
		}
	}
}
