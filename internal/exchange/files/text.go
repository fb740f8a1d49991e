// Package files reads users' text files however they were saved, and writes outputs without losing earlier ones.
// No wait for a file, a stream or a lock outlasts its context by much.
package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A record of gzip input may expand to freeExpansion bytes or MaxExpansion times its compressed size, whichever is more.
const (
	freeExpansion = 32 << 20
	MaxExpansion  = 100
)

// errExpansion reports a compression bomb.
var errExpansion = fmt.Errorf("the gzip data expands more than %d times, to over %d MiB; if it is genuine, unpack it first",
	MaxExpansion, freeExpansion>>20)

const bufferSize = 64 << 10

// Text reads a stream as UTF-8. It unpacks gzip, found by content, and obeys a byte order mark.
type Text struct {
	raw     Counting
	decoded io.Reader
	// produced counts the bytes read since Mark, and marked is the raw count at that time.
	produced, marked int64
	err              error
}

// NewText returns a Text that reads nothing from r until it is itself read.
func NewText(r io.Reader) *Text { return &Text{raw: Counting{r, new(atomic.Int64)}} }

// Mark starts a new record. The limit on expansion applies to each record, since a stream of them, however
// repetitive, is read in constant memory.
func (t *Text) Mark() { t.produced, t.marked = 0, t.raw.Count.Load() }

func (t *Text) Read(p []byte) (int, error) {
	if t.decoded == nil && t.err == nil {
		t.decoded, t.err = decode(t.raw)
	}
	if t.produced > max(freeExpansion, MaxExpansion*(t.raw.Count.Load()-t.marked)) {
		t.err = errExpansion
	}
	n := 0
	if t.err == nil {
		n, t.err = t.decoded.Read(p)
		t.produced += int64(n)
	}
	if errors.Is(t.err, io.ErrUnexpectedEOF) {
		t.err = errors.New("the gzip data is cut off")
	}
	return n, t.err
}

func decode(raw io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(raw, bufferSize)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != "\x1f\x8b" {
		return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
	}
	unpacked, err := gzip.NewReader(buffered)
	return transform.NewReader(unpacked, unicode.BOMOverride(transform.Nop)), err
}

// Counting is a reader that adds the number of bytes read to Count.
type Counting struct {
	io.Reader
	Count *atomic.Int64
}

func (c Counting) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.Count.Add(int64(n))
	return n, err
}
