package mrfjson

import (
	"bytes"
	"math"
	"reflect"
	"strings"
	"testing"

	"mrfopt/mrf"
)

const constrainedHead = `{"max_degree":1,"unary":[[0,1],[0,1],[0]],"pairs":[{"i":0,"j":1,"cost":[[1,1],[1,1]]},{"i":0,"j":2,"cost":[[1],[1]],"fixed":true}],"constraints":`

const constrained = constrainedHead + `[{"labels":[[0,1],[1,1,2.5]],"max":1},{"labels":[],"name":"b","edges":[[1,0,-1]],"min":-1,"max":Infinity}]}`

func TestConstraintsSurviveEveryLayout(t *testing.T) {
	want := []mrf.Constraint{
		{Labels: []mrf.LabelTerm{{Node: 0, Label: 1, Coefficient: 1}, {Node: 1, Label: 1, Coefficient: 2.5}}, Max: new(1.0)},
		{Name: "b", Edges: []mrf.EdgeTerm{{Pair: 0, Coefficient: -1}}, Min: new(-1.0), Max: new(math.Inf(1))},
	}
	rowsAtLineStarts := strings.ReplaceAll(constrained, `{"labels"`, "\n"+`{"labels"`)
	for _, text := range []string{constrained, rowsAtLineStarts} {
		for _, size := range []int{pieceSize, 1} {
			problems, faults := readAll(strings.NewReader(text), size)
			if faults != nil || !reflect.DeepEqual(problems[0].Constraints, want) {
				t.Fatalf("got %v and %v from %s", problems, faults, text)
			}
			again, _ := readAll(bytes.NewReader(written(t, problems[0])), size)
			again[0].Constraints[1].Max = want[1].Max // It is written as no limit.
			if !reflect.DeepEqual(again[0].Constraints, want) {
				t.Errorf("it reads back as %+v", again[0].Constraints)
			}
		}
	}
}

func TestABadConstraintIsNamed(t *testing.T) {
	for row, want := range map[string]string{
		`{"labels":[[3,0]],"max":1,"name":"x"}`: `constraints[1].labels[0]: node 3 is out of range: there are 3 nodes, counted from 0, in the constraint "x"`,
		`{"labels":[[2,1]],"max":1}`:            "constraints[1].labels[0]: node 2 has no label 1",
		`{"labels":[[0]],"max":1}`:              "constraints[1].labels[0]: expected [node, label] and perhaps a coefficient, found 1",
		`{"labels":[0,1],"max":1}`:              "constraints[1].labels[0]: expected [node, label], found 0",
		`{"labels":[[0,0,1e999]],"max":1}`:      "constraints[1].labels[0]: the coefficient +Inf",
		`{"edges":[[0,1],[2,0]],"max":1}`:       "constraints[1].edges[1]: no optional pair joins nodes 2 and 0",
		`{"edges":[[0,1]]}`:                     "constraints[1]: it needs min, max or both",
		`{"edges":[[0,1]],"min":2,"max":1}`:     "constraints[1]: no sum lies between min 2 and max 1",
		`{"max":1}`:                             "constraints[1]: a constraint needs labels, edges or both",
		`{"edge":[],"max":1}`:                   `constraints[1].edge: unknown key; did you mean "edges"?`,
	} {
		_, err := NewReader(strings.NewReader(constrainedHead+`[{"edges":[[0,1]],"min":0},`+"\n "+row+"]}"), "p").Next()
		if err == nil || !strings.HasPrefix(err.Error(), "p: line 2: "+want) {
			t.Errorf("%s gave %v", row, err)
		}
	}
}

func TestAConflictReadsBack(t *testing.T) {
	result := mrf.Result{Status: mrf.Infeasible, Conflict: &mrf.Conflict{Nodes: []int{1, 4}, Constraints: []int{0}, Reason: `a "b"`}}
	got, err := NewResultReader(bytes.NewReader(AppendResult(nil, &result)), "r").Next()
	if err != nil || !reflect.DeepEqual(got.Conflict, result.Conflict) {
		t.Errorf("got %+v and %v", got, err)
	}
}
