// Package infer holds the inference methods.
package infer

import (
	"io"
	"math"
	"time"

	"mrfopt/backend"
	"mrfopt/infer/decompose"
	"mrfopt/internal/engine/memory"
	"mrfopt/mrf"
)

// Method names an inference method.
type Method string

// The methods for unknown graphs.
const (
	Auto   Method = "auto"    // the fastest route to a proof, or to a certified gap
	Exact  Method = "exact"   // branch and price on the star LP; elimination and search on a fixed graph
	Dual   Method = "dual"    // block ascent and local search, in Go alone
	MILP   Method = "milp"    // the star LP with integer columns, on the backend's MIP solver
	LPW    Method = "lp-w"    // relaxation (3) of Wang et al.
	LPM    Method = "lp-m"    // relaxation (6) of Wang et al.
	LPStar Method = "lp-star" // LP-M with a degree row for each label, solved by pricing

	LPWBranch Method = "lp-w-bb"   // branch and bound on the edges, over LP-W
	QP        Method = "qp"        // the convex relaxation (14) of Wang et al.
	CCCP      Method = "cccp"      // the concave-convex procedure on their non-convex relaxation (9)
	Alternate Method = "alternate" // the best labels for the graph and the best graph for the labels, in turn
)

const (
	// DefaultTimeLimit applies when Settings.TimeLimit is zero.
	DefaultTimeLimit = time.Minute
	// NoTimeLimit lets a solve run until its context ends.
	NoTimeLimit = time.Duration(math.MaxInt64)
	// DefaultSteps applies when Settings.Steps is zero. It is the paper's limit.
	DefaultSteps = 50
)

// DefaultMemoryLimit applies when Settings.MemoryLimit is zero. It is 80% of the bytes that the machine, the process's
// cgroup and ulimit allow.
var DefaultMemoryLimit = memory.Available / 5 * 4

// Settings controls a solve. The zero value asks for a proved optimum within DefaultTimeLimit.
type Settings struct {
	// Method defaults to Auto.
	Method Method
	// Backend solves the method's programs. If it is nil, the first of Candidates that loads and has the ability does.
	Backend backend.Backend
	// Candidates defaults to the Backends that start no other program. An empty list that is not nil asks for no backend.
	Candidates []backend.Backend
	// BackendOptions are the chosen backend's own, by name. One that it does not know is refused.
	BackendOptions map[string]string
	// BackendLog, if not nil, receives the backend's own log, as backend.Tuning describes.
	BackendLog io.Writer
	// TimeLimit ends the solve with the best answer and bound so far.
	TimeLimit time.Duration
	// MemoryLimit is the most bytes, as estimated, for the problem and its solve. A method that cannot start within it
	// is refused with ErrTooLarge, and searches keep to what is left.
	MemoryLimit int64
	// Gap is the relative gap at which to stop.
	Gap float64
	// Workers is the number of cores that this solve may use; zero means all.
	// Results do not depend on it unless a limit is hit or the time limit comes near.
	Workers int
	// Validated says that the problem has passed Problem.Validate and has not changed since.
	// It saves a second check, which is a tenth of the time of an easy problem.
	Validated bool
	// Initial, if not nil, is an answer to start from. The result is never worse than it, whatever the method and the
	// time limit. If it has no pairs, its labels get their best edges. One that breaks a constraint is first
	// repaired around its faults. One that names a node, a label or a pair that the problem lacks is refused with ErrInitial.
	// Problem.SolutionOf makes one from a result.
	Initial *mrf.Solution

	// The options from here to Trace belong to some methods, and the others refuse them.

	// Marginals asks Auto or Exact for Result.MinMarginals, and EdgeMarginals for Result.EdgeMarginals. They share the
	// time limit with the answer. Those that it does not suffice for are given as bounds.
	Marginals, EdgeMarginals bool
	// Best, if positive, asks Auto or Exact for that many best labellings: the answer, and Result.Alternatives.
	Best int
	// Literal makes LPW, LPM, LPWBranch and MILP build their program as the paper prints it, not in compact form.
	Literal bool
	// Slaves are the kinds of slave that DD tries in turn. Trees take the terms that they leave.
	Slaves []decompose.Kind
	// Steps limits the steps of CCCP and the nodes of LPWBranch; zero means DefaultSteps.
	Steps int
	// Start is where CCCP starts; by default, at the convex QP's optimum. Seed chooses the point of StartRandom.
	Start Start
	Seed  uint64
	// Trace, if not nil, is called with each point of CCCP.
	Trace func(Step)

	// Progress, if not nil, is called when the energy or the bound improves. Calls do not overlap.
	Progress func(Progress)
	// Log, if not nil, receives a short log of the solve and a closing table of what each engine achieved.
	// Each line and the table come in one Write.
	Log io.Writer
}

// Progress is the state of a running solve. Its fields are as in mrf.Result.
type Progress struct {
	Elapsed                 time.Duration
	Energy, LowerBound, Gap float64
	// Answer returns a result with only the id, the best answer so far and its energy. That may be below Energy, or
	// above it while a backend's MIP solver keeps its points to itself. It may be called later, in any goroutine.
	Answer func() mrf.Result
}
