// Package highs is the backend for HiGHS 1.15 or later, which solves LPs, MIPs and convex QPs.
package highs

import (
	"strings"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/library"
)

// Backend is HiGHS. The zero value is ready to use. Sessions run in parallel, by default on one thread each.
type Backend = library.Backend[highs]

type highs struct{}

func (highs) Library() *library.Library { return description }

var description = &library.Library{
	Name: "highs", Title: "HiGHS", Classes: backend.LP | backend.MIP | backend.QP,
	Major: 1, Minor: 15, // 1.14 can call a wrong answer optimal.
	Files:    []string{"libhighs.so.1", "libhighs.dylib"},
	Install:  "run scripts/install-solvers.sh, `conda install -c conda-forge highs` or `brew install highs`",
	Leniency: leniency,
}

// isFirstOrder reports whether the options choose pdlp or hipdlp, which watch the clock but never call back.
func isFirstOrder(options map[string]string) bool {
	return strings.HasSuffix(strings.ToLower(options["solver"]), "pdlp")
}

func leniency(options map[string]string) (tolerance float64, heedless bool) {
	tolerance = driver.Loosest(options, "_tolerance")
	if isFirstOrder(options) {
		// The first-order methods measure errors against the norm of the whole objective, not entry by entry.
		const defaultTolerance, normOverEntry = 1e-7, 100
		return normOverEntry * max(tolerance, defaultTolerance), true
	}
	return tolerance, false
}
