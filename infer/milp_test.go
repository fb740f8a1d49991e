package infer_test

import (
	"context"
	"errors"
	"math"
	"os"
	"strings"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
	"mrfopt/mrf/mrfjson"
)

// altered is a backend whose programs and solutions a test tampers with.
type altered struct {
	backend.Backend
	program  func(*backend.Program)
	solution func(*backend.Solution)
}

type alteredSession struct {
	backend.Session
	solution func(*backend.Solution)
}

func (a altered) Open(ctx context.Context, p *backend.Program) (backend.Session, error) {
	p = p.Clone()
	if a.program != nil {
		a.program(p)
	}
	session, err := a.Backend.Open(ctx, p)
	return alteredSession{session, a.solution}, err
}

func (s alteredSession) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	solution, err := s.Session.Solve(ctx, limits)
	if s.solution != nil {
		s.solution(&solution)
	}
	return solution, err
}

func TestMILPDoesNotRepeatAFalseClaim(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	p := paperProblem(t, generate.Random, 4)
	best, optimum := mrftest.Best(p)
	for claim, liar := range map[string]altered{
		"optimum":       {program: func(p *backend.Program) { p.Upper[best.Labels[0]] = 0 }},
		"infeasibility": {program: func(p *backend.Program) { clear(p.Upper) }},
		"bound":         {solution: func(s *backend.Solution) { s.Stop, s.X, s.Bound = backend.Cancelled, nil, optimum+0.01 }},
	} {
		liar.Backend = highs.Backend{}
		result := solve(t, p, infer.Settings{Method: infer.MILP, Backend: liar})
		if result.Status != mrf.Feasible || result.Energy != optimum || !math.IsInf(result.LowerBound, -1) {
			t.Errorf("a false %s gave %+v, and the optimum is %v", claim, result, optimum)
		}
	}
}

func TestABackendsOwnLimitIsNotConvergence(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	limited := altered{Backend: highs.Backend{}, solution: func(s *backend.Solution) {
		*s = backend.Solution{Stop: backend.Iterations, Objective: math.Inf(1), Bound: math.Inf(-1)}
	}}
	cases := []infer.Settings{{Method: infer.MILP}, {Method: infer.LPW}, {Method: infer.LPWBranch}, {Method: infer.QP}}
	for _, start := range []infer.Start{infer.StartQP, infer.StartLPW, infer.StartLPM, infer.StartRandom} {
		cases = append(cases, infer.Settings{Method: infer.CCCP, Start: start})
	}
	for _, settings := range cases {
		settings.Backend = limited
		if result := solve(t, paperProblem(t, generate.Random, 4), settings); result.Stop != mrf.IterationLimit {
			t.Errorf("%s %s stopped as %s", settings.Method, settings.Start, result.Stop)
		}
	}
}

func TestMILPReachesTheGapAskedFor(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		const gap = 0.05
		early := 0
		for seed := range mrftest.Size[uint64](120, 600) {
			p := mrftest.Random(seed, anyShape)
			result := solve(t, p, infer.Settings{Method: infer.MILP, Backend: b, Gap: gap})
			mrftest.Check(t, p, result, mrftest.Optimum(p))
			if result.Gap > gap && result.Status != mrf.Infeasible {
				t.Errorf("%s gave %+v", p.ID, result)
			}
			if result.Stop == mrf.GapLimit {
				early++
			}
		}
		if early == 0 {
			t.Error("no solve stopped at the gap")
		}
	})
}

// A reward that no node has the degree to take must not set the scale of the rest.
func TestMILPIgnoresAnUnusableReward(t *testing.T) {
	p := &mrf.Problem{
		Unary:     [][]float64{{0.2486, 0.2477}, {0}, {0}},
		MaxDegree: []int{0, 1, 1},
		Pairs:     []mrf.Pair{{I: 0, J: 2, Cost: (&mrf.Table{Rows: 2, Cols: 1, Cost: []float64{-1e9, -1e9}}).Times(1)}},
	}
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		mrftest.CheckProved(t, p, solve(t, p, infer.Settings{Method: infer.MILP, Backend: b}), 0.2477)
	})
}

