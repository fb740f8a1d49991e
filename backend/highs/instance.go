//go:build cgo && unix

package highs

import (
	"cmp"
	"context"
	"math"
	"time"

	"mrfopt/cgo"
)

// reuseSize is the number of entries, rows and columns up to which an LP's instance is kept for another. Creating
// one takes longer than solving a tiny LP, but a cleared one holds on to its memory.
const reuseSize = 20_000

// idle holds cleared instances that have only ever solved LPs.
var idle = make(chan *instance, 64)

// instance is a HiGHS instance that remembers its options, to set only those that change.
type instance struct {
	*cgo.Highs
	numbers map[string]float64
	texts   map[string]string
	err     error // the first failure
}

func newInstance(reuse bool) *instance {
	if reuse {
		select {
		case in := <-idle:
			return in
		default:
		}
	}
	in := &instance{Highs: cgo.NewHighs(), numbers: map[string]float64{}, texts: map[string]string{}}
	// HiGHS keeps a scheduler for each OS thread, and a run fails if that was made for another count. With one thread
	// everywhere the schedulers are alike and idle between calls, so a goroutine may move freely between OS threads.
	in.setInt("threads", 1)
	return in
}

func (in *instance) release(reuse bool) {
	if reuse && in.err == nil && in.Clear() == nil {
		select {
		case idle <- in:
			return
		default:
		}
	}
	in.Free()
}

// changed records an option's value and reports whether it is new.
func changed[T comparable](options map[string]T, name string, value T) bool {
	if old, ok := options[name]; ok && old == value {
		return false
	}
	options[name] = value
	return true
}

func (in *instance) setInt(name string, value int) {
	if changed(in.numbers, name, float64(value)) {
		in.err = cmp.Or(in.err, in.SetInt(name, value))
	}
}

func (in *instance) setFloat(name string, value float64) {
	if changed(in.numbers, name, value) {
		in.err = cmp.Or(in.err, in.SetFloat(name, value))
	}
}

func (in *instance) setText(name, value string) {
	if changed(in.texts, name, value) {
		in.err = cmp.Or(in.err, in.SetString(name, value))
	}
}

// setDeadline passes on ctx's deadline, for the parts of HiGHS that watch the clock but never call back.
func (in *instance) setDeadline(ctx context.Context) {
	const slack = 5 * time.Millisecond // so that ctx has ended when HiGHS stops
	seconds := math.Inf(1)
	if deadline, ok := ctx.Deadline(); ok {
		seconds = max(0, time.Until(deadline).Seconds()) + slack.Seconds()
	}
	in.setFloat("time_limit", seconds)
}

// iterationLimit returns limit if it is positive, and otherwise the fallback.
func iterationLimit(limit, fallback int) int {
	if limit <= 0 {
		limit = fallback
	}
	return min(limit, math.MaxInt32)
}
