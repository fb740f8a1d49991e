// Package mrftest has random tiny problems, and an enumeration that shares no code with the solvers.
package mrftest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"mrfopt/mrf"
)

// Shape says what a random problem may contain.
type Shape struct {
	// Nodes and Labels are upper limits.
	Nodes, Labels int
	// Optional and Fixed allow those kinds of pair, and Factors allows tables and Pⁿ Potts costs of arity 1 to 4.
	Optional, Fixed, Factors bool
	// Ports allows ports with any degree costs, and required pairs.
	Ports bool
}

// sampler draws the costs of one problem.
type sampler struct {
	*rand.Rand
	scale, forbidden, huge float64
	whole                  bool
}

// Random returns the problem with this seed. Label counts, degree limits, ties, infinite and huge costs, shared tables
// and the scale of the costs, from 1e-9 to 1e12, all vary with the seed.
func Random(seed uint64, shape Shape) *mrf.Problem {
	s := sampler{Rand: rand.New(rand.NewPCG(seed, 1))}
	s.scale, s.whole = []float64{1, 1, 1, 0.1, 1e-9, 1e-4, 1e6, 1e12}[s.IntN(8)], s.IntN(3) == 0
	s.forbidden, s.huge = []float64{0, 0, 0.05, 0.25}[s.IntN(4)], []float64{0, 0, 0, 0.15}[s.IntN(4)]
	return s.problem(seed, shape)
}

// Scaled returns a random problem whose finite costs are all about as large as scale.
func Scaled(seed uint64, shape Shape, scale float64) *mrf.Problem {
	s := sampler{Rand: rand.New(rand.NewPCG(seed, 4)), scale: scale, forbidden: 0.05}
	return s.problem(seed, shape)
}

func (s sampler) problem(seed uint64, shape Shape) *mrf.Problem {
	p := &mrf.Problem{ID: fmt.Sprint("seed-", seed)}
	n, labels, ragged := max(1+s.IntN(shape.Nodes), 1+s.IntN(shape.Nodes)), shape.Labels-s.IntN(2), s.IntN(2) == 0
	for range n {
		size := max(labels, 1)
		if ragged {
			size = 1 + s.IntN(shape.Labels)
		}
		p.Unary = append(p.Unary, s.costs(size))
		p.MaxDegree = append(p.MaxDegree, s.IntN(n+1))
	}
	if s.IntN(2) == 0 {
		p.MaxDegree = []int{s.IntN(4)}
	}
	s.addPairs(p, shape)
	if shape.Factors {
		for range s.IntN(4) {
			s.addFactor(p)
		}
	}
	if shape.Ports {
		s.addPorts(p)
		s.personalise(p)
	}
	return p
}

// Answer returns a random answer to p, seldom a good one, or false if a few hundred draws are all forbidden.
func Answer(seed uint64, p *mrf.Problem) (mrf.Solution, bool) {
	random := rand.New(rand.NewPCG(seed, 3))
	for range 300 {
		var s mrf.Solution
		for _, costs := range p.Unary {
			s.Labels = append(s.Labels, random.IntN(len(costs)))
		}
		share := random.Float64()
		for e, pair := range p.Pairs {
			if pair.Required || !pair.Fixed && random.Float64() < share {
				s.Pairs = append(s.Pairs, e)
			}
		}
		if energy, err := p.Energy(s); err == nil && !math.IsInf(energy, 1) {
			return s, true
		}
	}
	return mrf.Solution{}, false
}

// addPorts adds up to three ports, attaches most optional pairs to them, and makes a few pairs required.
func (s sampler) addPorts(p *mrf.Problem) {
	for k := range s.IntN(4) {
		p.AddPort(s.port(p, fmt.Sprint("port", k)))
	}
	attached, required := []float64{0.7, 1}[s.IntN(2)], []float64{0, 0, 0.15}[s.IntN(3)]
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if pair.Fixed {
			continue
		}
		pair.Required = s.Float64() < required
		if len(p.Ports) > 0 && s.Float64() < attached {
			pair.Ports = [2]mrf.PortID{mrf.PortID(1 + s.IntN(len(p.Ports))), mrf.PortID(1 + s.IntN(len(p.Ports)))}
		}
	}
}

