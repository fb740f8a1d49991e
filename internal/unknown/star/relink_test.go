package star

import (
	"math"
	"math/rand/v2"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// tinyTracks returns detections that are clutter or objects, with costly births and no division.
func tinyTracks(seed uint64) *mrf.Problem {
	const nodes = 6
	random := rand.New(rand.NewPCG(seed, 1))
	p, link := new(mrf.Problem), &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{inf, inf, inf, 1}}
	in := p.AddPort(mrf.Port{Name: "in", Cost: [][]float64{{0}, {4 * random.Float64(), 0}}})
	out := p.AddPort(mrf.Port{Name: "out", Cost: [][]float64{{0}, {4 * random.Float64(), 0}}})
	for j := range nodes {
		p.Unary = append(p.Unary, []float64{0, 1 - 5*random.Float64()})
		for i := range j {
			if random.IntN(2) == 0 {
				p.Pairs = append(p.Pairs, mrf.Pair{I: i, J: j, Ports: [2]mrf.PortID{out, in}, Cost: link.Times(2 * random.Float64())})
			}
		}
	}
	return p
}

func TestRelinkFindsTheBestDisjointTracks(t *testing.T) {
	improved := 0
	for seed := range uint64(300) {
		p := tinyTracks(seed)
		m, err := Compile(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		start := m.Evaluate(make([]int, m.Nodes()), nil)
		got, optimum := m.Offset+NewDual(m.Model, 1).Relink(t.Context(), start).Energy, mrftest.Optimum(p)
		if math.Abs(got-optimum) > 1e-9 {
			t.Fatalf("seed %d: the energy is %v, and the optimum %v", seed, got, optimum)
		}
		if optimum < 0 {
			improved++
		}
	}
	if improved < 150 {
		t.Errorf("only %d problems have a track", improved)
	}
}

func TestRelinkGivesValidAnswersOnAnyTracks(t *testing.T) {
	improved := 0
	for seed := range uint64(3000) {
		p := mrftest.Tracking(seed, 8)
		m, err := Compile(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		if m.Offset == inf {
			continue
		}
		start := m.Match(t.Context(), m.Edgeless().Labels, nil)
		got := NewDual(m.Model, 1).Relink(t.Context(), start)
		if got.Energy == inf {
			continue
		}
		if energy, err := p.Energy(m.Answer(got)); err != nil || math.Abs(energy-m.Offset-got.Energy) > 1e-9 {
			t.Fatalf("%s: the energy is %v, not %v; error %v", p.ID, energy, m.Offset+got.Energy, err)
		}
		if got.Energy < start.Energy-1e-9 {
			improved++
		}
	}
	if improved < 30 {
		t.Errorf("only %d answers improved on their labels' best edges", improved)
	}
}
