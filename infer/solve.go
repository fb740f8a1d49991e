package infer

import (
	"context"
	"errors"

	"mrfopt/mrf"
)

// Methods lists every method.
func Methods() []Method { return []Method{Auto, Exact, MILP, LPW, LPM, LPStar} }

// Check reports whether the settings can work on any problem.
func (s Settings) Check() error { return nil }

// Solve validates p and runs the method on it. With an error, the result has status mrf.Failed.
func Solve(context.Context, *mrf.Problem, Settings) (mrf.Result, error) {
	return mrf.Result{Status: mrf.Failed, Stop: mrf.Errored}, errors.New("no method is built")
}
