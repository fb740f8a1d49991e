package mrf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Port is a named side of every node, such as "in" or "out" in tracking. An optional pair attaches to one port at each
// of its ends, and every node pays at every port for its number of chosen edges there, its degree.
// A port needs costs, MaxDegree or both.
type Port struct {
	Name string
	// Cost[a][d] is paid by a node with label a and degree d. A degree past the end of the row is forbidden.
	// A single row serves every label.
	Cost [][]float64
	// NodeCost, in place of Cost, has the costs of each node.
	NodeCost []DegreeCosts
	// Weight is empty, or has for each node a number that multiplies its finite costs. +Inf forbids all but the costs of 0.
	Weight []float64
	// MaxDegree is empty, or has one limit for all nodes or one for each.
	MaxDegree []int
}

// DegreeCosts is what one node pays at a port.
type DegreeCosts struct {
	// Degrees is the length of a row, which starts at degree 0. A degree past its end is forbidden.
	Degrees int
	// Cost holds one row for all labels, or a row for each of the node's labels, one after another. Nodes may share it.
	Cost []float64
}

// Row returns the costs under label a.
func (c DegreeCosts) Row(a int) []float64 {
	if len(c.Cost) == c.Degrees {
		return c.Cost
	}
	return c.Cost[a*c.Degrees:][:c.Degrees]
}

// PortID names a port of a problem: k ≥ 1 stands for Problem.Ports[k−1].
type PortID uint8

// DefaultPort is where a pair with no ports attaches. It has no costs, and its limit is Problem.MaxDegree.
const DefaultPort PortID = 0

// MaxPorts is the most ports that a problem may list.
const MaxPorts = math.MaxUint8

// AddPort appends a port, and returns the name by which pairs attach to it.
func (p *Problem) AddPort(port Port) PortID {
	p.Ports = append(p.Ports, port)
	return PortID(len(p.Ports))
}

// Port returns the port with the given id, which may be DefaultPort.
func (p *Problem) Port(id PortID) Port {
	if id == DefaultPort {
		return Port{MaxDegree: p.MaxDegree}
	}
	return p.Ports[id-1]
}

// HasCosts reports whether the port prices degrees, and does not only limit them.
func (port *Port) HasCosts() bool { return len(port.Cost) > 0 || len(port.NodeCost) > 0 }

// Limit returns a degree that node i cannot exceed under any label. It is math.MaxInt if there is no limit.
func (port *Port) Limit(i int) int {
	limit := math.MaxInt
	if len(port.NodeCost) > 0 {
		limit = port.NodeCost[i].Degrees - 1
	} else if len(port.Cost) > 0 {
		limit = 0
		for _, row := range port.Cost {
			limit = max(limit, len(row)-1)
		}
	}
	return min(limit, port.maxDegree(i))
}

func (port *Port) maxDegree(i int) int {
	switch len(port.MaxDegree) {
	case 0:
		return math.MaxInt
	case 1:
		return port.MaxDegree[0]
	}
	return port.MaxDegree[i]
}

// At returns what node i pays under label a with the given degree, which is +Inf if that is forbidden.
func (port *Port) At(i, a, degree int) float64 {
	if degree > port.maxDegree(i) {
		return math.Inf(1)
	}
	var row []float64
	switch {
	case len(port.Cost) > 0:
		row = port.Cost[min(a, len(port.Cost)-1)]
	case len(port.NodeCost) > 0:
		row = port.NodeCost[i].Row(a)
	default:
		return 0
	}
	switch {
	case degree >= len(row):
		return math.Inf(1)
	case len(port.Weight) == 0 || row[degree] == 0:
		return row[degree]
	}
	return Weigh(port.Weight[i], row[degree])
}

// FiniteWeight returns the factor by which node i's costs that stay finite are multiplied. Under the weight +Inf, it is 0.
func (port *Port) FiniteWeight(i int) float64 {
	switch {
	case len(port.Weight) == 0:
		return 1
	case port.Weight[i] > math.MaxFloat64:
		return 0
	}
	return port.Weight[i]
}

