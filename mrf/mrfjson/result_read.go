package mrfjson

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"time"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// ResultReader reads results from a stream, which is laid out as one of problems is. It ignores keys that it does not
// know. An answer from elsewhere needs only labels, which may be nested lists; its status is then mrf.Feasible.
type ResultReader struct {
	name    string
	split   splitter
	decoder resultDecoder
}

// NewResultReader returns a reader of r, whose errors call the stream name.
func NewResultReader(r io.Reader, name string) *ResultReader {
	return &ResultReader{name: name, split: splitter{source: files.NewText(r), line: 1, pieceSize: math.MaxInt, maxPiece: maxProblemBytes}}
}

// Each visits the results that remain, until visit returns false.
func (r *ResultReader) Each(visit func(mrf.Result) bool) error {
	for {
		result, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || !visit(result) {
			return err
		}
	}
}

// Next returns the next result, or io.EOF after the last. Any other error is an *Error, after which reading cannot go on.
func (r *ResultReader) Next() (mrf.Result, error) {
	whole, err := r.split.first()
	if errors.Is(err, io.EOF) {
		return mrf.Result{}, io.EOF
	}
	if err != nil {
		return mrf.Result{}, &Error{File: r.name, Line: r.split.line, Cause: files.Cause(err).Error(), stream: err}
	}
	if err := r.decoder.decode(whole); err != nil {
		line, field, cause := whole.explain(err)
		return mrf.Result{}, &Error{File: r.name, Line: line, Field: field, Cause: cause}
	}
	return r.decoder.Result, nil
}

// resultDecoder decodes one result at a time.
type resultDecoder struct {
	decoder
	// targets says where the value of each key goes.
	targets map[string]any
	parsed
}

// parsed is a result as its text has it.
type parsed struct {
	mrf.Result
	seconds float64
	// The min-marginals are written as lower and upper bounds, and become intervals once all are known.
	labelBounds, edgeBounds [2][][]float64
	optionalPairs           [][2]int
}

func (d *resultDecoder) decode(whole piece) error {
	if err := whole.checkObject("a result"); err != nil {
		return err
	}
	inf, r := math.Inf(1), &d.Result
	d.json, d.parsed = cursor{text: whole.text}, parsed{Result: mrf.Result{Energy: inf, LowerBound: -inf, Gap: inf}}
	if d.targets == nil {
		d.targets = map[string]any{
			"id": r, "status": (*string)(&r.Status), "stop": (*string)(&r.Stop), "error": &r.Error, "conflict": &r.Conflict,
			"labels": &r.Labels, "edges": &r.Edges, "chosen": &r.Chosen, "shape": &r.Shape,
			"energy": &r.Energy, "lower_bound": &r.LowerBound, "gap": &r.Gap,
			"method": &r.Method, "backend": &r.Backend, "seconds": &d.seconds,
			"alternatives": &r.Alternatives, "alternatives_exact": &r.AlternativesExact,
			"min_marginals": &d.labelBounds[0], "min_marginals_upper": &d.labelBounds[1],
			"edge_marginals": &d.edgeBounds[0], "edge_marginals_upper": &d.edgeBounds[1], "optional_pairs": &d.optionalPairs,
		}
	}
	switch err := d.members(d.targets); {
	case (err != nil || r.Status == "") && whole.has("unary"):
		return faultf("it is a problem, not a result")
	case err != nil:
		return err
	case r.Status == "" && r.Labels == nil:
		return faultf("it has neither status nor labels, so it is not a result")
	}
	r.Status, r.Elapsed = cmp.Or(r.Status, mrf.Feasible), time.Duration(math.Round(d.seconds*float64(time.Second)))
	if r.Status == mrf.Infeasible {
		r.LowerBound = inf
	}
	return d.assembleMarginals()
}

// members decodes the members of the next object that have a target under their key in lower case, and are not null.
func (d *resultDecoder) members(targets map[string]any) error {
	if d.json.peek() != '{' {
		return d.mismatch("an object")
	}
	return d.json.members(func(name []byte) error {
		if d.json.word("null") {
			return nil
		}
		key := string(bytes.ToLower(name))
		return inField(key, d.into(targets[key]))
	})
}

