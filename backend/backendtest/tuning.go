package backendtest

import (
	"errors"
	"strings"
	"testing"

	"mrfopt/backend"
)

// Tuned returns b with options, each given as NAME=VALUE. It skips or fails the test as Require does.
func Tuned(tb testing.TB, b backend.Tunable, options ...string) backend.Backend {
	tb.Helper()
	Require(tb, b)
	tuning := backend.Tuning{Options: map[string]string{}}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		tuning.Options[name] = value
	}
	tuned, err := b.Tune(tuning)
	must(tb, err)
	return tuned
}

// testTuning checks that a backend with options refuses an unknown one, and logs only the sessions that asked for it.
func testTuning(t *testing.T, b backend.Backend) {
	tunable, ok := b.(backend.Tunable)
	if !ok {
		return
	}
	_, err := tunable.Tune(backend.Tuning{Options: map[string]string{"no_such_option": "1"}})
	if !errors.Is(err, backend.ErrOption) || !strings.Contains(err.Error(), "no_such_option") {
		t.Errorf("an unknown option gave the error %v", err)
	}
	for seed := range 3 {
		var log strings.Builder
		logged, err := tunable.Tune(backend.Tuning{Log: &log})
		must(t, err)
		p := smallProgram(b, seed)
		got, err := optimum(t.Context(), logged, p)
		must(t, err)
		length := log.Len()
		want, err := optimum(t.Context(), b, p)
		if err != nil || !near(got, want) || logged.Name() != b.Name() || length == 0 || log.Len() != length {
			t.Errorf("%v gave %v with the log %q, and without it %v and the error %v", p.Class(), got, &log, want, err)
		}
	}
}
