package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const threeProblems = `{"id":"a","unary":[[1,2]]}
{"id":"b","unary":[[3,2]]}
{"id":"c","unary":[[4,5]]}
`

// unfinished leaves a run on out that has answered the given text and was interrupted while it waited for more.
func unfinished(t *testing.T, out, text string, flags ...string) {
	t.Helper()
	r, w := io.Pipe()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		_, _ = io.WriteString(w, text)
		for ctx.Err() == nil {
			if saved, _ := os.ReadFile(out + ".partial"); len(saved) > 0 {
				cancel()
			}
			time.Sleep(time.Millisecond)
		}
	}()
	got := executeIn(ctx, r, append([]string{"solve", "-o", out}, flags...)...)
	if wantText(t, got.stderr, "the same command continues"); got.code != exitInterrupted {
		t.Fatalf("got %+v", got)
	}
}

func TestAnUnfinishedRunContinuesOrIsRefused(t *testing.T) {
	folder := t.TempDir()
	in, out := writeFile(t, filepath.Join(folder, "in.jsonl"), threeProblems), filepath.Join(folder, "out.jsonl")
	first, _, _ := strings.Cut(threeProblems, "\n")
	for _, flags := range [][]string{{in}, {"-", "--resume", "--jobs", "1", "--time-limit", "1m"}} {
		unfinished(t, out, first)
		saved := readFile(t, out+".partial")
		wantText(t, execute(t, exitFailed, "", "solve", in, "-o", out, "-t", "5").stderr, "time limit 1m0s", "time limit 5s", "--restart")
		wantText(t, execute(t, exitFailed, "", "solve", in, "-o", out, "--shard", "1/2").stderr, "shard 1/2", "--restart")
		wantText(t, execute(t, exitFailed, strings.Replace(threeProblems, "1", "7", 1), "solve", "-o", out).stderr, "--restart")
		wantText(t, execute(t, exitOK, threeProblems, append([]string{"solve", "-o", out}, flags...)...).stderr, "3 problems (1 from an earlier run)")
		if got := readFile(t, out); !strings.HasPrefix(got, saved) || len(parseResults(t, got)) != 3 {
			t.Errorf("got %s", got)
		}
	}
	unfinished(t, out, first, "--shard", "1/2")
	wantText(t, execute(t, exitOK, "", "solve", in, "-o", out, "--restart").stderr, "3 problems in")
}

func TestFilesAreComparedByTheirWholeContent(t *testing.T) {
	folder := t.TempDir()
	model := writeFile(t, filepath.Join(folder, "m.uai"), "MARKOV 1 2 1 1 0 2 0.5 0.4")
	hash := func() string {
		cmd := solveCommand()
		cmd.SetContext(t.Context())
		in, err := findInputs(cmd, []string{frames, model})
		if err != nil {
			t.Fatal(err)
		}
		return in.hash()
	}
	seen := map[string]bool{"": true, hash(): true}
	for _, edit := range [][2]string{{model, "MARKOV 1 2 1 1 0 2 0.5 0.6"}, {model + ".evid", "1 0 0"}, {model + ".evid", "1 0 1"}} {
		writeFile(t, edit[0], edit[1])
		if seen[hash()] {
			t.Errorf("%v goes unnoticed", edit)
		}
		seen[hash()] = true
	}
}

func TestResumeSolvesNoFinishedBatchAgain(t *testing.T) {
	for _, name := range []string{"out.jsonl", "out.npz"} {
		folder := t.TempDir()
		in, out := writeFile(t, filepath.Join(folder, "in.jsonl"), threeProblems), filepath.Join(folder, name)
		execute(t, exitOK, threeProblems, "solve", "-o", out, "--shard", "1/2")
		before := readFile(t, out)
		for _, path := range []string{in, "-"} {
			wantText(t, execute(t, exitOK, threeProblems, "solve", path, "-o", out, "--shard", "1/2", "--resume").stderr, "(2 from an earlier run)")
		}
		if readFile(t, out) != before {
			t.Error("the output has changed")
		}
		other := strings.Replace(threeProblems, "4", "6", 1)
		wantText(t, execute(t, exitOK, other, "solve", "-o", out, "--shard", "1/2", "--resume").stderr, "2 problems in")
		execute(t, exitOK, "", "solve", in, "-o", out, "--shard", "4/4")
	}
}

func TestAFinishedRunStillGivesItsSolution(t *testing.T) {
	folder := t.TempDir()
	out, solution := filepath.Join(folder, "out.json"), filepath.Join(folder, "MPE")
	execute(t, exitOK, `{"unary":[[3,2]]}`, "solve", "-o", out)
	execute(t, exitOK, `{"unary":[[3,2]]}`, "solve", "-o", out, "--resume", "--solution", solution)
	wantText(t, readFile(t, solution), "1 1")
}

// writers lists commands that read problems and write the file whose name follows.
var writers = map[string]string{
	"solve -o": "out.jsonl", "solve --jobs 1 -o": "out.npz", "solve --solution": "out.MPE", "convert -o": "out.json",
	"export -o": "out.mps", "draw -o": "out.svg", "draw --progress": "out.svg",
}

func TestNoCommandLosesAnEarlierOutput(t *testing.T) {
	const problem = `{"unary":[[3,2]]}`
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for command, name := range writers {
		folder := t.TempDir()
		out := writeFile(t, filepath.Join(folder, name), "earlier")
		args := append(strings.Fields(command), out)
		for _, input := range []string{"", "{}", "a,b\n1,2\n"} {
			execute(t, exitFailed, input, args...)
		}
		if got := executeIn(ended, strings.NewReader(problem), args...); got.code != exitInterrupted {
			t.Errorf("%s: got %+v", command, got)
		}
		if err := os.Chmod(out, 0o400); err != nil {
			t.Fatal(err)
		}
		wantText(t, execute(t, exitFailed, problem, args...).stderr, "read-only")
		if left, _ := os.ReadDir(folder); readFile(t, out) != "earlier" || len(left) != 1 {
			t.Errorf("%s left %v, with %q", command, left, readFile(t, out))
		}
	}
}