func checkPorts(p *Problem) *FieldError {
	if len(p.Ports) > MaxPorts {
		return &FieldError{"ports", fmt.Sprintf("%d ports; the limit is %d", len(p.Ports), MaxPorts)}
	}
	for k := range p.Ports {
		port := &p.Ports[k]
		if port.Name == "" {
			return &FieldError{"ports", fmt.Sprintf("port %d has no name", k+1)}
		}
		field := "ports." + port.Name
		if slices.ContainsFunc(p.Ports[:k], func(other Port) bool { return other.Name == port.Name }) {
			return &FieldError{field, "two ports have this name"}
		}
		if !port.HasCosts() && len(port.MaxDegree) == 0 {
			return &FieldError{field, "a port needs cost, max_degree or both"}
		}
		fault := cmp.Or(checkDegreeCosts(p, port.Cost), checkNodeCosts(p, port), checkPortWeights(p, port), checkLimits(p, port.MaxDegree))
		if fault != nil {
			return &FieldError{field + "." + fault.Field, fault.Cause}
		}
	}
	return nil
}

func checkDegreeCosts(p *Problem, rows [][]float64) *FieldError {
	if len(rows) > 1 && len(p.Unary) > 0 {
		labels := 0
		for _, costs := range p.Unary {
			labels = max(labels, len(costs))
		}
		if len(rows) != labels && len(rows) != len(p.Labels) {
			return &FieldError{"cost", fmt.Sprintf("%d rows for %d labels; give a row for each label, or one flat list for all", len(rows), labels)}
		}
	}
	for a, row := range rows {
		field := "cost"
		if len(rows) > 1 {
			field = at(field, a, "")
		}
		if d, cause := checkCosts(row); cause != "" {
			return &FieldError{at(field, d, ""), cause}
		}
	}
	return nil
}

func checkNodeCosts(p *Problem, port *Port) *FieldError {
	switch {
	case len(port.NodeCost) == 0:
		return nil
	case len(port.Cost) > 0:
		return &FieldError{"cost", "give Cost or NodeCost, not both"}
	case len(port.NodeCost) != len(p.Unary):
		return &FieldError{"cost", fmt.Sprintf("there are costs for %d nodes, and the problem has %d", len(port.NodeCost), len(p.Unary))}
	}
	for i, own := range port.NodeCost {
		labels := len(p.Unary[i])
		if own.Degrees < 1 || len(own.Cost) != own.Degrees && len(own.Cost) != labels*own.Degrees {
			return &FieldError{at("cost", i, ""), fmt.Sprintf("give a row of costs for each of the node's %d labels, or one row for all", labels)}
		}
		if k, cause := checkCosts(own.Cost); cause != "" {
			return &FieldError{at(at(at("cost", i, ""), k/own.Degrees, ""), k%own.Degrees, ""), cause}
		}
	}
	return nil
}

func checkPortWeights(p *Problem, port *Port) *FieldError {
	if len(port.Weight) != 0 && len(port.Weight) != len(p.Unary) {
		return &FieldError{"weight", fmt.Sprintf("%d weights for %d nodes", len(port.Weight), len(p.Unary))}
	}
	hasNegative := func(costs []float64) bool { return extentOf(costs).low < 0 }
	sharedNegative := slices.ContainsFunc(port.Cost, hasNegative)
	for i, weight := range port.Weight {
		switch {
		case math.Abs(weight) <= MaxCost:
		case !math.IsInf(weight, 1):
			return &FieldError{at("weight", i, ""), badWeight(weight)}
		case sharedNegative || i < len(port.NodeCost) && hasNegative(port.NodeCost[i].Cost):
			return &FieldError{at("weight", i, ""), "inf would turn a negative cost into -inf; put inf among the node's own costs instead"}
		}
	}
	return nil
}

// checkAttachment returns the faulty field among those that say how a pair is chosen, and the cause.
func checkAttachment(p *Problem, pair *Pair) (field, cause string) {
	from, to := pair.Ports[0], pair.Ports[1]
	switch {
	case pair.Fixed && pair.Required:
		return ".required", "the pair is also fixed; a required pair counts toward the degree and a fixed one does not, so choose one"
	case pair.Fixed && pair.Cost.Forbidden():
		return ".weight", "inf on a fixed pair could forbid every answer, or only the labels that cost something; " +
			"put inf in the table where labels must not meet, or use a large weight such as 1e9"
	case from == DefaultPort && to == DefaultPort:
		return "", ""
	case int(max(from, to)) > len(p.Ports):
		return ".ports", fmt.Sprintf("there is no port %d: the problem has %d", max(from, to), len(p.Ports))
	case from == DefaultPort || to == DefaultPort:
		return ".ports", "a pair needs a port at both ends or at neither"
	case pair.Fixed:
		return ".ports", "a fixed pair counts toward no degree; leave out ports, or make it required instead"
	}
	return "", ""
}
