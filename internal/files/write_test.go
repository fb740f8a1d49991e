package files_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"mrfopt/internal/files"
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
		if err := files.Write(path, text("first", nil)); err != nil {
			t.Fatal(err)
		}
		err := files.Write(path, text("second", io.ErrShortWrite))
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
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), files.Write(link, text("new", nil))); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(target); read(t, target) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the target has mode %v and holds %q", info.Mode(), read(t, target))
	}
}
