package worker

import (
	"errors"
	"fmt"
	"slices"

	"mrfopt/batch"
	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// initialNames maps the arrays of an initial answer to their names in a result.
var initialNames = map[string]string{"initial": "labels", "initial_edges": "edges"}

func isInitial(a ndarray.Array) bool { return initialNames[a.Name] != "" }

// withoutInitial returns the arrays that describe the problem.
func withoutInitial(arrays []ndarray.Array) []ndarray.Array {
	if !slices.ContainsFunc(arrays, isInitial) {
		return arrays
	}
	return slices.DeleteFunc(slices.Clone(arrays), isInitial)
}

// startEach gives each problem of the call its initial answer.
func (c *call) startEach(source batch.Source) batch.Source {
	return func(yield func(batch.Item, error) bool) {
		position := 0
		for item, err := range source {
			item.Initial = c.initialAt(position)
			if !yield(item, err) {
				return
			}
			position++
		}
	}
}

// initialAt returns the batch.Item.Initial of the problem at a position. It takes the problem's own answer, or else its
// entry in the call's list of them, or else that among the keywords.
func (c *call) initialAt(position int) func(*mrf.Problem) (*mrf.Result, error) {
	own := c.Problems != nil && slices.ContainsFunc(c.Problems[position], isInitial)
	if !own && c.Starts == nil && !slices.ContainsFunc(c.Groups["keywords"], isInitial) {
		return nil
	}
	return func(*mrf.Problem) (*mrf.Result, error) {
		switch {
		case own:
			return initialAnswer(c.Problems[position])
		case c.Starts == nil:
			return initialAnswer(c.Groups["keywords"])
		case c.count > 0 && len(c.Starts) != c.count:
			return nil, fmt.Errorf("initial: it has %d answers for %d problems; one for all must be a Result or flat labels", len(c.Starts), c.count)
		case position >= len(c.Starts):
			return nil, fmt.Errorf("initial: it has only %d answers", len(c.Starts))
		}
		return initialAnswer(c.Starts[position])
	}
}

// initialAnswer returns the one among the arrays, or nil.
func initialAnswer(arrays []ndarray.Array) (*mrf.Result, error) {
	var own []ndarray.Array
	for _, a := range arrays {
		if isInitial(a) {
			a.Name = initialNames[a.Name]
			own = append(own, a)
		}
	}
	if own == nil {
		return nil, nil
	}
	if len(own) == 1 && own[0].Name == "edges" {
		return nil, errors.New("initial_edges: it needs initial, the labels of the same answer")
	}
	answer, err := arrayform.Answer(own)
	if err != nil {
		return nil, fmt.Errorf("initial: %w", err)
	}
	return &answer, nil
}
