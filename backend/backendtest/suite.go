// Package backendtest is the suite of tests that every backend passes.
package backendtest

import (
	"context"
	"math"
	"slices"
	"testing"

	"mrfopt/backend"
	"mrfopt/internal/mrftest"
)

// tolerance is the relative error allowed in values, points and duals.
const tolerance = 1e-5

var inf = math.Inf(1)

// Run tests b on each class of program that it claims to solve, and tests that it refuses the others.
func Run(t *testing.T, b backend.Backend) {
	Require(t, b)
	tests := []struct {
		name  string
		class backend.Class
		run   func(*testing.T, backend.Backend)
	}{
		{"Info", 0, testInfo},
		{"Refusal", 0, testRefusal},
		{"EndedContext", 0, testEndedContext},
		{"Concurrent", 0, testConcurrent},
		{"Tuning", 0, testTuning},
		{"LP/Known", backend.LP, testKnownLPs},
		{"LP/DualSigns", backend.LP, testDualSigns},
		{"LP/Random", backend.LP, testRandomLPs},
		{"LP/Scaled", backend.LP, testScaledLPs},
		{"LP/Modify", backend.LP, testModifyLP},
		{"LP/Limits", backend.LP, testLimits},
		{"LP/Deadline", backend.LP, testDeadlineLP},
		{"MIP/Known", backend.MIP, testKnownMIPs},
		{"MIP/Enumeration", backend.MIP, testEnumeration},
		{"MIP/IndependentSets", backend.MIP, testIndependentSets},
		{"MIP/PresolveTraps", backend.MIP, testPresolveTraps},
		{"MIP/Gap", backend.MIP, testGap},
		{"MIP/Cancel", backend.MIP, testCancelMIP},
		{"QP/Known", backend.QP, testKnownQP},
		{"QP/Random", backend.QP, testRandomQP},
	}
	for _, test := range tests {
		if b.Classes().Has(test.class) {
			t.Run(test.name, func(t *testing.T) { test.run(t, b) })
		}
	}
}

// Require skips the test if b's library is missing. With CI=true in the environment it fails the test instead.
func Require(tb testing.TB, b backend.Backend) {
	tb.Helper()
	_, err := b.Load()
	mrftest.Require(tb, err)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// open starts a session that is closed when the test ends.
func open(tb testing.TB, b backend.Backend, p *backend.Program) backend.Session {
	tb.Helper()
	session, err := b.Open(tb.Context(), p)
	must(tb, err)
	tb.Cleanup(func() { must(tb, session.Close()) })
	return session
}

func solve(tb testing.TB, session backend.Session) backend.Solution {
	tb.Helper()
	solution, err := session.Solve(tb.Context(), backend.Limits{})
	must(tb, err)
	return solution
}

// optimum solves p in a session of its own.
func optimum(ctx context.Context, b backend.Backend, p *backend.Program) (float64, error) {
	solution, err := backend.Solve(ctx, b, p, backend.Limits{})
	return solution.Objective, err
}

func near(a, b float64) bool {
	return a == b || math.Abs(a-b) <= tolerance*(1+min(math.Abs(a), math.Abs(b)))
}

// checkPoint checks what holds however a solve stopped.
func checkPoint(tb testing.TB, p *backend.Program, s backend.Solution) {
	tb.Helper()
	want := inf
	if s.X != nil {
		violation := p.Violation(s.X)
		if violation > tolerance {
			tb.Fatalf("the point breaks a constraint by %g", violation)
		}
		want = p.Objective(s.X)
	}
	if !near(s.Objective, want) {
		tb.Fatalf("the objective is %v, and the point's value %v", s.Objective, want)
	}
	if math.IsNaN(s.Bound) || s.Bound > s.Objective && !near(s.Bound, s.Objective) {
		tb.Fatalf("the bound %v is over the objective %v", s.Bound, s.Objective)
	}
}

// checkOptimal checks a claim of optimality; without integer columns, by the Karush-Kuhn-Tucker conditions.
func checkOptimal(tb testing.TB, p *backend.Program, s backend.Solution) {
	tb.Helper()
	if s.Stop != backend.Optimal || s.X == nil {
		tb.Fatalf("stopped as %q with the point %v, want an optimum", s.Stop, s.X)
	}
	checkPoint(tb, p, s)
	if p.Class() != backend.QP && !near(s.Bound, s.Objective) {
		tb.Fatalf("the bound %v does not meet the optimum %v", s.Bound, s.Objective)
	}
	if p.Class() == backend.MIP {
		if s.Duals != nil {
			tb.Fatal("a MIP has duals")
		}
		return
	}
	if len(s.Duals) != p.Rows.Len() {
		tb.Fatalf("%d duals for %d rows", len(s.Duals), p.Rows.Len())
	}
	reduced := slices.Clone(p.Tangent(s.X, nil).Cost)
	for i, y := range s.Duals {
		var activity float64
		index, value := p.Rows.Vector(i)
		for e, j := range index {
			activity += value[e] * s.X[j]
			reduced[j] -= value[e] * y
		}
		if !complementary(y, activity, p.Rows.Lower[i], p.Rows.Upper[i]) {
			tb.Fatalf("row %d is %v in [%v, %v], with the dual %v", i, activity, p.Rows.Lower[i], p.Rows.Upper[i], y)
		}
	}
	for j, d := range reduced {
		if !complementary(d, s.X[j], p.Lower[j], p.Upper[j]) {
			tb.Fatalf("column %d is %v in [%v, %v], with the reduced cost %v", j, s.X[j], p.Lower[j], p.Upper[j], d)
		}
	}
}

// complementary reports whether the multiplier, or the distance to the side that it points at, is 0.
func complementary(multiplier, value, lower, upper float64) bool {
	slack := upper - value
	if multiplier > 0 {
		slack = value - lower
	}
	return math.Abs(multiplier)*min(slack, 1) <= 10*tolerance
}

// known is a program with a known answer.
type known struct {
	name    string
	program *backend.Program
	stop    backend.Stop
	value   float64
}

func checkKnown(t *testing.T, b backend.Backend, cases []known) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			session := open(t, b, c.program)
			for range 2 { // A second solve gives the same.
				s := solve(t, session)
				if s.Stop != c.stop || !near(s.Objective, c.value) {
					t.Fatalf("got %q at %v, want %q at %v", s.Stop, s.Objective, c.stop, c.value)
				}
				checkPoint(t, c.program, s)
				if c.stop == backend.Optimal {
					checkOptimal(t, c.program, s)
				}
			}
		})
	}
}
