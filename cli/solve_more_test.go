package cli

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
)

const talkers = `{"id":"a","max_degree":1,"unary":[[0,1],[2,0,"inf"]],"pairs":[{"i":0,"j":1,"cost":[[-3,0,0],[0,-1.5,0]]}]}` + "\n"

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMarginalsAndAlternatives(t *testing.T) {
	flags := []string{"solve", "--marginals", "--edge-marginals", "--best", "3"}
	line := execute(t, exitOK, talkers, append(flags, "--json")...).stdout
	wantText(t, line, `"marginals_exact":true,"min_marginals":[[-1,-0.5],[-1,-0.5,null]],"edge_marginals":[[0,-1]],"optional_pairs":[[0,1]],`+
		`"alternatives_exact":true,"alternatives":[{"labels":[1,1],"edges":[[0,1]],"energy":-0.5},{"labels":[0,1],"edges":[],"energy":0}]}`)
	wantText(t, execute(t, exitOK, talkers, flags...).stdout, "margins of the labels 0.5 0.5", "edges  1\n", "3rd    energy 0, with 1=1")
	wantText(t, execute(t, exitUsage, talkers, "solve", "--best", "2", "-m", "dual").stderr, "--best needs the method auto or exact")
	wantText(t, execute(t, exitUsage, talkers, "solve", "--best", "-2").stderr, "negative")

	result := parseResults(t, line)[0]
	result.MinMarginals[0][1].Upper, result.EdgeMarginals[0].Without.Upper = 7, 8
	bounds := string(mrfjson.AppendResult(nil, &result))
	wantText(t, bounds, `"marginals_exact":false`, `"min_marginals_upper":[[-1,7],[-1,-0.5,null]]`, `"edge_marginals_upper":[[8,-1]]`)
	if again := parseResults(t, bounds)[0]; !reflect.DeepEqual(again, result) {
		t.Errorf("%+v is read back as %+v", result, again)
	}
}

// tied returns a problem in which every labelling is optimal, so that the result shows where it started.
func tied(id string) string { return `{"id":` + id + `,"unary":[[0,0,0],[0,0,0]]}` + "\n" }

func wantLabels(t *testing.T, results []mrf.Result, want ...[]int) {
	t.Helper()
	if !slices.EqualFunc(results, want, func(r mrf.Result, labels []int) bool { return slices.Equal(r.Labels, labels) }) {
		t.Errorf("the results are %+v, and not of the labels %v", results, want)
	}
}

func TestInitialAnswersAreMatchedToTheProblems(t *testing.T) {
	problems := tied(`"a"`) + tied(`"b"`) + tied(`7`)
	got := execute(t, exitOK, problems, "solve", "--json", "--initial", saved(t, `{"id":7,"labels":[2,1]}{"id":"a","labels":[1,2]}`))
	wantLabels(t, parseResults(t, got.stdout), []int{1, 2}, []int{0, 0}, []int{2, 1})
	wantText(t, got.stderr, "no answer for 1 problem")

	byPlace := saved(t, `{"labels":[1,1]}{"labels":[2,2]}{"labels":[3,0]}`)
	got = execute(t, exitOK, problems, "solve", "--json", "--initial", byPlace, "--shard", "2/3")
	wantLabels(t, parseResults(t, got.stdout), []int{2, 2})
	got = execute(t, exitFailed, problems, "solve", "--json", "--initial", byPlace)
	wantLabels(t, parseResults(t, got.stdout), []int{1, 1}, []int{2, 2}, nil)
	wantText(t, got.stderr, "7: the initial answer is invalid: node 0 has no label 3")

	wantText(t, execute(t, exitFailed, talkers, "solve", "--initial", saved(t, `{"labels":[0,0],"edges":[[0,2]]}`)).stderr, "[0 2] is not an optional pair")
	withdrawn := saved(t, `{"labels":[2,1],"edges":[[0,1]]}`)
	wantLabels(t, parseResults(t, execute(t, exitOK, tied("1"), "solve", "--json", "--initial", withdrawn).stdout), []int{2, 1})
	wantText(t, execute(t, exitFailed, talkers, "solve", "--initial", frames).stderr, "it is a problem, not a result")
	wantText(t, execute(t, exitUsage, problems, "solve", "--initial", byPlace, "-o", byPlace).stderr, "is an input")
}

func TestResumeNoticesOtherInitialAnswers(t *testing.T) {
	problems, output := saved(t, tied("1")), filepath.Join(t.TempDir(), "out.jsonl")
	for k, labels := range []string{"[1,1]", "[1,1]", "[2,2]"} {
		got := execute(t, exitOK, "", "solve", problems, "--resume", "-o", output, "--initial", saved(t, `{"labels":`+labels+`}`))
		if wantText(t, readFile(t, output), labels); strings.Contains(got.stderr, "earlier run") != (k == 1) {
			t.Errorf("run %d says %q", k, got.stderr)
		}
	}
}

func TestEachFrameStartsFromTheOneBefore(t *testing.T) {
	video := `{"unary":[[1,1,0],[1,0,1]]}` + tied("2") + `{"unary":[[0,1,"inf"],[0,1,1]]}{"unary":[[1,0]]}` + tied("5")
	got := execute(t, exitOK, video, "solve", "--json", "--initial-previous")
	wantLabels(t, parseResults(t, got.stdout), []int{2, 1}, []int{2, 1}, []int{0, 0}, []int{1}, []int{0, 0})
}

func TestTheSummaryKeepsSmallCostsAndWholeNames(t *testing.T) {
	const problem = `{"labels": ["at rest", "walk"], "unary": [[-1e9, 0], [0.5, 0.25]]}`
	wantText(t, execute(t, exitOK, problem, "solve", "--best", "2").stdout,
		"energy -999999999.75,", `labels "at rest" walk`, `energy -999999999.5, with 1="at rest"`)
}
