// Package margin finds how much each decision raises the energy above that of a known answer, the reference. If the
// reference is optimal, its energy plus a decision's margin is that decision's min-marginal.
//
// A dual point splits the energy into costs of nodes, and costs of links between nodes that are never negative. Leaving
// out the links that cross the border of a region gives a lower bound, in which the region is solved by itself.
//
//  1. The nodes are gathered into pieces, until the reference is optimal in each and costs nothing between them. What it
//     still exceeds the sum of their bounds by is the slack.
//  2. A decision is imposed on a union of pieces around it. The rise of that region's optimum, less the slack, is a lower
//     bound on the margin. The region's answer, spliced into the reference, gives an upper bound.
//  3. While the two differ, the region grows where its answer conflicts with the reference.
//
// The solvers supply the regions. This package decides which to solve, and keeps the bounds.
package margin

import (
	"context"
	"math"
	"slices"
)

var inf = math.Inf(1)

// None stands for a missing node or entry.
const None = -1

// Table has a lower and an upper bound on the margin of each decision. Its entries are the labels, node after node, and
// then any other decisions.
type Table struct {
	// Label a of node i is entry First[i] + a.
	First        []int32
	Lower, Upper []float64
}

// NewTable returns a table that knows nothing, with room for others after the labels.
func NewTable(first []int32, others int) *Table {
	entries := int(first[len(first)-1]) + others
	return &Table{first, slices.Repeat([]float64{-inf}, entries), slices.Repeat([]float64{inf}, entries)}
}

// FirstEntries returns Table.First for nodes with these costs.
func FirstEntries(unary [][]float64) []int32 {
	first := make([]int32, len(unary)+1)
	for i, costs := range unary {
		first[i+1] = first[i] + int32(len(costs))
	}
	return first
}

// Labels returns the number of entries that are labels.
func (t *Table) Labels() int { return int(t.First[len(t.First)-1]) }

// labelsOf returns the number of labels of some nodes.
func (t *Table) labelsOf(nodes []int32) (count int) {
	for _, i := range nodes {
		count += int(t.First[i+1] - t.First[i])
	}
	return count
}

// Set gives an entry its bounds.
func (t *Table) Set(entry int, lower, upper float64) { t.Lower[entry], t.Upper[entry] = lower, upper }

// Model is an energy with its reference. Workers, which are numbered from 0, may use it at once.
type Model interface {
	// Open returns the region of some nodes. It may keep the list.
	Open(ctx context.Context, worker int, nodes []int32) Region
	// Links visits the neighbours of node i. A low margin says that the two are likely to change together.
	Links(i int32, visit func(j int32, margin float64))
}

// Region is some nodes, with the links that leave them priced out. It is used by the worker that opened it.
type Region interface {
	Solve(ctx context.Context, query *Query) (Outcome, error)
}

// Effort limits the work on one query.
type Effort int

// The efforts, which are tried in turn.
const (
	Brief Effort = iota
	Moderate
	Full
)

// Query asks for the optimum of a region under a decision.
type Query struct {
	// Other is the decision's place among those after the labels. It is None if the decision is made by Banned alone.
	Other int
	// Piece says that the region is a piece, under no decision. It then gets no query of the other kind.
	Piece bool
	// Banned marks the labels that must not be used, among those of the region's nodes in their order.
	Banned []bool
	// Start has labels to start from, none of them banned. The region may keep it.
	Start []int
	// Cutoff is the rise from which on answers do not matter. A region that finds an answer below both it and that
	// answer's own upper bound cannot close the gap, and may stop.
	Cutoff    float64
	Effort    Effort
	Tolerance float64
}

// Outcome is what a query has found.
type Outcome struct {
	// The lesser of Lower and the cutoff is at most the region's optimum, less the reference's energy there.
	Lower float64
	// Finished says that more effort on this region would not help.
	Finished bool
	// Labels are those of the best answer, or nil. Splicing it into the reference raises the whole energy by Upper.
	Labels []int
	Upper  float64
	// Conflicts lists nodes outside with which that answer disagrees. It is valid until the worker's next query.
	Conflicts []int32
}

// Goal says which margins are wanted, and how exactly.
type Goal struct {
	// Tolerance is what a margin's bounds may differ by, apart from the slack. A region gets a share by its size.
	Tolerance float64
	// Gap is at least what the reference exceeds the optimum by.
	Gap float64
	// Least, if positive, asks only for the margins of about that many of the next best answers.
	Least int
	// SkipLabels asks only for the other decisions.
	SkipLabels bool
	Workers    int
}
