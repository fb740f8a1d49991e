// Package lpsolve is the backend for lp_solve 5.5, which solves LPs and MIPs.
package lpsolve

import (
	"context"
	"maps"
	"sync"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/locate"
)

var library = locate.Library{
	Title:    "lp_solve",
	Variable: "MRFOPT_LPSOLVE_LIB",
	Files:    []string{"liblpsolve55.so", "lp_solve/liblpsolve55.so", "liblpsolve55.dylib"},
	Install:  "run scripts/install-solvers.sh, `apt-get install lp-solve` or `conda install -c conda-forge lp_solve`",
}

// The options are named as lp_solve's functions that set them, without "set_". Its presolve is not among them, since
// that removes rows and columns from under a session.
var (
	modeOptions      = []string{"anti_degen", "basiscrash", "bb_rule", "improve", "maxpivot", "pivoting", "scaling", "simplextype"}
	toleranceOptions = []string{"epsb", "epsd", "epsel", "epsint", "epsperturb", "epspivot"}
)

var loadOnce = sync.OnceValues(loadLibrary)

// Backend is lp_solve. The zero value is ready to use. The library is not re-entrant, so solves take turns.
type Backend struct{ tuning *backend.Tuning }

// Name returns "lpsolve".
func (Backend) Name() string { return "lpsolve" }

// Classes returns LP and MIP.
func (Backend) Classes() backend.Class { return backend.LP | backend.MIP }

// Load finds the library, or takes the file that MRFOPT_LPSOLVE_LIB names.
func (Backend) Load() (backend.Info, error) { return loadOnce() }

// Open starts a session on p.
func (b Backend) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, b.newEngine)
}

// Tune takes lp_solve's modes and tolerances, under the names of the functions that set them: "scaling" or "epsint".
func (Backend) Tune(tuning backend.Tuning) (backend.Backend, error) {
	tuning.Options = maps.Clone(tuning.Options)
	_, err := driver.Numbers("lp_solve", tuning.Options, modeOptions, toleranceOptions)
	return Backend{&tuning}, err
}

// Tolerance makes the backend a driver.Tolerant.
func (b Backend) Tolerance() float64 { return driver.Loosest(b.tuning.Get().Options, "eps") }
