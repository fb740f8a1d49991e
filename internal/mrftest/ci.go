package mrftest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// inCI reads the variable while a test runs, since only then does go test make its cached result depend on it.
func inCI() bool { return os.Getenv("CI") == "true" }

// Size returns quick, or full with CI=true in the environment. It is how a test chooses its number or size of cases.
func Size[T any](quick, full T) T {
	if inCI() {
		return full
	}
	return quick
}

// Require skips the test if err says that a library or a program is missing. With CI=true it fails the test instead.
func Require(tb testing.TB, err error) {
	tb.Helper()
	if err != nil && inCI() {
		tb.Fatal(err)
	}
	if err != nil {
		tb.Skip(err)
	}
}

// Shared returns the path of a file in the folder shared beside the checkout, which has public data and reference
// results. If it is not there the test is skipped, and .ci/run lists it.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		tb.Fatal(err)
	}
	path := filepath.Join(filepath.Dir(string(module)), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		tb.Skip("no outside data:", err)
	}
	return path
}
