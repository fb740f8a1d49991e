package mrftest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"mrfopt/mrf"
)

// Tracking returns a problem of n nodes whose ports split into two sides, and whose links cost a number plus a term for
// each end. Divisions, merges, ties, demands, required links, cycles and the spelling of all those vary with the seed.
func Tracking(seed uint64, n int) *mrf.Problem {
	s := sampler{Rand: rand.New(rand.NewPCG(seed, 5)), scale: 1}
	s.whole, s.forbidden = s.IntN(3) == 0, []float64{0, 0, 0.1, 0.3}[s.IntN(4)]
	p := &mrf.Problem{ID: fmt.Sprint("tracking-", seed)}
	labels := 1 + s.IntN(4)
	for range n {
		costs := make([]float64, labels)
		for a := 1; a < labels; a++ {
			costs[a] = s.number(-4, 2)
		}
		p.Unary = append(p.Unary, costs)
	}
	ports := [2]mrf.PortID{p.AddPort(s.trackPort(p, "out")), p.AddPort(s.trackPort(p, "in"))}
	terms := [2][]float64{make([]float64, labels), make([]float64, labels)}
	for a := 0; a < labels && seed%3 == 0; a++ {
		terms[0][a], terms[1][a] = s.number(0, 1), s.orForbidden(s.number(0, 1))
	}
	ones, reach := mrf.NewTable("ones", labels, labels, func(_, _ int) float64 { return 1 }), 2+s.IntN(8)
	cyclic, required, oneSided := s.IntN(3) == 0, s.IntN(4) == 0, s.IntN(6) == 0
	for i := range n {
		for j := i + 1; j < min(n, i+1+reach); j++ {
			if s.IntN(reach) > 2 || oneSided && (j-i)%2 == 0 {
				continue
			}
			cost := s.number(-1, 3)
			pair := mrf.Pair{I: i, J: j, Ports: ports, Cost: ones.Times(cost), Required: required && s.IntN(3*n) == 0}
			if seed%3 == 0 {
				pair.Cost = mrf.NewTable("", labels, labels, func(a, b int) float64 { return cost + terms[0][a] + terms[1][b] }).Times(1)
			}
			if oneSided && i%2 == 1 || !oneSided && cyclic && s.IntN(3) == 0 {
				pair.I, pair.J = j, i
			}
			if oneSided {
				pair.Ports[1] = ports[0]
			}
			p.Pairs = append(p.Pairs, pair)
		}
	}
	return p
}

func (s sampler) number(low, high float64) float64 {
	x := low + (high-low)*s.Float64()
	if s.whole {
		return math.Round(x)
	}
	return x
}

func (s sampler) orForbidden(cost float64) float64 {
	if s.Float64() < s.forbidden {
		return math.Inf(1)
	}
	return cost
}

// trackPort returns a port with the costs of starting or ending a track and of branching it, or with any costs.
func (s sampler) trackPort(p *mrf.Problem, name string) mrf.Port {
	port, labels, most := mrf.Port{Name: name}, len(p.Unary[0]), 1+s.IntN(3)
	arbitrary, loose := s.IntN(4) == 0, s.number(0, 8)
	for a := range labels {
		row := []float64{s.orForbidden(loose), 0, s.number(0, 3), s.number(2, 6)}[:most+1]
		for d := 0; d <= most && arbitrary; d++ {
			row[d] = s.orForbidden(s.number(-1, 4))
		}
		if a == 0 && labels > 1 && !arbitrary {
			row = []float64{0}
		}
		port.Cost = append(port.Cost, row)
	}
	if s.IntN(2) == 0 {
		port.Weight = slices.Repeat([]float64{1}, len(p.Unary))
		for range len(p.Unary) / 3 {
			port.Weight[s.IntN(len(p.Unary))] = s.number(0, 2)
		}
	}
	return port
}
