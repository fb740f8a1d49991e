package batch_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

func contents(t *testing.T, path string) string {
	t.Helper()
	raw, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(files.NewText(strings.NewReader(string(raw))))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// interrupted returns a file to resume, whose run over count problems was cut short after the first 10.
func interrupted(t *testing.T, name string, count int) batch.File {
	t.Helper()
	file := batch.File{Path: filepath.Join(t.TempDir(), name), Signature: "one", Inputs: "abc"}
	put(t, file.Path, "earlier")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var ended atomic.Bool
	options := solver(func(ctx context.Context, id int, _ infer.Settings) {
		if id >= 10 {
			<-ctx.Done()
		}
	})
	options.Progress = func(p batch.Progress) {
		if p.Done == 10 && p.Ended && !ended.Swap(true) {
			cancel()
		}
	}
	if _, err := batch.RunToFile(ctx, source(input(count)), options, file); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestResumeLosesAndRepeatsNothing(t *testing.T) {
	for _, name := range []string{"out.jsonl", "out.jsonl.gz"} {
		file := interrupted(t, name, 50)
		if got := contents(t, file.Path); got != "earlier" {
			t.Fatalf("an unfinished run wrote %s", got)
		}
		put(t, file.Partial(), contents(t, file.Partial())+`{"id":13,"sta`) // as a kill leaves it
		var solved atomic.Int32
		summary, err := batch.RunToFile(t.Context(), source(input(50)), solver(func(context.Context, int, infer.Settings) { solved.Add(1) }), file)
		if err != nil || summary.Resumed != 10 || summary.Tally.Total() != 50 || solved.Load() != 40 {
			t.Fatalf("solved %d: %+v, %v", solved.Load(), summary, err)
		}
		if got := contents(t, file.Path); got != results(t, source(input(50)), solver(nil)) {
			t.Errorf("got\n%s", got)
		}
		if left, _ := os.ReadDir(filepath.Dir(file.Path)); len(left) != 1 {
			t.Errorf("left %v", left)
		}
	}
}

// counted returns options whose solver counts its calls.
func counted(calls *atomic.Int32) batch.Options {
	return solver(func(context.Context, int, infer.Settings) { calls.Add(1) })
}

func wantFiles(t *testing.T, file batch.File, count int) {
	t.Helper()
	if left, _ := os.ReadDir(filepath.Dir(file.Path)); len(left) != count {
		t.Errorf("the folder holds %v", left)
	}
}

func TestAnInterruptedAnswerReplacesNoOutput(t *testing.T) {
	file := interrupted(t, "out", 11)
	if got := contents(t, file.Partial()); contents(t, file.Path) != "earlier" || !strings.Contains(got, `{"id":10,"status":"feasible","stop":"interrupted"`) {
		t.Fatalf("got\n%s", got)
	}
	summary, err := batch.RunToFile(t.Context(), source(input(11)), solver(nil), file)
	if err != nil || summary.Resumed != 10 || contents(t, file.Path) != results(t, source(input(11)), solver(nil)) {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestQuestionsThatWereInterruptedAreAskedAgain(t *testing.T) {
	for name, proved := range map[string]mrf.Result{
		"marginals":    {Status: mrf.Optimal, Stop: mrf.Interrupted, MinMarginals: [][]mrf.Interval{{{Lower: 0, Upper: 1}}}},
		"alternatives": {Status: mrf.Optimal, Stop: mrf.Interrupted, Alternatives: []mrf.Alternative{}},
	} {
		file := batch.File{Path: filepath.Join(t.TempDir(), "out")}
		ctx, cancel := context.WithCancel(t.Context())
		options := batch.Options{Solve: func(context.Context, *mrf.Problem, infer.Settings) (mrf.Result, error) {
			cancel()
			return proved, nil
		}}
		_, interruptedErr := batch.RunToFile(ctx, source(input(1)), options, file)
		summary, err := batch.RunToFile(t.Context(), source(input(1)), options, file)
		if interruptedErr != nil || err != nil || summary.Resumed != 0 {
			t.Errorf("%s: got %+v, %v, %v", name, summary, interruptedErr, err)
		}
	}
}

func TestAnInterruptedAnswerFillsAVacantOutput(t *testing.T) {
	file := batch.File{Path: filepath.Join(t.TempDir(), "out")}
	ctx, cancel := context.WithCancel(t.Context())
	options := solver(func(ctx context.Context, _ int, _ infer.Settings) { <-ctx.Done() })
	options.Progress = func(batch.Progress) { cancel() }
	summary, err := batch.RunToFile(ctx, source(input(1)), options, file)
	if err != nil || summary.SavedIn != file.Path || !strings.Contains(contents(t, file.Path), `"stop":"interrupted"`) {
		t.Errorf("got %+v, %v", summary, err)
	}
	wantFiles(t, file, 1)
}

func TestAnInputThatEndsWithTheContextIsNotWhole(t *testing.T) {
	file := batch.File{Path: filepath.Join(t.TempDir(), "out")}
	ctx, cancel := context.WithCancel(t.Context())
	solved := make(chan struct{})
	options := solver(nil)
	options.Observe = func(*batch.Outcome) { close(solved) }
	summary, err := batch.RunToFile(ctx, func(yield func(batch.Item, error) bool) {
		source(input(1))(yield)
		<-solved
		cancel()
	}, options, file)
	if _, absent := os.Stat(file.Path); err != nil || summary.Complete || summary.SavedIn != file.Partial() || absent == nil {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestARunWithNoAnswerReplacesNoOutput(t *testing.T) {
	for name, items := range map[string]batch.Source{
		"empty": source(""), "faulty": source("{}\n{}"), "shard of a faulty input": batch.Shard(source("{}"), 1, 2),
	} {
		file := batch.File{Path: filepath.Join(t.TempDir(), "out"), MayBeEmpty: name != "empty"}
		put(t, file.Path, "earlier")
		if _, err := batch.RunToFile(t.Context(), items, solver(nil), file); !errors.Is(err, files.ErrKept) || contents(t, file.Path) != "earlier" {
			t.Errorf("%s: got %v", name, err)
		}
		wantFiles(t, file, 1)
	}
}

func TestAnEmptyShardIsAResult(t *testing.T) {
	file := batch.File{Path: filepath.Join(t.TempDir(), "out"), MayBeEmpty: true}
	put(t, file.Path, "earlier")
	if _, err := batch.RunToFile(t.Context(), batch.Shard(source("{}\n"+input(1)), 2, 3), solver(nil), file); err != nil || contents(t, file.Path) != "" {
		t.Errorf("got %v and %q", err, contents(t, file.Path))
	}
}

func TestAnotherRunIsRefusedUntilItRestarts(t *testing.T) {
	file := interrupted(t, "out", 50)
	refused := func(want, text string, options batch.Options, file batch.File) {
		t.Helper()
		before := contents(t, file.Partial()) + contents(t, file.Checkpoint())
		_, err := batch.RunToFile(t.Context(), source(text), options, file)
		if !errors.Is(err, batch.ErrCannotResume) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if contents(t, file.Path) != "earlier" || contents(t, file.Partial())+contents(t, file.Checkpoint()) != before {
			t.Errorf("%s: a file has changed", want)
		}
	}
	same := solver(nil)
	refused("made with one, and this run has two", input(50), same, batch.File{Path: file.Path, Signature: "two"})
	refused("other inputs", input(50), same, batch.File{Path: file.Path, Signature: "one", Inputs: "abd"})
	for _, text := range []string{strings.Replace(input(50), "[[3]]", "[[4]]", 1), strings.Replace(input(50), "[[10]]", "[[11]]", 1), input(5), input(10), ""} {
		refused("does not start with", text, same, file)
	}
	other := solver(nil)
	other.Settings.MemoryLimit = 4<<30 + 1
	refused("memory limit 4294967297", input(50), other, file)
	put(t, file.Partial(), strings.Replace(contents(t, file.Partial()), "optimal", "OPTIMAL", 1))
	refused("has changed", input(50), same, file)
	put(t, file.Checkpoint(), "{")
	refused("damaged", input(50), same, file)

	file.Restart = true
	summary, err := batch.RunToFile(t.Context(), source(input(3)), same, file)
	if err != nil || summary.Resumed != 0 || contents(t, file.Path) != results(t, source(input(3)), same) {
		t.Errorf("got %+v, %v", summary, err)
	}
	wantFiles(t, file, 1)
}

func TestResumeKeepsOnlyAMatchingFinishedRun(t *testing.T) {
	for _, name := range []string{"out.jsonl", "out.jsonl.gz"} {
		path := filepath.Join(t.TempDir(), name)
		run := func(why string, want int32, text string, file batch.File) {
			t.Helper()
			var solved atomic.Int32
			file.Path, file.Preview = path, func() (batch.Source, error) { return source(text), nil }
			summary, err := batch.RunToFile(t.Context(), source(text), counted(&solved), file)
			if err != nil || solved.Load() != want || !summary.Complete || contents(t, path) != results(t, source(text), solver(nil)) {
				t.Errorf("%s, %s: solved %d, want %d: %+v, %v", name, why, solved.Load(), want, summary, err)
			}
		}
		resume := batch.File{Resume: true}
		run("first", 5, input(5), batch.File{})
		run("finished", 0, input(5), resume)
		run("no Resume", 5, input(5), batch.File{})
		run("longer", 6, input(6), resume)
		run("edited", 6, strings.Replace(input(6), "[[5]]", "[[6]]", 1), resume)
		run("shorter", 5, input(5), resume)
		put(t, path, "overwritten in place")
		run("changed output", 5, input(5), resume)
		run("other settings", 5, input(5), batch.File{Resume: true, Signature: "two"})
	}
}

func TestTwoRunsCannotShareAFile(t *testing.T) {
	t.Parallel()
	file := batch.File{Path: filepath.Join(t.TempDir(), "out")}
	_, err := batch.RunToFile(t.Context(), source(input(1)), solver(func(ctx context.Context, _ int, _ infer.Settings) {
		if _, err := batch.RunToFile(ctx, source(input(2)), solver(nil), file); err == nil {
			t.Error("the second run was let in")
		}
	}), file)
	if err != nil || strings.Count(contents(t, file.Path), "\n") != 1 {
		t.Error(err)
	}
}
