package packed

import (
	"math"
	"slices"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/costs/exactsum"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
	"mrfopt/mrf"
)

// slightlyLess lowers a float32 factor by more than the rounding of its product can add.
const slightlyLess = 1 - 0x1p-22

// packer turns a problem into arrays.
type packer struct {
	*Dual
	// degrees has the number of pairs at each node.
	degrees []int32
}

// Suits reports whether a valid problem with no optional pair is large enough to gain from packing, and of a kind that
// does: it has only pairs, is not nearly a forest, and its nodes have about the same number of labels.
func Suits(p *mrf.Problem) bool {
	// Below these the general form takes a few milliseconds, and its presolve gains more than packing would.
	const leastMessageEntries, leastPairsPerNode = 1 << 16, 1.2
	const mostPadding = 3 // the factor by which it may multiply the labels
	nodes, pairs, labels := len(p.Unary), len(p.Pairs), 0
	if len(p.Factors) > 0 || float64(pairs) < leastPairsPerNode*float64(nodes) || pairs > nodes*nodes/nodesPerLevel {
		return false
	}
	for _, costs := range p.Unary {
		labels += len(costs)
	}
	most := mostLabels(p)
	if pairs*padded(most) < leastMessageEntries || nodes*padded(most) > max(mostPadding*labels, nodes*lanes) {
		return false
	}
	// The general form has kernels for more tables, which win if the labels are very many. The dense kernel reads lanes
	// entries at once, and skips most rows.
	first := p.Pairs[0].Cost
	return newSource(signed(first)).profile != nil || passing.MessageWork(first) > most*most/(lanes*lanes)
}

// Bytes estimates the memory of New with momentum, and what Centre adds to that.
func Bytes(p *mrf.Problem) (dual, point int64) {
	const perNode, perPair = 60, 40
	row := 4 * padded(mostLabels(p))
	return int64((perNode+row)*len(p.Unary) + (perPair+2*row)*len(p.Pairs)), int64((8 + 2*row) * len(p.Pairs))
}

// New returns the dual point with all messages zero, for a valid problem of fixed pairs alone. It returns nil if the
// meter stops meanwhile.
func New(p *mrf.Problem, meter *work.Meter, workers int) *Dual {
	return newDual(p, meter, workers, fastestKernels())
}

func newDual(p *mrf.Problem, meter *work.Meter, workers int, kernels kernels) *Dual {
	k := packer{Dual: &Dual{problem: p, meter: meter, kernels: kernels, Bound: -inf, ahead: later}}
	stages := []func(){k.findSources, k.arrange, k.chooseUnit, k.packLinks, k.packUnary}
	k.workers = max(1, workers)
	for _, stage := range stages {
		if !meter.Spend(work.Visit * len(p.Pairs)) {
			return nil
		}
		stage()
	}
	if meter.Stopped {
		return nil
	}
	k.makeFrames()
	return k.Dual
}

func mostLabels(p *mrf.Problem) (most int) {
	for _, costs := range p.Unary {
		most = max(most, len(costs))
	}
	return most
}

// findSources lists the distinct tables, and packs them.
func (k *packer) findSources() {
	known, last := map[signedTable]int32{}, int32(0)
	k.sourceOf = make([]int32, len(k.problem.Pairs))
	for e := range k.problem.Pairs {
		table := signed(k.problem.Pairs[e].Cost)
		if e == 0 || table != k.sources[last].signedTable {
			var seen bool
			last, seen = known[table]
			if !seen {
				last, known[table] = int32(len(k.sources)), int32(len(k.sources))
				k.sources = append(k.sources, newSource(table))
				if !k.meter.Spend(work.Visit * len(table.Cost)) {
					return
				}
			}
		}
		k.sourceOf[e] = last
	}
	k.tableSet = newTableSet(k.sources, mostLabels(k.problem), k.kernels.widestQuadraticBand())
	k.width = padded(k.mostLabels)
}

// arrange makes the schedule.
func (k *packer) arrange() {
	const batchEntries = 1 << 12 // in the rows of a batch's links, which should stay in the first-level cache
	k.degrees = make([]int32, len(k.problem.Unary))
	for e := range k.problem.Pairs {
		k.degrees[k.problem.Pairs[e].I]++
		k.degrees[k.problem.Pairs[e].J]++
	}
	k.schedule = newSchedule(k.problem, k.degrees, batchEntries/(k.width+k.guardWidth))
}

// span returns the range of the finite costs of pair e.
func (k *packer) span(e int32) float64 {
	return math.Abs(k.problem.Pairs[e].Cost.Weight) * k.sources[k.sourceOf[e]].span
}

