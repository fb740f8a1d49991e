package mrfjson

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func TestProblemsReadBack(t *testing.T) {
	problems := []*mrf.Problem{sampleProblem(), {ID: "7", NumericID: true, Unary: [][]float64{}}, generated(t, generate.Potts, 300)}
	for _, family := range generate.AllFamilies() {
		problems = append(problems, generated(t, family, 40))
	}
	for _, p := range problems {
		got, faults := readAll(bytes.NewReader(written(t, p)), pieceSize)
		if faults != nil || !reflect.DeepEqual(got, []*mrf.Problem{p}) {
			t.Errorf("%s does not read back: %v", p.ID, faults)
		}
	}
}

func TestTablesStaySharedAndApart(t *testing.T) {
	p := &mrf.Problem{MaxDegree: []int{1}, Unary: [][]float64{{0}, {0}, {0}, {0}, {0}}}
	one := func(name string, cost float64) *mrf.Table {
		return &mrf.Table{Name: name, Rows: 1, Cols: 1, Cost: []float64{cost}}
	}
	unnamed := one("", 3)
	for k, table := range []*mrf.Table{one("table", 1), one("table", 2), unnamed, unnamed} {
		p.Pairs = append(p.Pairs, mrf.Pair{J: k + 1, Cost: table.Times(1)})
	}
	got, faults := readAll(bytes.NewReader(written(t, p)), pieceSize)
	if faults != nil {
		t.Fatal(faults)
	}
	pairs := got[0].Pairs
	if pairs[0].Cost.At(0, 0) != 1 || pairs[1].Cost.At(0, 0) != 2 || pairs[2].Cost.At(0, 0) != 3 || pairs[2].Cost != pairs[3].Cost {
		t.Errorf("wrong tables in %s", written(t, p))
	}
}

func TestResultsReadBack(t *testing.T) {
	inf := math.Inf(1)
	results := []mrf.Result{
		{
			ID: "7", NumericID: true, Status: mrf.Optimal, Stop: mrf.Converged, Labels: []int{0, 1}, Edges: [][2]int{{1, 0}},
			Energy: -0.2, LowerBound: -0.2, Method: "exact", Backend: "highs", Elapsed: 400 * time.Microsecond,
		},
		{Status: mrf.Feasible, Labels: []int{0, 0}, Edges: [][2]int{{0, 1}}, Chosen: []int{3}},
		{ID: "a\n\"", Status: mrf.Infeasible, Stop: mrf.Converged, Energy: inf, LowerBound: inf, Gap: inf},
		{Status: mrf.Failed, Stop: mrf.Errored, Energy: inf, LowerBound: -inf, Gap: inf, Error: "why"},
	}
	var text []byte
	for k := range results {
		text = AppendResult(text, &results[k])
	}
	const first = `{"id":7,"status":"optimal","stop":"converged","labels":[0,1],"edges":[[1,0]],"energy":-0.2,` +
		`"lower_bound":-0.2,"gap":0,"method":"exact","backend":"highs","seconds":0.0004}` + "\n"
	if !strings.HasPrefix(string(text), first) {
		t.Errorf("got %s", text)
	}
	reader := NewResultReader(bytes.NewReader(text), "out")
	for _, want := range results {
		if got, err := reader.Next(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	if _, err := reader.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end", err)
	}
}

func FuzzResultReader(f *testing.F) {
	f.Add(`[{"id":7,"labels":[[0,1.0]],"edges":[[1,0]],"lower_bound":-Infinity,"alternatives":[{"labels":[1,1],"energy":2}]}]`)
	f.Add(`{"status":"optimal","labels":[0],"min_marginals":[[1,null]],"edge_marginals":[[1,2]],"optional_pairs":[[0,1]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		result, err := NewResultReader(strings.NewReader(text), "in").Next()
		if err != nil || result.Status != mrf.Optimal && result.Status != mrf.Feasible {
			return
		}
		again, err := NewResultReader(bytes.NewReader(AppendResult(nil, &result)), "out").Next()
		if err != nil || !slices.Equal(again.Labels, result.Labels) || !slices.Equal(again.Edges, result.Edges) {
			t.Errorf("%+v is read back as %+v, %v", result, again, err)
		}
	})
}
