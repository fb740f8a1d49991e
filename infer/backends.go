package infer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"mrfopt/backend"
	"mrfopt/backend/highs"
	"mrfopt/backend/lpsolve"
	"mrfopt/backend/native"
	"mrfopt/backend/program"
	"mrfopt/backend/scip"
)

var (
	// candidates are the backends from which one is chosen, in order of preference.
	candidates = []backend.Backend{native.Backend{}, highs.Backend{}, scip.Backend{}, lpsolve.Backend{}}
	// onRequest are those that run only when they are named, since they start other programs.
	onRequest = []backend.Backend{program.Cbc, program.Gurobi, program.CPLEX, program.Backend{}}
)

// Backends returns every backend, whether or not it is installed: first the default candidates, in order of preference.
func Backends() []backend.Backend { return slices.Concat(candidates, onRequest) }

// Register adds a backend to Backends, to the values of the option backend, and to the end of the default candidates.
// It must be called before anything else in this package.
func Register(b backend.Backend) error {
	if !regexp.MustCompile(`^[a-z][a-z0-9-]*$`).MatchString(b.Name()) || slices.Contains(backendNames(), b.Name()) {
		return fmt.Errorf("a backend cannot be named %q: it needs a new name, of small letters, digits and hyphens", b.Name())
	}
	candidates = append(candidates, b)
	options[slices.IndexFunc(options, func(o Option) bool { return o.Name == "backend" })].Choices = backendNames()
	return nil
}

// choose returns the backend for programs of the class, loaded and with its options and log.
func (s Settings) choose(class backend.Class) (backend.Backend, error) {
	chosen, err := s.firstAble(class)
	if err == nil && s.tunesBackend() {
		tunable, ok := chosen.(backend.Tunable)
		if !ok {
			return nil, fmt.Errorf("%w: backend %s takes no options and has no log", backend.ErrOption, chosen.Name())
		}
		chosen, err = tunable.Tune(backend.Tuning{Options: s.BackendOptions, Log: s.BackendLog})
	}
	if err == nil {
		_, err = chosen.Load()
	}
	return chosen, err
}

func (s Settings) tunesBackend() bool { return len(s.BackendOptions) > 0 || s.BackendLog != nil }

// firstAble returns the named backend, or else the first candidate that solves the class and loads.
func (s Settings) firstAble(class backend.Class) (backend.Backend, error) {
	var able []string
	var failures []error
	for _, candidate := range s.Candidates {
		if !candidate.Classes().Has(class) {
			continue
		}
		able = append(able, candidate.Name())
		if s.Backend == nil {
			_, err := candidate.Load()
			if err == nil {
				return candidate, nil
			}
			failures = append(failures, err)
		}
	}
	switch {
	case s.Backend == nil:
		return nil, fmt.Errorf("method %s needs a backend that solves %v (method %s needs none): %w",
			s.Method, class, Dual, cmp.Or(errors.Join(failures...), backend.ErrUnavailable))
	case s.Backend.Classes().Has(class):
		return s.Backend, nil
	}
	advice := cmp.Or(english.WordSeries(able, "or"), "another")
	if s.Backend.Classes() == backend.MIP {
		advice = fmt.Sprintf("it with method %s, or use %s", MILP, advice)
	}
	return nil, fmt.Errorf("%w: method %s needs %v, which backend %s does not solve; use %s",
		backend.ErrUnsupported, s.Method, class, s.Backend.Name(), advice)
}
