package mrfjson

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/cespare/xxhash/v2"
)

// maxWorkers bounds the pieces that are decoded at once. One splitter keeps no more than this busy.
const maxWorkers = 8

// worker holds a piece of a large record until its turn. Most of such a record is pairs, so the worker meanwhile tries
// the piece as a list of them, on a goroutine of its own.
type worker struct {
	piece   piece
	pairs   *decoder
	decoded chan bool
}

func (w *worker) start(p piece) {
	p.text = append(w.piece.text[:0], p.text...)
	w.piece = p
	if w.pairs == nil {
		w.pairs, w.decoded = newDecoder(), make(chan bool, 1)
	}
	go func() {
		stored := w.pairs.stored // Its free room serves the next piece of the same problem.
		w.pairs.reset()
		w.pairs.stored = stored
		p.key = "pairs"
		w.pairs.key, w.pairs.index = p.key, 0
		w.decoded <- p.inner && w.pairs.decode(p) == nil
	}()
}

// finish adds the worker's piece to d. After a fault it only looks for the id.
func (w *worker) finish(record *Record, d *decoder) {
	asPairs, p := <-w.decoded, w.piece
	if failed, ok := errors.AsType[*Error](record.err); ok {
		if failed.ID == "" && !p.inner { // The id may follow the fault.
			d.findID(p.text)
			failed.ID, failed.NumericID = d.problem.ID, d.problem.NumericID
		}
		return
	}
	p.key, p.index = d.key, d.index
	record.keep(p)
	taken := asPairs && d.key == "pairs" && d.takePairs(w.pairs)
	if !taken {
		record.err = record.feed(d, p)
	}
}

// readLarge decodes a record piece by piece, so that its text is never in memory at once.
func (r *Reader) readLarge(p piece) (*Record, error) {
	record := &Record{file: r.name, whole: piece{line: p.line}, large: true}
	d, digest := newDecoder(), xxhash.New()
	workers := make([]worker, min(2*runtime.GOMAXPROCS(0), maxWorkers))
	started, finished := 0, 0
	for {
		record.size += len(p.text)
		if int64(record.size) > maxProblemBytes {
			return nil, fmt.Errorf("the problem is longer than the limit of %d GiB", maxProblemBytes>>30)
		}
		_, _ = digest.Write(p.text) // a hash never fails
		workers[started%len(workers)].start(p)
		started++
		// The workers drain at the end, and after a piece too large to hold several of.
		drain := !p.more || len(p.text) > 4*pieceSize
		for ; finished < started && (drain || started-finished == len(workers)); finished++ {
			w := &workers[finished%len(workers)]
			w.finish(record, d)
			if drain {
				*w = worker{}
			}
		}
		if !p.more {
			break
		}
		var err error
		p, err = r.split.next()
		if err != nil {
			return nil, err
		}
	}
	record.digest = digest.Sum64()
	if record.err == nil {
		record.problem, record.err = record.finish(d)
	}
	record.kept = nil
	return record, nil
}
