package backendtest

import (
	"testing"

	"mrfopt/backend"
	"mrfopt/internal/mrftest"
)

// Require skips the test if b's library is missing. With CI=true in the environment it fails the test instead.
func Require(tb testing.TB, b backend.Backend) {
	tb.Helper()
	_, err := b.Load()
	mrftest.Require(tb, err)
}
