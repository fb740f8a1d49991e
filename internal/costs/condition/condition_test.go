package condition_test

import (
	"context"
	"math"
	"reflect"
	"slices"
	"testing"

	"mrfopt/internal/costs/condition"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

var shapes = []mrftest.Shape{
	{Nodes: 4, Labels: 3, Optional: true},
	{Nodes: 5, Labels: 3, Fixed: true, Factors: true},
	{Nodes: 4, Labels: 3, Optional: true, Fixed: true, Factors: true, Ports: true},
}

func enumerate(_ context.Context, p *mrf.Problem) *mrf.Solution {
	if best, least := mrftest.Best(p); !math.IsInf(least, 1) {
		return &best
	}
	return nil
}

func findNone(context.Context, *mrf.Problem) *mrf.Solution { return nil }

// With no answer to harden by, the costs have to be shifted and shrunk.
func TestRewritingKeepsTheOptimum(t *testing.T) {
	for name, find := range map[string]condition.Finder{"an answer": enumerate, "no answer": findNone} {
		huge, smaller := 0, 0
		for seed := range mrftest.Size[uint64](600, 6000) {
			shape := shapes[seed%uint64(len(shapes))]
			p := mrftest.Huge(seed, shape)
			c := condition.New(p)
			if !c.HasHugeCosts() {
				continue
			}
			before := c.Stakes.Magnitude
			c.Rewrite(t.Context(), find)
			if err := c.Validate(); err != nil || !reflect.DeepEqual(p, mrftest.Huge(seed, shape)) {
				t.Fatalf("%s, with %s: the original has changed, or the rewritten problem is invalid: %v", p.ID, name, err)
			}
			want, optimum := mrftest.Best(p)
			got, energy := mrftest.Best(c.Problem)
			if math.IsInf(optimum, 1) != math.IsInf(energy, 1) {
				t.Fatalf("%s, with %s: the optimum %v has become %v", p.ID, name, optimum, energy)
			}
			if math.IsInf(optimum, 1) {
				continue
			}
			rounding := 1e-4 + 1e-14*c.Stakes.Magnitude
			loss := mrftest.Difference(p, c.Restore(got), want)
			if !(loss <= rounding) || math.Abs(c.Original(energy)-optimum) > rounding+1e-14*before {
				t.Fatalf("%s, with %s: the best answer loses %g, and the optimum %v is restored as %v", p.ID, name, loss, optimum, c.Original(energy))
			}
			if adopted, ok := c.Adopt(c.Restore(got)); !ok || !slices.Equal(adopted.Pairs, got.Pairs) {
				t.Fatalf("%s, with %s: %v is adopted as %v", p.ID, name, got, adopted)
			}
			huge++
			if c.Stakes.Magnitude < before/10 {
				smaller++
			}
		}
		if huge < 200 || smaller < huge*3/4 {
			t.Errorf("with %s, the costs fell in %d of %d problems", name, smaller, huge)
		}
	}
}

func TestOrdinaryCostsNeedNoRewriting(t *testing.T) {
	p := &mrf.Problem{Unary: [][]float64{{0.5, -1}, {2, math.Inf(1)}}}
	c := condition.New(p)
	if c.HasHugeCosts() || c.Original(1) != 1 || c.Gap(1, 0.5) != p.Gap(1, 0.5) {
		t.Errorf("got %+v", c)
	}
}

func TestPortsThatOnlyLimitBecomeMaxDegree(t *testing.T) {
	limit, first, second := mrf.Port{Name: "a", MaxDegree: []int{1}}, [2]mrf.PortID{1, 1}, [2]mrf.PortID{2, 2}
	costs := func(rows ...[]float64) []mrf.Port { return []mrf.Port{{Name: "a", Cost: rows}} }
	for name, c := range map[string]struct {
		ports []mrf.Port
		ends  [2][2]mrf.PortID
		want  []int // nil if the ports must stay
	}{
		"one limit":            {[]mrf.Port{limit}, [2][2]mrf.PortID{first, first}, []int{1}},
		"an unused port":       {[]mrf.Port{limit, {Name: "b", MaxDegree: []int{0, 1, 2}}}, [2][2]mrf.PortID{second, second}, []int{0, 1, 2}},
		"only the default":     {[]mrf.Port{limit}, [2][2]mrf.PortID{}, []int{2}},
		"costs of zero":        {costs([]float64{0, 0}), [2][2]mrf.PortID{first, first}, []int{1, 1, 1}},
		"a cost":               {costs([]float64{1, 0}), [2][2]mrf.PortID{first, first}, nil},
		"limits by label":      {costs([]float64{0, 0}, []float64{0}), [2][2]mrf.PortID{first, first}, nil},
		"no degree allowed":    {costs([]float64{}), [2][2]mrf.PortID{first, first}, nil},
		"a port and a default": {[]mrf.Port{limit}, [2][2]mrf.PortID{first, {}}, nil},
		"two ends":             {[]mrf.Port{limit, {Name: "b", MaxDegree: []int{1}}}, [2][2]mrf.PortID{{1, 2}, {1, 2}}, nil},
	} {
		reward := mrf.NewTable("", 2, 2, func(a, b int) float64 { return float64(-1 - a*b) }).Times(1)
		p := &mrf.Problem{Unary: [][]float64{{0, 1}, {0, 0}, {0, 0}}, MaxDegree: []int{2}, Ports: c.ports, Pairs: []mrf.Pair{
			{I: 0, J: 1, Cost: reward, Ports: c.ends[0]}, {I: 1, J: 2, Cost: reward, Ports: c.ends[1]}, {I: 0, J: 2, Cost: reward, Fixed: true},
		}}
		plain := condition.PlainDegrees(p)
		if (plain == p) != (c.want == nil) || plain != p && (!slices.Equal(plain.MaxDegree, c.want) || plain.Ports != nil) {
			t.Errorf("%s gave %+v", name, plain)
		}
		if err := plain.Validate(); err != nil || mrftest.Optimum(plain) != mrftest.Optimum(p) {
			t.Errorf("%s: the optimum has changed, or %v", name, err)
		}
	}
}
