package arrayform

import (
	"math"
	"strconv"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// Field is a part of a result other than its id. Exactly one of Text, Number, Flag and Array is set.
type Field struct {
	Name string
	// Has is nil, unless results have the field only on request.
	Has    func(*mrf.Result) bool
	Flag   func(*mrf.Result) bool
	Text   func(*mrf.Result) string
	Number func(*mrf.Result) float64
	// Array returns an array of int64 or float64, which is empty if there is no answer.
	Array func(*mrf.Result) ndarray.Array
}

// Fields lists what a result has, in a .npz file and in Python.
var Fields = append([]Field{
	{Name: "status", Text: func(r *mrf.Result) string { return string(r.Status) }},
	{Name: "stop", Text: func(r *mrf.Result) string { return string(r.Stop) }},
	{Name: "labels", Array: LabelsOf},
	{Name: "edges", Array: EdgesOf},
	{Name: "chosen", Array: func(r *mrf.Result) ndarray.Array { return list("chosen", r.Chosen) }},
	{Name: "energy", Number: func(r *mrf.Result) float64 { return r.Energy }},
	{Name: "lower_bound", Number: func(r *mrf.Result) float64 { return r.LowerBound }},
	{Name: "gap", Number: func(r *mrf.Result) float64 { return r.Gap }},
	{Name: "method", Text: func(r *mrf.Result) string { return r.Method }},
	{Name: "backend", Text: func(r *mrf.Result) string { return r.Backend }},
	{Name: "seconds", Number: func(r *mrf.Result) float64 { return r.Elapsed.Seconds() }},
	{Name: "error", Text: func(r *mrf.Result) string { return r.Error }},
}, optionalFields...)

// In reports whether a result has the field.
func (f *Field) In(r *mrf.Result) bool { return f.Has == nil || f.Has(r) }

// LabelsOf returns the array labels.
func LabelsOf(r *mrf.Result) ndarray.Array { return ndarray.OfInts("labels", r.Labels, nodeAxes(r)...) }

// EdgesOf returns the array edges.
func EdgesOf(r *mrf.Result) ndarray.Array { return nodePairs("edges", r.Edges, len(r.Edges)) }

// nodePairs returns an array with the given axes, and a last one for the two nodes.
func nodePairs(name string, pairs [][2]int, axes ...int) ndarray.Array {
	ends := make([]int64, 0, 2*len(pairs))
	for _, pair := range pairs {
		ends = append(ends, int64(pair[0]), int64(pair[1]))
	}
	return ndarray.Of(name, ends, append(axes, 2)...)
}

// IDs returns the ids of the results in an array of the given shape. Its type is the first of int64, uint64, float64
// and str that holds every one.
func IDs(results []mrf.Result, shape ...int) ndarray.Array {
	if ids, ok := numericIDs(results, func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }); ok {
		return ndarray.Of("id", ids, shape...)
	}
	if ids, ok := numericIDs(results, func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) }); ok {
		return ndarray.Of("id", ids, shape...)
	}
	if ids, ok := numericIDs(results, parseExactFloat); ok {
		return ndarray.Of("id", ids, shape...)
	}
	return ndarray.Of("id", collect(results, func(r mrf.Result) string { return r.ID }), shape...)
}

func numericIDs[T ndarray.Entry](results []mrf.Result, parse func(string) (T, error)) (ids []T, all bool) {
	for k := range results {
		id, err := parse(results[k].ID)
		if err != nil || !results[k].NumericID {
			return nil, false
		}
		ids = append(ids, id)
	}
	return ids, true
}

// parseExactFloat refuses a number so large that a float64 may not tell it from its neighbours.
func parseExactFloat(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if math.Abs(x) >= 1<<53 {
		err = strconv.ErrRange
	}
	return x, err
}
