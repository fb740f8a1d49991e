//go:build !cgo || !unix

package scip

import (
	"mrfopt/backend"
	"mrfopt/backend/driver"
)

func loadLibrary() (backend.Info, error) { return backend.Info{}, library.WithoutCgo() }

func checkOptions(map[string]string) error { return library.WithoutCgo() }

func (Backend) newEngine(*backend.Program, bool) (driver.Engine, error) {
	return nil, library.WithoutCgo()
}
