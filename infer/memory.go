package infer

import (
	"errors"
	"fmt"

	"mrfopt/internal/engine/memory"
)

// ErrTooLarge is wrapped by the refusal of a solve that would pass Settings.MemoryLimit.
var ErrTooLarge = memory.ErrTooLarge

// fits refuses a method that needs more bytes than the job has left.
func (j *job) fits(need int64) error {
	_, err := memory.Take(j.MemoryLimit, need, "method "+string(j.Method))
	return err
}

// inTermsOf restates a solver's shortage, which is of what was left to it, in terms of the user's limit.
func inTermsOf(limit int64, err error) error {
	if short, ok := errors.AsType[*memory.ShortageError](err); ok {
		return &memory.ShortageError{What: short.What, Need: short.Need + limit - short.Limit, Limit: limit}
	}
	return err
}

// wholeShortage is inTermsOf, with advice.
func (j *job) wholeShortage(err error, limit int64) error {
	err = inTermsOf(limit, err)
	if method, _ := find(j.Method); method.needs != 0 && errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("%w; method %s needs less", err, Auto)
	}
	return err
}
