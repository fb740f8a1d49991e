package mrf_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"mrfopt/mrf"
)

// division is a cell that may divide into the two cells of the next frame.
func division() *mrf.Problem {
	inf := math.Inf(1)
	p := &mrf.Problem{Unary: [][]float64{{0, -2, -1}, {0, -3, 1}, {0, -1, 2}}}
	in := p.AddPort(mrf.Port{Name: "in", Cost: [][]float64{{0}, {4, 0}, {4, 0}}, Weight: []float64{0, 1, 1}})
	out := p.AddPort(mrf.Port{Name: "out", Cost: [][]float64{{0}, {4, 0}, {inf, inf, 0}}, Weight: []float64{1, 0, 0}})
	link := mrf.NewTable("link", 3, 3, func(_, _ int) float64 { return 1 })
	p.Pairs = []mrf.Pair{
		{I: 0, J: 1, Cost: link.Times(0.5), Ports: [2]mrf.PortID{out, in}},
		{I: 0, J: 2, Cost: link.Times(0.75), Ports: [2]mrf.PortID{out, in}},
	}
	return p
}

func TestEnergyWithPorts(t *testing.T) {
	p := division()
	if err := p.Validate(); err != nil {
		t.Fatal(err)
	}
	for want, solutions := range map[float64][]mrf.Solution{
		-3.75: {{Labels: []int{2, 1, 1}, Pairs: []int{0, 1}}},
		-1.5:  {{Labels: []int{1, 1, 1}, Pairs: []int{0}}},
		2:     {{Labels: []int{1, 0, 0}}},
		math.Inf(1): {
			{Labels: []int{2, 1, 1}, Pairs: []int{0}}, {Labels: []int{1, 1, 1}, Pairs: []int{0, 1}}, {Labels: []int{0, 2, 0}},
		},
	} {
		for _, s := range solutions {
			if got, err := p.Energy(s); got != want || err != nil {
				t.Errorf("%v has energy %v and error %v, want %v", s, got, err, want)
			}
		}
	}
	p.Pairs[1].Required = true
	if _, err := p.Energy(mrf.Solution{Labels: []int{1, 1, 1}, Pairs: []int{0}}); err == nil {
		t.Error("a required pair may be left out")
	}
}

// ownCosts lets node 0 of division end at no cost, though it pays 7 to divide.
func ownCosts(p *mrf.Problem) {
	inf, last := math.Inf(1), mrf.DegreeCosts{Degrees: 2, Cost: []float64{0.25, 9}}
	p.Ports[1] = mrf.Port{Name: "out", NodeCost: []mrf.DegreeCosts{{Degrees: 3, Cost: []float64{0, inf, inf, 0, 0, inf, inf, inf, 7}}, last, last}}
}

func TestEnergyWithOwnCostsAndInfiniteWeights(t *testing.T) {
	inf, p := math.Inf(1), division()
	ownCosts(p)
	check := func(want float64, labels []int, pairs ...int) {
		t.Helper()
		got, err := p.Energy(mrf.Solution{Labels: labels, Pairs: pairs})
		if invalid := p.Validate(); got != want || err != nil || invalid != nil {
			t.Errorf("%v with the pairs %v has energy %v and the errors %v and %v, want %v", labels, pairs, got, err, invalid, want)
		}
	}
	check(3.75, []int{2, 1, 1}, 0, 1)
	check(-1.5, []int{1, 0, 0})
	check(-0.5, []int{1, 1, 0})
	if out := p.Port(2); out.Limit(0) != 2 || out.Limit(1) != 1 || out.At(1, 2, 2) != inf {
		t.Errorf("the limits are %d and %d", out.Limit(0), out.Limit(1))
	}
	p.Ports[0].Weight[1] = inf // No track starts at node 1.
	check(inf, []int{1, 1, 0})
	check(-4, []int{1, 1, 0}, 0)
	p.Pairs[0].Cost = mrf.NewTable("", 3, 3, func(a, _ int) float64 { return float64(a - 1) }).Times(inf)
	check(inf, []int{1, 1, 0}, 0)
	check(-1.5, []int{1, 0, 0})
}

func TestBadPortsNameTheField(t *testing.T) {
	for field, spoil := range map[string]func(p *mrf.Problem){
		"ports":                   func(p *mrf.Problem) { p.Ports[0].Name = "" },
		"ports.in":                func(p *mrf.Problem) { p.Ports[1].Name = "in" },
		"ports.out":               func(p *mrf.Problem) { p.Ports[1].Cost = nil },
		"ports.in.cost":           func(p *mrf.Problem) { p.Ports[0].Cost = p.Ports[0].Cost[:2] },
		"ports.in.cost[1][0]":     func(p *mrf.Problem) { p.Ports[0].Cost[1][0] = math.NaN() },
		"ports.out.weight":        func(p *mrf.Problem) { p.Ports[1].Weight = []float64{1} },
		"ports.out.weight[2]":     func(p *mrf.Problem) { p.Ports[1].Weight[2] = math.Inf(-1) },
		"ports.out.weight[1]":     func(p *mrf.Problem) { p.Ports[1].Weight[1], p.Ports[1].Cost[0][0] = math.Inf(1), -1 },
		"ports.out.cost":          func(p *mrf.Problem) { ownCosts(p); p.Ports[1].NodeCost = p.Ports[1].NodeCost[:2] },
		"ports.out.cost[1]":       func(p *mrf.Problem) { ownCosts(p); p.Ports[1].NodeCost[1].Degrees = 1 },
		"ports.out.cost[0][1][0]": func(p *mrf.Problem) { ownCosts(p); p.Ports[1].NodeCost[0].Cost[3] = math.NaN() },
		"pairs[0].weight": func(p *mrf.Problem) {
			p.Pairs[0] = mrf.Pair{I: 0, J: 1, Fixed: true, Cost: p.Pairs[0].Cost.Table.Times(math.Inf(1))}
		},
		"ports.out.max_degree": func(p *mrf.Problem) { p.Ports[1].MaxDegree = []int{1, 1} },
		"pairs[0].ports":       func(p *mrf.Problem) { p.Pairs[0].Ports[1] = 3 },
		"pairs[1].ports":       func(p *mrf.Problem) { p.Pairs[1].Fixed = true },
		"pairs[1].required":    func(p *mrf.Problem) { p.Pairs[1].Fixed, p.Pairs[1].Required = true, true },
		"max_degree":           func(p *mrf.Problem) { p.Pairs[1].Ports = [2]mrf.PortID{} },
	} {
		p := division()
		spoil(p)
		if got, ok := errors.AsType[*mrf.FieldError](p.Validate()); !ok || got.Field != field {
			t.Errorf("got %v, want a fault in %s", got, field)
		}
	}
}

func TestSolutionOfAResult(t *testing.T) {
	p := division()
	s, err := p.SolutionOf(mrf.Result{Labels: []int{2, 1, 1}, Edges: [][2]int{{2, 0}, {0, 1}}})
	if err != nil || !slices.Equal(s.Pairs, []int{0, 1}) {
		t.Errorf("got %v and error %v", s, err)
	}
	for want, edges := range map[string][][2]int{"twice": {{0, 1}, {1, 0}}, "not an optional pair": {{1, 2}}} {
		if _, err := p.SolutionOf(mrf.Result{Edges: edges}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives the error %v", edges, err)
		}
	}
}
