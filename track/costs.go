package track

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/internal/base/parallel"
)

// A cost is a weighted sum of terms. The first terms of each kind are minus the logarithms of likelihoods, against the
// density of detections, and without a model they have the weight 1. The others are for a model to use.
var (
	likelihoodTerms = [state][]string{
		use: {"score"}, start: {"rarity"}, end: {"rarity"}, divide: forkLikelihoods, merge: forkLikelihoods,
		link: {"move", "resize", "spread", "wait"},
	}
	otherTerms = [state][]string{
		use: {"constant"}, start: {"constant", "border"}, end: {"constant", "border"}, divide: {"constant"}, merge: {"constant"},
		link: {"constant", "skip"},
	}
	forkLikelihoods = []string{"rarity", "links", "middle", "apart", "brevity"}
)

// termRoom is memory for the terms of a cost, unless there are many features.
const termRoom = 64

// weights has a weight for each term of each kind, and the costs of the states.
type weights [kinds][]float64

// cost returns the weighted sum of some terms.
func (w *weights) cost(kind int, terms []float64) float64 { return floats.Dot(w[kind], terms) }

// split returns a list of all weights by their kinds, in the same memory.
func split(all []float64, features int) (w weights) {
	for kind := range state {
		width := len(likelihoodTerms[kind]) + len(otherTerms[kind]) + features
		w[kind], all = all[:width], all[width:]
	}
	w[state] = all
	return w
}

func usualWeights(features int) (w weights) {
	for kind, names := range likelihoodTerms {
		w[kind] = append(slices.Repeat([]float64{1}, len(names)), make([]float64, len(otherTerms[kind])+features)...)
	}
	return w
}

// linkTerms appends those of the link from i to j.
func (p *pass) linkTerms(terms []float64, i, j int32) []float64 {
	var misses [2]float64 // of the place, and of a box's size
	gap, resize, variances := p.gap(i, j), 0.0, 1.0
	for a, passed := 0, p.passage(gap); a < p.axes; a++ {
		miss, variance := p.compare(i, j, a, &passed[a])
		misses[min(a/p.spatial, 1)] += miss
		variances *= variance
	}
	if len(p.Size) > 0 {
		resize = studentCost(misses[1], len(p.Size))
	}
	terms = append(terms, studentCost(misses[0], p.spatial), resize, math.Log(variances)/2+p.crowding, p.waitCost(gap))
	terms = append(terms, 1, float64(min(gap-1, 1)))
	for k, feature := range p.features {
		terms = append(terms, feature.change(p.Features[k][j]-p.Features[k][i]))
	}
	return terms
}

// waitCost prices a gap. One that misses k frames or more has a chance in proportion to 1/k, since occlusions have no usual length.
func (p *pass) waitCost(gap int) float64 {
	if gap == 1 {
		return 0
	}
	return math.Log(float64(gap) * float64(gap-1) / p.missRate)
}

// nodeTerms appends those of a detection's cost of a kind.
func (p *pass) nodeTerms(terms []float64, kind int, i int32) []float64 {
	switch kind {
	case use:
		terms = append(terms, p.useCost(i), 1)
	case start, end:
		direction := end - kind
		if p.isLast(direction, i) {
			return append(terms, make([]float64, len(likelihoodTerms[kind])+len(otherTerms[kind])+len(p.features))...)
		}
		nearness := p.nearness[direction][i]
		terms = append(terms, -math.Log(p.inside[direction]+p.border[direction]*nearness), 1, nearness)
	default:
		terms, _ = p.forkTerms(terms, kind-divide, i, p.forks[kind-divide][i])
	}
	for k, feature := range p.features {
		terms = append(terms, feature.standard(p.Features[k][i]))
	}
	return terms
}

// useCost returns the logarithm of the odds against a detection. No score is taken as certain.
func (m *movie) useCost(i int32) float64 {
	const surest = 7 // about 1000 to 1
	if m.Score == nil {
		return 0
	}
	logit := m.Score[i]
	if !m.logits {
		logit = math.Log(logit / (1 - logit))
	}
	return min(max(-logit, -surest), surest)
}

