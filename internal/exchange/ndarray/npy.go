package ndarray

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"mrfopt/internal/base/pages"
)

// Read reads a .npy stream of at most size bytes. Its header cannot make it allocate more than that.
func Read(r io.Reader, name string, size int) (Array, error) {
	buffered := bufio.NewReader(r)
	header, err := readHeader(buffered)
	if err != nil {
		return Array{}, err
	}
	dtype, shape := strings.Trim(header.Descr.Type, "'"), header.Descr.Shape
	bytes, err := Bytes(dtype, shape)
	if err != nil {
		return Array{}, err
	}
	if bytes > size {
		return Array{}, fmt.Errorf("it is cut off: the shape %s needs %d bytes, and there are %d", ShapeText(shape), bytes, size)
	}
	data := pages.Make[byte](bytes)
	_, err = io.ReadFull(buffered, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Array{}, errors.New("it is cut off")
	}
	if err == nil {
		_, err = io.Copy(io.Discard, buffered) // An archive verifies its checksum at the end.
	}
	return New(name, dtype, shape, header.Descr.Fortran, data), err
}

func readHeader(r *bufio.Reader) (header npy.Header, err error) {
	defer func() { // Package npy panics on some damaged headers.
		if recover() != nil {
			err = errors.New("its header is damaged")
		}
	}()
	start, _ := r.Peek(12)
	if len(start) == 12 && start[6] > 1 && start[10]|start[11] != 0 {
		return header, errors.New("its header is longer than 64 KiB")
	}
	if len(start) == 12 && start[6] == 3 { // Package npy stops at version 2, which differs only in the header's encoding.
		start[6] = 2
	}
	reader, err := npy.NewReader(r)
	if err != nil {
		return header, err
	}
	return reader.Header, nil
}

// WriteHeader starts a .npy stream, whose data follows in C order. Package npy cannot state a shape of its own.
func WriteHeader(w io.Writer, dtype string, shape []int) error {
	const length = 246 // which aligns the data to 64 bytes
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", dtype, ShapeText(shape))
	_, err := fmt.Fprintf(w, "%s\x01\x00%s%-*s\n", npy.Magic, []byte{length, 0}, length-1, header)
	return err
}

// Write writes an array that Of made as a .npy stream.
func (a *Array) Write(w io.Writer) error {
	dtype, data := a.Raw()
	if err := WriteHeader(w, dtype, a.Shape); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}
