// Package native is a solver of convex QPs in Go, which needs no library.
//
// It is a primal-dual interior-point method. Its sparse factorisation finds the blocks of a program and eliminates each
// apart, which leaves a small dense system for what links them. After a change of costs it starts from the last optimum.
package native

import (
	"context"
	"runtime"

	"mrfopt/backend"
	"mrfopt/backend/driver"
)

// Backend is the native solver. The zero value is ready to use. Each session uses one core.
type Backend struct{}

// Name returns "native".
func (Backend) Name() string { return "native" }

// Classes returns QP.
func (Backend) Classes() backend.Class { return backend.QP }

// Load always succeeds. The version is Go's.
func (Backend) Load() (backend.Info, error) { return backend.Info{Version: runtime.Version()}, nil }

// Open starts a session on p.
func (b Backend) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, newEngine)
}
