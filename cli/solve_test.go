package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func TestSummaryForPeople(t *testing.T) {
	wantText(t, execute(t, exitOK, "", "solve", frames).stdout,
		"two-talkers: optimal, energy 0.1,", "labels talk talk walk", "edges  0-1", "3 problems in", "3 optimal")
	many := execute(t, exitOK, strings.Repeat(`{"id":"\u001b[2J","unary":[[1]]}`, 25), "solve").stdout
	if wantText(t, many, "and 5 more", "25 optimal"); strings.Contains(many, "\x1b") {
		t.Error("an id reached the terminal unescaped")
	}
}

func TestABadLineSparesTheOthers(t *testing.T) {
	got := execute(t, exitFailed, `{"id":1,"unary":[[2,1]]}
{"id":2,"unary":[[NaN]]}
{"id":"3","unary":[[Infinity]]}`, "solve", "--json", "-", frames)
	wantText(t, got.stderr, "standard input: line 2: unary[0][0]: NaN")
	wantText(t, got.stdout, `{"id":1,"status":"optimal"`, `{"id":2,"status":"error"`, `{"id":"3","status":"infeasible"`)
	if results := parseResults(t, got.stdout); len(results) != 6 || results[3].ID != "two-talkers" {
		t.Errorf("got %+v", results)
	}
}

func TestMissingAndEmptyInputs(t *testing.T) {
	wantText(t, execute(t, exitFailed, "", "solve", "absent.json").stderr, "absent.json: no such file")
	wantText(t, execute(t, exitFailed, "", "solve", ".").stderr, "is a folder")
	wantText(t, execute(t, exitFailed, "\n", "solve").stderr, "no problems")
	wantText(t, execute(t, exitFailed, "", "solve", frames, "-o", "absent/out").stderr, "cannot write absent/out")
}

func TestOutputNeverOverwritesAnInput(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "in.jsonl"), filepath.Join(t.TempDir(), "link")
	execute(t, exitOK, "", "generate", "-o", path)
	before := readFile(t, path)
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	wantText(t, execute(t, exitUsage, "", "solve", path, "-o", link).stderr, "is an input")
	stdin, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stdin.Close() }()
	if got := executeIn(t.Context(), stdin, "solve", "-o", path); got.code != exitUsage || readFile(t, path) != before {
		t.Errorf("got %+v", got)
	}
}

func TestJobsShardsAndFilesGiveTheSameResults(t *testing.T) {
	folder := t.TempDir()
	in, out := filepath.Join(folder, "in.jsonl.gz"), filepath.Join(folder, "out.jsonl.gz")
	execute(t, exitOK, "", "generate", "-n", "6", "--count", "20", "-o", in)
	timeless := func(text string) []mrf.Result {
		results := parseResults(t, text)
		for k := range results {
			results[k].Elapsed = 0
		}
		return results
	}
	want := timeless(execute(t, exitOK, "", "solve", in, "--jobs", "1", "--json").stdout)
	execute(t, exitOK, readFile(t, in), "solve", "--jobs", "4", "-o", out, "--resume")
	if got := timeless(readFile(t, out)); len(got) != 20 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := timeless(execute(t, exitOK, "", "solve", in, "--shard", "3/10", "-o", "-").stdout); !reflect.DeepEqual(got, []mrf.Result{want[2], want[12]}) {
		t.Errorf("the shard is %+v", got)
	}
}

func TestAnInterruptKeepsAnEarlierOutput(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.jsonl")
	execute(t, exitOK, "", "solve", frames, "-o", out)
	before := readFile(t, out)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := executeIn(ctx, nil, "solve", frames, "-o", out); got.code != exitInterrupted || readFile(t, out) != before {
		t.Errorf("got %+v", got)
	}
}

// TestReferenceSets has an independent program score the results, if the reference data lies beside the checkout.
func TestReferenceSets(t *testing.T) {
	shared := mrftest.Shared(t, "") + "/"
	for set, c := range map[string]struct{ timeLimit, column string }{
		"cad-frames": {"60s", "optimum"}, "students-frames": {"60s", "optimum"}, "synthetic": {mrftest.Size("0.02s", "0.3s"), ""},
	} {
		base, out := shared+"reference/"+set, filepath.Join(t.TempDir(), "out.jsonl")
		execute(t, exitOK, "", "solve", base+".jsonl.gz", "--time-limit", c.timeLimit, "-o", out)
		check := exec.CommandContext(t.Context(), shared+"tools/check", base+".jsonl.gz", out, base+".expected.tsv", c.column)
		if report, err := check.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", set, err, report)
		}
	}
}