// port returns a port whose rows are seldom convex, and often forbid a degree, also 0.
func (s sampler) port(p *mrf.Problem, name string) mrf.Port {
	port := mrf.Port{Name: name}
	labels := 0
	for _, costs := range p.Unary {
		labels = max(labels, len(costs))
	}
	rows := []int{0, 1, labels, labels, labels}[s.IntN(5)]
	gaps := []float64{0, 0.1, 0.4}[s.IntN(3)]
	for range rows {
		row := s.costs(1 + s.IntN(4))
		for d := range len(row) - 1 {
			if s.Float64() < gaps {
				row[d] = math.Inf(1)
			}
		}
		port.Cost = append(port.Cost, row)
	}
	if rows == 0 || s.IntN(4) == 0 {
		for range []int{1, len(p.Unary)}[s.IntN(2)] {
			port.MaxDegree = append(port.MaxDegree, s.IntN(4))
		}
	}
	if s.IntN(3) == 0 {
		for range p.Unary {
			port.Weight = append(port.Weight, []float64{1, 1, 0, 0.5, 2}[s.IntN(5)])
		}
	}
	return port
}

// personalise gives the nodes their own costs at some ports, and now and then makes a weight infinite.
func (s sampler) personalise(p *mrf.Problem) {
	negative := func(costs []float64) bool { return slices.Min(costs) < 0 }
	for k := range p.Ports {
		port := &p.Ports[k]
		if s.IntN(3) == 0 {
			port.Cost = nil
			for _, costs := range p.Unary {
				degrees, rows := 1+s.IntN(4), []int{1, len(costs)}[s.IntN(2)]
				port.NodeCost = append(port.NodeCost, mrf.DegreeCosts{Degrees: degrees, Cost: s.costs(rows * degrees)})
			}
		}
		for i := range port.Weight {
			if !slices.ContainsFunc(port.Cost, negative) && (port.NodeCost == nil || !negative(port.NodeCost[i].Cost)) && s.IntN(4) == 0 {
				port.Weight[i] = math.Inf(1)
			}
		}
	}
	for e := range p.Pairs {
		if pair := &p.Pairs[e]; !pair.Fixed && s.IntN(30) == 0 {
			pair.Cost = pair.Cost.Table.Times(math.Inf(1))
		}
	}
}

func (s sampler) cost() float64 {
	switch u := s.Float64(); {
	case u < s.forbidden:
		return math.Inf(1)
	case u < s.forbidden+s.huge:
		return 1e9 * s.scale
	case s.whole:
		return float64(s.IntN(5)-2) * s.scale
	}
	return (2*s.Float64() - 1) * s.scale
}

func (s sampler) costs(n int) []float64 {
	costs := make([]float64, n)
	for k := range costs {
		costs[k] = s.cost()
	}
	return costs
}

func (s sampler) addPairs(p *mrf.Problem, shape Shape) {
	density, fixed := []float64{0.4, 0.8, 1}[s.IntN(3)], 0.0
	switch {
	case !shape.Optional && !shape.Fixed:
		return
	case !shape.Optional:
		fixed = 1
	case shape.Fixed:
		fixed = []float64{0, 0, 0.2, 0.6}[s.IntN(4)]
	}
	share := s.IntN(2) == 0
	tables := map[[2]int]*mrf.Table{}
	for high := range p.Unary {
		for low := range high {
			if s.Float64() >= density {
				continue
			}
			pair := mrf.Pair{I: low, J: high, Fixed: s.Float64() < fixed}
			if s.IntN(2) == 0 {
				pair.I, pair.J = high, low
			}
			size := [2]int{len(p.Unary[pair.I]), len(p.Unary[pair.J])}
			if !share || tables[size] == nil {
				tables[size] = &mrf.Table{Rows: size[0], Cols: size[1], Cost: s.costs(size[0] * size[1])}
			}
			weight := []float64{1, 1, 2, 0.5, 0, -1}[s.IntN(6)]
			if s.forbidden > 0 || s.huge > 0 {
				weight = math.Abs(weight)
			}
			pair.Cost = tables[size].Times(weight)
			p.Pairs = append(p.Pairs, pair)
		}
	}
}

func (s sampler) addFactor(p *mrf.Problem) {
	scope := s.Perm(len(p.Unary))
	scope = scope[:1+s.IntN(min(4, len(scope)))]
	entries, labels, alike := 1, len(p.Unary[scope[0]]), true
	for _, i := range scope {
		entries *= len(p.Unary[i])
		alike = alike && len(p.Unary[i]) == labels
	}
	if alike && s.IntN(2) == 0 {
		p.Factors = append(p.Factors, mrf.Factor{Scope: scope, Potts: &mrf.Potts{Uniform: s.costs(labels), Mixed: s.cost()}})
	} else {
		p.Factors = append(p.Factors, mrf.Factor{Scope: scope, Cost: s.costs(entries)})
	}
}
