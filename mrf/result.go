package mrf

import "time"

// Tolerance is the largest relative gap at which an answer is called optimal.
const Tolerance = 1e-6

// Status says what is known about an answer.
type Status string

// The statuses of a result.
const (
	Optimal    Status = "optimal"    // the gap is at most Tolerance
	Feasible   Status = "feasible"   // a valid answer, not proved best
	Infeasible Status = "infeasible" // every labelling is forbidden
	Unknown    Status = "unknown"    // stopped with no answer
	Failed     Status = "error"      // see Result.Error
)

// Stop says why a solve ended.
type Stop string

// The reasons for which a solve ends.
const (
	Converged      Stop = "converged"       // the method ran to its end
	GapLimit       Stop = "gap_limit"       // the requested gap was reached
	TimeLimit      Stop = "time_limit"      // the time limit or the context's deadline passed
	IterationLimit Stop = "iteration_limit" // the method's limit on steps or nodes was reached
	MemoryLimit    Stop = "memory_limit"    // going on would pass the memory limit
	Interrupted    Stop = "interrupted"     // the context was cancelled
	Errored        Stop = "error"           // see Result.Error
)

// Result is the answer to one problem.
type Result struct {
	// ID and NumericID are the problem's.
	ID        string
	NumericID bool
	Status    Status
	Stop      Stop
	// Labels, Edges and Chosen are nil unless the status is Optimal or Feasible.
	Labels []int
	// Shape is the problem's: the axes of the image or volume that Labels fills, if it is one.
	Shape []int
	// Edges lists the chosen optional pairs as {I, J}, in the problem's order.
	Edges [][2]int
	// Chosen has the index in Problem.Pairs of each edge, or its entry of Problem.PairRows. A result from a file may lack it.
	Chosen []int
	// Energy is recomputed from the problem. It is +Inf when there is no answer.
	Energy float64
	// LowerBound is at most the optimum. It is -Inf when the method gives none, and +Inf for an infeasible problem.
	LowerBound float64
	// Gap is the relative gap of Problem.Gap. It is +Inf when the energy or the bound is missing.
	Gap float64
	// MinMarginals[i][a] holds the least energy with label a at node i, and EdgeMarginals has an entry for each optional
	// pair, in the problem's order. Each is nil unless it was asked for and there is an answer.
	MinMarginals  [][]Interval
	EdgeMarginals []EdgeMarginal
	// Alternatives has the next best labellings in rising order of energy, if they were asked for and there is an answer.
	// AlternativesExact says that no labelling that is left out is better than one of them, to within Tolerance.
	Alternatives      []Alternative
	AlternativesExact bool
	// Conflict is nil unless the status is Infeasible.
	Conflict *Conflict
	// Method is the method that ran, and Backend the backend it used, or "none".
	Method, Backend string
	Elapsed         time.Duration
	// Program is the size of the largest program given to the backend.
	Program Size
	// Error is the cause when the status is Failed.
	Error string
}

// Conflict is a part of a problem that has no answer by itself, even if all other nodes may take any labels and degrees.
type Conflict struct {
	// Nodes and Constraints hold places in the problem, in rising order.
	Nodes, Constraints []int
	// Reason is a sentence for people.
	Reason string
}

// Size is the size of a mathematical program.
type Size struct{ Columns, Rows, Nonzeros int }

// Plus returns the size of two programs side by side.
func (s Size) Plus(other Size) Size {
	return Size{s.Columns + other.Columns, s.Rows + other.Rows, s.Nonzeros + other.Nonzeros}
}