// forkTerms appends those of a division, or backward of a merge, into a pair of detections. It also returns the usual cost
// of the two links. Where it is likelier that the two move as a pair, the cost of their middle and their distance takes
// the place of that. With no pair in sight, a fork is only rare.
func (p *pass) forkTerms(terms []float64, direction int, i int32, pair *[2]int32) (_ []float64, links float64) {
	// A life of less than this share of the usual one is more likely a fragment of a segmentation than a cell.
	const briefLife = 0.1
	rarity := p.forkCost[direction] - math.Ln2 // The two may come in either order.
	if pair == nil {
		return append(terms, 2*p.forkCost[direction], 0, 0, 0, 0, 1), 0
	}
	var waits, brevity float64
	for _, j := range pair {
		from, to := Link{From: i, To: j}.ends(direction)
		waits += p.waitCost(p.gap(from, to))
		links += floats.Sum(p.linkTerms(terms[len(terms):], from, to)[:len(likelihoodTerms[link])])
	}
	life := min(math.Exp(p.forkCost[direction]), float64(len(p.frames)))
	for _, age := range [3]int32{p.ages[direction][i], p.ages[1-direction][pair[0]], p.ages[1-direction][pair[1]]} {
		brevity += math.Log1p(square(briefLife * life / float64(age)))
	}
	shape := p.forkShape(i, *pair)
	for k, scale := range p.forkScales[direction] {
		shape[k] = studentCost(shape[k]/scale, p.spatial) + float64(p.spatial)/2*math.Log(scale) + p.placeCrowding
	}
	if shape[0]+shape[1] > links-waits {
		return append(terms, rarity, 0, 0, 0, brevity, 1), links
	}
	return append(terms, rarity, waits-links, shape[0], shape[1], brevity, 1), links
}

// findForks returns the likeliest pair into which each detection may fork in a direction, if there is one. Each of the two
// must start a track or continue the detection's own, within two steps.
func (p *pass) findForks(direction int, links []Link) []*[2]int32 {
	free, forks, room := map[int32][]int32{}, make([]*[2]int32, len(p.Frame)), make([]float64, 0, termRoom)
	for _, l := range links {
		if i, j := l.ends(direction); p.chains[1-direction][j] == none && p.gap(l.From, l.To) <= 2 {
			free[i] = append(free[i], j)
		}
	}
	for i, own := range free {
		if next := p.chains[direction][i]; next != none {
			own = append(own, next)
		}
		least := inf
		for k := range own {
			for _, other := range own[:k] {
				pair := [2]int32{own[k], other}
				terms, cost := p.forkTerms(room, direction, i, &pair)
				if cost += floats.Sum(terms); cost < least {
					least, forks[i] = cost, &pair
				}
			}
		}
	}
	return forks
}

// price sets the costs of a graph that has its links.
func (p *pass) price(g *graph, w *weights) {
	inBlocks(p.workers, len(g.Links), func(e int, terms []float64) {
		l := &g.Links[e]
		l.Cost = w.cost(link, p.linkTerms(terms, l.From, l.To))
	})
	for direction := range p.forks {
		if g.Nodes[divide+direction] != nil {
			p.forks[direction] = p.findForks(direction, g.Links)
		}
	}
	for kind, costs := range g.Nodes {
		inBlocks(p.workers, len(costs), func(i int, terms []float64) { costs[i] = w.cost(kind, p.nodeTerms(terms, kind, int32(i))) })
	}
}

// inBlocks calls job for each number below count, in parallel, with empty memory for terms.
func inBlocks(workers, count int, job func(k int, terms []float64)) {
	const size = 1024
	parallel.For(workers, (count+size-1)/size, func(_, block int) {
		terms := make([]float64, 0, termRoom)
		for k := block * size; k < min((block+1)*size, count); k++ {
			job(k, terms)
		}
	})
}
