package expansion

import (
	"sync"
	"unsafe"

	"mrfopt/internal/engine/work"
)

// This file settles pixels by Kovtun's cuts of one label against all (2003). A set of pixels may take a label, whatever
// the others do, if that pays even when each gives up its best other label and every open neighbour outside disagrees.
// The set that gains most is a minimum cut.

// SettleBlocks cuts each block of the grid by itself, in the cache and on all cores. That settles most pixels whose own
// costs say much.
func (p *Potts) SettleBlocks(meter *work.Meter, workers int) {
	// Long rows suit the prefetcher.
	size, sides := p.grid.Size(), [3]int{16, 16, 256}
	if size[0] == 1 {
		sides[1] *= sides[0] / 2
	}
	// Blocks whose places have the same parity along each axis do not touch.
	var byParity [8][][3]int
	for z := 0; z < size[0]; z += sides[0] {
		for y := 0; y < size[1]; y += sides[1] {
			for x := 0; x < size[2]; x += sides[2] {
				parity := z/sides[0]%2*4 + y/sides[1]%2*2 + x/sides[2]%2
				byParity[parity] = append(byParity[parity], [3]int{z, y, x})
			}
		}
	}
	idle := sync.Pool{New: func() any { return &settler{Potts: p} }}
	for _, corners := range byParity {
		meter.For(workers, len(corners), func(k int, fork *work.Meter) {
			s, from := idle.Get().(*settler), corners[k]
			defer idle.Put(s)
			s.list(from, [3]int{min(from[0]+sides[0], size[0]), min(from[1]+sides[1], size[1]), min(from[2]+sides[2], size[2])})
			for label := 0; label < p.labels && !fork.Stopped; label++ {
				s.settle(int32(label), fork)
			}
		})
	}
}

// CutBytes estimates the memory of SettleAll for so many open pixels.
func (p *Potts) CutBytes(pixels int) int64 {
	return int64(pixels) * int64(unsafe.Sizeof(pixel{})+unsafe.Sizeof(vertex{})+uintptr(len(p.ways))*unsafe.Sizeof(arc{}))
}

// SettleAll cuts all open pixels together. With two labels, that leaves none open.
func (p *Potts) SettleAll(meter *work.Meter) {
	s, count := &settler{Potts: p}, p.Open()
	s.pixels = make([]pixel, 0, count)
	s.reserve(count, count*len(p.ways))
	s.list([3]int{}, p.grid.Size())
	for label := int32(0); int(label) < p.labels && !meter.Stopped; label++ {
		if p.labels != 2 || label == 0 {
			s.settle(label, meter)
			continue
		}
		for _, at := range s.pixels { // The first cut was exact.
			p.state[at.index] = label
		}
	}
}

// settler works on the open pixels of one box.
type settler struct {
	*Potts
	network
	pixels []pixel
}

// pixel has the cheapest label, and how much more the next one costs.
type pixel struct {
	index, best int32
	lead        float64
}

// list finds the open pixels of a box, in their order.
func (s *settler) list(from, to [3]int) {
	size := s.grid.Size()
	s.pixels = s.pixels[:0]
	for z := from[0]; z < to[0]; z++ {
		for y := from[1]; y < to[1]; y++ {
			row := (z*size[1] + y) * size[2]
			for i := row + from[2]; i < row+to[2]; i++ {
				if s.state[i] != open {
					continue
				}
				best, least, second := 0, inf, inf
				for a, cost := range s.unary(i) {
					second = min(second, max(least, cost))
					if cost < least {
						best, least = a, cost
					}
				}
				s.pixels = append(s.pixels, pixel{int32(i), int32(best), second - least})
			}
		}
	}
}

// settle gives the label to the pixels on the source's side of the cut, and keeps the others listed.
func (s *settler) settle(label int32, meter *work.Meter) {
	s.reset()
	for k := 0; k < len(s.pixels) && meter.Spend(work.Link); k++ {
		s.add(s.pixels[k], label)
	}
	s.cut(meter)
	left := s.pixels[:0]
	for _, at := range s.pixels {
		state := &s.state[at.index]
		if *state <= firstVertex {
			taken := !meter.Stopped && s.onSourceSide(firstVertex-*state)
			*state = open
			if taken {
				*state = label
			}
		}
		if *state == open {
			left = append(left, at)
		}
	}
	s.pixels = left
}

// add gives a pixel the label if that pays whatever its open neighbours do, passes it over if that never pays, and else
// makes it a vertex. A vertex counts on its later neighbours to disagree, until they are added.
func (s *settler) add(at pixel, label int32) {
	i, costs := int(at.index), s.unary(int(at.index))
	least := costs[at.best]
	own, rival := costs[label]-least, 0.0
	if !(own <= s.mostPull) {
		return
	}
	if at.best == label {
		rival = at.lead
	}
	// These are the weights to the open neighbours that stay so, to those that may yet agree, and to the vertices.
	var against, later, joined float64
	border, earlier := s.border[i], len(s.ways)/2
	var pull [mostLabels]float64 // the weights to the neighbours that have each other label
	for k := range s.ways {
		step := &s.ways[k]
		if border&step.blocked != 0 {
			continue
		}
		switch weight, other := step.weight(i), s.state[i+step.offset]; {
		case other == label:
			own -= weight
		case other >= 0:
			pull[other] += weight
			rival = min(rival, costs[other]-least-pull[other])
		case other != open:
			joined += weight
		case k < earlier:
			against += weight
		default:
			later += weight
		}
	}
	loss, u := own-rival+against, int32(none)
	switch {
	case loss+later+joined <= 0:
		s.state[i] = label
	case loss-later-joined >= 0:
		return
	default:
		u = s.addVertex(loss + later)
		s.state[i] = firstVertex - u
	}
	for k := 0; k < earlier && joined > 0; k++ {
		step := &s.ways[k]
		if border&step.blocked != 0 || s.state[i+step.offset] > firstVertex {
			continue
		}
		v, weight := firstVertex-s.state[i+step.offset], step.weight(i)
		if u == none {
			s.addCost(v, -2*weight)
		} else {
			s.addCost(v, -weight)
			s.addArcs(u, v, weight, weight)
		}
	}
}
