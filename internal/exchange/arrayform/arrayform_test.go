package arrayform_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func floats(name string, shape []int, values ...float64) ndarray.Array {
	if values == nil {
		values = make([]float64, ndarray.Len(shape))
	}
	return ndarray.Of(name, values, shape...)
}

func problemOf(k int, arrays ...ndarray.Array) (*mrf.Problem, error) {
	set, err := arrayform.New(arrays)
	if err != nil {
		return nil, err
	}
	return set.Problem(k, "")
}

func TestEncodingKeepsTheEnergyOfEveryAnswer(t *testing.T) {
	compared := 0
	for seed := range uint64(500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: true, Ports: seed%2 == 0})
		arrays, err := arrayform.Encode(p)
		if err != nil {
			t.Fatal(err)
		}
		again, err := problemOf(0, arrays...)
		if err != nil {
			t.Fatalf("%s: %v", p.ID, err)
		}
		for draw := range uint64(5) {
			answer, found := mrftest.Answer(draw, p)
			want, _ := p.Energy(answer)
			if got, err := again.Energy(answer); found && (err != nil || got != want) {
				t.Fatalf("%s: %v costs %v, and after encoding %v, with the error %v", p.ID, answer, want, got, err)
			}
			if found {
				compared++
			}
		}
	}
	if compared < 500 {
		t.Errorf("only %d answers were compared", compared)
	}
}

func TestEachLayoutGivesItsPairs(t *testing.T) {
	three, table, degree := floats("unary", []int{3, 1}), floats("table", []int{1, 1}, -1), floats("max_degree", nil, 1)
	type pair struct {
		i, j  int
		cost  float64
		fixed bool
	}
	for name, c := range map[string]struct {
		arrays []ndarray.Array
		index  int
		want   []pair
	}{
		"all pairs": {[]ndarray.Array{three, table, degree}, 0, []pair{{0, 1, -1, false}, {0, 2, -1, false}, {1, 2, -1, false}}},
		"a matrix, with a zero and an inf": {
			[]ndarray.Array{three, table, degree, floats("weights", []int{3, 3}, 9, 0, math.Inf(1), 0, 9, 0, 0, 2, 9)}, 0, []pair{{2, 1, -2, false}},
		},
		"a list with padding": {
			[]ndarray.Array{three, table, degree, floats("pairs", []int{2, 2}, -1, -1, 2, 0), floats("weights", []int{2}, 5, 3)}, 0, []pair{{2, 0, -3, false}},
		},
		"the second of a batch": {
			[]ndarray.Array{floats("unary", []int{2, 3, 1}), table, degree, floats("pairs", []int{2, 1, 2}, 0, 1, 1, 2)}, 1, []pair{{1, 2, -1, false}},
		},
		"a grid": {
			[]ndarray.Array{floats("unary", []int{2, 2, 1}), table, floats("grid", nil, 4), floats("weights_right", []int{2, 1}, 2, 3), floats("weights_down", nil, 4)},
			0, []pair{{0, 1, -2, true}, {0, 2, -4, true}, {1, 3, -4, true}, {2, 3, -3, true}},
		},
	} {
		p, err := problemOf(c.index, c.arrays...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []pair
		for _, e := range p.Pairs {
			got = append(got, pair{e.I, e.J, e.Cost.At(0, 0), e.Fixed})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s gave %v", name, got)
		}
	}
}

func TestAFaultNamesItsArray(t *testing.T) {
	unary, table, degree := floats("unary", []int{3, 2}), floats("table", []int{2, 2}), floats("max_degree", nil, 1)
	for want, arrays := range map[string][]ndarray.Array{
		"there is no array named unary":        {table},
		"max_degree: missing":                  {unary, table},
		"weights: the shape is (2, 2)":         {unary, table, degree, floats("weights", []int{2, 2})},
		"pairs[0]: 3 is not a node":            {unary, table, degree, floats("pairs", []int{1, 2}, 0, 3)},
		"fixed: 0.5":                           {unary, table, floats("fixed", nil, 0.5)},
		"write numpy.moveaxis(unary, 0, -1)":   {unary, floats("table", []int{3, 3}), degree},
		"name it in the array ports":           {unary, table, floats("in_cost", []int{2})},
		"unary: there are two arrays of this ": {unary, floats("UNARY", []int{3, 2})},
	} {
		if _, err := problemOf(0, arrays...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := problemOf(0, unary, floats("weight", nil))
	if unknown, ok := errors.AsType[*arrayform.UnknownError](err); !ok || unknown.Name != "weight" {
		t.Errorf("got %v for a misspelt name", err)
	}
}

func TestAnswersLoseTheirPadding(t *testing.T) {
	labels, edges := floats("labels", []int{2, 3}, 1, 0, 2, 0, 0, -1), floats("edges", []int{2, 1, 2}, 2, 0, -1, -1)
	got, err := arrayform.Answers([]ndarray.Array{labels, edges, floats("chosen", []int{2, 1}, 4, -1)}, false)
	inf := math.Inf(1)
	want := []mrf.Result{
		{Status: mrf.Feasible, Labels: []int{1, 0, 2}, Edges: [][2]int{{2, 0}}, Chosen: []int{4}, Energy: inf, LowerBound: -inf, Gap: inf},
		{Status: mrf.Feasible, Labels: []int{0, 0}, Energy: inf, LowerBound: -inf, Gap: inf},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and the error %v", got, err)
	}
	if _, err := arrayform.Answers([]ndarray.Array{labels, edges, floats("chosen", []int{3})}, false); err == nil {
		t.Error("chosen has no batch axis, and passed")
	}
}
