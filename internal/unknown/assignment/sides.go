package assignment

import (
	"slices"

	"mrfopt/internal/base/disjoint"
	"mrfopt/mrf"
)

// noPort stands for the port of a vertex with no pair.
const noPort = -1

// freePort is what such a vertex pays.
var freePort mrf.Port

// sides splits the ports of the nodes in two, so that every optional pair joins the two sides, and no node has two ports on one.
type sides struct {
	// ports has the problem's ports by their ids, and id has the id of each vertex's port, or noPort.
	ports []mrf.Port
	id    []int16
	// covering says that every node has a vertex for each of the problem's ports.
	covering bool
	// omitted marks the nodes of the components whose ports do not split. It is nil if there are none.
	omitted []bool
}

// has reports whether node i is part of the model.
func (s *sides) has(i int32) bool { return s.omitted == nil || !s.omitted[i] }

func (s *sides) port(v int32) *mrf.Port {
	if s.id[v] == noPort {
		return &freePort
	}
	return &s.ports[s.id[v]]
}

// unusedCost returns what node i pays under label a at the ports that are none of its vertices.
func (s *sides) unusedCost(i int32, a int) (cost float64) {
	for id := int16(1); int(id) < len(s.ports) && s.has(i); id++ {
		if s.id[2*i] != id && s.id[2*i+1] != id {
			cost += s.ports[id].At(int(i), a, 0)
		}
	}
	return cost
}

// vertex returns the vertex of one of node i's two ports.
func (s *sides) vertex(i int, port mrf.PortID) int32 {
	if s.id[2*i] == int16(port) {
		return int32(2 * i)
	}
	return int32(2*i + 1)
}

// ends returns the vertices that a pair joins.
func (s *sides) ends(pair *mrf.Pair) (from, to int32) {
	return s.vertex(pair.I, pair.Ports[0]), s.vertex(pair.J, pair.Ports[1])
}

// find reports whether the ports split in some component, and there is something to gain by it: a link's two ports
// differ, as along a track, or its cost is a sum of one term for each end.
func (s *sides) find(p *mrf.Problem) bool {
	first := slices.IndexFunc(p.Pairs, func(pair mrf.Pair) bool {
		return !pair.Fixed && (pair.Ports[0] != pair.Ports[1] || isSum(pair.Cost.Table))
	})
	if first < 0 {
		return false
	}
	s.ports = append([]mrf.Port{p.Port(mrf.DefaultPort)}, p.Ports...)
	if two := p.Pairs[first].Ports; alwaysJoins(p, two) {
		s.id = slices.Repeat([]int16{int16(two[0]), int16(two[1])}, len(p.Unary))
		s.covering = len(p.Ports) == len(two)
		return true
	}
	s.colour(p)
	return slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed && s.has(int32(pair.I)) })
}

// alwaysJoins reports whether every optional pair joins the same two different ports, whose names then are the sides.
func alwaysJoins(p *mrf.Problem, two [2]mrf.PortID) bool {
	for e := range p.Pairs {
		if pair := &p.Pairs[e]; !pair.Fixed && pair.Ports != two && pair.Ports != [2]mrf.PortID{two[1], two[0]} {
			return false
		}
	}
	return two[0] != two[1]
}

// colour finds the sides node by node. A vertex is on the same side as the other vertex of each of its neighbours.
func (s *sides) colour(p *mrf.Problem) {
	s.id = slices.Repeat([]int16{noPort}, 2*len(p.Unary))
	sameSide := disjoint.New(len(s.id))
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if pair.Fixed {
			continue
		}
		for end, i := range [2]int{pair.I, pair.J} {
			if !s.attach(i, pair.Ports[end]) {
				sameSide.Join(2*i, 2*i+1)
			}
		}
		from, to := s.ends(pair)
		sameSide.Join(int(from), int(to^1))
		sameSide.Join(int(from^1), int(to))
	}
	for i := range p.Unary {
		switch even, odd := sameSide.Find(2*i), sameSide.Find(2*i+1); {
		case even > odd:
			s.id[2*i], s.id[2*i+1] = s.id[2*i+1], s.id[2*i]
		case even == odd:
			if s.omitted == nil {
				s.omitted = make([]bool, len(p.Unary))
			}
			s.omitted[i], s.id[2*i], s.id[2*i+1] = true, noPort, noPort
		}
	}
}

// attach gives a port one of node i's vertices, and reports false if two other ports have them.
func (s *sides) attach(i int, port mrf.PortID) bool {
	for v := 2 * i; v < 2*i+2; v++ {
		if s.id[v] == noPort || s.id[v] == int16(port) {
			s.id[v] = int16(port)
			return true
		}
	}
	return false
}
