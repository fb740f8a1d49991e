// Package highs is the backend for HiGHS 1.15 or later, which solves LPs, MIPs and convex QPs.
package highs

import (
	"context"
	"maps"
	"strings"
	"sync"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/locate"
)

var library = locate.Library{
	Title:    "HiGHS",
	Variable: "MRFOPT_HIGHS_LIB",
	Files:    []string{"libhighs.so.1", "libhighs.dylib"},
	Install:  "run scripts/install-solvers.sh, `conda install -c conda-forge highs` or `brew install highs`",
}

var loadOnce = sync.OnceValues(loadLibrary)

// Backend is HiGHS. The zero value is ready to use. Sessions run in parallel, by default on one thread each.
type Backend struct{ tuning *backend.Tuning }

// Name returns "highs".
func (Backend) Name() string { return "highs" }

// Classes returns LP, MIP and QP.
func (Backend) Classes() backend.Class { return backend.LP | backend.MIP | backend.QP }

// Load finds the library, or takes the file that MRFOPT_HIGHS_LIB names.
func (Backend) Load() (backend.Info, error) { return loadOnce() }

// Open starts a session on p.
func (b Backend) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, b.newEngine)
}

// Tune takes HiGHS's own options, other than those for its time limit, gap and log. It loads the library.
func (b Backend) Tune(tuning backend.Tuning) (backend.Backend, error) {
	if _, err := b.Load(); err != nil {
		return nil, err
	}
	tuning.Options = maps.Clone(tuning.Options)
	return Backend{&tuning}, checkOptions(tuning.Options)
}

// isFirstOrder reports whether the options choose pdlp or hipdlp, which watch the clock but never call back.
func isFirstOrder(options map[string]string) bool {
	return strings.HasSuffix(strings.ToLower(options["solver"]), "pdlp")
}

// IgnoresContext makes the backend a driver.Heedless.
func (b Backend) IgnoresContext() bool { return isFirstOrder(b.tuning.Get().Options) }

// Tolerance makes the backend a driver.Tolerant.
func (b Backend) Tolerance() float64 {
	loosest := driver.Loosest(b.tuning.Get().Options, "_tolerance")
	if isFirstOrder(b.tuning.Get().Options) {
		// The first-order methods measure errors against the norm of the whole objective, not entry by entry.
		const defaultTolerance, normOverEntry = 1e-7, 100
		return normOverEntry * max(loosest, defaultTolerance)
	}
	return loosest
}
