package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
)

const frames = "../examples/frames.jsonl"

type outcome struct {
	code           int
	stdout, stderr string
}

func executeIn(ctx context.Context, stdin io.Reader, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := run(ctx, args, stdin, &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

// execute runs the command in this process, and fails the test unless it exits with the code.
func execute(t *testing.T, code int, stdin string, args ...string) outcome {
	t.Helper()
	got := executeIn(t.Context(), strings.NewReader(stdin), args...)
	if got.code != code {
		t.Fatalf("mrfopt %v exited with %d, want %d:\n%s", args, got.code, code, got.stderr)
	}
	return got
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func parseResults(t *testing.T, text string) (results []mrf.Result) {
	t.Helper()
	reader := mrfjson.NewResultReader(strings.NewReader(text), "results")
	for {
		result, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return results
		}
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestUsageErrors(t *testing.T) {
	for line, want := range map[string]string{
		"slove":                           "solve",
		"solve --methd exact":             "unknown flag",
		"solve --method magic":            "exact",
		"solve --backend magic":           "highs",
		"solve --time-limit -1":           "expected a time",
		"solve --gap nan":                 "expected a fraction",
		"solve --memory-limit lots":       "expected a size",
		"solve --memory-limit 8":          "8GiB",
		"solve --resume --restart -o x":   "restart",
		"solve --jobs -1":                 "--jobs",
		"solve --shard 0/2":               "from 1 to N",
		"solve --resume":                  "needs -o",
		"generate cubic":                  "quadratic",
		"generate --nodes 0":              "0 nodes",
		"generate potts --family crowd":   "once",
		"generate potts --nodes 10000000": "fewer pairs",
	} {
		wantText(t, execute(t, exitUsage, "", strings.Fields(line)...).stderr, want, "--help")
	}
}

func TestHelpVersionAndCompletion(t *testing.T) {
	wantText(t, execute(t, exitOK, "", "--help").stdout, "Exit codes", "solve")
	wantText(t, execute(t, exitOK, "", "--version").stdout, "mrfopt version")
	wantText(t, execute(t, exitOK, "", "__complete", "solve", "--method", "").stdout, "lp-star")
}

func TestBackends(t *testing.T) {
	wantText(t, execute(t, exitOK, "", "backends").stdout, "highs", "LP, MIP, QP")
	wantText(t, execute(t, exitOK, "", "backends", "--json").stdout, `{"name":"lpsolve","found":`, `"solves":["LP","MIP"]`)
}

func TestGenerateCountsSeedsUp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "two.jsonl")
	execute(t, exitOK, "", "generate", "crowd", "--count", "2", "--seed", "7", "-o", path)
	want := execute(t, exitOK, "", "generate", "crowd", "--seed", "7").stdout + execute(t, exitOK, "", "generate", "--family", "crowd", "--seed", "8").stdout
	if got := readFile(t, path); got != want || !strings.HasPrefix(got, `{"id":"crowd-n20-c5-h2-s7"`) {
		t.Errorf("got %.100s", got)
	}
}
