// Package scip is the backend for SCIP 10, which solves MIPs, and LPs through its interface to SoPlex.
package scip

import (
	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/library"
)

// Backend is SCIP. The zero value is ready to use. Sessions run in parallel, on one thread each. Its options are SCIP's
// parameters, and apply to MIPs.
type Backend = library.Backend[scip]

type scip struct{}

func (scip) Library() *library.Library { return description }

var description = &library.Library{
	Name: "scip", Title: "SCIP", Classes: backend.LP | backend.MIP,
	Major:    10, // Other releases number their statuses and events differently.
	Files:    []string{"libscip.so", "libscip.dylib"},
	Install:  "run `scripts/install-solvers.sh scip` or `conda install -c conda-forge scip=10`",
	Leniency: func(options map[string]string) (float64, bool) { return driver.Loosest(options, "feastol"), false },
}
