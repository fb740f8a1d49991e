//go:build cgo && unix

package highs

import (
	"cmp"
	"fmt"

	"mrfopt/backend"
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
	options map[string]any
	// given has the user's options, which set leaves alone.
	given map[string]string
	err   error // the first failure
}

func newInstance(reuse bool) *instance {
	if reuse {
		select {
		case in := <-idle:
			return in
		default:
		}
	}
	in := &instance{Highs: cgo.NewHighs(), options: map[string]any{}}
	in.set("threads", 1)
	return in
}

func (in *instance) release(reuse bool) error {
	if reuse && in.Entries+len(in.X)+len(in.Duals) <= reuseSize && in.err == nil && in.Clear() == nil {
		select {
		case idle <- in:
			return nil
		default:
		}
	}
	return in.Close()
}

// tune starts the log, and sets the user's options for good.
func (in *instance) tune(tuning backend.Tuning) {
	in.StartLog(tuning.Log)
	for name, value := range tuning.Options {
		in.set(name, value)
	}
	in.given = tuning.Options
}

// set gives an option a number or a text.
func (in *instance) set(name string, value any) {
	if in.options[name] != value && in.given[name] == "" {
		in.options[name] = value
		in.err = cmp.Or(in.err, in.SetOption(name, fmt.Sprint(value)))
	}
}
