// Package scip is the backend for SCIP 10, which solves MIPs, and LPs through its interface to SoPlex.
package scip

import (
	"context"
	"maps"
	"sync"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/locate"
)

var library = locate.Library{
	Title:    "SCIP",
	Variable: "MRFOPT_SCIP_LIB",
	Files:    []string{"libscip.so", "libscip.dylib"},
	Install:  "run `scripts/install-solvers.sh scip` or `conda install -c conda-forge scip=10`",
}

var loadOnce = sync.OnceValues(loadLibrary)

// Backend is SCIP. The zero value is ready to use. Sessions run in parallel, on one thread each.
type Backend struct{ tuning *backend.Tuning }

// Name returns "scip".
func (Backend) Name() string { return "scip" }

// Classes returns LP and MIP.
func (Backend) Classes() backend.Class { return backend.LP | backend.MIP }

// Load finds the library, or takes the file that MRFOPT_SCIP_LIB names.
func (Backend) Load() (backend.Info, error) { return loadOnce() }

// Open starts a session on p.
func (b Backend) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, b.newEngine)
}

// Tune takes SCIP's own parameters for MIPs, other than those for its time limit and gap. It loads the library.
func (b Backend) Tune(tuning backend.Tuning) (backend.Backend, error) {
	if _, err := b.Load(); err != nil {
		return nil, err
	}
	tuning.Options = maps.Clone(tuning.Options)
	return Backend{&tuning}, checkOptions(tuning.Options)
}

// Tolerance makes the backend a driver.Tolerant.
func (b Backend) Tolerance() float64 { return driver.Loosest(b.tuning.Get().Options, "feastol") }
