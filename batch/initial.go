package batch

import (
	"context"
	"errors"
	"fmt"

	"mrfopt/infer"
	"mrfopt/internal/analysis/score"
	"mrfopt/mrf"
)

// Start returns the initial answer that the item brings for its problem, or nil.
func (item Item) Start(p *mrf.Problem) (*mrf.Solution, error) {
	if item.Initial == nil {
		return nil, nil
	}
	result, err := item.Initial(p)
	if result == nil || err != nil {
		return nil, err
	}
	solution, err := score.Start(p, *result)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", infer.ErrInitial, err)
	}
	return &solution, nil
}

// AsGrid returns the item as a grid, or nil if it is none or may bring an initial answer.
func (item Item) AsGrid() (*mrf.Grid, error) {
	if item.Grid == nil || item.Initial != nil {
		return nil, nil
	}
	return item.Grid()
}

// solveFromPrevious starts from the labels of the last answer, unless p lacks one of them.
func (o *Options) solveFromPrevious(ctx context.Context, p *mrf.Problem, settings infer.Settings) (result mrf.Result, err error) {
	started := settings
	if settings.Initial == nil && len(o.previous) == len(p.Unary) {
		started.Initial = &mrf.Solution{Labels: o.previous}
	}
	result, err = o.Solve(ctx, p, started)
	if errors.Is(err, infer.ErrInitial) && settings.Initial == nil {
		result, err = o.Solve(ctx, p, settings)
	}
	if result.Labels != nil {
		o.previous = result.Labels
	}
	return result, err
}
