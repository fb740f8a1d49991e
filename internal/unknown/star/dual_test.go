package star

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrfopt/internal/costs/soft"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func compiled(t testing.TB, p *mrf.Problem) *Compiled {
	t.Helper()
	m, err := Compile(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// tiny returns a random problem with ports for every other seed, or nil if its costs are not all of one scale.
func tiny(seed uint64) *mrf.Problem {
	p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: true, Factors: true, Ports: seed%2 == 1})
	if stakes := p.Stakes(); stakes.Magnitude > 1e6*stakes.Smallest {
		return nil
	}
	return p
}

// randomDual returns a dual with random multipliers on a random set of active edges, after a few sweeps.
func randomDual(t *testing.T, m *Model, random *rand.Rand) *Dual {
	d, contrast := NewDual(m, 1), m.Scale()
	for e := range m.Edges {
		if random.IntN(3) > 0 {
			d.Activate(int32(e))
		}
	}
	for _, multipliers := range [][]float64{d.G, d.Phi} {
		for k := range multipliers {
			multipliers[k] = random.NormFloat64() * contrast
		}
	}
	for range random.IntN(3) {
		if d.Bound(t.Context(), 0, nil) == inf {
			break
		}
		d.Focus(t.Context(), contrast*[]float64{0.1, 1, 10}[random.IntN(3)])
		d.Sweep(t.Context(), Step{Kernel: soft.New(contrast / 10), Stride: 1.5})
		d.Unfocus()
	}
	return d
}

// The bound, and the bound under each label, hold at any multipliers and whichever edges are active.
func TestBoundsHoldAtAnyPoint(t *testing.T) {
	for seed := range uint64(4000) {
		p := tiny(seed)
		if p == nil {
			continue
		}
		m, random := compiled(t, p), rand.New(rand.NewPCG(seed, 0))
		if m.Offset == inf {
			continue
		}
		check := func(bound float64) {
			t.Helper()
			if optimum := mrftest.Optimum(p); !mrftest.AtMost(p, bound+m.Offset, optimum, 1e-6) {
				t.Fatalf("%s: the bound %v passes the optimum %v", p.ID, bound+m.Offset, optimum)
			}
		}
		d := randomDual(t, m.Model, random)
		bound := d.Bound(t.Context(), 0, nil)
		check(bound)
		if i := random.IntN(len(p.Unary)); bound < inf && m.splits[i].labels == nil {
			a := random.IntN(len(p.Unary[i]))
			for b := range p.Unary[i] {
				if b != a {
					p.Unary[i][b] = inf
				}
			}
			check(bound + d.LabelExcess(int32(i))[a])
		}
	}
}

// Whatever the pieces, their optima sum to a bound, and to the optimum when there is only one.
func TestPiecesSumToABound(t *testing.T) {
	for seed := range uint64(3000) {
		p := tiny(seed)
		if p == nil {
			continue
		}
		m, random, optimum := compiled(t, p), rand.New(rand.NewPCG(seed, 0)), mrftest.Optimum(p)
		if optimum == inf {
			continue
		}
		d := randomDual(t, m.Model, random)
		d.ActivateAll(-inf)
		d.Bound(t.Context(), 0, nil)
		partition, err := NewPartition(t.Context(), d, m.Edgeless(), 0)
		if err != nil {
			t.Fatal(err)
		}
		pieces := make([][]int32, 1+random.IntN(3))
		for i := range partition.Piece {
			k := random.IntN(len(pieces))
			partition.Piece[i], pieces[k] = int32(k), append(pieces[k], int32(i))
		}
		sum := m.Offset
		for _, nodes := range pieces {
			part := partition.NewWorker().Extract(nodes)
			sum += part.Offset + leastByMatching(t, part.Model)
		}
		if !mrftest.AtMost(p, sum, optimum, 1e-6) || len(pieces) == 1 && !mrftest.AtMost(p, optimum, sum, 1e-6) {
			t.Fatalf("%s: %d pieces sum to %v, and the optimum is %v", p.ID, len(pieces), sum, optimum)
		}
	}
}

// leastByMatching gives every labelling its best edges.
func leastByMatching(t *testing.T, m *Model) float64 {
	shape := new(mrf.Problem)
	for i := range int32(m.Nodes()) {
		shape.Unary = append(shape.Unary, m.OfNode(m.Unary, i))
	}
	least := inf
	for labels := range mrftest.Labellings(shape) {
		least = min(least, m.Match(t.Context(), labels, nil).Energy)
	}
	return least
}

func TestLocalSearchNeverLoses(t *testing.T) {
	improved := 0
	for seed := range uint64(3000) {
		p := tiny(seed)
		if p == nil {
			continue
		}
		m := compiled(t, p)
		if m.Offset == inf {
			continue
		}
		d := NewDual(m.Model, 1)
		d.ActivateAll(0)
		before := m.Match(t.Context(), m.Cheapest(m.Unary), nil)
		after := m.Match(t.Context(), d.ImproveLocally(t.Context(), before, slices.Repeat([]bool{true}, m.Nodes())).Labels, nil)
		if !mrftest.AtMost(p, after.Energy, before.Energy, 1e-9) {
			t.Fatalf("%s: the energy rose from %v to %v", p.ID, before.Energy, after.Energy)
		}
		if after.Energy < before.Energy {
			improved++
		}
	}
	if improved < 300 {
		t.Errorf("only %d answers improved", improved)
	}
}

func TestStep(t *testing.T) {
	for _, c := range []struct {
		costs []float64
		want  float64
	}{
		{[]float64{4, 6, 10}, 2},
		{[]float64{0.3, 0.5, 1.7, inf}, 0.1},
		{[]float64{3e-9, 6e-9}, 3e-9},
		{[]float64{1, math.Sqrt2}, 0},
		{[]float64{1, 2, 1 + 1e-10}, 0},
		{[]float64{1e12, 1e7, 1e7 + 0.05}, 0},
		{[]float64{0}, 0},
	} {
		m := compiled(t, &mrf.Problem{Unary: [][]float64{append([]float64{0}, c.costs...)}})
		if got := m.Step(); math.Abs(got-c.want) > 1e-12*c.want {
			t.Errorf("the step of %v is %v, want %v", c.costs, got, c.want)
		}
	}
}

// Three rivals that each want to be present are worth one of them. Their pairs alone would allow one and a half.
func TestRivalsFormAClique(t *testing.T) {
	rivals := &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{0, 0, 0, inf}}
	p := &mrf.Problem{Unary: [][]float64{{0, -1}, {0, -1}, {0, -1}}}
	for _, ends := range [][2]int{{0, 1}, {1, 2}, {0, 2}} {
		p.Pairs = append(p.Pairs, mrf.Pair{I: ends[0], J: ends[1], Cost: rivals.Times(1), Fixed: true})
	}
	m := compiled(t, p)
	d := NewDual(m.Model, 1)
	d.Bound(t.Context(), 0, nil)
	d.Focus(t.Context(), 10)
	for range 50 {
		d.Sweep(t.Context(), Step{Kernel: soft.New(0.01), Stride: 1})
	}
	d.Unfocus()
	if bound := m.Offset + d.Bound(t.Context(), 0, nil); len(m.Terms) != 1 || math.Abs(bound+1) > 0.02 {
		t.Errorf("%d terms give the bound %v", len(m.Terms), bound)
	}
}