// chooseUnit makes the unit as small as mostAtNode allows. It caps the costs of pairs far above the typical range of
// costs, so that forbidden entries and a few huge weights leave the other costs their precision. A cap only lowers the
// energy, so the bound stays valid.
func (k *packer) chooseUnit() {
	const ceilingRatio = 256 // More makes forbidden entries more forbidding, and the unit coarser.
	const smallestUnit = 0x1p-1000
	ceiling := ceilingRatio * k.typicalRange()
	atNode, largest := make([]float64, len(k.problem.Unary)), 0.0
	var constant exactsum.Sum
	for e := range k.problem.Pairs {
		pair, s := &k.problem.Pairs[e], &k.sources[k.sourceOf[e]]
		span := min(k.span(int32(e)), ceiling)
		if s.forbids {
			span = ceiling
		}
		atNode[pair.I] += span
		atNode[pair.J] += span
		largest = max(largest, span)
		constant.Add(math.Abs(pair.Cost.Weight) * s.least)
	}
	_, exponent := math.Frexp(max(slices.Max(atNode)/mostAtNode, smallestUnit))
	k.unit, k.constant = math.Ldexp(1, exponent), constant.Value()
	k.ceiling = roundDown(largest / k.unit)
}

// typicalRange returns the median, over a sample of the pairs, of the ranges of the finite costs of a pair and a node of it.
func (k *packer) typicalRange() float64 {
	var ranges []float64
	for e := 0; e < len(k.problem.Pairs); e += 1 + len(k.problem.Pairs)/fixed.SampleSize {
		costs := k.problem.Unary[k.problem.Pairs[e].I]
		least, width := slices.Min(costs), 0.0
		for _, cost := range costs {
			if cost < inf {
				width = max(width, cost-least)
			}
		}
		width += k.span(int32(e))
		if width > 0 {
			ranges = append(ranges, width)
		}
	}
	if len(ranges) == 0 {
		return 1
	}
	slices.Sort(ranges)
	return ranges[len(ranges)/2]
}

// packLinks lists the links of each node. The slots of the messages follow the order of the pairs' earlier nodes.
func (k *packer) packLinks() {
	pairs, position := k.problem.Pairs, k.schedule.position
	k.nodes, k.links = pages.Make[node](len(position)), pages.Make[link](2*len(pairs))
	k.labels, k.slotOf = make([]int32, len(position)), make([]int32, len(pairs))
	for e := range pairs {
		k.nodes[min(position[pairs[e].I], position[pairs[e].J])].end++ // counts the later links for now
	}
	// While the links are filled in, first moves down from middle and end moves up. firstSlot is that of the first later link.
	firstSlot, links, slots := make([]int32, len(position)), int32(0), int32(0)
	for v, i := range k.schedule.order {
		laterCount := k.nodes[v].end
		middle := links + k.degrees[i] - laterCount
		k.nodes[v] = node{middle, middle, middle, slightlyLess / float32(max(middle-links, laterCount, 1))}
		firstSlot[v], links, slots = slots, middle+laterCount, slots+laterCount
	}
	for e := range pairs {
		u, v := position[pairs[e].I], position[pairs[e].J]
		weight, atU, atV := k.weight(int32(e)), k.sourceOf[e], k.sourceOf[e]
		if k.form == denseForm {
			atU, atV = 2*atU+1, 2*atV
		}
		if u > v {
			u, v, atU, atV = v, u, atV, atU
		}
		low, high := &k.nodes[u], &k.nodes[v]
		k.slotOf[e] = firstSlot[u] + low.end - low.middle
		k.links[low.end], k.links[high.first-1] = link{k.slotOf[e], v, atU, weight}, link{k.slotOf[e], u, atV, weight}
		low.end++
		high.first--
	}
}

// weight returns the factor that turns the entries of pair e's table into units. It is never 0, which times +Inf is NaN,
// and its least value gives every finite entry the cost 0.
func (k *packer) weight(e int32) float32 {
	const leastWeight = 0.5
	return roundDown(min(max(slightlyLess*k.span(e)/k.unit, leastWeight), math.MaxFloat32))
}

// packUnary stores each node's costs above its least, rounded down.
func (k *packer) packUnary() {
	order, perUnit := k.schedule.order, 1/k.unit
	k.unary = pages.Make[int32](len(order) * k.width)
	k.messages = pages.Make[int32](len(k.problem.Pairs) * k.width)
	sums := make([]float64, len(k.schedule.strips))
	k.meter.For(k.workers, len(sums), func(s int, meter *work.Meter) {
		if meter.Stopped {
			return
		}
		strip := k.schedule.strips[s]
		var sum exactsum.Sum
		for v := int(strip[0].from); v < int(strip[len(strip)-1].to); v++ {
			costs, row := k.problem.Unary[order[v]], k.unary[v*k.width:][:k.width]
			least := quantise(costs, perUnit, row)
			minsum.Fill(row[len(costs):], costliest)
			sum.Add(least)
		}
		sums[s] = sum.Value()
	})
	for _, sum := range sums {
		k.constant += sum
	}
}

// quantise sets out to the costs above their least, in whole units, and returns that least.
func quantise(costs []float64, perUnit float64, out []int32) float64 {
	least, _ := minsum.Least(costs)
	for a, cost := range costs {
		out[a] = costliest
		above := (cost - least) * perUnit
		if above < costliest {
			out[a] = int32(above)
		}
	}
	return least
}
