package batch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"mrfopt/infer"
)

// Limits on what a batch holds in memory.
const (
	// The source is read ahead until this many items, or bytes, wait for each worker. It is woken when half are gone,
	// so that many small items cost one switch between goroutines.
	aheadItems = 256
	aheadBytes = 1 << 20
	// heldBytes bounds the finished results that wait for an earlier, slower problem.
	heldBytes = 64 << 20
)

// job is an item on its way through the queue.
type job struct {
	item     Item
	size     int // of the item until it is claimed, and then of the outcome
	position int // in the source, from 0
	cores    int
	progress atomic.Pointer[infer.Progress]
	outcome  Outcome
	done     bool
	next     *job
}

// queue is a list of jobs in input order. The source appends to it and workers claim jobs one at a time, so that no
// job waits behind a slow one in a chunk. The worker that finishes the first job delivers all that are ready.
type queue struct {
	options *Options
	cancel  context.CancelFunc

	mu                  sync.Mutex
	hasRoom, hasWork    sync.Cond
	first, unclaimed    *job // the first undelivered job, and the first that no worker has
	last                *job
	read, claimed, done int
	ahead, held         int // bytes of unclaimed items, and of undelivered outcomes
	ended, closed       bool
	delivering          bool
	err                 error

	sinkMu  sync.Mutex // never taken while mu is held
	sink    Sink
	sinkErr error
	tally   Tally
}

func newQueue(options *Options, sink Sink, cancel context.CancelFunc) *queue {
	q := &queue{options: options, sink: sink, cancel: cancel, tally: Tally{}}
	q.hasRoom.L, q.hasWork.L = &q.mu, &q.mu
	return q
}

// close wakes everyone who waits, for good.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.hasRoom.Broadcast()
	q.hasWork.Broadcast()
}

// fill appends the items of source. What that yields after ctx has ended, or its end, may be due to the interruption.
func (q *queue) fill(ctx context.Context, source Source) {
	for item, err := range source {
		if ctx.Err() != nil || !q.push(item, err) {
			return
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended = ctx.Err() == nil
	q.hasWork.Broadcast()
}

// push appends a job, waits for room for another, and reports whether more are wanted.
func (q *queue) push(item Item, err error) bool {
	j := &job{item: item, size: item.Size, outcome: Outcome{Err: err, digest: digestOf(item, err), fromSource: err != nil}}
	q.mu.Lock()
	defer q.mu.Unlock()
	if errors.Is(err, ErrCannotResume) {
		q.err = err
		q.cancel()
		return false
	}
	if q.first == nil {
		q.first = j
	} else {
		q.last.next = j
	}
	q.last = j
	if q.unclaimed == nil {
		q.unclaimed = j
	}
	j.position = q.read
	q.read++
	q.ahead += j.size
	q.hasWork.Signal()
	for !q.closed && q.readAheadReaches(1) {
		q.hasRoom.Wait()
	}
	return !q.closed
}

// readAheadReaches reports whether the unclaimed jobs reach 1/divisor of the limits on reading ahead.
func (q *queue) readAheadReaches(divisor int) bool {
	return divisor*(q.read-q.claimed) >= aheadItems*q.options.Jobs || divisor*q.ahead >= aheadBytes*q.options.Jobs
}

// nextJob takes back a finished job, if there is one, and returns the next, or nil when the worker should end.
func (q *queue) nextJob(ctx context.Context, finished *job) *job {
	const outcomeBytes = 512
	q.mu.Lock()
	defer q.mu.Unlock()
	if finished != nil {
		finished.done, finished.size = true, outcomeBytes+3*len(finished.outcome.Line)
		q.done++
		q.held += finished.size
		q.deliver()
	}
	for q.unclaimed == nil || q.held > heldBytes {
		if q.closed || q.ended && q.unclaimed == nil {
			return nil
		}
		q.hasWork.Wait()
	}
	if ctx.Err() != nil {
		return nil
	}
	j := q.unclaimed
	q.unclaimed = j.next
	q.claimed++
	q.ahead -= j.size
	if !q.readAheadReaches(2) {
		q.hasRoom.Signal()
	}
	j.cores = max(1, q.options.Jobs/(q.read-q.done))
	return j
}

// deliver passes the finished jobs at the front to the sink. It is called with mu held, and releases it meanwhile.
func (q *queue) deliver() {
	if q.delivering {
		return
	}
	q.delivering = true
	for q.first != nil && q.first.done {
		j := q.first
		q.first, j.next = j.next, nil
		idle := q.first == nil
		q.mu.Unlock()
		q.withSink(func() error { return q.add(&j.outcome, idle) })
		q.mu.Lock()
		if q.held > heldBytes {
			q.hasWork.Broadcast()
		}
		q.held -= j.size
	}
	q.delivering = false
}

func (q *queue) add(outcome *Outcome, flush bool) error {
	q.tally[outcome.Result.Status]++
	if q.options.Observe != nil {
		q.options.Observe(outcome)
	}
	if err := q.sink.Add(outcome); err != nil || !flush {
		return err
	}
	return q.sink.Flush()
}

// withSink calls use unless the sink has failed, and ends the batch if it fails now.
func (q *queue) withSink(use func() error) {
	q.sinkMu.Lock()
	defer q.sinkMu.Unlock()
	if q.sinkErr == nil {
		q.sinkErr = use()
		if q.sinkErr != nil {
			q.cancel()
		}
	}
}

// tick flushes the sink and reports progress.
func (q *queue) tick() {
	q.mu.Lock()
	progress := Progress{Read: q.read, Done: q.done, Resumed: q.options.resumed, Ended: q.ended}
	if q.first != nil {
		progress.Current = q.first.progress.Load()
	}
	q.mu.Unlock()
	q.withSink(func() error {
		err := q.sink.Flush()
		if q.options.Progress != nil {
			q.options.Progress(progress)
		}
		return err
	})
}

// finish is called once the workers have ended.
func (q *queue) finish() (Summary, error) {
	q.withSink(q.sink.Flush)
	q.mu.Lock()
	defer q.mu.Unlock()
	err := errors.Join(q.err, q.sinkErr)
	return Summary{Tally: q.tally, Complete: q.ended && q.first == nil && err == nil}, err
}
