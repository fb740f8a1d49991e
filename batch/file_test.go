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
	"mrfopt/internal/files"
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
	file := batch.File{Path: filepath.Join(t.TempDir(), name), Signature: "one", Resume: true}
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

func TestAnInterruptedLastProblemIsWrittenAndCanBeResumed(t *testing.T) {
	file := interrupted(t, "out", 11)
	if got := contents(t, file.Path); !strings.Contains(got, `{"id":10,"status":"feasible","stop":"interrupted"`) {
		t.Fatalf("got\n%s", got)
	}
	summary, err := batch.RunToFile(t.Context(), source(input(11)), solver(nil), file)
	if err != nil || summary.Resumed != 10 || strings.Contains(contents(t, file.Path), "interrupted") {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestResumeRefusesAnotherRun(t *testing.T) {
	file := interrupted(t, "out", 50)
	refused := func(name, text string, file batch.File) {
		_, err := batch.RunToFile(t.Context(), source(text), solver(nil), file)
		if !errors.Is(err, batch.ErrCannotResume) || contents(t, file.Path) != "earlier" || !strings.Contains(contents(t, file.Partial()), `"id":9`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	refused("settings", input(50), batch.File{Path: file.Path, Resume: true, Signature: "two"})
	refused("edited input", strings.Replace(input(50), "[[3]]", "[[4]]", 1), file)
	refused("short input", input(5), file)
	put(t, file.Partial(), strings.Replace(contents(t, file.Partial()), "optimal", "OPTIMAL", 1))
	refused("edited results", input(50), file)
}

func TestTwoRunsCannotShareAFile(t *testing.T) {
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
