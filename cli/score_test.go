package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func fileWith(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScoreAcceptsOurOwnResultsInEveryFormat(t *testing.T) {
	for _, name := range []string{"r.jsonl", "r.jsonl.gz", "r.npz"} {
		results := filepath.Join(t.TempDir(), name)
		execute(t, exitOK, "", "solve", frames, "-o", results)
		wantText(t, execute(t, exitOK, "", "score", frames, results).stdout, "two-talkers: valid, energy 0.1\n", "bus-stop: valid, energy 0.3\n")
		wantText(t, execute(t, exitOK, readFile(t, results), "score", frames, "-", "--json").stdout, `{"id":"bus-stop","verdict":"valid","energy":0.`)
		wantText(t, execute(t, exitFailed, "", "score", results, frames).stderr, "it is a result and not a problem")
		wantText(t, execute(t, exitOK, "", "draw", frames, "--id", "bus-stop", "--result", results).stdout, "bus-stop: energy 0.3")
	}
	const model = "../examples/weather.uai"
	solution := filepath.Join(t.TempDir(), "weather.MPE")
	energy := parseResults(t, execute(t, exitOK, "", "solve", model, "--json", "--solution", solution).stdout)[0].Energy
	wantText(t, execute(t, exitOK, "", "score", model, solution).stdout, "valid, energy "+costText(energy))
}

func TestScoreNamesWhatIsWrong(t *testing.T) {
	problem := fileWith(t, "p.json", `{"id":7,"shape":[2,2],"unary":[[0,1],[0,2],[0,4],[0,"inf"]],"max_degree":1,
		"ports":{"end":{"cost":[[0,0],["inf",0]],"weight":[0,0,0,0]}},"tables":{"t":[[8,8],[8,"inf"]]},
		"pairs":[{"i":0,"j":1,"table":"t"},{"i":0,"j":2,"table":"t"},{"i":1,"j":2,"table":"t","ports":["end","end"]}]}`)
	for answer, want := range map[string]string{
		`{"labels":[0,0,0,0]}`: "7: valid, energy 0",
		`{"labels":[[0,1.0],[0,0]],"edges":[[2,1]],"energy":10}`:                       "7: valid, energy 10",
		`{"id":7,"status":"infeasible","labels":null}`:                                 "7: none: the status is infeasible",
		"MPE\n1\n4 0 0 0 1\n-BEGIN-\n1\n4 0 0 0 0\n":                                   "7: valid, energy 0",
		`[{"labels":[0,1,0,0],"edges":[[2.0,1.0]],"lower_bound":-Infinity,"note":{}}]`: "7: valid, energy 10",
		`{"id":8,"labels":[0,0,0,0]}{"id":7,"labels":[0,0,0,0]}`:                       "7: valid",
	} {
		wantText(t, execute(t, exitOK, answer, "score", problem, "-").stdout, want)
	}
	for answer, want := range map[string]string{
		`{"labels":[0,0,0]}`:                           "invalid: 3 labels for 4 nodes",
		`{"labels":[0,0,0,0],"shape":[1,4]}`:           "the labels have the shape (1, 4)",
		`{"labels":[0,0,0,2]}`:                         "node 3 has no label 2",
		`{"labels":[0,0,0,1]}`:                         "forbidden: label 1 at node 3",
		`{"labels":[0,1,1,0],"edges":[[1,2]]}`:         "forbidden: labels 1 and 1 on the pair of nodes 1 and 2",
		`{"labels":[0,1,0,0]}`:                         "forbidden: degree 0 at port end of node 1",
		`{"labels":[0,0,0,0],"edges":[[0,1],[0,2]]}`:   "node 0 has more than 1 edges",
		`{"labels":[0,0,0,0],"edges":[[0,3]]}`:         "not an optional pair",
		`{"labels":[0,0,0,0],"edges":[[0,1,2]]}`:       "edges[0]: expected 2 nodes, found 3",
		`{"labels":[0,0,0,0],"energy":1e-9}`:           "states the energy 1e-09, and has 0",
		`{"labels":[0,0,0,0],"lower_bound":1}`:         "states the lower bound 1",
		`{"labels":["a",0,0,0]}`:                       `labels[0]: expected a whole number, found "a"`,
		`{"labels":[0,0,0,0],"energy":"low"}`:          `line 1: energy: expected a number or "inf"`,
		`{"id":8,"labels":[0,0,0,0]}`:                  "missing: standard input has no result with this id",
		strings.Repeat(`{"labels":[0,0,0,0]}`+"\n", 2): "2 results for 1 problems",
		"MPE\n4 0 0 0\n":                               "cut off",
		"MPE\n3 0 0 0 0\n":                             "more values than the 3 variables",
		readFile(t, frames):                            "it is a problem, not a result",
		"":                                             "standard input: there are no results in it",
	} {
		got := execute(t, exitFailed, answer, "score", problem, "-")
		wantText(t, got.stdout+got.stderr, want)
	}
}

func TestTracksFromGenerateToPicture(t *testing.T) {
	for _, family := range []string{"tracks", "cells"} {
		text := execute(t, exitOK, "", "generate", family, "-n", "6", "--frames", "3").stdout
		problem, archive := fileWith(t, "p.json", text), filepath.Join(t.TempDir(), "p.npz")
		execute(t, exitOK, "", "convert", problem, "-o", archive)
		wantText(t, execute(t, exitOK, "", "convert", archive).stdout, `"ports":["out","in"]`)
		wantText(t, execute(t, exitFailed, "", "convert", problem, "-o", archive+".uai").stderr, "a UAI model has only fixed pairs")
		wantText(t, execute(t, exitUsage, "", "convert", problem, "-o", archive+".gz").stderr, "leave out .gz")
		wantText(t, execute(t, exitUsage, "", "generate", family, "-d", "3").stderr, "does not apply")
		empty := `{"labels":[0,0,0,0,0,0]}`
		wantText(t, execute(t, exitOK, empty, "score", archive, "-").stdout, "valid, energy 0")
		wantText(t, execute(t, exitOK, empty, "draw", archive, "--result", "-").stdout, "energy 0, feasible", "clutter (6)")
	}
	lonePort := `{"unary":[[0]],"ports":{"in":{"cost":[1]}}}`
	wantText(t, execute(t, exitFailed, lonePort, "convert", "-o", filepath.Join(t.TempDir(), "p.uai")).stderr, `the port "in"`)
}
