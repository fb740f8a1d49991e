package sat

import (
	"slices"
	"time"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"

	"mrfopt/internal/engine/work"
)

const (
	// gini looks at the clock after every 20,000 propagations. A run with a time limit of a nanosecond ends there, which
	// makes a slice of work that does not depend on the clock.
	workPerSlice = 1_500_000
	// A slice that ends with this many more variables assigned has spent most of its time on one descent.
	longDescent = 10_000

	bytesPerLiteral, bytesPerVariable = 60, 300
)

// CDCL is conflict-driven clause learning by the gini solver, on the direct encoding: a variable for each label, a
// clause for each node and a clause for each forbidden entry. A node may get several labels, of which any will do.
type CDCL struct {
	constraints Constraints
	solver      *gini.Gini
	// first[i] is the first variable of node i. A node with two labels has just one.
	first []z.Var
	// encoded counts the nodes and then the terms whose clauses have been added.
	encoded int
	// held is the assignment from which the next slice goes on.
	held             []z.Lit
	bytes, mostBytes int64
}

// NewCDCL returns a search whose formula may take the given memory.
func NewCDCL(c Constraints, mostBytes int64) *CDCL {
	s := &CDCL{constraints: c, solver: gini.New(), first: []z.Var{1}, mostBytes: mostBytes}
	for i, costs := range c.Unary {
		variables := len(costs)
		if variables == 2 {
			variables = 1
		}
		s.first = append(s.first, s.first[i]+z.Var(variables))
		s.bytes += int64(variables) * bytesPerVariable
	}
	return s
}

// literal returns the statement that node i has label a.
func (s *CDCL) literal(i, a int) z.Lit {
	if len(s.constraints.Unary[i]) == 2 && a == 1 {
		return s.first[i].Neg()
	}
	return (s.first[i] + z.Var(a)).Pos()
}

// Run encodes and then searches, until the meter reaches limit.
func (s *CDCL) Run(meter *work.Meter, limit int64) ([]int, Verdict) {
	nodes := len(s.constraints.Unary)
	for ; s.bytes <= s.mostBytes && s.encoded < nodes+len(s.constraints.Terms); s.encoded++ {
		switch {
		case !meter.Before(limit):
			return nil, Undecided
		case s.encoded < nodes:
			s.encodeNode(meter, s.encoded)
		default:
			s.encodeTerm(meter, s.encoded-nodes)
		}
	}
	if s.bytes > s.mostBytes {
		return nil, OutOfMemory
	}
	switch s.search(meter, limit) {
	case 0:
		return nil, Undecided
	case -1:
		return nil, Unsatisfiable
	}
	labels := make([]int, nodes)
	for i := range labels {
		for !s.solver.Value(s.literal(i, labels[i])) {
			labels[i]++
		}
	}
	return labels, Satisfied
}

func (s *CDCL) addClause(meter *work.Meter, literals ...z.Lit) {
	for _, literal := range literals {
		s.solver.Add(literal)
	}
	s.solver.Add(z.LitNull)
	s.bytes += bytesPerLiteral * int64(len(literals))
	meter.Spend(work.Term * len(literals))
}

func (s *CDCL) encodeNode(meter *work.Meter, i int) {
	var someLabel []z.Lit
	for a, cost := range s.constraints.Unary[i] {
		someLabel = append(someLabel, s.literal(i, a))
		if cost >= s.constraints.Threshold {
			s.addClause(meter, s.literal(i, a).Not())
		}
	}
	s.addClause(meter, someLabel...)
}

func (s *CDCL) encodeTerm(meter *work.Meter, t int) {
	term := &s.constraints.Terms[t]
	clause := make([]z.Lit, len(term.Scope))
	for index := 0; index < len(term.Table) && s.bytes <= s.mostBytes && meter.Spend(work.Label); index++ {
		if term.Entry(index) < s.constraints.Threshold {
			continue
		}
		rest := index
		for k, size := range slices.Backward(term.Sizes) {
			clause[k] = s.literal(term.Scope[k], rest%size).Not()
			rest /= size
		}
		s.addClause(meter, clause...)
	}
}

// search returns gini's result: 1 if the formula is satisfied, −1 if it cannot be, and 0 if the turn ended first.
//
// Each slice restarts, and so could never finish a descent that is longer than itself. The next slice therefore assumes
// what such a descent has assigned. A conflict with those assumptions is a restart, which keeps the learned clauses.
func (s *CDCL) search(meter *work.Meter, limit int64) int {
	for meter.Before(limit) {
		assumed := len(s.held)
		s.solver.Assume(s.held...)
		result := s.solver.Try(time.Nanosecond)
		if result == 1 || result == -1 && assumed == 0 {
			return result
		}
		s.held = s.held[:0]
		for v := z.Var(1); v <= s.solver.MaxVar() && result == 0; v++ {
			for _, literal := range [2]z.Lit{v.Pos(), v.Neg()} {
				if s.solver.Value(literal) {
					s.held = append(s.held, literal)
				}
			}
		}
		if len(s.held) < assumed+longDescent {
			s.held = s.held[:0]
		}
		meter.Spend(workPerSlice + work.Term*assumed + work.Label*int(s.solver.MaxVar()))
	}
	return 0
}
