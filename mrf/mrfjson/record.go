package mrfjson

import (
	"bytes"
	"errors"
	"sync"

	"github.com/klauspost/compress/s2"

	"mrfopt/mrf"
)

// Record is one problem of a stream, not yet checked. It does not depend on its Reader.
type Record struct {
	file   string
	size   int
	digest uint64
	// whole is the text of a small record. Of a large one it has only the first line's number.
	whole piece

	// A large record is decoded as it is read.
	large   bool
	problem *mrf.Problem
	err     error
	kept    []piece // compressed, for finding the line of a fault
}

// Size returns about the number of bytes in the record's text.
func (r *Record) Size() int { return r.size }

// Digest returns a hash of the record's text.
func (r *Record) Digest() uint64 { return r.digest }

var decoders = sync.Pool{New: func() any { return newDecoder() }}

// Decode returns the problem, which is valid, or an *Error.
func (r *Record) Decode() (*mrf.Problem, error) {
	if r.large {
		return r.problem, r.err
	}
	d, _ := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.reset()
	if err := r.feed(d, r.whole); err != nil {
		return nil, err
	}
	return r.finish(d)
}

// feed decodes one piece.
func (r *Record) feed(d *decoder, p piece) error {
	err := d.decode(p)
	if err == nil {
		return nil
	}
	if d.problem.ID == "" {
		d.findID(p.text)
	}
	line, field, cause := p.explain(err)
	return r.fail(d, line, field, cause)
}

// finish builds and validates the problem, once every piece is decoded.
func (r *Record) finish(d *decoder) (*mrf.Problem, error) {
	err := d.assemble()
	if err == nil {
		err = d.problem.Validate()
	}
	if invalid, ok := errors.AsType[*mrf.FieldError](err); ok {
		if invalid.Field == "max_degree" && !d.has("max_degree") && !d.has("ports") {
			invalid.Cause += `. Mark a pair that is always paid with "fixed": true; add max_degree if the solver is to choose the edges`
		}
		return nil, r.fail(d, r.lineOf(invalid.Field), invalid.Field, invalid.Cause)
	}
	return d.problem, err
}

func (r *Record) fail(d *decoder, line int, field, cause string) error {
	return &Error{File: r.file, Line: line, Field: field, Cause: cause, ID: d.problem.ID, NumericID: d.problem.NumericID}
}

// keep stores a piece of a large record, unless it lies wholly on the record's first line.
func (r *Record) keep(p piece) {
	if len(r.kept) > 0 || bytes.IndexByte(p.text, '\n') >= 0 {
		p.text = bytes.Clone(s2.Encode(nil, p.text))
		r.kept = append(r.kept, p)
	}
}

// lineOf returns the line of the field, or of the nearest thing that encloses it.
func (r *Record) lineOf(field string) int {
	line, matched := r.whole.locate(field)
	for _, p := range r.kept {
		p.text, _ = s2.Decode(nil, p.text) // keep encoded it
		l, m := p.locate(field)
		if m > matched {
			line, matched = l, m
		}
	}
	return line
}

// findID reads the ID from text whose decoding stopped before it.
func (d *decoder) findID(text []byte) {
	d.json = cursor{text: text}
	_ = d.json.members(func(key []byte) error { // the text is known to be faulty
		if string(key) == "id" {
			return d.id()
		}
		return d.json.skip()
	})
}