// into decodes the next value as the type of its target asks.
func (d *resultDecoder) into(target any) (err error) {
	switch to := target.(type) {
	case *mrf.Result:
		to.NumericID = d.json.atNumber()
		err = d.word(&to.ID)
	case *string:
		err = d.word(to)
	case *float64:
		*to, err = d.cost()
	case *bool:
		*to, err = d.boolean()
	case *[]int:
		*to = []int{}
		err = d.nestedIntegers(to)
	case *[][2]int:
		*to, err = listOf(&d.decoder, "a list of edges", d.edge)
	case *[][]float64:
		*to, err = d.energyRows()
	case *[]mrf.Alternative:
		*to, err = listOf(&d.decoder, "a list of answers", func() (a mrf.Alternative, err error) {
			err = d.members(map[string]any{"labels": &a.Labels, "edges": &a.Edges, "energy": &a.Energy})
			return a, err
		})
	case **mrf.Conflict:
		*to = new(mrf.Conflict)
		err = d.members(map[string]any{"nodes": &(*to).Nodes, "constraints": &(*to).Constraints, "reason": &(*to).Reason})
	default:
		err = d.json.skip()
	}
	return err
}

func (d *decoder) word(to *string) error {
	text, err := d.name()
	*to = string(text)
	return err
}

// listOf decodes a list with the given decoder of its elements. An empty list is not nil.
func listOf[T any](d *decoder, wanted string, element func() (T, error)) ([]T, error) {
	elements := []T{}
	err := d.list(wanted, new(int), func() error {
		next, err := element()
		elements = append(elements, next)
		return err
	})
	return elements, err
}

func (d *resultDecoder) nestedIntegers(to *[]int) error {
	return d.list("a list of whole numbers", new(int), func() error {
		if d.json.peek() == '[' {
			return d.nestedIntegers(to)
		}
		label, err := d.integer()
		*to = append(*to, int(label))
		return err
	})
}

func (d *resultDecoder) edge() ([2]int, error) {
	ends := make([]int, 0, 2)
	if err := d.integers("a list of two nodes", new(int), &ends); err != nil {
		return [2]int{}, err
	}
	if len(ends) != 2 {
		return [2]int{}, faultf("expected 2 nodes, found %d", len(ends))
	}
	return [2]int(ends), nil
}

// energyRows decodes lists of energies, in which null stands for +Inf.
func (d *resultDecoder) energyRows() ([][]float64, error) {
	energy := func() (float64, error) {
		if d.json.word("null") {
			return math.Inf(1), nil
		}
		return d.cost()
	}
	return listOf(&d.decoder, "a list of rows", func() ([]float64, error) { return listOf(&d.decoder, "a list of energies", energy) })
}

func (d *resultDecoder) assembleMarginals() error {
	labels, badLabels := asIntervals("min_marginals", d.labelBounds[0], d.labelBounds[1])
	edges, badEdges := asIntervals("edge_marginals", d.edgeBounds[0], d.edgeBounds[1])
	if err := cmp.Or(badLabels, badEdges); err != nil {
		return err
	}
	r := &d.Result
	r.MinMarginals = labels
	if edges != nil {
		r.EdgeMarginals = make([]mrf.EdgeMarginal, len(edges))
	}
	for k, both := range edges {
		if len(both) != 2 || len(edges) != len(d.optionalPairs) {
			return faultf("edge_marginals needs two numbers for each of optional_pairs")
		}
		r.EdgeMarginals[k] = mrf.EdgeMarginal{Edge: d.optionalPairs[k], Without: both[0], With: both[1]}
	}
	return nil
}

// asIntervals joins rows of lower bounds with rows of upper bounds, which are the same if upper is nil.
func asIntervals(key string, lower, upper [][]float64) ([][]mrf.Interval, error) {
	if lower == nil {
		return nil, nil
	}
	if upper == nil {
		upper = lower
	}
	rows := make([][]mrf.Interval, len(lower))
	for i, row := range lower {
		if len(upper) != len(lower) || len(upper[i]) != len(row) {
			return nil, faultf("%s and %[1]s_upper differ in shape", key)
		}
		rows[i] = make([]mrf.Interval, len(row))
		for a := range row {
			rows[i][a] = mrf.Interval{Lower: row[a], Upper: upper[i][a]}
		}
	}
	return rows, nil
}
