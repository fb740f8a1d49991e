// Package sat looks for a labelling that breaks no hard constraint, whatever its other costs.
//
// Local search is the faster on large random constraints. Clause learning is the faster on structured ones, and can
// prove that there is no such labelling. Both work in turns, so that a caller can alternate them.
package sat

import (
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
)

// Constraints forbids each label, and each entry of a term, that costs Threshold or more.
type Constraints struct {
	// Unary has the costs of each node's labels.
	Unary [][]float64
	// Terms are tables. A Pⁿ Potts term must be expanded first.
	Terms     []factor.Term
	Threshold float64
}

// Search is one way to satisfy constraints.
type Search interface {
	// Run works until the meter reaches limit. The labelling is the caller's, and may be nil or break constraints unless
	// the verdict is Satisfied.
	Run(meter *work.Meter, limit int64) ([]int, Verdict)
}

// Verdict is the state of a search after a turn.
type Verdict int

// The verdicts. All but Undecided are final.
const (
	Undecided Verdict = iota
	Satisfied
	Unsatisfiable
	OutOfMemory
)
