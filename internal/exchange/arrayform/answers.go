package arrayform

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// Answers reads results from arrays, of which only labels is needed. Arrays of other names are ignored.
//
// The shapes of the other arrays tell whether labels has a batch axis. If it stands alone, batched does.
func Answers(arrays []ndarray.Array, batched bool) ([]mrf.Result, error) {
	a := answers{}
	for _, array := range arrays {
		array.Name = strings.ToLower(array.Name)
		a[array.Name] = array
	}
	labels, found := a["labels"]
	_, isProblem := a["unary"]
	if isProblem || !found || labels.IsText() || len(labels.Shape) == 0 {
		return nil, errors.New("it is not a result, which has an array labels with the number of each node's label")
	}
	count, err := a.addBatchAxis(batched && len(labels.Shape) > 1)
	if err != nil {
		return nil, err
	}
	results := make([]mrf.Result, count)
	for k := range results {
		results[k], err = a.result(k)
		if err != nil && count > 1 {
			err = fmt.Errorf("result %d: %w", k, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Answer is Answers for arrays that hold one answer.
func Answer(arrays []ndarray.Array) (mrf.Result, error) {
	results, err := Answers(arrays, false)
	if err != nil {
		return mrf.Result{}, err
	}
	if len(results) != 1 {
		return mrf.Result{}, errors.New("edges: it has three axes; expected a row (i, j) for each edge")
	}
	return results[0], nil
}

type answers map[string]ndarray.Array

var scalarNames = []string{"id", "status", "stop", "energy", "lower_bound", "gap", "method", "backend", "seconds", "error"}

// addBatchAxis checks the shapes, gives every array a batch axis, and returns its length.
func (a answers) addBatchAxis(batched bool) (count int, err error) {
	if edges, found := a["edges"]; found && ndarray.Len(edges.Shape) > 0 {
		batched = len(edges.Shape) == 3
	} else {
		delete(a, "edges")
	}
	for _, name := range scalarNames {
		if scalar, found := a[name]; found {
			batched = len(scalar.Shape) > 0
			break
		}
	}
	count = 1
	if batched {
		count = a["labels"].Shape[0]
	}
	if count > mrf.MaxNodes || count > 1 && ndarray.Len(a["labels"].Shape) == 0 && len(a["status"].Shape) == 0 {
		return 0, fmt.Errorf("labels: the shape is %s, which is not that of results", ndarray.ShapeText(a["labels"].Shape))
	}
	for name, given := range a {
		if !batched {
			a[name] = given.WithAxis(0)
		}
		shape := a[name].Shape
		if name == "edges" && (len(shape) != 3 || shape[0] != count || shape[2] != 2) {
			return 0, fmt.Errorf("edges: the shape is %s; expected a row (i, j) for each edge", ndarray.ShapeText(given.Shape))
		}
		if name == "chosen" && (len(shape) != 2 || shape[0] != count) || slices.Contains(scalarNames, name) && !slices.Equal(shape, []int{count}) {
			return 0, fmt.Errorf("%s: the shape is %s, but labels has %d results", name, ndarray.ShapeText(given.Shape), count)
		}
	}
	return count, nil
}

func (a answers) text(name string, k int) string {
	array, found := a[name]
	if !found {
		return ""
	}
	return array.Text(k)
}

func (a answers) number(name string, k int, missing float64) float64 {
	array, found := a[name]
	if !found {
		return missing
	}
	return array.At(k)
}

// integers returns result k's part of an array in C order, without the entries of −1 that pad its end.
func (a answers) integers(name string, k int) ([]int, error) {
	array, found := a[name]
	if !found {
		return nil, nil
	}
	part := array.Sub(k)
	values := part.Floats()
	for len(values) > 0 && values[len(values)-1] == -1 {
		values = values[:len(values)-1]
	}
	integers := make([]int, len(values))
	for l, x := range values {
		if x != math.Trunc(x) || math.Abs(x) > math.MaxInt32 {
			return nil, fmt.Errorf("%s: %g is not an index", name, x)
		}
		integers[l] = int(x)
	}
	return integers, nil
}

func (a answers) result(k int) (mrf.Result, error) {
	inf := math.Inf(1)
	r := mrf.Result{
		ID: a.text("id", k), NumericID: isFinite(a.number("id", k, inf)),
		Status: cmp.Or(mrf.Status(a.text("status", k)), mrf.Feasible), Stop: mrf.Stop(a.text("stop", k)),
		Energy: a.number("energy", k, inf), LowerBound: a.number("lower_bound", k, -inf), Gap: a.number("gap", k, inf),
		Method: a.text("method", k), Backend: a.text("backend", k), Error: a.text("error", k),
		Elapsed: time.Duration(math.Round(a.number("seconds", k, 0) * float64(time.Second))),
	}
	labels, badLabel := a.integers("labels", k)
	ends, badEnd := a.integers("edges", k)
	chosen, badPlace := a.integers("chosen", k)
	if len(ends)%2 == 1 {
		ends = append(ends, -1)
	}
	if len(labels) > 0 || r.Status == mrf.Optimal || r.Status == mrf.Feasible {
		r.Labels = labels
	}
	if len(chosen) > 0 {
		r.Chosen = chosen
	}
	for edge := range slices.Chunk(ends, 2) {
		r.Edges = append(r.Edges, [2]int(edge))
	}
	shape := slices.Clone(a["labels"].Shape[1:])
	if len(shape) > 1 && len(labels) > 0 {
		shape[0] = len(labels) / ndarray.Len(shape[1:]) // Rows of padding are gone.
		r.Shape = shape
	}
	return r, cmp.Or(badLabel, badEnd, badPlace)
}
