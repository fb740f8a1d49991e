package metrics_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"mrfopt/learn/metrics"
)

func TestLabels(t *testing.T) {
	c := metrics.NewConfusion([]string{"a", "b", "unused"}, strings.ToLower)
	if c.Labels() != nil {
		t.Error("an empty count has scores")
	}
	for _, pair := range [][2]string{{"a", "a"}, {"a", "a"}, {"a", "b"}, {"b", "b"}, {"new", "a"}} {
		c.Add(pair[0], pair[1])
	}
	got := c.Labels()
	precision, recall := (2.0/3+0.5+0)/3, (2.0/3+1+0)/3
	if want := [][]int{{2, 1, 0, 0}, {0, 1, 0, 0}, {0, 0, 0, 0}, {1, 0, 0, 0}}; !reflect.DeepEqual(got.Confusion, want) {
		t.Errorf("the matrix is %v", got.Confusion)
	}
	for _, values := range [][2]float64{
		{got.Accuracy, 0.6}, {got.Precision, precision}, {got.Recall, recall},
		{got.F1, 2 * precision * recall / (precision + recall)}, {got.Classes[1].F1, 2.0 / 3},
	} {
		if math.Abs(values[0]-values[1]) > 1e-12 {
			t.Errorf("got %v, want %v in %+v", values[0], values[1], got)
		}
	}
}

func TestGraphs(t *testing.T) {
	var g metrics.Graphs
	// A path finds the triangle, one couple gains a stranger, and another is missed.
	g.Add(8, [][2]int{{0, 1}, {0, 2}, {1, 2}, {3, 4}, {6, 7}}, [][2]int{{2, 1}, {0, 1}, {3, 4}, {4, 5}})
	groups, tolerant := metrics.Counts{Predicted: 2, True: 3, Both: 1}, metrics.Counts{Predicted: 2, True: 3, Both: 2}
	if want := (metrics.Graphs{Edges: metrics.Counts{Predicted: 4, True: 5, Both: 3}, Groups: groups, TolerantGroups: tolerant}); g != want {
		t.Errorf("got %+v", g)
	}
}

func TestTolerantGroups(t *testing.T) {
	path := func(first, last int) (edges [][2]int) {
		for i := first; i < last; i++ {
			edges = append(edges, [2]int{i, i + 1})
		}
		return edges
	}
	// The true group is the nodes 0 to size − 1, and the predicted one is first to last.
	for _, c := range []struct{ size, first, last, found int }{
		{2, 0, 2, 1}, {2, 0, 3, 0}, {2, 1, 2, 0}, {1, 0, 1, 0}, {4, 0, 5, 1}, {4, 1, 5, 0},
		{3, 1, 2, 1}, {3, 0, 3, 1}, {3, 1, 3, 1}, {3, 0, 4, 0}, {4, 2, 3, 0}, {5, 2, 4, 0}, {6, 2, 7, 1}, {6, 3, 5, 0},
	} {
		var g metrics.Graphs
		g.Add(9, path(0, c.size-1), path(c.first, c.last))
		if g.TolerantGroups.Both != c.found || g.Groups.Both != 0 {
			t.Errorf("%+v gives %+v", c, g)
		}
	}
}
