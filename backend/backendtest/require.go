package backendtest

import (
	"os"
	"testing"

	"mrfopt/backend"
)

// Require skips the test if b's library is missing. With CI=true in the environment it fails the test instead.
func Require(tb testing.TB, b backend.Backend) {
	tb.Helper()
	_, err := b.Load()
	if err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		tb.Fatal(err)
	}
	tb.Skip(err)
}
