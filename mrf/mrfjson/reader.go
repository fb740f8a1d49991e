// Package mrfjson reads and writes problems and results as JSON.
//
// A stream holds any number of problems: one a line, pretty-printed one after another, or in one array. It may be
// compressed with gzip. A fault in one problem does not keep the others from being read.
package mrfjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// Limits on the text of one problem.
const (
	maxProblemBytes = 16 << 30
	// maxElementBytes bounds one element of a list or of "tables", such as a single table or factor.
	maxElementBytes = 128 << 20
	maxNesting      = 64
)

// Error is a fault in a stream.
type Error struct {
	File string
	// Line counts from 1. It is 0 for a fault of the whole stream.
	Line int
	// Field is a path such as "pairs[3].j", or empty.
	Field string
	Cause string
	// ID and NumericID are those of the problem, if they could be read.
	ID        string
	NumericID bool

	stream error
}

// Unwrap returns the error that ended the reading of the stream, if that is the fault.
func (e *Error) Unwrap() error { return e.stream }

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprintf(": line %d", e.Line)
	}
	if e.Field != "" {
		place += ": " + e.Field
	}
	return place + ": " + e.Cause
}

// Reader reads problems from a stream, holding the text of a few megabytes at a time.
type Reader struct {
	name  string
	split splitter
	ended bool
}

// NewReader returns a reader of r, whose errors call the stream name.
func NewReader(r io.Reader, name string) *Reader {
	return &Reader{name: name, split: splitter{source: files.NewText(r), line: 1, pieceSize: pieceSize, maxPiece: maxElementBytes}}
}

// Next returns the next problem, which is valid, or io.EOF after the last. Any other error is an *Error, after which
// Next may be called again for the problems that remain.
func (r *Reader) Next() (*mrf.Problem, error) {
	record, err := r.NextRecord()
	if err != nil {
		return nil, err
	}
	return record.Decode()
}

// NextRecord finds the next problem and leaves decoding it to the record, so that many can be decoded at once.
// It returns io.EOF after the last, and an *Error, once, if the rest of the stream cannot be read.
func (r *Reader) NextRecord() (*Record, error) {
	if r.ended {
		return nil, io.EOF
	}
	record, err := r.read()
	if err == nil && r.split.cutOff && !r.split.inArray { // More problems may be missing, so it is the stream's fault.
		r.ended = true
		_, err = record.Decode()
		return nil, err
	}
	if err == nil {
		return record, nil
	}
	r.ended = true
	if errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	return nil, &Error{File: r.name, Line: r.split.line, Cause: files.Cause(err).Error(), stream: err}
}

func (r *Reader) read() (*Record, error) {
	first, err := r.split.first()
	if err != nil {
		return nil, err
	}
	if first.more {
		return r.readLarge(first)
	}
	first.text = bytes.Clone(first.text)
	return &Record{file: r.name, whole: first, size: len(first.text), digest: xxhash.Sum64(first.text)}, nil
}
