package batch

import (
	"context"
	"errors"
	"fmt"

	"mrfopt/infer"
	"mrfopt/internal/score"
	"mrfopt/mrf"
)

// Started is an item that may bring its own initial answer, in place of that of Options.Settings.
type Started interface {
	Item
	// Initial returns the answer for the item's problem, of which only the labels and edges count, or nil.
	Initial(p *mrf.Problem) (*mrf.Result, error)
}

// InitialOf returns the initial answer that an item brings for its problem, or nil.
func InitialOf(item Item, p *mrf.Problem) (*mrf.Solution, error) {
	started, ok := item.(Started)
	if !ok {
		return nil, nil
	}
	result, err := started.Initial(p)
	if result == nil || err != nil {
		return nil, err
	}
	solution, err := score.Start(p, *result)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", infer.ErrInitial, err)
	}
	return &solution, nil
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
