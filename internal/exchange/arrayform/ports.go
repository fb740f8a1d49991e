package arrayform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// The arrays of a port bear its name and one of these suffixes.
const (
	costSuffix   = "_cost"
	weightSuffix = "_weight"
	limitSuffix  = "_max_degree"
)

// splitPortName returns the port to which an array belongs, or "".
func splitPortName(name string) (port, suffix string) {
	for _, suffix := range [...]string{costSuffix, weightSuffix, limitSuffix} {
		length := len(name) - len(suffix)
		if length > 0 && strings.EqualFold(name[length:], suffix) {
			return name[:length], suffix
		}
	}
	return "", ""
}

// portDemands returns the shapes of the arrays of the ports, and of the one that attaches the pairs to them.
func (s *Set) portDemands(perPair []int) ([]demand, error) {
	if len(s.ports) == 0 && !s.has("ports") {
		return nil, nil
	}
	if err := s.numberPorts(); err != nil {
		return nil, err
	}
	ends := slices.Concat(perPair, []int{2})
	if s.pairs == 0 && ndarray.Len(s.shape("ports")) == 0 {
		ends = s.shape("ports")
	} else if len(s.shape("ports")) < 2 {
		ends = []int{2}
	}
	demands := []demand{{name: "ports", shape: ends}}
	for _, port := range s.ports {
		cost, err := s.costDemand(port + costSuffix)
		if err := cmp.Or(err, s.orientLimits(port+limitSuffix)); err != nil {
			return nil, err
		}
		demands = append(demands, cost, demand{port + weightSuffix, []int{s.nodes}, true}, demand{port + limitSuffix, []int{s.nodes}, true})
	}
	return demands, nil
}

// costDemand gives a port's costs the axes (nodes, labels, degrees), of which the first two may have length 1.
func (s *Set) costDemand(name string) (demand, error) {
	if !s.has(name) {
		return demand{}, nil
	}
	given, degrees := s.shape(name), s.lastAxis(name, 1)
	if s.batched && len(given) == 3 { // The first axis is the problems, however many nodes there are.
		if given[0] != 1 && given[0] != s.count {
			return demand{}, fmt.Errorf("%s: the shape is %s, for %d problems; in a batch, each node's own costs have four axes, so write %[1]s[None]",
				name, ndarray.ShapeText(given), s.count)
		}
		s.arrays[name] = s.arrays[name].WithAxis(1)
	}
	nodes, rows := s.lastAxis(name, 3), s.lastAxis(name, 2)
	shared, own := nodes == 1 && (rows == s.labels || len(given) == 1), nodes == s.nodes && (rows == s.labels || rows == 1)
	if len(given) == 0 || degrees == 0 || !shared && !own {
		return demand{}, fmt.Errorf("%s: the shape is %s; expected (%d, d) with a row of costs by degree for each label, or (d,) for all; "+
			"for each node's own, (%d, %[3]d, d) or (%[4]d, 1, d)", name, ndarray.ShapeText(given), s.labels, s.nodes)
	}
	for len(s.shape(name)) < 3 {
		s.arrays[name] = s.arrays[name].WithAxis(0)
	}
	return demand{name: name, shape: []int{nodes, rows, degrees}}, nil
}

// numberPorts replaces the names in the array ports by the ids of the ports. An array such as edge_cost must not
// pass for that of a port to which nothing attaches.
func (s *Set) numberPorts() error {
	ends, found := s.arrays["ports"]
	switch {
	case !found:
		return s.strayPort(s.ports[0])
	case len(s.ports) > mrf.MaxPorts:
		return fmt.Errorf("there are arrays of %d ports; the limit is %d", len(s.ports), mrf.MaxPorts)
	case !ends.IsText() && ndarray.Len(ends.Shape) > 0:
		return errors.New(`ports: it holds numbers; expected the names of the port at i and the port at j, such as ["out", "in"]`)
	}
	numbered, err := ends.Encode(func(name string) (uint8, error) {
		k := slices.Index(s.ports, name)
		if k < 0 && name != "" {
			return 0, fmt.Errorf("ports: there is no port %.60q; add %.60[1]s%s or %.60[1]s%[3]s", name, costSuffix, limitSuffix)
		}
		return uint8(k + 1), nil
	})
	if err != nil {
		return err
	}
	s.arrays["ports"] = numbered
	for _, port := range s.ports {
		if slices.Equal(ends.Shape, []int{2}) && ends.Text(0) != port && ends.Text(1) != port {
			return s.strayPort(port)
		}
	}
	return nil
}

func (s *Set) strayPort(port string) error {
	name := port + limitSuffix
	for _, suffix := range []string{weightSuffix, costSuffix} {
		if s.has(port + suffix) {
			name = port + suffix
		}
	}
	return fmt.Errorf("%w; if %.40q is a port, name it in the array ports", &UnknownError{name}, port)
}

// addPorts reads the problem's ports.
func (d *decoder) addPorts() error {
	for _, name := range d.ports {
		limits, err := d.counts(name + limitSuffix)
		if err != nil {
			return err
		}
		port := mrf.Port{Name: name, MaxDegree: limits}
		if cost := name + costSuffix; d.lastAxis(cost, 3) == 1 {
			port.Cost = d.rows(cost)
		} else {
			costs, degrees := d.floats(cost), d.lastAxis(cost, 1)
			port.NodeCost = make([]mrf.DegreeCosts, 0, d.nodes)
			for own := range slices.Chunk(costs, len(costs)/d.nodes) {
				port.NodeCost = append(port.NodeCost, mrf.DegreeCosts{Degrees: degrees, Cost: own})
			}
		}
		port.Weight = d.floats(name + weightSuffix)
		if len(port.Weight) == 1 {
			port.Weight = slices.Repeat(port.Weight, d.nodes)
		}
		d.p.AddPort(port)
	}
	return nil
}
