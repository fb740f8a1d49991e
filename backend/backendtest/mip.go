package backendtest

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/internal/mrftest"
)

func testKnownMIPs(t *testing.T, b backend.Backend) {
	checkKnown(t, b, []known{
		// HiGHS 1.14 gets this one wrong.
		{"mixed", integer(program([]column{{2, 0, 10}, {3, 0, 10}}, row{4.5, 1, 1, inf}), 1), backend.Optimal, 9},
		{"no rows", integer(program([]column{{-1, 0, 2.5}, {1, 0.5, 3}}), 0, 1), backend.Optimal, -1},
		{"infeasible", integer(program([]column{{1, 0, 1}}, row{2, 1, inf}), 0), backend.Infeasible, inf},
		{"no whole point", integer(program([]column{{1, 0, 5}, {1, 0, 5}}, row{3, 2, 2, 3}), 0, 1), backend.Infeasible, inf},
		{"no whole bound", integer(program([]column{{1, 0.2, 0.8}}), 0), backend.Infeasible, inf},
		{"unbounded", integer(program([]column{{-1, 0, inf}, {0, 0, inf}}, row{-inf, 1, -1, 1}), 0), backend.Unbounded, inf},
	})
}

// enumerate returns the optimum over whole values of the columns after those in x.
func enumerate(p *backend.Program, x []float64) float64 {
	j, best := len(x), inf
	if j == len(p.Cost) {
		if p.Violation(x) > 0 {
			return inf
		}
		return p.Objective(x)
	}
	for value := p.Lower[j]; value <= p.Upper[j]; value++ {
		best = min(best, enumerate(p, append(x, value)))
	}
	return best
}

func testEnumeration(t *testing.T, b backend.Backend) {
	for seed := range mrftest.Size(40, 80) {
		rng := seeded(seed)
		p, point := randomProgram(rng, backend.MIP, 1+rng.IntN(8), rng.IntN(7))
		if seed%2 == 0 { // Whole costs bring ties, and the solvers' rounding of bounds.
			for j, c := range p.Cost {
				p.Cost[j] = math.Round(3 * c)
			}
		}
		session := open(t, b, p.Clone())
		for range 2 {
			s, want := solve(t, session), enumerate(p, nil)
			if !near(s.Objective, want) || (want == inf) != (s.Stop == backend.Infeasible) {
				t.Fatalf("seed %d gave %q at %v, and enumeration %v", seed, s.Stop, s.Objective, want)
			}
			if want < inf {
				checkOptimal(t, p, s)
			}
			slices.Reverse(point) // Rows that hold elsewhere may leave no point.
			rows := randomRows(rng, point, 1)
			p.AddRows(rows)
			must(t, session.AddRows(rows))
		}
	}
}

func testGap(t *testing.T, b backend.Backend) {
	for columns := 10; columns < 15; columns++ {
		p := knapsacks(columns, 3)
		want := enumerate(p, nil)
		if columns%2 == 1 { // The gap is relative to the objective with its offset, however near 0 that is.
			p.Offset, want = -0.5-want, -0.5
		}
		for _, gap := range []float64{0.02, 0.3} {
			s, err := open(t, b, p).Solve(t.Context(), backend.Limits{Gap: gap})
			must(t, err)
			checkPoint(t, p, s)
			if s.Stop != backend.Optimal || s.Bound > want+tolerance || s.Objective-s.Bound > gap*math.Abs(s.Objective)+tolerance {
				t.Errorf("a gap of %v gave %q in [%v, %v], and the optimum is %v", gap, s.Stop, s.Bound, s.Objective, want)
			}
		}
	}
}

func testCancelMIP(t *testing.T, b backend.Backend) {
	p := knapsacks(300, 20)
	session := open(t, b, p)
	reported := inf
	// A backend need not report progress, so the timeout ends its solve.
	solveWithin := func(timeout time.Duration) (backend.Solution, error) {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		return session.Solve(ctx, backend.Limits{Progress: func(objective, bound float64) {
			reported = objective
			if objective < inf && bound > -inf {
				cancel()
			}
		}})
	}
	s, err := solveWithin(2 * time.Second)
	if err != nil { // On a busy machine, a solver in a process of its own needs longer to write its answer.
		t.Log(err)
		s, err = solveWithin(20 * time.Second)
	}
	must(t, err)
	checkPoint(t, p, s)
	if s.Stop != backend.Cancelled || s.X == nil || s.Objective > reported+tolerance || s.Bound == -inf {
		t.Errorf("stopped as %q in [%v, %v], having reported %v", s.Stop, s.Bound, s.Objective, reported)
	}
	checkPoint(t, p, solveFor(t, session, 50*time.Millisecond))
}
