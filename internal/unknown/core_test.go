package unknown

import (
	"errors"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func withHiGHS(t *testing.T, p *mrf.Problem) Options {
	backendtest.Require(t, highs.Backend{})
	settings := options(p)
	settings.Backend = func() backend.Backend { return highs.Backend{} }
	return settings
}

func solveCore(t *testing.T, s *subproblem, tileNodes int) (err error) {
	c := &core{subproblem: s, tileNodes: tileNodes}
	for more := s.gap.open(); more; {
		more, err = c.solveRound(t.Context())
	}
	return err
}

// byCore runs the core alone on every component, and returns the outcome with its energy.
func byCore(t *testing.T, p *mrf.Problem, settings Options, tileNodes int) (Outcome, float64) {
	t.Helper()
	s := prepared(t, p, settings)
	if s.loneEnergy == inf {
		return Outcome{Bound: inf}, inf
	}
	for _, c := range s.components {
		c.workers = settings.Workers
		c.anneal(t.Context(), shortSchedule)
		if err := solveCore(t, c.subproblem, tileNodes); err != nil {
			t.Fatalf("%s: %v", p.ID, err)
		}
	}
	outcome := s.outcome()
	energy, err := p.Energy(outcome.Solution)
	if err != nil {
		energy = inf
	}
	return outcome, energy
}

// sparse returns problems of the families that have a small core, on which the tree alone is still quick.
func sparse(t *testing.T, seed uint64) []*mrf.Problem {
	return []*mrf.Problem{
		generated(t, generate.Spec{Family: generate.Crowd, Nodes: 200, Labels: 3, MaxDegree: 2, Pairs: 500, Seed: seed}),
		generated(t, generate.Spec{Family: generate.Cells, Nodes: 400, Seed: seed}),
		generated(t, generate.Spec{Family: generate.Tracks, Nodes: 400, Labels: 4, Seed: seed}),
	}
}

func TestTheCoreAgreesWithTheTree(t *testing.T) {
	proved := 0
	for seed := range uint64(3) {
		for _, p := range sparse(t, seed) {
			settings := withHiGHS(t, p)
			optimum := closeBy(t, p, byTree(t, highs.Backend{}))
			for _, tileNodes := range []int{12, firstTileNodes} {
				outcome, energy := byCore(t, p, settings, tileNodes)
				if !mrftest.AtMost(p, outcome.Bound, optimum, 1e-9) || !mrftest.AtMost(p, optimum, energy, mrf.Tolerance) {
					t.Fatalf("%s with tiles of %d: %v to %v around the optimum %v", p.ID, tileNodes, outcome.Bound, energy, optimum)
				}
				if p.Gap(energy, outcome.Bound) <= mrf.Tolerance {
					proved++
				}
			}
		}
	}
	if proved < 9 {
		t.Errorf("the core has proved only %d of 18", proved)
	}
}

func TestTilesLeaveTheirCutsToTheTree(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Crowd, Nodes: 300, Labels: 5, MaxDegree: 2, Seed: 1})
	backendtest.Require(t, highs.Backend{})
	optimum := closeBy(t, p, byTree(t, highs.Backend{}))
	inherited := 0
	withCuts := closeBy(t, p, func(s *subproblem) error {
		s.shared.backend = func() backend.Backend { return highs.Backend{} }
		s.anneal(t.Context(), shortSchedule)
		err := solveCore(t, s, 80)
		inherited += len(s.rootCuts)
		return errors.Join(err, byTree(t, highs.Backend{})(s))
	})
	requireEqual(t, p, withCuts, optimum)
	if inherited == 0 {
		t.Error("the tiles left no cut")
	}
}

func TestTilesBoundTheEnumeratedOptimum(t *testing.T) {
	for seed := range uint64(3000) {
		p := tiny(seed)
		outcome, energy := byCore(t, p, withHiGHS(t, p), 2)
		optimum := mrftest.Optimum(p)
		if !mrftest.AtMost(p, outcome.Bound, optimum, mrf.Tolerance) || !mrftest.AtMost(p, optimum, energy, 1e-9) {
			t.Fatalf("%s: %v to %v around the optimum %v", p.ID, outcome.Bound, energy, optimum)
		}
	}
}

// The ties make clusters that are a large part of the component.
func TestTilesHoldTheLargestCluster(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Ties, Nodes: 1400, Labels: 3, MaxDegree: 2, Pairs: 4200, Seed: 13})
	outcome, err := Solve(t.Context(), p, withHiGHS(t, p))
	if err != nil {
		t.Fatal(err)
	}
	if energy, err := p.Energy(outcome.Solution); err != nil || p.Gap(energy, outcome.Bound) > mrf.Tolerance {
		t.Errorf("the energy is %v, the bound %v and the error %v", energy, outcome.Bound, err)
	}
}
