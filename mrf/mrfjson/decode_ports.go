package mrfjson

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

var portKeys = []string{"cost", "weight", "max_degree"}

// port is an mrf.Port with the form that its text had, which must suit the nodes once those are known.
type port struct {
	mrf.Port
	nestedCost, weightList, degreeList bool
}

// mention stands for a port that a pair names, perhaps before it is defined: k ≥ 1 is decoder.mentioned[k−1].
type mention uint8

func (d *decoder) namedPorts() error {
	if d.json.peek() != '{' {
		return d.mismatch("an object that maps names to ports")
	}
	return d.json.members(func(name []byte) error {
		if len(d.ports) == mrf.MaxPorts {
			return faultf("more than %d ports", mrf.MaxPorts)
		}
		next := port{Port: mrf.Port{Name: string(name)}}
		err := d.port(&next)
		d.ports = append(d.ports, next)
		return inField(next.Name, err)
	})
}

func (d *decoder) port(to *port) error {
	_, err := d.object(portKeys, func(key int) (err error) {
		switch portKeys[key] {
		case "cost":
			err = d.degreeCosts(to)
		case "weight":
			to.weightList = true
			err = d.list("a list with a number for each node", new(int), func() error {
				weight, err := d.cost()
				to.Weight = append(to.Weight, weight)
				return err
			})
		case "max_degree":
			to.degreeList, err = d.limits(new(int), &to.MaxDegree)
		}
		return err
	})
	return err
}

// degreeCosts decodes one flat list for all labels, a row of costs for each label, or such rows for each node.
func (d *decoder) degreeCosts(to *port) (err error) {
	const wanted = "a list of costs by degree, or such a list for each label"
	count, depth := 0, 0
	for ahead := d.json; ahead.take('['); {
		depth++
	}
	switch {
	case depth > 2:
		err = d.list(wanted, &count, func() error { return d.nodeCosts(to) })
	case depth == 2:
		to.nestedCost = true
		to.Cost, err = d.rows(&count)
	default:
		d.floats = d.floats[:0]
		err = d.list(wanted, &count, d.appendCost)
		to.Cost = [][]float64{d.stored.Clone(d.floats)}
	}
	if err == nil && count == 0 {
		return faultf("the list is empty; it starts with the cost of degree 0")
	}
	return err
}

// rows decodes lists of costs that may differ in length.
func (d *decoder) rows(count *int) (rows [][]float64, err error) {
	err = d.list("a list of rows", count, func() error {
		d.floats = d.floats[:0]
		_, err := d.costs()
		rows = append(rows, append([]float64{}, d.floats...))
		return err
	})
	return rows, err
}

// nodeCosts decodes the rows of the next node, and lengthens the short ones with forbidden degrees.
func (d *decoder) nodeCosts(to *port) error {
	rows, err := d.rows(new(int))
	if err != nil {
		return err
	}
	degrees, given := 1, len(rows)
	for _, row := range rows {
		degrees, given = max(degrees, len(row)), given+len(row)
	}
	if len(rows)*degrees > files.MaxExpansion*given {
		return faultf(`the rows differ too much in length; pad the short ones with "inf"`)
	}
	own := mrf.DegreeCosts{Degrees: degrees, Cost: d.stored.Take(len(rows) * degrees)}
	for a, row := range rows {
		for degree := copy(own.Row(a), row); degree < degrees; degree++ {
			own.Row(a)[degree] = math.Inf(1)
		}
	}
	to.NodeCost = append(to.NodeCost, own)
	return nil
}

// attachment decodes the ports at the two ends of a pair.
func (d *decoder) attachment() (ends [2]mention, err error) {
	count := 0
	err = d.list("a list with the port at i and the port at j", &count, func() error {
		name, err := d.name()
		if err == nil && count < len(ends) {
			ends[count], err = d.mention(name)
		}
		return err
	})
	if err == nil && count != len(ends) {
		err = faultf("expected 2 names, the port at i and the port at j, found %d", count)
	}
	return ends, err
}

func (d *decoder) mention(name []byte) (mention, error) {
	for k, known := range d.mentioned {
		if known == string(name) {
			return mention(k + 1), nil
		}
	}
	if len(d.mentioned) == mrf.MaxPorts {
		return 0, faultf("the pairs name more than %d different ports", mrf.MaxPorts)
	}
	d.mentioned = append(d.mentioned, string(name))
	return mention(len(d.mentioned)), nil
}

// assemblePorts adds the ports to the problem. A list of one entry would serve all nodes or labels there, but in
// the text it is a list of the wrong length.
func (d *decoder) assemblePorts() error {
	p := d.problem
	for _, port := range d.ports {
		field := "ports." + port.Name
		if port.degreeList && len(port.MaxDegree) != len(p.Unary) {
			return wrongLimits(field+".max_degree", len(port.MaxDegree), len(p.Unary))
		}
		if port.weightList && len(port.Weight) != len(p.Unary) {
			return &mrf.FieldError{Field: field + ".weight", Cause: fmt.Sprintf("%d weights for %d nodes", len(port.Weight), len(p.Unary))}
		}
		if port.nestedCost && len(port.Cost) == 1 && slices.ContainsFunc(p.Unary, func(costs []float64) bool { return len(costs) > 1 }) {
			return &mrf.FieldError{Field: field + ".cost", Cause: "1 row for several labels; give a row for each label, or one flat list for all"}
		}
		p.AddPort(port.Port)
	}
	return nil
}

// mentionedPorts returns the port that each mention stands for, or mrf.DefaultPort if none has that name.
func (d *decoder) mentionedPorts() (ids [mrf.MaxPorts + 1]mrf.PortID) {
	for k, name := range d.mentioned {
		ids[k+1] = mrf.PortID(1 + slices.IndexFunc(d.ports, func(p port) bool { return p.Name == name }))
	}
	return ids
}

func (d *decoder) noSuchPort(pair, side int, m mention) error {
	known := `the problem has no "ports"`
	if len(d.ports) > 0 {
		names := make([]string, len(d.ports))
		for k, port := range d.ports {
			names[k] = port.Name
		}
		known = fmt.Sprintf("the ports are %.200s", strings.Join(names, ", "))
	}
	return &mrf.FieldError{
		Field: fmt.Sprintf("pairs[%d].ports[%d]", pair, side),
		Cause: fmt.Sprintf("there is no port %.60q; %s", d.mentioned[m-1], known),
	}
}
