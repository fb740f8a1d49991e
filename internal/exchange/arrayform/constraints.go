package arrayform

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
)

// Many constraints come as a matrix with a column for each label of each node, and then perhaps one for each entry of an
// array with the shape of weights.
const matrixName, minName, maxName = "constraint_matrix", "constraint_min", "constraint_max"

// listNames has the arrays that hold the text of a JSON list.
var listNames = []string{"factors", "constraints"}

func (s *Set) constraintDemands() ([]demand, error) {
	demands := []demand{{name: "factors"}, {name: "constraints"}}
	if s.has(matrixName) != (s.has(minName) || s.has(maxName)) {
		return nil, errors.New(matrixName + " and its limits, " + minName + " or " + maxName + ", need each other")
	}
	rows, columns := s.lastAxis(matrixName, 2), s.lastAxis(matrixName, 1)
	labels, pairs := s.nodes*s.labels, s.pairs
	if !s.has("pairs") && s.pairs > 0 && s.grid == nil {
		pairs = s.nodes * s.nodes
	}
	if s.has(matrixName) && columns != labels && columns != labels+pairs {
		return nil, fmt.Errorf("%s: it has %d columns; expected %d for the labels, node after node, or %d with the pairs after them",
			matrixName, columns, labels, labels+pairs)
	}
	return append(demands, demand{name: matrixName, shape: []int{rows, columns}}, demand{minName, []int{rows}, true}, demand{maxName, []int{rows}, true}), nil
}

func (d *decoder) addLists() error {
	for _, name := range listNames {
		if list := d.part(name); list != nil {
			if err := mrfjson.ReadList(d.p, name, list.Text()); err != nil {
				return err
			}
		}
	}
	return nil
}

// addMatrix adds the rows of the matrix after those of the list.
func (d *decoder) addMatrix() error {
	matrix := d.part(matrixName)
	if matrix == nil {
		return nil
	}
	p, first := d.p, len(d.p.Constraints)
	side := func(name string, row int) *float64 {
		if limits := d.part(name); limits != nil {
			return new(limits.At(row))
		}
		return nil
	}
	for row := range matrix.Shape[0] {
		p.Constraints = append(p.Constraints, mrf.Constraint{Min: side(minName, row), Max: side(maxName, row)})
	}
	var ends [][2]int
	var entries [][2]int // the row and the column of each
	pairs := d.part("pairs")
	for row, column := range matrix.Occupied {
		c, e := &p.Constraints[first+row], column-d.nodes*d.labels
		switch coefficient := matrix.At(row, column); {
		case coefficient == 0:
		case e < 0:
			c.Labels = append(c.Labels, mrf.LabelTerm{Node: column / d.labels, Label: column % d.labels, Coefficient: coefficient})
		case pairs == nil:
			ends, entries = append(ends, [2]int{e / d.nodes, e % d.nodes}), append(entries, [2]int{row, column})
		default:
			ends, entries = append(ends, [2]int{int(pairs.At(e, 0)), int(pairs.At(e, 1))}), append(entries, [2]int{row, column})
		}
	}
	for k, e := range p.OptionalPairs(ends) {
		row, column := entries[k][0], entries[k][1]
		if e < 0 {
			return p.ConstraintError(first+row, "", fmt.Sprintf("column %d is of nodes %d and %d, which no optional pair joins", column, ends[k][0], ends[k][1]))
		}
		c := &p.Constraints[first+row]
		c.Edges = append(c.Edges, mrf.EdgeTerm{Pair: e, Coefficient: matrix.At(row, column)})
	}
	return nil
}

// addLists adds the factors, with forbidden entries for the labels that the arrays add, and the constraints.
func (e *encoder) addLists() error {
	p := *e.p
	p.Factors = slices.Clone(p.Factors)
	total, used := 0.0, 0
	for k, f := range p.Factors {
		if f.Potts != nil {
			p.Factors[k].Potts = &mrf.Potts{Uniform: paddedCosts([][]float64{f.Potts.Uniform}, e.labels), Mixed: f.Potts.Mixed}
			continue
		}
		total, used = total+math.Pow(float64(e.labels), float64(len(f.Scope))), used+len(f.Cost)
		if err := CheckPadding(int(min(total, 1<<62)), used); err != nil {
			return err
		}
		for axis, block := len(f.Scope)-1, 1; axis >= 0; axis, block = axis-1, block*e.labels {
			f.Cost = paddedCosts(slices.Collect(slices.Chunk(f.Cost, block*len(p.Unary[f.Scope[axis]]))), block*e.labels)
		}
		p.Factors[k].Cost = f.Cost
	}
	factors, constraints := mrfjson.Lists(&p)
	for k, text := range [][]byte{factors, constraints} {
		if string(text) != "[]" {
			e.add(ndarray.New(listNames[k], fmt.Sprint("S", len(text)), nil, false, text))
		}
	}
	return nil
}
