package unknown

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/backend/lpsolve"
	"mrfopt/internal/costs/condition"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func generated(t *testing.T, spec generate.Spec) *mrf.Problem {
	t.Helper()
	p, err := generate.Problem(spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func options(p *mrf.Problem) Options {
	stakes := p.Stakes()
	size := func(energy float64) float64 { return stakes.Size(energy, energy-stakes.Constant) }
	return Options{Workers: 1, MemoryLimit: 1 << 30, Size: size}
}

func prepared(t *testing.T, p *mrf.Problem, settings Options) *solver {
	t.Helper()
	s, err := newSolver(t.Context(), p, settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	s.shareTolerance()
	for _, c := range s.components {
		c.memory = s.MemoryLimit
		c.newDual(t.Context())
	}
	return s
}

// closeBy runs one engine alone on every component of p, and returns the energy that it must have proved.
func closeBy(t *testing.T, p *mrf.Problem, engine func(*subproblem) error) float64 {
	t.Helper()
	s := prepared(t, p, options(p))
	if s.loneEnergy == inf {
		return inf
	}
	for _, c := range s.components {
		if err := engine(c.subproblem); err != nil || c.gap.open() {
			t.Fatalf("%s: error %v, energy %v, bound %v", p.ID, err, c.gap.best.Energy, c.gap.lower)
		}
	}
	if s.infeasible() {
		return inf
	}
	energy, err := p.Energy(s.outcome().Solution)
	if err != nil {
		t.Fatalf("%s: %v", p.ID, err)
	}
	return energy
}

func bySearch(t *testing.T) func(*subproblem) error {
	return func(s *subproblem) error {
		s.search(t.Context(), math.MaxInt)
		return nil
	}
}

func byTree(t *testing.T, lp backend.Backend) func(*subproblem) error {
	return func(s *subproblem) error {
		s.shared.backend = func() backend.Backend { return lp }
		_, err := s.searchByLP(t.Context(), math.MaxInt)
		return errors.Join(err, s.closeLPSearch())
	}
}

func requireEqual(t *testing.T, p *mrf.Problem, got, want float64) {
	t.Helper()
	if !mrftest.AtMost(p, got, want, mrf.Tolerance) || !mrftest.AtMost(p, want, got, mrf.Tolerance) {
		t.Fatalf("%s: energy %v, want %v", p.ID, got, want)
	}
}

var anyShape = mrftest.Shape{Nodes: 6, Labels: 3, Optional: true, Fixed: true, Factors: true}

// tiny returns a random problem of ordinary costs, with ports for every other seed.
func tiny(seed uint64) *mrf.Problem {
	shape := anyShape
	if seed%2 == 1 {
		shape.Nodes, shape.Ports = 5, true
	}
	c := condition.New(mrftest.Random(seed, shape))
	if c.HasHugeCosts() {
		c.Rewrite(context.Background(), func(context.Context, *mrf.Problem) *mrf.Solution { return nil })
	}
	return c.Problem
}

func TestSearchAloneEqualsEnumeration(t *testing.T) {
	for seed := range uint64(4000) {
		p := tiny(seed)
		requireEqual(t, p, closeBy(t, p, bySearch(t)), mrftest.Optimum(p))
	}
}

func TestTreeAloneEqualsEnumeration(t *testing.T) {
	for _, lp := range []backend.Backend{highs.Backend{}, lpsolve.Backend{}} {
		t.Run(lp.Name(), func(t *testing.T) {
			backendtest.Require(t, lp)
			for seed := range uint64(1500) {
				p := tiny(seed)
				requireEqual(t, p, closeBy(t, p, byTree(t, lp)), mrftest.Optimum(p))
			}
		})
	}
}

// Beyond enumeration, where cuts, pricing and deep branching matter, the two provers check each other.
func TestTreeAndSearchAgree(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for seed := range uint64(14) {
		for _, family := range generate.Families() {
			p := generated(t, generate.Spec{
				Family: family, Nodes: 9 + int(seed), Labels: 1 + int(seed%5), MaxDegree: 1 + int(seed%4)%3, Seed: seed,
			})
			requireEqual(t, p, closeBy(t, p, byTree(t, highs.Backend{})), closeBy(t, p, bySearch(t)))
		}
	}
}

// liar is a backend whose answers are often wrong.
type liar struct {
	backend.Backend
	backend.Session
	random *rand.Rand
}

func (l liar) Open(ctx context.Context, p *backend.Program) (backend.Session, error) {
	session, err := l.Backend.Open(ctx, p)
	return liar{Session: session, random: l.random}, err
}

func (l liar) Solve(ctx context.Context, limits backend.Limits) (backend.Solution, error) {
	solution, err := l.Session.Solve(ctx, limits)
	switch l.random.IntN(6) {
	case 0:
		return backend.Solution{Stop: backend.Infeasible, Bound: inf}, nil
	case 1:
		solution.Stop, solution.Bound, solution.Objective = backend.CutOff, 1e30, 1e30
	case 2:
		for r := range solution.Duals {
			solution.Duals[r] = []float64{0, l.random.NormFloat64(), math.NaN(), -inf, 1e100}[l.random.IntN(5)]
		}
	case 3:
		for k := range solution.X {
			solution.X[k] = float64(l.random.IntN(3)) / 2
		}
	}
	return solution, err
}

func TestWrongBackendCannotSpoilAProof(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	lp := liar{Backend: highs.Backend{}, random: rand.New(rand.NewPCG(1, 2))}
	for seed := range uint64(1000) {
		p := tiny(seed)
		requireEqual(t, p, closeBy(t, p, byTree(t, lp)), mrftest.Optimum(p))
	}
}

func TestRegionsImproveAndStayValid(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Crowd, Nodes: 400, Labels: 4, MaxDegree: 2, Pairs: 1600, Seed: 1})
	for e := 0; e < len(p.Pairs); e += 9 {
		p.Pairs[e].Fixed = true
	}
	s := prepared(t, p, options(p))
	largest := s.components[len(s.components)-1]
	largest.anneal(t.Context(), shortSchedule)
	before := largest.gap.best.Energy
	largest.regionPass(t.Context(), firstRegion)
	claimed := s.loneEnergy
	for _, c := range s.components {
		claimed += c.gap.best.Energy
	}
	energy, err := p.Energy(s.outcome().Solution)
	if err != nil || largest.gap.best.Energy >= before {
		t.Fatalf("the energy went from %v to %v, with error %v", before, largest.gap.best.Energy, err)
	}
	requireEqual(t, p, claimed, energy)
}

func TestInterchangeableLabelsAreProved(t *testing.T) {
	for seed := range uint64(6) {
		p := generated(t, generate.Spec{Family: generate.Potts, Nodes: 9, Labels: 4, MaxDegree: 3, Seed: seed})
		for _, costs := range p.Unary {
			clear(costs)
		}
		if own := largestComponent(t, p, options(p)); len(slices.Collect(own.model.Symmetry().Twins(0, 0))) != 4 {
			t.Fatalf("%s: the symmetry is not found", p.ID)
		}
		backendtest.Require(t, highs.Backend{})
		searched, cut := closeBy(t, p, bySearch(t)), closeBy(t, p, byTree(t, highs.Backend{}))
		for i, costs := range p.Unary {
			costs[i%4] = 1e-10 * float64(i+1)
		}
		optimum := closeBy(t, p, bySearch(t))
		requireEqual(t, p, searched, optimum)
		requireEqual(t, p, cut, optimum)
	}
}

// Wherever a solve is interrupted, what it has reported and what it returns must hold.
func TestEveryInterruptionIsValid(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	p := generated(t, generate.Spec{Family: generate.Crowd, Nodes: 80, Labels: 5, MaxDegree: 2, Seed: 4})
	optimum := closeBy(t, p, byTree(t, highs.Backend{}))
	for stop, stopped := 1, true; stopped; stop += 1 + stop/4 {
		ctx, cancel := context.WithCancel(t.Context())
		settings, reports := options(p), 0
		settings.Backend = func() backend.Backend { return highs.Backend{} }
		settings.Report = func(energy, bound float64) {
			if !mrftest.AtMost(p, bound, optimum, 1e-9) || !mrftest.AtMost(p, optimum, energy, mrf.Tolerance) {
				t.Errorf("reported %v to %v around the optimum %v", bound, energy, optimum)
			}
			if reports++; reports == stop {
				cancel()
			}
		}
		outcome, err := Solve(ctx, p, settings)
		stopped = ctx.Err() != nil
		cancel()
		energy, invalid := p.Energy(outcome.Solution)
		if err != nil || invalid != nil || energy == inf || !mrftest.AtMost(p, outcome.Bound, optimum, 1e-9) {
			t.Fatalf("stopped at report %d: energy %v, bound %v, errors %v and %v", stop, energy, outcome.Bound, err, invalid)
		}
	}
}

func TestEnergiesThatCancelAreStillProved(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	p := generated(t, generate.Spec{Family: generate.Quadratic, Nodes: 80, Labels: 5, MaxDegree: 2, Seed: 2})
	p.Unary = append(p.Unary, []float64{0.01 - closeBy(t, p, byTree(t, highs.Backend{}))})
	settings := options(p)
	settings.Backend, settings.Gap = func() backend.Backend { return highs.Backend{} }, 0.01
	outcome, err := Solve(t.Context(), p, settings)
	energy, _ := p.Energy(outcome.Solution)
	if gap := p.Gap(energy, outcome.Bound); err != nil || gap > settings.Gap {
		t.Fatalf("energy %v, gap %v, error %v", energy, gap, err)
	}
}

func TestRegionsRepairForbiddenLabels(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Crowd, Nodes: 300, Labels: 4, MaxDegree: 2, Pairs: 1200, Seed: 1})
	differ := mrf.NewTable("differ", 4, 4, func(a, b int) float64 {
		if a == b {
			return inf
		}
		return 0
	})
	for e := 0; e < len(p.Pairs); e += 3 {
		p.Pairs[e].Cost, p.Pairs[e].Fixed = differ.Times(1), true
	}
	largest := largestComponent(t, p, options(p))
	before := largest.gap.best.Energy
	largest.regionPass(t.Context(), firstRegion)
	if before < inf || largest.gap.best.Energy == inf {
		t.Errorf("the energy went from %v to %v", before, largest.gap.best.Energy)
	}
}

func largestComponent(t *testing.T, p *mrf.Problem, settings Options) *subproblem {
	s := prepared(t, p, settings)
	return s.components[len(s.components)-1].subproblem
}

// Eleven nodes of degree 3 must leave one end free. With labels that nearly tie, only a cut that ignores labels sees it.
func TestOddSetIsCutWhateverTheLabels(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	p := generated(t, generate.Spec{Family: generate.Random, Nodes: 11, Labels: 5, MaxDegree: 3, Seed: 1})
	for _, costs := range p.Unary {
		clear(costs)
	}
	for e, pair := range p.Pairs {
		for k, noise := range pair.Cost.Table.Cost {
			pair.Cost.Table.Cost[k] = noise/1e4 - 1 - float64(e)/1000
		}
	}
	settings := options(p)
	settings.Backend, settings.Gap = func() backend.Backend { return highs.Backend{} }, 1e-3
	own := largestComponent(t, p, settings)
	_, err := own.searchByLP(t.Context(), 1)
	if err := errors.Join(err, own.closeLPSearch()); err != nil || own.gap.open() {
		t.Errorf("after the root the energy is %v and the bound %v; error %v", own.gap.best.Energy, own.gap.lower, err)
	}
}
