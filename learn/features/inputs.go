package features

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"mrfopt/learn"
	"mrfopt/learn/data"
)

// Input is a given feature, which enters the model as (x − Shift) / Scale. A dense feature is standardised, so a missing
// value counts as the mean. A sparse one is only scaled to at most 1, and stays sparse.
type Input struct {
	data.Feature
	// Log says that x is the logarithm of the given probability.
	Log   bool    `json:"log,omitempty"`
	Shift float64 `json:"shift,omitempty"`
	Scale float64 `json:"scale"`
}

// logOf keeps a classifier's near-zero probabilities from swamping the rest.
func logOf(probability float64) float64 { return math.Log(probability + 1e-3) }

func (e *Encoder) fitInputs(set *data.Set, frames []*data.Frame) {
	var nodes, pairs, cliques []learn.Vector
	for _, f := range frames {
		for _, node := range f.Nodes {
			nodes = append(nodes, node.Features)
		}
		for _, pair := range f.Pairs {
			pairs = append(pairs, pair.Features, pair.Reverse)
		}
		for _, clique := range f.Cliques {
			cliques = append(cliques, clique.Features)
		}
	}
	e.Nodes, e.Pairs, e.Cliques = fitInputs(&set.Nodes, nodes), fitInputs(&set.Pairs, pairs), fitInputs(&set.Cliques, cliques)
}

// fitInputs returns the dense features, and the sparse ones that the vectors use.
func fitInputs(names *data.Vocabulary, vectors []learn.Vector) (inputs []Input) {
	probabilities := true
	for _, v := range vectors {
		for k, x := range v.All {
			probabilities = probabilities && (names.Features[k].Kind != data.Score || x >= 0 && x <= 1)
		}
	}
	moments := make([]struct{ count, mean, squares, largest float64 }, len(names.Features))
	for _, v := range vectors {
		for place, k := range v.Index {
			x, m := v.Value[place], &moments[k]
			if probabilities && names.Features[k].Kind == data.Score {
				x = logOf(x)
			}
			m.count++
			step := x - m.mean
			m.mean += step / m.count
			m.squares, m.largest = m.squares+step*(x-m.mean), max(m.largest, math.Abs(x))
		}
	}
	for k, m := range moments {
		input := Input{Feature: names.Features[k], Scale: m.largest}
		if input.Kind != data.Sparse {
			input.Log, input.Shift, input.Scale = probabilities && input.Kind == data.Score, m.mean, 1
			if m.squares > 0 {
				input.Scale = math.Sqrt(m.squares / m.count)
			}
		}
		if input.Scale > 0 {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// binding maps the features of a set to the inputs of an encoder.
type binding struct {
	inputs []Input
	// place is −1 for a sparse feature that training did not see.
	place []int32
}

func bind(what string, inputs []Input, names *data.Vocabulary) (binding, error) {
	b := binding{inputs, slices.Repeat([]int32{-1}, len(names.Features))}
	for k, input := range inputs {
		if index, known := names.Find(input.Name); known {
			b.place[index] = int32(k)
		} else if input.Kind != data.Sparse && len(names.Features) > 0 {
			return b, fmt.Errorf("the data lacks the model's %s feature %s", what, input.Name)
		}
	}
	for index, feature := range names.Features {
		if b.place[index] < 0 && feature.Kind != data.Sparse {
			return b, fmt.Errorf("the model was trained without the %s feature %s", what, feature.Name)
		}
	}
	return b, nil
}

// bindOtherCases lets a category that training did not see stand for the one that differs from it only in letter case,
// if there is just one. A spreadsheet turns "True" into "TRUE".
func (b binding) bindOtherCases(names *data.Vocabulary) {
	byLower := lo.GroupBy(lo.RangeFrom[int32](0, len(b.inputs)), func(k int32) string { return strings.ToLower(b.inputs[k].Name) })
	for index, feature := range names.Features {
		if matches := byLower[strings.ToLower(feature.Name)]; b.place[index] < 0 && len(matches) == 1 {
			b.place[index] = matches[0]
		}
	}
}

// encode appends the scaled features to out, counting from offset.
func (b binding) encode(out *learn.Vector, offset int, given learn.Vector) error {
	for k, index := range given.Index {
		if b.place[index] < 0 {
			continue
		}
		input, x := &b.inputs[b.place[index]], given.Value[k]
		if input.Log {
			if x < 0 || x > 1 {
				return fmt.Errorf("score %s is %g, but the model was trained on probabilities", input.Name, x)
			}
			x = logOf(x)
		}
		out.Add(offset+int(b.place[index]), (x-input.Shift)/input.Scale)
	}
	return nil
}