// TestMILPOnKnownFaults runs when the faulty inputs lie beside the project.
func TestMILPOnKnownFaults(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		for _, name := range []string{
			"lpsolve-false-optimal", "lpsolve-gap", "milp-unused-reward", "milp-false-optimal-inf", "milp-false-optimal-1e9", "milp-stuck",
		} {
			file, err := os.Open(mrftest.Shared(t, "faults/"+name+".json"))
			if err != nil {
				t.Fatal(err)
			}
			p, err := mrfjson.NewReader(file, name).Next()
			if err != nil || file.Close() != nil {
				t.Fatal(name, err)
			}
			mrftest.CheckProved(t, p, solve(t, p, infer.Settings{Method: infer.MILP, Backend: b}), mrftest.Optimum(p))
		}
	})
}

var portShape = mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: true, Factors: true, Ports: true}

func TestMILPWithPortsEqualsEnumeration(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		infeasible, costlyEdges := 0, 0
		for seed := range mrftest.Size[uint64](480, 1200) {
			p := mrftest.Random(seed, portShape)
			best, optimum := mrftest.Best(p)
			result := solve(t, p, infer.Settings{Method: infer.MILP, Backend: b})
			if math.IsInf(p.Stakes().Ceiling, 1) {
				mrftest.CheckProved(t, p, result, optimum)
			}
			mrftest.Check(t, p, result, optimum)
			if !mrftest.AtMost(p, result.Energy, optimum, mrf.Tolerance) {
				t.Fatalf("%s: a huge cost may spoil the proof, but not the answer: %+v", p.ID, result)
			}
			if math.IsInf(optimum, 1) {
				infeasible++
			}
			for _, e := range best.Pairs {
				if pair := p.Pairs[e]; !pair.Required && pair.Cost.At(best.Labels[pair.I], best.Labels[pair.J]) > 0 {
					costlyEdges++
				}
			}
		}
		if min(infeasible, costlyEdges) < mrftest.Size(15, 40) {
			t.Errorf("only %d infeasible problems, and %d edges of positive cost in the optima", infeasible, costlyEdges)
		}
	})
}

func TestThePapersMethodsRefusePorts(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	withPort, withRequired := paperProblem(t, generate.Potts, 3), paperProblem(t, generate.Potts, 3)
	withPort.AddPort(mrf.Port{Name: "in", Cost: [][]float64{{1}}})
	withRequired.Pairs[1].Required = true
	for _, settings := range []infer.Settings{
		{Method: infer.LPW}, {Method: infer.LPM}, {Method: infer.LPM, Literal: true}, {Method: infer.LPWBranch}, {Method: infer.QP},
		{Method: infer.CCCP}, {Method: infer.Alternate}, {Method: infer.MILP, Literal: true},
	} {
		for _, p := range []*mrf.Problem{withPort, withRequired} {
			_, err := infer.Solve(t.Context(), p, settings)
			if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "ports") || !strings.Contains(err.Error(), "method auto") {
				t.Errorf("%s gave the error %v", settings.Method, err)
			}
		}
	}
}

// The small problems of the other tests seldom need branching.
func TestMILPAgreesWithExactWhereItMustBranch(t *testing.T) {
	onEachLibrary(t, func(t *testing.T, b backend.Backend) {
		for _, family := range []generate.Family{generate.Linear, generate.Potts, generate.Random} {
			p := paperProblem(t, family, 9)
			optimum := solve(t, p, infer.Settings{}).Energy
			star := solve(t, p, infer.Settings{Method: infer.MILP, Backend: b})
			printed := solve(t, p, infer.Settings{Method: infer.MILP, Backend: b, Literal: true})
			mrftest.CheckProved(t, p, star, optimum)
			mrftest.CheckProved(t, p, printed, optimum)
			if 2*star.Program.Columns > printed.Program.Columns {
				t.Errorf("%s: the default has %d columns, and the printed program %d", p.ID, star.Program.Columns, printed.Program.Columns)
			}
		}
	})
}
