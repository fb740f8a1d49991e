package arrayform

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mrfopt/internal/exchange/files"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// Problem returns problem k, for 0 ≤ k < Len, validated. With no id array, its ID is k in a batch and otherwise id.
// It may share memory with the arrays, but not with another problem. An error is a *files.ProblemError.
func (s *Set) Problem(k int, id string) (*mrf.Problem, error) {
	d := decoder{Set: s, index: k, p: &mrf.Problem{ID: id}}
	d.describe()
	for _, step := range [...]func(*decoder) error{
		(*decoder).addNodes, (*decoder).addLimits, (*decoder).addPorts, (*decoder).addPairs, (*decoder).addLists, (*decoder).addMatrix,
		(*decoder).validate,
	} {
		err := step(&d)
		if err == nil {
			continue
		}
		if s.batched {
			err = fmt.Errorf("problem %d: %w", k, err)
		}
		return nil, &files.ProblemError{ID: d.p.ID, NumericID: d.p.NumericID, Err: err}
	}
	return d.p, nil
}

// decoder makes one problem of a set.
type decoder struct {
	*Set
	index int
	p     *mrf.Problem
}

// part returns this problem's part of an array, or nil if there is no such array.
func (d *decoder) part(name string) *ndarray.Array {
	whole, found := d.arrays[name]
	if !found {
		return nil
	}
	return new(whole.Sub(d.index))
}

// floats returns the entries of this problem's part of an array in C order, or nil if there is no such array.
func (d *decoder) floats(name string) []float64 {
	part := d.part(name)
	switch {
	case part == nil:
		return nil
	case d.shape(name)[0] < d.count:
		return part.Floats()
	}
	return part.SharedFloats()
}

// rows is floats, cut along the last axis.
func (d *decoder) rows(name string) [][]float64 {
	values, width := d.floats(name), max(1, d.lastAxis(name, 1))
	if values == nil && name != "unary" {
		return nil
	}
	return slices.AppendSeq(make([][]float64, 0, len(values)/width), slices.Chunk(values, width))
}

// counts is floats for an array of whole numbers that are not negative.
func (d *decoder) counts(name string) (counts []int, err error) {
	for _, x := range d.floats(name) {
		if x != math.Trunc(x) || x < 0 {
			return nil, fmt.Errorf("%s: %g is not a count", name, x)
		}
		counts = append(counts, int(min(x, math.MaxInt32)))
	}
	return counts, nil
}

// isFinite reports whether an id is a number that JSON can hold.
func isFinite(id float64) bool { return math.Abs(id) <= math.MaxFloat64 }

// describe fills in what solving ignores.
func (d *decoder) describe() {
	p := d.p
	id := d.part("id")
	switch {
	case id != nil:
		p.ID, p.NumericID = id.Text(), isFinite(id.At())
	case d.batched:
		p.ID, p.NumericID = strconv.Itoa(d.index), true
	}
	names := d.part("labels")
	for a := 0; names != nil && a < d.labels; a++ {
		p.Labels = append(p.Labels, names.Text(a))
	}
	for _, row := range d.rows("positions") {
		p.AddPosition(row)
	}
	for _, row := range d.rows("boxes") {
		p.Boxes = append(p.Boxes, [4]float64(row))
	}
}

// addNodes also adds the pairs of a grid.
func (d *decoder) addNodes() (err error) {
	if d.grid != nil {
		listed := d.asGrid().Problem()
		d.p.Unary, d.p.Pairs, d.p.Shape = listed.Unary, listed.Pairs, listed.Shape
		return nil
	}
	d.p.Unary = d.rows("unary")
	d.p.Shape, err = d.counts("shape")
	return err
}

func (d *decoder) addLimits() (err error) {
	d.p.MaxDegree, err = d.counts("max_degree")
	return err
}

// validate words a fault in terms of the arrays. A pair's number in the problem need not be its place in those.
func (d *decoder) validate() error {
	err := d.p.Validate()
	fault, ok := errors.AsType[*mrf.FieldError](err)
	if !ok {
		return err
	}
	var k, a int
	scans := func(format string, to ...any) bool {
		_, err := fmt.Sscanf(fault.Field, format, to...)
		return err == nil
	}
	switch {
	case fault.Field == "max_degree" && !d.has("max_degree") && !d.has("ports"):
		return errors.New("max_degree: missing. If the pairs are a known graph and always paid, add fixed=True; " +
			"if the solver is to choose edges among them, add max_degree")
	case d.grid != nil && scans("unary[%d][%d]", &k, &a):
		return fmt.Errorf("unary%s[%d]: %s", d.grid.pixel(k), a, fault.Cause)
	case d.grid != nil && scans("pairs[%d]", &k):
		return fmt.Errorf("the pair of pixels %s and %s: %s", d.grid.pixel(d.p.Pairs[k].I), d.grid.pixel(d.p.Pairs[k].J), fault.Cause)
	case scans("pairs[%d].weight", &k):
		return fmt.Errorf("weights, for nodes %d and %d: %s", d.p.Pairs[k].I, d.p.Pairs[k].J, fault.Cause)
	case scans("pairs[%d]", &k):
		return fmt.Errorf("the pair of nodes %d and %d: %s", d.p.Pairs[k].I, d.p.Pairs[k].J, fault.Cause)
	case scans("tables.%d", &k):
		fault.Field = strings.Replace(fault.Field, fmt.Sprint(".", k), fmt.Sprintf("[%d]", k), 1)
	}
	fault.Field = strings.TrimPrefix(fault.Field, "tables.")
	for _, port := range d.ports {
		if rest, ok := strings.CutPrefix(fault.Field, "ports."+port+"."); ok {
			fault.Field = port + "_" + rest
		}
	}
	return fault
}
