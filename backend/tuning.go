package backend

import (
	"errors"
	"io"
)

// ErrOption is wrapped by the refusal of a solver's option, or of its value.
var ErrOption = errors.New("bad backend option")

// Tuning is what a user may change about a backend.
type Tuning struct {
	// Options are the solver's own, under its own names. They take precedence over the backend's choices.
	Options map[string]string
	// Log, if not nil, receives the solver's own log. Parallel sessions write to it at once, and a solver that
	// overruns its context may still write after Solve has returned.
	Log io.Writer
}

// Tunable is a backend that takes options.
type Tunable interface {
	Backend
	// Tune returns a backend of the same name that uses the tuning, and no earlier one.
	Tune(Tuning) (Backend, error)
}
