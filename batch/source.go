package batch

import (
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/cespare/xxhash/v2"

	"mrfopt/internal/engine/memory"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
)

// Item is a problem that may still have to be decoded, which a worker then does.
type Item struct {
	Decode func() (*mrf.Problem, error)
	// Grid, if not nil, decodes the problem as a grid, which is solved in less time and memory, or returns nil if it is none.
	Grid func() (*mrf.Grid, error)
	// Size is about the number of bytes that the item holds. It limits how far ahead a source is read.
	Size int
	// Digest is a hash of the item's content, by which a resumed run knows its input.
	Digest uint64
	// Initial, if not nil, returns an answer for the problem to start from, in place of that of Options.Settings, or nil.
	// Only its labels and edges count.
	Initial func(*mrf.Problem) (*mrf.Result, error)
}

// Source yields the items of a batch. An error takes the place of an item, and does not end the batch.
type Source = iter.Seq2[Item, error]

// digestOf returns the digest of what a source has yielded.
func digestOf(item Item, err error) uint64 {
	if err != nil {
		return xxhash.Sum64String(err.Error())
	}
	return item.Digest
}

// JSON returns the problems of a stream that package mrfjson reads. Errors call the stream name.
func JSON(r io.Reader, name string) Source {
	return func(yield func(Item, error) bool) {
		reader := mrfjson.NewReader(r, name)
		for {
			record, err := reader.NextRecord()
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Item{}, err) // Nothing can be read after it.
			}
			if err != nil || !yield(Item{Decode: record.Decode, Size: record.Size(), Digest: record.Digest()}, nil) {
				return
			}
		}
	}
}

// Decoded returns p as an item. The digest should be a hash of what p was made from; only resuming uses it.
func Decoded(p *mrf.Problem, digest uint64) Item {
	return Item{Decode: func() (*mrf.Problem, error) { return p, nil }, Size: int(memory.OfProblem(p)), Digest: digest}
}

// Shard returns part index of count parts of source, for 0 ≤ index < count: the items at index, index+count, and so
// on. Every part gets the source's errors, since they may hide items of any part. A part with no items also gets an
// error if no item of the source is a problem, so that a wrong input does not pass for a short one.
func Shard(source Source, index, count int) Source {
	return func(yield func(Item, error) bool) {
		position := -1
		var undecoded error
		plausible := false // This part has yielded something, or an item of another part is a problem.
		for item, err := range source {
			if err == nil {
				position++
			}
			if err != nil || position%count == index {
				plausible = true
				if !yield(item, err) {
					return
				}
			} else if !plausible {
				_, err := item.Decode()
				plausible, undecoded = err == nil, cmp.Or(undecoded, err)
			}
		}
		if !plausible && undecoded != nil {
			yield(Item{}, undecoded)
		}
	}
}
