package files_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mrfopt/internal/exchange/files"
)

func text(s string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return errors.Join(err, result)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	got, err := io.ReadAll(files.NewText(file))
	if err = errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	return string(got)
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	for _, name := range []string{"out", "out.gz"} {
		path := filepath.Join(t.TempDir(), name)
		if err := files.Write(t.Context(), path, text("first", nil)); err != nil {
			t.Fatal(err)
		}
		err := files.Write(t.Context(), path, text("second", io.ErrShortWrite))
		left, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, io.ErrShortWrite) || read(t, path) != "first" || len(left) != 1 {
			t.Errorf("%s: error %v, files %v", name, err, left)
		}
		if raw, _ := os.ReadFile(path); (string(raw) == "first") != (name == "out") {
			t.Errorf("%s holds %q", name, raw)
		}
	}
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), files.Write(t.Context(), link, text("new", nil))); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(target); read(t, target) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the target has mode %v and holds %q", info.Mode(), read(t, target))
	}
}

func TestALinkToNothingIsFollowed(t *testing.T) {
	folder := t.TempDir()
	link, target := filepath.Join(folder, "link"), filepath.Join(folder, "target")
	if err := errors.Join(os.Symlink("second", link), os.Symlink("target", filepath.Join(folder, "second"))); err != nil {
		t.Fatal(err)
	}
	if !files.Same(link, target) || files.Same(link, target+"2") {
		t.Error("the link is not the same as its target alone")
	}
	if err := files.Write(t.Context(), link, text("new", nil)); err != nil || read(t, target) != "new" {
		t.Error(err)
	}
}

func TestWhatCannotBeWrittenIsNamed(t *testing.T) {
	folder := t.TempDir()
	guarded, loop := filepath.Join(folder, "guarded"), filepath.Join(folder, "loop")
	if err := errors.Join(os.WriteFile(guarded, []byte("first"), 0o400), os.Symlink(loop, loop)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{guarded: "read-only", loop: "symbolic links", folder: "a folder", folder + "/absent/out": "no such"} {
		err := files.Write(t.Context(), path, text("second", nil))
		if err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if read(t, guarded) != "first" {
		t.Error("a read-only file was replaced")
	}
}

func TestAnInterruptedRunOnlyFillsAVacancy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	interruptedWrite := func() error {
		ctx, cancel := context.WithCancel(t.Context())
		return files.Write(ctx, path, func(w io.Writer) error {
			cancel()
			return text("half", nil)(w)
		})
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	err := interruptedWrite()
	if left, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and the files %v", err, left)
	}
	if err := files.Write(ended, path, text("best so far", nil)); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{files.Write(ended, path, text("worse", nil)), interruptedWrite()} {
		if !errors.Is(err, files.ErrKept) || !errors.Is(err, context.Canceled) || read(t, path) != "best so far" {
			t.Errorf("got %v, and %q", err, read(t, path))
		}
	}
}

func TestTheNextRunRemovesWhatAKillLeft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var during []string
	err := files.Write(t.Context(), path, func(io.Writer) (err error) {
		during, err = filepath.Glob(path + "?*")
		return err
	})
	for _, left := range during {
		err = errors.Join(err, os.WriteFile(left, []byte("left by a kill"), 0o600))
	}
	err = errors.Join(err, files.Write(t.Context(), path, text("new", nil)))
	if left, _ := os.ReadDir(filepath.Dir(path)); err != nil || len(during) == 0 || len(left) != 1 || read(t, path) != "new" {
		t.Errorf("got %v, and the files %v after %v", err, left, during)
	}
}

func TestAClaimWaitsForADyingRunUnlessInterrupted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	dying, err := files.Claim(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := files.Claim(ctx, path); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	time.AfterFunc(20*time.Millisecond, dying.Release)
	if err := files.Write(t.Context(), path, text("new", nil)); err != nil {
		t.Error(err)
	}
}
