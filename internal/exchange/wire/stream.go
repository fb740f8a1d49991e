package wire

import (
	"io"
	"sync"
	"time"

	"mrfopt/mrf"
)

// streamPause is the least time between two messages of a stream, so that many quick results share one.
const streamPause = 2 * time.Millisecond

// Stream sends the results of a batch as they are found. It is safe for concurrent use.
type Stream struct {
	out     io.Writer
	added   chan struct{}
	mu      sync.Mutex
	pending Reply
}

// NewStream returns a stream to w, which must be closed before the reply that ends the call.
func NewStream(w io.Writer) *Stream {
	s := &Stream{out: w, added: make(chan struct{}, 1)}
	go func() {
		for range s.added {
			s.flush()
			time.Sleep(streamPause)
		}
	}()
	return s
}

// Add is Reply.Result for the problem at a place of the batch.
func (s *Stream) Add(place int, result *mrf.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending.Result(result)
	s.pending.places = append(s.pending.places, place)
	if len(s.pending.places) == 1 { // The sender has taken the last signal, since it has flushed.
		s.added <- struct{}{}
	}
}

// Close sends what is left.
func (s *Stream) Close() {
	close(s.added)
	s.flush()
}

func (s *Stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending.places != nil {
		_ = s.pending.Send(s.out, nil) // If the client is gone, the reply that ends the call fails too.
		s.pending = Reply{}
	}
}
