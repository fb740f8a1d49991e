// Package lpsolve is the backend for lp_solve 5.5, which solves LPs and MIPs.
package lpsolve

import (
	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/library"
)

// Backend is lp_solve. The zero value is ready to use. The library is not re-entrant, so solves take turns.
// Its options are named as the functions that set them, without "set_": "scaling" or "epsint".
type Backend = library.Backend[lpsolve]

type lpsolve struct{}

func (lpsolve) Library() *library.Library { return description }

var description = &library.Library{
	Name: "lpsolve", Title: "lp_solve", Classes: backend.LP | backend.MIP, Major: 5, Minor: 5,
	Files:    []string{"liblpsolve55.so", "lp_solve/liblpsolve55.so", "liblpsolve55.dylib"},
	Install:  "run scripts/install-solvers.sh, `apt-get install lp-solve` or `conda install -c conda-forge lp_solve`",
	Leniency: func(options map[string]string) (float64, bool) { return driver.Loosest(options, "eps"), false },
}
