package expansion

import (
	"slices"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/costs/exactsum"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/mrf"
)

// Potts is a grid whose pairs cost a constant, plus a weight that is not negative where their labels differ. Some of its
// pixels are settled: one optimum has all their labels.
type Potts struct {
	// TotalWeight is the sum of the weights, and scales the rounding of the cuts.
	TotalWeight float64

	grid   *mrf.Grid
	labels int
	// ways has the steps to the earlier neighbours, and then those to the later ones.
	ways []step
	// border has two bits for each axis, which are set at the first and the last pixel along it.
	border []uint8
	// state is a pixel's label if it is settled, and otherwise open. During a cut it may be firstVertex less its vertex.
	state []int32
	// mostPull is at least the sum of the weights at any pixel.
	mostPull float64
}

const open, firstVertex = -1, -2

// Each label takes a cut. With more than mostLabels, as in stereo, the cuts settle too few pixels to pay.
const mostLabels = 8

// step leads from each pixel to one neighbour, unless the pixel lies on one of the borders in blocked.
type step struct {
	offset  int
	blocked uint8
	// The weight is scale × weights[(pixel + shift) & mask]. The mask is 0 if one serves all.
	scale       float64
	weights     []float64
	shift, mask int
}

func (s *step) weight(pixel int) float64 { return s.scale * s.weights[(pixel+s.shift)&s.mask] }

// NewPotts returns a valid grid with all its pixels open, or nil if it has other pairs or many labels.
func NewPotts(g *mrf.Grid) *Potts {
	pixels, labels := g.Counts()
	if labels > mostLabels {
		return nil
	}
	p, size := &Potts{grid: g, labels: labels}, g.Size()
	for _, d := range g.Directions {
		forward, isPotts := newStep(d, size)
		if !isPotts {
			return nil
		}
		most := 0.0
		for i := range d.Weights {
			weight := forward.weight(i)
			if !(weight >= 0) {
				return nil
			}
			if weight > most {
				most = weight
			}
			p.TotalWeight += weight * float64(pixels/len(d.Weights))
		}
		backward := forward
		backward.offset, backward.shift = -forward.offset, -forward.offset
		backward.blocked = forward.blocked>>1&0b010101 | forward.blocked<<1&0b101010
		p.ways, p.mostPull = slices.Concat([]step{backward}, p.ways, []step{forward}), p.mostPull+2*most
	}
	p.state, p.border = minsum.Fill(pages.Make[int32](pixels), open), make([]uint8, pixels)
	stride := pixels
	for axis, length := range size {
		stride /= length
		for line := range slices.Chunk(p.border, stride*length) {
			for k := range stride {
				line[k] |= 1 << (2 * axis)
				line[len(line)-1-k] |= 2 << (2 * axis)
			}
		}
	}
	return p
}

// newStep also reports whether the table has one finite cost on its diagonal, and one off it.
func newStep(d mrf.Direction, size [3]int) (s step, isPotts bool) {
	costs := d.Table.Cost
	same, different := costs[0], costs[min(1, len(costs)-1)]
	s = step{scale: different - same, weights: d.Weights, mask: -min(len(d.Weights)-1, 1)}
	for axis, along := range d.Step {
		s.offset = s.offset*size[axis] + along
		s.blocked |= [3]uint8{1, 0, 2}[along+1] << (2 * axis)
	}
	for k, cost := range costs {
		if diagonal := k%(d.Table.Cols+1) == 0; cost == inf || diagonal && cost != same || !diagonal && cost != different {
			return s, false
		}
	}
	return s, true
}

func (p *Potts) unary(pixel int) []float64 { return p.grid.Unary[pixel*p.labels:][:p.labels] }

// Open returns the number of pixels that are not settled.
func (p *Potts) Open() (count int) {
	for _, state := range p.state {
		if state == open {
			count++
		}
	}
	return count
}

// Labelling returns the settled labels, with the given ones at the open pixels in turn, or their cheapest if that is nil.
func (p *Potts) Labelling(rest []int) []int {
	labels := pages.Make[int](len(p.state))
	for i, state := range p.state {
		switch {
		case state != open:
			labels[i] = int(state)
		case rest != nil:
			labels[i], rest = rest[0], rest[1:]
		default:
			_, labels[i] = minsum.Least(p.unary(i))
		}
	}
	return labels
}

// Excess returns how far the energy of the labels lies above the sum of the least costs of all terms, which is a bound.
func (p *Potts) Excess(labels []int) float64 {
	var excess exactsum.Sum
	later := p.ways[len(p.ways)/2:]
	for i, a := range labels {
		least, _ := minsum.Least(p.unary(i))
		own := p.unary(i)[a] - least
		for k := range later {
			if s := &later[k]; p.border[i]&s.blocked == 0 && labels[i+s.offset] != a {
				own += s.weight(i)
			}
		}
		if own != 0 {
			excess.Add(own)
		}
	}
	return excess.Value()
}

// Rest returns the problem of the open pixels, whose energy differs from the grid's by a constant, and their cheapest labels.
func (p *Potts) Rest() (rest *mrf.Problem, cheapest []int) {
	nodeOf, count := pages.Make[int32](len(p.state)), 0
	pairs := 0
	for i, state := range p.state {
		if state != open {
			continue
		}
		nodeOf[i] = int32(count)
		count++
		for k := range len(p.ways) / 2 {
			if s := &p.ways[k]; p.border[i]&s.blocked == 0 && p.state[i+s.offset] == open {
				pairs++
			}
		}
	}
	rest = &mrf.Problem{ID: p.grid.ID, Unary: make([][]float64, 0, count), Pairs: pages.Make[mrf.Pair](pairs)[:0]}
	differ := mrf.NewTable("", p.labels, p.labels, func(a, b int) float64 { return float64(min(max(a-b, b-a), 1)) })
	storage := pages.Make[float64](count * p.labels)
	for i, state := range p.state {
		if state != open {
			continue
		}
		least, label := minsum.Least(p.unary(i))
		costs := storage[int(nodeOf[i])*p.labels:][:p.labels:p.labels]
		for a, cost := range p.unary(i) {
			costs[a] = cost - least
		}
		for k := range p.ways {
			switch s := &p.ways[k]; {
			case p.border[i]&s.blocked != 0:
			case p.state[i+s.offset] != open:
				for a := range costs {
					costs[a] += differ.Times(s.weight(i)).At(a, int(p.state[i+s.offset]))
				}
			case s.offset > 0:
				rest.Pairs = append(rest.Pairs, mrf.Pair{I: int(nodeOf[i]), J: int(nodeOf[i+s.offset]), Cost: differ.Times(s.weight(i)), Fixed: true})
			}
		}
		rest.Unary, cheapest = append(rest.Unary, costs), append(cheapest, label)
	}
	return rest, cheapest
}
