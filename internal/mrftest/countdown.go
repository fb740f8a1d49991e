package mrftest

import (
	"context"
	"sync/atomic"
	"testing"
)

// Countdown is a context that ends once it has been asked Left times, so that a test can stop work at a fixed point.
type Countdown struct {
	context.Context
	Left int
}

// Err counts one poll.
func (c *Countdown) Err() error {
	if c.Left--; c.Left < 0 {
		return context.Canceled
	}
	return nil
}

// CancelAfter is a Countdown for concurrent work: it also ends the contexts that are derived from it, whose polls it does not count.
func CancelAfter(tb testing.TB, polls int64) context.Context {
	ctx, cancel := context.WithCancel(tb.Context())
	tb.Cleanup(cancel)
	c := &cancelAfter{Context: ctx, cancel: cancel}
	c.left.Store(polls)
	return c
}

type cancelAfter struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func (c *cancelAfter) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}
