package mrfjson

import (
	"math"
	"strings"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// The functions here serve formats that hold the nodes and pairs as arrays, and the ragged lists as JSON.

// ReadList gives p, which has its nodes and pairs, its "factors" or "constraints" from the text of their list.
// It does not validate p. An error is an *mrf.FieldError.
func ReadList(p *mrf.Problem, key, text string) error {
	member := strings.NewReader(`{"` + key + `":` + text + "}")
	split := splitter{source: files.NewText(member), pieceSize: math.MaxInt, maxPiece: maxProblemBytes}
	whole, err := split.first()
	if err != nil {
		return &mrf.FieldError{Field: key, Cause: err.Error()}
	}
	d := newDecoder()
	d.problem = &mrf.Problem{Unary: p.Unary, Pairs: p.Pairs}
	if err := d.decode(whole); err != nil {
		_, field, cause := whole.explain(err)
		return &mrf.FieldError{Field: field, Cause: cause}
	}
	p.Factors, p.Constraints = append(p.Factors, d.problem.Factors...), append(p.Constraints, d.problem.Constraints...)
	return d.assembleLists()
}

// Lists returns the text of the list of a valid problem's factors, and that of its constraints.
func Lists(p *mrf.Problem) (factors, constraints []byte) {
	var first, second encoder
	first.list(len(p.Factors), func(f int) { first.factor(&p.Factors[f]) })
	second.list(len(p.Constraints), func(k int) { second.constraint(p, &p.Constraints[k]) })
	return first.Buf, second.Buf
}
