// Package mrfopt finds the labels and the degree-bounded graph of least cost in a Markov random field.
//
// Describe the problem with package mrf and call Solve. Package infer lists the methods and their settings.
package mrfopt

import (
	"context"

	"mrfopt/infer"
	"mrfopt/mrf"
)

// Version is the release. The command and its reports state it, and the Python package has the same.
const Version = "0.3.0"

// Solve is infer.Solve: it validates p, and returns the best answer and bound that the method reaches.
func Solve(ctx context.Context, p *mrf.Problem, settings infer.Settings) (mrf.Result, error) {
	return infer.Solve(ctx, p, settings)
}
