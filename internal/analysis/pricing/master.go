// Package pricing finds Lagrange multipliers for a problem's constraints, and answers that meet them.
//
// Under multipliers λ, the problem without its rows and with λ'(Ax − b) added to its costs gives a lower bound. Its answer
// differs from a reference answer in some places that do not touch, and each of those differences is a move that can be
// made by itself. A master program picks among all moves seen, so as to meet the rows at the least cost. Its duals are the
// next multipliers, and its whole points are answers. This is Dantzig–Wolfe decomposition with columns cut into their
// independent parts, so that one round serves all the rows that lie apart.
//
// The master only suggests. Bounds come from the priced problem, and energies from the problem itself.
//
// The package also restates rows for the solvers: as factors, or with coefficients that suit a backend's tolerances.
package pricing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/mrf"
)

const (
	// A row may be broken at a penalty, which caps its multiplier. That starts at firstPenalty times the stakes of a
	// mean node, and grows by penaltyGrowth each time it is paid, up to lastPenalty times all the stakes.
	firstPenalty, penaltyGrowth, lastPenalty = 0.25, 3, 16
	// tolerance is the value below which a column counts as 0.
	tolerance = 1e-6
)

// Master holds the moves from a reference answer.
type Master struct {
	problem   *mrf.Problem
	reference point
	rows      []row
	moves     []move
	known     map[uint64]bool // the moves' hashes
	// users has the moves that occupy each node.
	users       map[int][]int32
	mostPenalty float64
}

// row is what the master knows of a constraint.
type row struct {
	low, high float64
	// base is the row's sum under the reference. unit is the greatest size of a coefficient, and reach the sum of their sizes.
	base, unit, reach float64
	// penalty is paid for each unit by which the row is broken.
	penalty float64
	// changes has what each move adds to the sum.
	changes backend.Sparse
}

// NewMaster returns a master with no moves. The reference must have a finite energy without the constraints, and
// stakes is about the most that the costs can change an energy.
func NewMaster(p *mrf.Problem, reference mrf.Solution, stakes float64) *Master {
	m := &Master{
		problem: p, reference: point{reference, p.Chosen(reference)}, rows: make([]row, len(p.Constraints)),
		known: map[uint64]bool{}, users: map[int][]int32{}, mostPenalty: lastPenalty * stakes,
	}
	for k := range p.Constraints {
		c, r, whole := &p.Constraints[k], &m.rows[k], true
		for _, x := range coefficientsOf(c) {
			r.unit, r.reach, whole = max(r.unit, math.Abs(*x)), r.reach+math.Abs(*x), whole && *x == math.Trunc(*x)
		}
		r.low, r.high = c.Range()
		if whole && math.Ceil(r.low) <= r.high { // So is the sum, which tightens the range.
			r.low, r.high = math.Ceil(r.low-rounding*r.reach), math.Floor(r.high+rounding*r.reach)
		}
		r.base, _ = c.Sum(reference.Labels, m.reference.chosen)
		r.penalty = firstPenalty * stakes / float64(max(len(p.Unary), 1))
	}
	return m
}

// Plan is an optimum of the master.
type Plan struct {
	// Multipliers is nil if there are no duals. An entry is positive where a row presses on its max.
	Multipliers []float64
	// Rise is the optimum less the reference's energy. Answer makes the moves that are mostly chosen.
	Rise   float64
	Answer mrf.Solution
	// Short says that a row is broken, and Raised that the penalty of such a row has grown for the next time.
	Short, Raised bool
}

// Solve solves the master's LP, or its MIP if whole is set.
func (m *Master) Solve(ctx context.Context, solver backend.Backend, whole bool) (Plan, error) {
	program, included := m.program(whole)
	session, err := solver.Open(ctx, program)
	if err != nil {
		return Plan{}, err
	}
	solution, err := session.Solve(ctx, backend.Limits{})
	plan := Plan{Rise: solution.Objective}
	if solution.X != nil {
		plan.Answer = m.apply(solution.X)
	}
	if solution.X != nil && solution.Duals != nil {
		plan.Multipliers = make([]float64, len(m.rows))
		for place, k := range included {
			r, slacks := &m.rows[k], solution.X[len(m.moves)+2*place:]
			plan.Multipliers[k] = -solution.Duals[place] / r.unit
			short := slacks[0]+slacks[1] > tolerance
			if short && r.penalty < m.mostPenalty {
				r.penalty, plan.Raised = r.penalty*penaltyGrowth, true
			}
			plan.Short = plan.Short || short
		}
	}
	return plan, errors.Join(err, session.Close())
}

// program returns the master, and the constraints that are its first rows: those that the moves could break. Its
// columns are the moves, and then two slacks for each of those rows.
func (m *Master) program(whole bool) (program *backend.Program, included []int) {
	program = new(backend.Program)
	for _, move := range m.moves {
		if column := program.AddVariable(move.cost, 0, 1); whole {
			program.Integer = append(program.Integer, column)
		}
	}
	for k, r := range m.rows {
		least, most := r.base, r.base
		for _, change := range r.changes.Value {
			least, most = least+min(change, 0), most+max(change, 0)
		}
		if r.low <= least && most <= r.high || r.unit == 0 || r.low > r.reach || r.high < -r.reach {
			continue
		}
		included = append(included, k)
		for t, change := range r.changes.Value {
			program.Rows.Put(r.changes.Index[t], change/r.unit)
		}
		program.Rows.Put(program.AddVariable(r.penalty, 0, math.Inf(1)), 1)
		program.Rows.Put(program.AddVariable(r.penalty, 0, math.Inf(1)), -1)
		program.Rows.Add((max(r.low, -2*r.reach)-r.base)/r.unit, (min(r.high, 2*r.reach)-r.base)/r.unit)
	}
	var previous []int32
	seen := map[string]bool{}
	for _, i := range slices.Sorted(maps.Keys(m.users)) {
		rivals := m.users[i]
		if len(rivals) < 2 || slices.Equal(rivals, previous) {
			continue
		}
		previous = rivals
		if key := fmt.Sprint(rivals); !seen[key] {
			seen[key] = true
			for _, move := range rivals {
				program.Rows.Put(move, 1)
			}
			program.Rows.Add(math.Inf(-1), 1)
		}
	}
	return program, included
}
