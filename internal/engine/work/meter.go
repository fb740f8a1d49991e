// Package work counts a solver's work, so that its budgets do not depend on the clock.
package work

import (
	"context"

	"mrfopt/internal/base/parallel"
)

// usualInterval is the work between two looks at the context.
const usualInterval = 200_000

// Meter counts work in units of about a nanosecond, and notices the end of a context.
type Meter struct {
	// Spent is the work so far. An inner loop may add to it directly, if Spend is called soon after.
	Spent int64
	// Stopped says that the context has ended, or that the solver has given up.
	Stopped bool

	ctx                context.Context
	interval, nextLook int64
	// joined is the part of Spent that Join has passed on.
	joined int64
}

// NewMeter returns a meter at zero.
func NewMeter(ctx context.Context) Meter {
	return Meter{ctx: ctx, interval: usualInterval, nextLook: usualInterval}
}

// LookAlways makes each Spend look at the context, so that a test can stop a solver anywhere.
func (m *Meter) LookAlways() { m.interval, m.nextLook = 0, 0 }

// Spend adds work, and reports whether the solver may go on.
func (m *Meter) Spend(work int) bool {
	m.Spent += int64(work)
	if m.Spent >= m.nextLook {
		m.look()
	}
	return !m.Stopped
}

// look stays out of line, so that Spend is small enough to inline.
//
//go:noinline
func (m *Meter) look() {
	m.nextLook = m.Spent + m.interval
	m.Stopped = m.Stopped || m.ctx.Err() != nil
}

// Before reports whether the solver may go on and has spent less than limit.
func (m *Meter) Before(limit int64) bool { return m.Spent < limit && !m.Stopped }

// Ended reports whether the context has ended. Unlike the other methods, it may be called from several goroutines.
func (m *Meter) Ended() bool { return m.ctx.Err() != nil }

// Context returns the one that the meter watches.
func (m *Meter) Context() context.Context { return m.ctx }

// Fork returns a meter at zero for a job that may run on another goroutine. Join must follow.
func (m *Meter) Fork() Meter {
	return Meter{ctx: m.ctx, interval: m.interval, nextLook: m.interval, Stopped: m.Stopped}
}

// For calls job for each k below count, on up to workers goroutines and each with a fork of its own, and joins those.
func (m *Meter) For(workers, count int, job func(k int, fork *Meter)) {
	forks := make([]Meter, count)
	parallel.For(workers, count, func(_, k int) {
		fork := m.Fork() // apart from the others, so that no two cores count in one cache line
		fork.look()
		job(k, &fork)
		forks[k] = fork
	})
	for k := range forks {
		m.Join(&forks[k])
	}
}

// Join takes over what a fork has spent since it was last joined, and stops if that has.
func (m *Meter) Join(fork *Meter) {
	m.Stopped = m.Stopped || fork.Stopped
	m.Spend(int(fork.Spent - fork.joined))
	fork.joined = fork.Spent
}
