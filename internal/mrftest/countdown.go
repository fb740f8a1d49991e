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

// CancelAfter returns a Countdown for concurrent work. It also ends the contexts that are derived from it, whose polls it
// does not count.
func CancelAfter(tb testing.TB, polls int64) *Counted {
	c := new(Counted)
	c.Context, c.cancel = context.WithCancel(tb.Context())
	c.left.Store(polls)
	return c
}

// Counted is the context of CancelAfter.
type Counted struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

// Err counts one poll.
func (c *Counted) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

// Late returns the number of polls that have found the context ended.
func (c *Counted) Late() int64 { return max(-c.left.Load(), 0) }
