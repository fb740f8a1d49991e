package library

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrfopt/backend"
)

func TestLoad(t *testing.T) {
	library := &Library{Name: "test", Title: "Test", Major: 1, Minor: 15, Files: []string{"libmrfopttest.so"}, Install: "ask"}
	data, conda := t.TempDir(), t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	t.Setenv("CONDA_PREFIX", conda)
	first, second := filepath.Join(data, "mrfopt/solvers/lib/libmrfopttest.so"), filepath.Join(conda, "lib/libmrfopttest.so")
	for _, path := range []string{first, second} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ name, variable, usable, path, message string }{
		{"in order", "", first + second, first, ""},
		{"past a refusal", "", second, second, ""},
		{"none usable", "", "", "", "Refused " + first + ": it is version 1.14.0, and 1.15 or a later 1.x is needed"},
		{"named", second, first + second, second, ""},
		{"only the named", second, first, "", "MRFOPT_TEST_LIB names " + second},
	} {
		t.Setenv("MRFOPT_TEST_LIB", c.variable)
		library.Bind = func(path string) ([]int32, error) {
			if !strings.Contains(c.usable, path) {
				return []int32{1, 14, 0}, nil
			}
			return []int32{1, 15, 1}, nil
		}
		info, err := library.load()
		if info.Path != c.path || c.path == "" && (!errors.Is(err, backend.ErrUnavailable) || !strings.Contains(err.Error(), c.message)) {
			t.Errorf("%s: found %q, with the error %v", c.name, info.Path, err)
		}
	}
}
