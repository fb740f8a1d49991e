package mrfjson

import (
	"fmt"
	"slices"

	"mrfopt/mrf"
)

var (
	factorKeys = []string{"scope", "cost", "potts"}
	pottsKeys  = []string{"uniform", "mixed"}
)

func (d *decoder) factor() error {
	var f mrf.Factor
	_, err := d.object(factorKeys, func(key int) (err error) {
		switch factorKeys[key] {
		case "scope":
			return d.integers("a list of nodes", new(int), &f.Scope)
		case "potts":
			f.Potts, err = d.potts()
			return err
		}
		var shape []int
		d.floats = d.floats[:0]
		if err := d.nested(0, &shape); err != nil {
			return err
		}
		f.Cost = d.stored.Clone(d.floats)
		if len(shape) > 1 {
			d.shapes[d.index] = shape
		}
		return nil
	})
	d.problem.Factors = append(d.problem.Factors, f)
	return err
}

// nested appends the costs of a list, or of equal lists nested to any depth, to d.floats.
// The first list at each depth sets that entry of *shape.
func (d *decoder) nested(depth int, shape *[]int) error {
	const unset = -1
	if depth == len(*shape) {
		*shape = append(*shape, unset)
	}
	count := 0
	err := d.list("a list", &count, func() error {
		if depth+1 < len(*shape) || len(d.floats) == 0 && d.json.peek() == '[' {
			return d.nested(depth+1, shape)
		}
		return d.appendCost()
	})
	first := (*shape)[depth]
	switch {
	case err != nil:
		return err
	case first != unset && first != count:
		return faultf("%d entries, but the first list at this depth has %d", count, first)
	}
	(*shape)[depth] = count
	return nil
}

func (d *decoder) potts() (*mrf.Potts, error) {
	potts := new(mrf.Potts)
	seen, err := d.object(pottsKeys, func(key int) (err error) {
		if pottsKeys[key] == "mixed" {
			potts.Mixed, err = d.cost()
			return err
		}
		d.floats = d.floats[:0]
		_, err = d.costs()
		potts.Uniform = d.stored.Clone(d.floats)
		return err
	})
	for key, name := range pottsKeys {
		if err == nil && !seen.has(key) {
			err = inField(name, faultf("missing"))
		}
	}
	return potts, err
}

// checkShapes finds nested costs whose lists do not follow the scope. Once flat, a transposed table would pass.
func (d *decoder) checkShapes() error {
	p := d.problem
	for f, factor := range p.Factors {
		shape := d.shapes[f]
		if shape == nil || len(factor.Scope) == 0 || slices.Min(factor.Scope) < 0 || slices.Max(factor.Scope) >= len(p.Unary) {
			continue
		}
		if !slices.EqualFunc(shape, factor.Scope, func(count, i int) bool { return count == len(p.Unary[i]) }) {
			return &mrf.FieldError{
				Field: fmt.Sprintf("factors[%d].cost", f),
				Cause: fmt.Sprintf("the lists have the shape %v, which is not the label counts of the scope, in order", shape),
			}
		}
	}
	return nil
}
