package star

import (
	"cmp"
	"slices"

	"mrfopt/internal/base/buffer"
)

// Worker extracts pieces and records their answers. Workers may handle different pieces at once.
type Worker struct {
	*Partition
	extractor *Extractor
	// The rest is scratch. leaving lists the halves at one port that lead out of the piece.
	leaving            []half
	multipliers, costs []float64
	thresholds         []threshold
}

// NewWorker returns a worker for one goroutine.
func (p *Partition) NewWorker() *Worker { return &Worker{Partition: p} }

// Extract returns the piece with these nodes as a model. Each edge that leads out of it is folded into the degree
// costs of its port, as a choice that earns the multiplier.
func (w *Worker) Extract(nodes []int32) *Part {
	d := w.dual
	if w.extractor == nil {
		w.extractor = NewExtractor(d.Model)
	}
	edges, terms := d.graph.within(d.Model, nodes, w.Piece)
	return w.extractor.extract(nodes, edges, terms, w)
}

func (w *Worker) labelCosts(i int32, out []float64) {
	d := w.dual
	copy(out, d.OfNode(d.Cost, i))
	for _, at := range d.graph.members.at(i) {
		if !w.holdsTerm(at.term) {
			for a, phi := range w.phiOf(at) {
				out[a] -= phi
			}
		}
	}
}

// touches lists the halves that leave the piece at port q, and reports whether there are any. degreeCosts,
// rankedLeaving and rankLeaving work on that list.
func (w *Worker) touches(q int32) bool {
	d := w.dual
	w.leaving = w.leaving[:0]
	for _, h := range d.graph.halves.at(q) {
		if w.Piece[d.across(h)] != w.Piece[d.Ports[q].Node] {
			w.leaving = append(w.leaving, h)
		}
	}
	return len(w.leaving) > 0
}

// rankedLeaving returns the multipliers of the leaving halves under label a, in falling order.
func (w *Worker) rankedLeaving(a int) []float64 {
	w.multipliers = w.multipliers[:0]
	for _, h := range w.leaving {
		w.multipliers = append(w.multipliers, w.multiplier[w.dual.Place(h.edge(), h.side())+a])
	}
	sortFalling(w.multipliers)
	return w.multipliers
}

// degreeCosts is the infimal convolution of two convex sequences, and so is convex.
func (w *Worker) degreeCosts(q int32, a int, out []float64) {
	row, multipliers := w.dual.Row(q, a), w.rankedLeaving(a)
	for inside := range out {
		_, out[inside] = bestDegree(row[inside:], multipliers)
	}
}

// Adopt records a solution of an extracted piece as its answer.
func (w *Worker) Adopt(part *Part, s Solution) {
	d := w.dual
	for _, i := range part.NodeOf {
		for _, h := range d.graph.halvesAt(d.Model, i) {
			w.takes[h] = false
		}
	}
	for _, k := range s.Edges {
		w.takes[2*part.EdgeOf[k]], w.takes[2*part.EdgeOf[k]+1] = true, true
	}
	for k, i := range part.NodeOf {
		w.labels[i] = s.Labels[k]
		w.takeLeaving(i)
	}
}

// takeLeaving picks the best edges out of the piece for node i, given its label and its edges inside.
func (w *Worker) takeLeaving(i int32) {
	d, a := w.dual, w.labels[i]
	for q := d.FirstPort[i]; q < d.FirstPort[i+1]; q++ {
		if !w.touches(q) {
			continue
		}
		row := d.Row(q, a)
		for _, h := range d.graph.halves.at(q) {
			if w.takes[h] {
				row = row[1:]
			}
		}
		for _, h := range w.leaving[:w.rankLeaving(row, a)] {
			w.takes[h] = true
		}
	}
}

// rankLeaving sorts the leaving halves, the best under label a first, and returns how many a port with this row takes.
func (w *Worker) rankLeaving(row []float64, a int) int {
	favoured := func(h half) float64 {
		multiplier := w.multiplier[w.dual.Place(h.edge(), h.side())+a]
		if w.preferredEdge[h.edge()] {
			return multiplier + w.tolerance
		}
		return multiplier - w.tolerance
	}
	slices.SortFunc(w.leaving, func(x, y half) int { return cmp.Compare(favoured(y), favoured(x)) })
	w.multipliers = w.multipliers[:0]
	for _, h := range w.leaving {
		w.multipliers = append(w.multipliers, favoured(h))
	}
	degree, _ := bestDegree(row, w.multipliers)
	return degree
}

// solveAlone solves node i as a piece of its own, and sets its margins.
func (w *Worker) solveAlone(i int32) {
	d := w.dual
	labels, first := d.Labels(i), d.FirstPort[i]
	w.costs, w.thresholds = buffer.Resized(w.costs, labels), buffer.Resized(w.thresholds, labels*int(d.FirstPort[i+1]-first))
	w.labelCosts(i, w.costs)
	for q := first; q < d.FirstPort[i+1]; q++ {
		w.leaving = append(w.leaving[:0], d.graph.halves.at(q)...)
		for a := range w.costs {
			row, multipliers := d.Row(q, a), w.rankedLeaving(a)
			degree, value := bestDegree(row, multipliers)
			w.costs[a] += value
			w.thresholds[int(q-first)*labels+a] = thresholdAt(row, multipliers, degree)
		}
	}
	best, margin := Lead(w.costs)
	w.alone[i], w.labelMargin[i], w.labels[i] = w.costs[best], float32(margin), best
	if preferred := w.preferredLabel[i]; w.costs[preferred] <= w.costs[best]+w.tolerance {
		w.labels[i] = preferred
	}
	for q := first; q < d.FirstPort[i+1]; q++ {
		for _, h := range d.graph.halves.at(q) {
			// The node's best value with the edge and without it. One is its optimum, and the other gives the margin.
			with, without := inf, inf
			for a, multiplier := range w.multipliersOf(h) {
				if limits := w.thresholds[int(q-first)*labels+a]; w.costs[a] < inf && multiplier > -inf {
					taking, leaving := limits.losses(multiplier)
					with, without = min(with, w.costs[a]+taking), min(without, w.costs[a]+leaving)
				} else {
					without = min(without, w.costs[a])
				}
			}
			w.edgeMargin[h] = float32(max(with, without) - w.alone[i])
		}
	}
	w.takeLeaving(i)
}
