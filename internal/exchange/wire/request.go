// Package wire is the protocol between the Python package and its worker process. Each message is a line of JSON that
// describes some arrays, followed by their raw bytes in the same order. A request is
//
//	{"call": "solve", "keywords": [ARRAY, ...], "problems": [[ARRAY, ...], ...], "starts": [[ARRAY, ...], ...]}
//
// where problems and starts are lists of groups of arrays, and any other member but call is one group. An ARRAY is
// [name, dtype, shape, layout, bytes].
// The layout is "C", "F", or "set" for rows in no order. A sparse array is two, with the layouts "positions" and then
// "sparse", or "padded" if its zeros may only fill blocks or diagonals. A reply is
//
//	{"records": [[{name: scalar, ...}, [[name, dtype, shape, offset], ...]], ...], "bytes": total}
//
// or has an "error" in place of the records. With "last", the client is to end the worker. Before the reply, the results
// of a batch come as they are found, in messages of the same form that also list their "places". So do messages
// whose "kind" is "log" or "progress". The client answers each of the latter with the call "more". The call "stop" makes
// the running one end early. Those two get no reply. Both ends come from one build, so the protocol has no version.
package wire

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/exchange/ndarray"
)

// Request is a call with its arrays.
type Request struct {
	Call   string
	Groups map[string][]ndarray.Array
	// Problems, and Starts with an initial answer for each problem, are nil if the request has no such member.
	Problems, Starts [][]ndarray.Array
	// Fault is the first array that was received but is of no use, such as one of complex numbers.
	Fault error
}

// Reader reads requests.
type Reader struct {
	stream   *bufio.Reader
	maxBytes int // of an array

	request   *Request
	positions ndarray.Array // of the sparse array that comes next
}

// NewReader returns a reader of r.
func NewReader(r io.Reader) *Reader {
	return &Reader{stream: bufio.NewReaderSize(r, 64<<10), maxBytes: 64 << 30}
}

// Next returns the next request, or io.EOF after the last. Reading cannot go on after an error.
func (r *Reader) Next() (*Request, error) {
	header, err := r.stream.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	request := &Request{Groups: map[string][]ndarray.Array{}}
	r.request = request
	defer func() { r.request, r.positions = nil, ndarray.Array{} }() // An idle worker holds no arrays.
	err = jx.DecodeBytes(header).Obj(func(d *jx.Decoder, key string) (err error) {
		switch key {
		case "call":
			request.Call, err = d.Str()
		case "problems":
			request.Problems, err = r.groups(d)
		case "starts":
			request.Starts, err = r.groups(d)
		default:
			request.Groups[key], err = r.group(d)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the request is damaged: %w", err)
	}
	return request, nil
}

// description is an ARRAY of the header.
type description struct {
	name, dtype, layout string
	shape               []int
	bytes               int
}

func describe(d *jx.Decoder) (a description, err error) {
	texts, place := [...]*string{0: &a.name, 1: &a.dtype, 3: &a.layout, 4: nil}, 0
	err = d.Arr(func(d *jx.Decoder) (err error) {
		switch {
		case place == len(texts):
			return errors.New("an array has too many properties")
		case texts[place] != nil:
			*texts[place], err = d.Str()
		case place == len(texts)-1:
			a.bytes, err = d.Int()
		default:
			err = d.Arr(func(d *jx.Decoder) error {
				length, err := d.Int()
				a.shape = append(a.shape, length)
				return err
			})
		}
		place++
		return err
	})
	return a, err
}

// groups reads a list of groups, which is not nil even if it is empty.
func (r *Reader) groups(d *jx.Decoder) ([][]ndarray.Array, error) {
	list := [][]ndarray.Array{}
	err := d.Arr(func(d *jx.Decoder) error {
		arrays, err := r.group(d)
		list = append(list, arrays)
		return err
	})
	return list, err
}

// group reads the arrays that a list in the header describes.
func (r *Reader) group(d *jx.Decoder) (arrays []ndarray.Array, err error) {
	err = d.Arr(func(d *jx.Decoder) error {
		described, err := describe(d)
		if err != nil {
			return err
		}
		if described.bytes < 0 || described.bytes > r.maxBytes {
			return fmt.Errorf("%s has %d bytes; the limit is %d", described.name, described.bytes, r.maxBytes)
		}
		data := pages.Make[byte](described.bytes)
		if _, err := io.ReadFull(r.stream, data); err != nil {
			return err
		}
		array, fault := r.build(described, data)
		switch {
		case fault != nil && r.request.Fault == nil:
			r.request.Fault = fmt.Errorf("%s: %w", described.name, fault)
		case described.layout == "positions":
			r.positions = array
		default:
			arrays = append(arrays, array)
		}
		return nil
	})
	return arrays, err
}

func (r *Reader) build(a description, data []byte) (ndarray.Array, error) {
	shape, sparse := a.shape, a.layout == "sparse" || a.layout == "padded"
	if sparse {
		shape = r.positions.Shape
	}
	size, err := ndarray.Bytes(a.dtype, shape)
	if err != nil {
		return ndarray.Array{}, err
	}
	if size != len(data) {
		return ndarray.Array{}, fmt.Errorf("it has %d bytes, and its shape needs %d", len(data), size)
	}
	array := ndarray.New(a.name, a.dtype, shape, a.layout == "F", data)
	array.Unordered, array.Padded = a.layout == "set", a.layout == "padded"
	if sparse {
		return ndarray.Sparse(a.shape, r.positions, array)
	}
	return array, nil
}
