package mrftest

import "context"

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
