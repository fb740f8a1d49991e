package mrfjson

import (
	"fmt"
	"math"

	"mrfopt/mrf"
)

var constraintKeys = []string{"name", "labels", "edges", "min", "max"}

// constraint decodes a row. Its edges get their pairs in assembleConstraints, from their ends in d.ends.
func (d *decoder) constraint() error {
	var c mrf.Constraint
	hasTerms := false
	_, err := d.object(constraintKeys, func(key int) error {
		switch constraintKeys[key] {
		case "name":
			return d.word(&c.Name)
		case "labels":
			hasTerms = true
			return d.terms("[node, label]", func(i, a int, coefficient float64) {
				c.Labels = append(c.Labels, mrf.LabelTerm{Node: i, Label: a, Coefficient: coefficient})
			})
		case "edges":
			hasTerms = true
			return d.terms("[i, j]", func(i, j int, coefficient float64) {
				c.Edges, d.ends = append(c.Edges, mrf.EdgeTerm{Coefficient: coefficient}), append(d.ends, [2]int{i, j})
			})
		}
		side, err := d.cost()
		if constraintKeys[key] == "min" {
			c.Min = &side
		} else {
			c.Max = &side
		}
		return err
	})
	if err == nil && !hasTerms {
		return faultf("a constraint needs labels, edges or both")
	}
	d.problem.Constraints = append(d.problem.Constraints, c)
	return err
}

// terms decodes a list of entries, each two indices of the given form and perhaps a coefficient.
func (d *decoder) terms(form string, add func(first, second int, coefficient float64)) error {
	return d.list("a list of entries "+form, new(int), func() error {
		var indices [2]int32
		count, coefficient := 0, 1.0
		err := d.list(form, &count, func() (err error) {
			if count < len(indices) {
				indices[count], err = d.integer()
			} else {
				coefficient, err = d.number("a coefficient")
			}
			return err
		})
		if err == nil && count != 2 && count != 3 {
			return faultf("expected %s and perhaps a coefficient, found %d numbers", form, count)
		}
		add(int(indices[0]), int(indices[1]), coefficient)
		return err
	})
}

func (d *decoder) assembleConstraints() error {
	p, next := d.problem, 0
	pairs := p.OptionalPairs(d.ends)
	for k, c := range p.Constraints {
		for t := range c.Edges {
			if pairs[next] < 0 {
				return p.ConstraintError(k, ".edges"+indexStep(t), fmt.Sprintf("no optional pair joins nodes %d and %d", d.ends[next][0], d.ends[next][1]))
			}
			c.Edges[t].Pair = pairs[next]
			next++
		}
	}
	return nil
}

func (e *encoder) constraint(p *mrf.Problem, c *mrf.Constraint) {
	term := func(first, second int, coefficient float64) {
		if coefficient == 1 {
			e.integers([]int{first, second})
		} else {
			e.costs([]float64{float64(first), float64(second), coefficient})
		}
	}
	e.ObjStart()
	if c.Name != "" {
		e.key("name")
		e.text(c.Name)
	}
	e.key("labels")
	e.list(len(c.Labels), func(t int) { term(c.Labels[t].Node, c.Labels[t].Label, c.Labels[t].Coefficient) })
	e.optionalList("edges", len(c.Edges), func(t int) {
		pair := &p.Pairs[c.Edges[t].Pair]
		term(pair.I, pair.J, c.Edges[t].Coefficient)
	})
	low, high := c.Range()
	if !math.IsInf(low, -1) {
		e.key("min")
		e.cost(low)
	}
	if !math.IsInf(high, 1) || math.IsInf(low, -1) {
		e.key("max")
		e.cost(high)
	}
	e.ObjEnd()
}
