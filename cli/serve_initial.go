package cli

import (
	"errors"
	"fmt"
	"slices"

	"mrfopt/batch"
	"mrfopt/internal/arrayform"
	"mrfopt/internal/ndarray"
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

// startedItem is a batch.Started: the problem at a position among those of a call.
type startedItem struct {
	batch.Item
	call     *call
	position int
}

// startEach gives each problem of the call its initial answer.
func (c *call) startEach(source batch.Source) batch.Source {
	return func(yield func(batch.Item, error) bool) {
		position := 0
		for item, err := range source {
			if !yield(startedItem{item, c, position}, err) {
				return
			}
			position++
		}
	}
}

// Initial takes the problem's own answer, or else its entry in the call's list of them, or else that among the keywords.
func (s startedItem) Initial(*mrf.Problem) (*mrf.Result, error) {
	c := s.call
	switch {
	case c.Problems != nil && slices.ContainsFunc(c.Problems[s.position], isInitial):
		return initialAnswer(c.Problems[s.position])
	case c.Starts != nil:
		if err := s.checkCount(len(c.Starts)); err != nil {
			return nil, err
		}
		return initialAnswer(c.Starts[s.position])
	}
	return initialAnswer(c.Groups["keywords"])
}

// checkCount refuses a list of answers that has not one for each problem.
func (s startedItem) checkCount(answers int) error {
	switch {
	case s.call.count > 0 && answers != s.call.count:
		return fmt.Errorf("initial: it has %d answers for %d problems; one for all must be a Result or flat labels", answers, s.call.count)
	case s.position >= answers:
		return fmt.Errorf("initial: it has only %d answers", answers)
	}
	return nil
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
