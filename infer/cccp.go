package infer

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/formulation"
	"mrfopt/mrf"
)

// Start names the point from which CCCP descends.
type Start string

// The starts. Only StartQP gives the result a lower bound.
const (
	StartQP     Start = "qp"     // the optimum of the convex QP
	StartLPW    Start = "lp-w"   // the optimum of LP-W as printed
	StartLPM    Start = "lp-m"   // the optimum of LP-M as printed
	StartRandom Start = "random" // random marginals and edges, drawn from Settings.Seed
)

var starts = []Start{StartQP, StartLPW, StartLPM, StartRandom}

// Step is a point that CCCP reached.
type Step struct {
	// ID is the problem's.
	ID string
	// Index is 0 for the start, which is left out if it does not satisfy the fixed pairs and factors.
	Index int
	// Objective is that of the non-convex relaxation. It never rises, and it is no bound.
	Objective float64
}

// solveCCCP minimises the non-convex QP (9) as a difference of convex functions. Each step replaces the concave part by
// its tangent, which changes only the linear costs of the convex QP. The answer is decoded from the last point.
func solveCCCP(ctx context.Context, j *job) (outcome, error) {
	return j.withSession(ctx, formulation.QP, func(s *formSession) (outcome, error) {
		found := outcome{bound: math.Inf(-1)}
		x, err := j.start(ctx, s, &found)
		if err == nil && len(x) > 0 {
			err = j.descend(ctx, s, x, &found)
		}
		found.solution = s.Decode(ctx, x)
		return found, err
	})
}

// start returns the first point, or nil if there is none, and notes any bound that it proves.
func (j *job) start(ctx context.Context, s *formSession, found *outcome) ([]float64, error) {
	switch j.Start {
	case StartRandom:
		return s.RandomPoint(rand.New(rand.NewPCG(j.Seed, 0))), nil
	case StartLPW:
		return j.startFromLP(ctx, s, formulation.LPWLiteral, found)
	case StartLPM:
		return j.startFromLP(ctx, s, formulation.LPMLiteral, found)
	}
	solution, err := s.Solve(ctx, s.limits)
	found.bound, found.stop = s.bound(solution), stopOf(solution)
	return slices.Clone(solution.X), err
}

// startFromLP solves the LP on the QP's backend if that can, and otherwise on the first candidate that can.
func (j *job) startFromLP(ctx context.Context, s *formSession, kind formulation.Kind, found *outcome) (x []float64, err error) {
	linear := *j
	linear.MemoryLimit = s.limits.Memory // The QP is built already.
	if !s.solver.Classes().Has(backend.LP) {
		linear.Backend, linear.BackendOptions = nil, nil // The options are the QP backend's.
	}
	_, err = linear.withSession(ctx, kind, func(lp *formSession) (outcome, error) {
		solution, err := lp.Solve(ctx, lp.limits)
		if solution.X == nil {
			found.noteFailure(solution)
		} else {
			x = s.PointFrom(lp.Form, solution.X)
		}
		return outcome{}, err
	})
	return x, err
}

// noteFailure records why a solve gave no point.
func (o *outcome) noteFailure(solution backend.Solution) {
	o.stop = stopOf(solution)
	if solution.Stop == backend.Infeasible {
		o.bound = math.Inf(1)
	}
}

// descend moves x in place until the objective settles or a limit is reached.
func (j *job) descend(ctx context.Context, s *formSession, x []float64, found *outcome) error {
	columns, cost := make([]int32, len(x)), make([]float64, len(x))
	for k := range columns {
		columns[k] = int32(k)
	}
	s.limits.Gap = mrf.Tolerance / 2 // finer than the fall that ends the descent
	objective := math.Inf(1)
	if s.Program.Violation(x) <= driver.FeasibilityTolerance {
		objective = s.Nonconvex(x)
		j.trace(0, objective)
	}
	for step := range cmp.Or(j.Steps, DefaultSteps) {
		s.StepCosts(cost, x)
		if err := s.SetCosts(columns, s.scaled(cost)); err != nil {
			return err
		}
		solution, err := s.Solve(ctx, s.limits)
		if solution.X == nil {
			found.noteFailure(solution)
			return err
		}
		next := s.Nonconvex(solution.X)
		fall := objective - next
		if fall > 0 { // A rise is the backend's rounding.
			objective = next
			copy(x, solution.X)
			j.trace(step+1, objective)
		}
		if fall <= mrf.Tolerance*max(math.Abs(objective-s.Program.Offset), float64(s.unit)) {
			if solution.Stop != backend.Optimal {
				break
			}
			return nil
		}
	}
	found.stop = mrf.IterationLimit
	return nil
}

func (j *job) trace(index int, objective float64) {
	if j.Trace != nil {
		j.Trace(Step{j.problem.ID, index, objective})
	}
}
