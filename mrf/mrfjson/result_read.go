package mrfjson

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"time"

	"mrfopt/internal/files"
	"mrfopt/mrf"
)

// ResultReader reads results from a stream, which is laid out as one of problems is. It ignores keys that it does not
// know. An answer from elsewhere needs only labels, which may be nested lists; its status is then mrf.Feasible.
type ResultReader struct {
	name  string
	split splitter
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
	inf := math.Inf(1)
	d := resultDecoder{result: mrf.Result{Energy: inf, LowerBound: -inf, Gap: inf}}
	if err := d.decode(whole); err != nil {
		line, field, cause := whole.explain(err)
		return mrf.Result{}, &Error{File: r.name, Line: line, Field: field, Cause: cause}
	}
	return d.result, nil
}

// resultDecoder decodes one result.
type resultDecoder struct {
	decoder
	result mrf.Result
	// The min-marginals are written as lower and upper bounds, and become intervals once all are known.
	labelBounds, edgeBounds [2][][]float64
	optionalPairs           [][2]int
}

func (d *resultDecoder) decode(whole piece) error {
	if err := whole.checkObject("a result"); err != nil {
		return err
	}
	d.json = cursor{text: whole.text}
	r := &d.result
	err := d.givenMembers(d.resultMember)
	switch {
	case (err != nil || r.Status == "") && whole.has("unary"):
		return faultf("it is a problem, not a result")
	case err != nil:
		return err
	case r.Status == "" && r.Labels == nil:
		return faultf("it has neither status nor labels, so it is not a result")
	}
	r.Status = cmp.Or(r.Status, mrf.Feasible)
	if r.Status == mrf.Infeasible {
		r.LowerBound = math.Inf(1)
	}
	return d.assembleMarginals()
}

// givenMembers calls member with the key, in lower case, of each member of the next object that is not null.
func (d *resultDecoder) givenMembers(member func(key string) error) error {
	if d.json.peek() != '{' {
		return d.mismatch("an object")
	}
	return d.json.members(func(name []byte) error {
		if d.json.word("null") {
			return nil
		}
		key := string(bytes.ToLower(name))
		return inField(key, member(key))
	})
}

func (d *resultDecoder) resultMember(key string) (err error) {
	r := &d.result
	switch key {
	case "id":
		r.NumericID = d.json.atNumber()
		err = d.word(&r.ID)
	case "status":
		err = d.word((*string)(&r.Status))
	case "stop":
		err = d.word((*string)(&r.Stop))
	case "method":
		err = d.word(&r.Method)
	case "backend":
		err = d.word(&r.Backend)
	case "error":
		err = d.word(&r.Error)
	case "chosen":
		r.Chosen = []int{}
		err = d.integers("a list of pairs' places", new(int), &r.Chosen)
	case "shape":
		err = d.integers("a list of lengths", new(int), &r.Shape)
	case "lower_bound":
		r.LowerBound, err = d.cost()
	case "gap":
		r.Gap, err = d.cost()
	case "seconds":
		var seconds float64
		seconds, err = d.number("a number")
		r.Elapsed = time.Duration(math.Round(seconds * float64(time.Second)))
	case "conflict":
		r.Conflict = new(mrf.Conflict)
		err = d.givenMembers(d.conflictMember)
	case "alternatives":
		r.Alternatives, err = listOf(&d.decoder, "a list of answers", d.alternative)
	case "alternatives_exact":
		r.AlternativesExact, err = d.boolean()
	case "min_marginals":
		d.labelBounds[0], err = d.energyRows()
	case "min_marginals_upper":
		d.labelBounds[1], err = d.energyRows()
	case "edge_marginals":
		d.edgeBounds[0], err = d.energyRows()
	case "edge_marginals_upper":
		d.edgeBounds[1], err = d.energyRows()
	case "optional_pairs":
		d.optionalPairs, err = listOf(&d.decoder, "a list of pairs", d.edge)
	default:
		err = d.answerMember(key, &r.Labels, &r.Edges, &r.Energy)
	}
	return err
}

func (d *resultDecoder) conflictMember(key string) error {
	switch c := d.result.Conflict; key {
	case "nodes":
		return d.integers("a list of nodes", new(int), &c.Nodes)
	case "constraints":
		return d.integers("a list of constraints' places", new(int), &c.Constraints)
	case "reason":
		return d.word(&c.Reason)
	}
	return d.json.skip()
}

// answerMember decodes a member that a result shares with its alternatives, and passes any other.
func (d *resultDecoder) answerMember(key string, labels *[]int, edges *[][2]int, energy *float64) (err error) {
	switch key {
	case "labels":
		*labels = []int{}
		err = d.nestedLabels(labels)
	case "edges":
		*edges, err = listOf(&d.decoder, "a list of edges", d.edge)
	case "energy":
		*energy, err = d.cost()
	default:
		err = d.json.skip()
	}
	return err
}

func (d *resultDecoder) alternative() (a mrf.Alternative, err error) {
	err = d.givenMembers(func(key string) error { return d.answerMember(key, &a.Labels, &a.Edges, &a.Energy) })
	return a, err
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

func (d *resultDecoder) nestedLabels(to *[]int) error {
	return d.list("a list of labels", new(int), func() error {
		if d.json.peek() == '[' {
			return d.nestedLabels(to)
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
	r := &d.result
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
