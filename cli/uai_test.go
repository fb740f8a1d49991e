package cli

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

// weather is best at labels 0 0, with probability 0.8 × 0.9, and at 1 1, with 0.2 × 0.7, once node 1 is seen to be 1.
const weather = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n\n2 0.8 0.2\n4 0.9 0.1 0.3 0.7\n"

func weatherFiles(t *testing.T) (model string) {
	t.Helper()
	model = filepath.Join(t.TempDir(), "weather.uai")
	for path, text := range map[string]string{model: weather, model + ".evid": "1 1 1\n"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return model
}

func wantProbability(t *testing.T, got outcome, want float64) {
	t.Helper()
	if results := parseResults(t, got.stdout); len(results) != 1 || math.Abs(math.Exp(-results[0].Energy)-want) > 1e-12 {
		t.Errorf("got %s, want the probability %v", got.stdout, want)
	}
}

func TestSolveUAI(t *testing.T) {
	model := weatherFiles(t)
	got := execute(t, exitOK, "", "solve", model, "--json", "--solution", model+".MPE")
	wantProbability(t, got, 0.14)
	wantText(t, got.stderr, "weather.uai.evid: 1 of 2 variables observed")
	if solution, err := os.ReadFile(model + ".MPE"); err != nil || string(solution) != "MPE\n2 1 1\n" {
		t.Errorf("the solution is %q, %v", solution, err)
	}
	wantProbability(t, execute(t, exitOK, "", "solve", model, "--json", "--evidence", "none"), 0.72)
	wantProbability(t, execute(t, exitOK, weather, "solve", "--json", "--evidence", model+".evid"), 0.14)
	wantText(t, execute(t, exitFailed, "", "solve", model, "--evidence", model+".missing").stderr, ".missing: no such file")
	wantText(t, execute(t, exitFailed, weather[:len(weather)-5], "solve").stderr, "line 9: the file is cut off")
	wantText(t, execute(t, exitUsage, "", "solve", model, "--solution", model+".evid").stderr, "is an input")
	wantText(t, execute(t, exitFailed, "", "solve", frames, "--solution", model+".MPE").stderr, "it holds one solution")
}

func TestExportAndBenchTakeEvidence(t *testing.T) {
	model := weatherFiles(t)
	for _, command := range [][]string{{"export", model}, {"bench", model, "-m", "exact"}} {
		wantText(t, execute(t, exitOK, "", command...).stderr, "1 of 2 variables observed")
		if got := execute(t, exitOK, "", append(command, "--evidence", "none")...).stderr; got != "" {
			t.Errorf("%s with no evidence says %s", command[0], got)
		}
	}
}

func TestConvert(t *testing.T) {
	from := weatherFiles(t)
	for _, ending := range []string{".json", ".LG.gz", ".uai"} {
		execute(t, exitOK, "", "convert", from, "-o", from+ending)
		from += ending
		wantProbability(t, execute(t, exitOK, "", "solve", from, "--json"), 0.14)
	}
	wantText(t, execute(t, exitFailed, "", "convert", frames, "-o", from).stderr, "is optional")
	wantText(t, execute(t, exitFailed, `{"unary": [[0, 1e9]]}`, "convert", "-o", from).stderr, "NAME.LG")
	wantText(t, execute(t, exitUsage, "", "convert", frames, "-o", "a.txt").stderr, "must end in")
	wantProbability(t, execute(t, exitOK, "", "solve", from, "--json"), 0.14)
}
