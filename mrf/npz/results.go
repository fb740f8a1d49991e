package npz

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// WriteResult writes an archive with an array for each key of a JSON result. labels has the shape (n), or that of the
// grid; edges has (k, 2), and the others are scalars. A missing energy is +inf, and a missing bound is −inf.
func WriteResult(w io.Writer, result *mrf.Result) error {
	return writeResults(w, []mrf.Result{*result}, nil)
}

// WriteResults is WriteResult with a leading batch axis. labels and edges are padded with −1 to the longest.
func WriteResults(w io.Writer, results []mrf.Result) error {
	return writeResults(w, results, []int{len(results)})
}

// ReadResults reads the size bytes of an archive of results, which needs only the array labels. If that stands alone,
// batched says whether its first axis runs over problems. Errors call the file name.
func ReadResults(r io.ReaderAt, size int64, name string, batched bool) (results []mrf.Result, err error) {
	arrays, _, err := load(r, size)
	if err == nil {
		results, err = arrayform.Answers(arrays, batched)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return results, nil
}

func writeResults(w io.Writer, results []mrf.Result, batchAxes []int) error {
	out := newOutput(w)
	ids := arrayform.IDs(results, batchAxes...)
	out.add(ids.Name, ids.Write)
	for _, field := range arrayform.Fields {
		if field.Has != nil && !slices.ContainsFunc(results, func(r mrf.Result) bool { return field.Has(&r) }) {
			continue
		}
		out.add(field.Name, func(w io.Writer) error {
			switch {
			case field.Flag != nil:
				return writeColumn(w, results, batchAxes, field.Flag)
			case field.Text != nil:
				return writeColumn(w, results, batchAxes, field.Text)
			case field.Number != nil:
				return writeColumn(w, results, batchAxes, field.Number)
			}
			return writeStack(w, results, batchAxes, field)
		})
	}
	return out.close()
}

// writeColumn writes the array that has one value for each result.
func writeColumn[T string | float64 | bool](w io.Writer, results []mrf.Result, batchAxes []int, of func(*mrf.Result) T) error {
	values := make([]T, len(results))
	for k := range values {
		values[k] = of(&results[k])
	}
	return new(ndarray.Of("", values, batchAxes...)).Write(w)
}

// writeStack writes the arrays of the results one after another, each padded to the longest: integers with −1, and
// costs with +inf.
func writeStack(w io.Writer, results []mrf.Result, batchAxes []int, field arrayform.Field) error {
	of := field.Array
	empty := of(&mrf.Result{})
	shape, used := empty.Shape, 0
	for k := range results {
		next := of(&results[k]).Shape
		if field.Has != nil && len(next) != len(shape) && ndarray.Len(next) > 0 && used > 0 {
			return fmt.Errorf("%s has %d axes in one result and %d in another; write JSON lines", field.Name, len(shape), len(next))
		}
		shape, used = enclosing(shape, next, field.Has == nil), used+ndarray.Len(next)
	}
	if err := arrayform.CheckPadding(len(results)*ndarray.Len(shape), used); err != nil {
		return fmt.Errorf("the problems differ so much in size that %w; write JSON lines", err)
	}
	dtype, _ := empty.Raw()
	filler := ndarray.Of("", []int64{-1})
	if strings.HasSuffix(dtype, "f8") {
		filler = ndarray.Of("", []float64{math.Inf(1)})
	}
	_, entry := filler.Raw()
	padding := bytes.Repeat(entry, ndarray.Len(shape))
	err := ndarray.WriteHeader(w, dtype, slices.Concat(batchAxes, shape))
	for k := 0; k < len(results) && err == nil; k++ {
		a := of(&results[k])
		_, data := a.Raw()
		padded := slices.Clone(padding)
		embed(padded, shape, data, a.Shape)
		_, err = w.Write(padded)
	}
	return err
}

// embed copies an array into the corner of one that encloses it. Both are raw and in C order.
func embed(outer []byte, outerShape []int, inner []byte, innerShape []int) {
	if len(inner) == 0 || len(outerShape) == 1 || slices.Equal(outerShape[1:], innerShape[1:]) {
		copy(outer, inner)
		return
	}
	outerStep, innerStep := len(outer)/outerShape[0], len(inner)/innerShape[0]
	for k := range innerShape[0] {
		embed(outer[k*outerStep:][:outerStep], outerShape[1:], inner[k*innerStep:][:innerStep], innerShape[1:])
	}
}

// enclosing returns a shape that holds arrays of both shapes. If they differ past their first axis and flatten is set,
// it is flat.
func enclosing(a, b []int, flatten bool) []int {
	switch {
	case !flatten && len(a) == len(b):
	case ndarray.Len(b) == 0:
		return a
	case ndarray.Len(a) == 0:
		return b
	case !slices.Equal(a[1:], b[1:]):
		return []int{max(ndarray.Len(a), ndarray.Len(b))}
	}
	both := make([]int, len(a))
	for axis := range both {
		both[axis] = max(a[axis], b[axis])
	}
	return both
}
