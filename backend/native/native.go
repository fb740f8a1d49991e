// Package native is a solver of convex QPs in Go, which needs no library.
//
// It is a primal-dual interior-point method. Its sparse factorisation finds the blocks of a program and eliminates each
// apart, which leaves a small dense system for what links them. After a change of costs it starts from the last optimum.
package native

import (
	"context"
	"log"
	"runtime"

	"mrfopt/backend"
	"mrfopt/backend/driver"
)

// Backend is the native solver. The zero value is ready to use. Each session uses one core.
type Backend struct {
	// tolerance and regularisation are the options of those names, or 0.
	tolerance, regularisation float64
	log                       *log.Logger
}

// Name returns "native".
func (Backend) Name() string { return "native" }

// Classes returns QP.
func (Backend) Classes() backend.Class { return backend.QP }

// Load always succeeds. The version is Go's.
func (Backend) Load() (backend.Info, error) { return backend.Info{Version: runtime.Version()}, nil }

// Open starts a session on p.
func (b Backend) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, b.newEngine)
}

// Tune takes the options "tolerance", the relative error at which a solve ends, and "regularisation".
func (Backend) Tune(tuning backend.Tuning) (backend.Backend, error) {
	options, err := driver.Numbers("native", tuning.Options, nil, []string{"regularisation", "tolerance"})
	b := Backend{tolerance: options["tolerance"], regularisation: options["regularisation"]}
	if tuning.Log != nil {
		b.log = log.New(tuning.Log, "", 0)
	}
	return b, err
}

// Leniency makes the backend a driver.Lenient.
func (b Backend) Leniency() (float64, bool) { return b.tolerance, false }
