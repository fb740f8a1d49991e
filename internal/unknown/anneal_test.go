package unknown

import (
	"math/rand/v2"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/internal/unknown/assignment"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// Where a track costs far more to start than to extend, sweeps alone move its multipliers too slowly.
func TestTheAssignmentsPricesRaiseTheBoundOfCostlyBirths(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Tracks, Nodes: 2000, Frames: 80, Labels: 4, Seed: 1})
	for k := range p.Ports {
		for _, row := range p.Ports[k].Cost[1:] {
			row[0] = 40
		}
	}
	var gaps [2]gap
	for k, assigned := range []*assignment.Outcome{nil, assignment.Solve(t.Context(), p, assignment.Thorough)} {
		s, err := newSolver(t.Context(), p, options(p), assigned)
		if err != nil {
			t.Fatal(err)
		}
		c := s.components[len(s.components)-1]
		if err := c.open(t.Context()); err != nil {
			t.Fatal(err)
		}
		c.anneal(t.Context(), c.longSchedule())
		gaps[k] = *c.gap
	}
	if gaps[1].lower < gaps[0].lower+1 {
		t.Errorf("the bound is %v, and %v without the prices", gaps[1].lower, gaps[0].lower)
	}
}

func TestStrongFixedPairsSetTheScaleBesideSmallDegreeCosts(t *testing.T) {
	p := mrftest.Image(20, 20, mrftest.DistanceTable(2, 1, 1), func(*rand.Rand) float64 { return 1000 })
	port := p.AddPort(mrf.Port{Name: "bond", Cost: [][]float64{{0.1, 0}}})
	for i := 2; i < len(p.Unary); i += 5 {
		p.Pairs = append(p.Pairs, mrf.Pair{I: i - 2, J: i, Ports: [2]mrf.PortID{port, port}, Cost: p.Pairs[0].Cost.Table.Times(1)})
	}
	if c := prepared(t, p, options(p)).components[0]; !c.model.HasDegreeCosts() || c.scale < 100 {
		t.Errorf("the scale is %v", c.scale)
	}
}

func TestAnnealingInSlabsComesAsFarAsAtOnce(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Crowd, Nodes: 3000, Pairs: 12000, Labels: 5, MaxDegree: 2, Seed: 1})
	defer func(usual int) { slabWork = usual }(slabWork)
	var gaps [2]gap
	for k, work := range []int{slabWork, 200_000} {
		slabWork = work
		s := prepared(t, p, options(p))
		c := s.components[len(s.components)-1]
		if err := c.open(t.Context()); err != nil || (len(c.slabs) > 2) != (k == 1) {
			t.Fatalf("%d slabs, and the error %v", len(c.slabs), err)
		}
		gaps[k] = *c.gap
	}
	whole, inSlabs := gaps[0].best.Energy-gaps[0].lower, gaps[1].best.Energy-gaps[1].lower
	if inSlabs <= 0 || inSlabs > 1.25*whole {
		t.Errorf("the gap is %v in slabs, and %v at once", inSlabs, whole)
	}
}

func TestADenseModelGetsATightBoundWithNoBackend(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Linear, Nodes: 150, Labels: 5, MaxDegree: 2, Seed: 1})
	solved, err := Solve(t.Context(), p, options(p))
	energy, _ := p.Energy(solved.Solution)
	if gap := 1 - energy/solved.Bound; err != nil || !(gap < 0.0006) {
		t.Errorf("the gap is %v, and the error %v", gap, err)
	}
}
