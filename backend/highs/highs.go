// Package highs is the backend for HiGHS 1.15 or later, which solves LPs, MIPs and convex QPs.
package highs

import (
	"context"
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

// Backend is HiGHS. The zero value is ready to use. Each session uses one thread, and sessions run in parallel.
type Backend struct{}

// Name returns "highs".
func (Backend) Name() string { return "highs" }

// Classes returns LP, MIP and QP.
func (Backend) Classes() backend.Class { return backend.LP | backend.MIP | backend.QP }

// Load finds the library, or takes the file that MRFOPT_HIGHS_LIB names.
func (Backend) Load() (backend.Info, error) { return loadOnce() }

// Open starts a session on p.
func (b Backend) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, newEngine)
}
