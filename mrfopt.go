// Package mrfopt finds the labels and the degree-bounded graph of least cost in a Markov random field.
//
// Describe the problem with package mrf and call Solve. Package infer lists the methods and their settings.
package mrfopt

import (
	"context"

	"mrfopt/backend"
	"mrfopt/backend/highs"
	"mrfopt/backend/lpsolve"
	"mrfopt/backend/native"
	"mrfopt/infer"
	"mrfopt/mrf"
)

// Backends returns the built-in backends in order of preference, whether or not their libraries are installed.
func Backends() []backend.Backend {
	return []backend.Backend{native.Backend{}, highs.Backend{}, lpsolve.Backend{}}
}

// Solve is infer.Solve with the built-in backends as the default candidates.
func Solve(ctx context.Context, p *mrf.Problem, settings infer.Settings) (mrf.Result, error) {
	if settings.Candidates == nil {
		settings.Candidates = Backends()
	}
	return infer.Solve(ctx, p, settings)
}
