package decompose_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mrfopt/infer/decompose"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func TestEverySlaveFindsItsMinimum(t *testing.T) {
	cycles := 0
	for seed := range uint64(1500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Fixed: true, Factors: true})
		terms := factor.Terms(p)
		for _, name := range decompose.Names() {
			kinds, _ := decompose.Named(name)
			slaves, err := decompose.Split(t.Context(), p, kinds...)
			if err != nil {
				t.Fatal(err)
			}
			covered := 0
			for _, slave := range slaves {
				checkSlave(t, p, terms, slave)
				if covered += len(slave.Terms); name == "cycles" && len(slave.Nodes) > 2 && len(slave.Terms) == len(slave.Nodes) {
					cycles++
				}
			}
			if covered != len(terms) {
				t.Fatalf("%s: %s cover %d of %d terms", p.ID, name, covered, len(terms))
			}
		}
	}
	if cycles < 100 {
		t.Errorf("only %d cycles", cycles)
	}
}

// checkSlave compares a slave with enumeration, taking the node costs as prices.
func checkSlave(t *testing.T, p *mrf.Problem, terms []factor.Term, slave decompose.Slave) {
	cost := func(labels []int) (sum float64) {
		for _, i := range slave.Nodes {
			sum += p.Unary[i][labels[i]]
		}
		for _, k := range slave.Terms {
			sum += terms[k].At(labels)
		}
		return sum
	}
	want := math.Inf(1)
	for labels := range mrftest.Labellings(p) {
		want = min(want, cost(labels))
	}
	var price []float64
	for _, i := range slave.Nodes {
		price = append(price, p.Unary[i]...)
	}
	own, labels := make([]int, len(slave.Nodes)), make([]int, len(p.Unary))
	got := slave.Minimise(price, own)
	for v, i := range slave.Nodes {
		labels[i] = own[v]
	}
	if values := []float64{want, got, cost(labels)}; !mrftest.AtMost(p, slices.Max(values), slices.Min(values), 1e-9) {
		t.Fatalf("%s: the minimum, the slave's value and its labelling's cost are %v", p.ID, values)
	}
}

func TestPottsSlaveTakesAHugeClique(t *testing.T) {
	const n = 200_000
	p := &mrf.Problem{Factors: []mrf.Factor{{Potts: &mrf.Potts{Uniform: []float64{5, 0}, Mixed: 1}}}}
	var price []float64
	for i := range n {
		p.Unary, p.Factors[0].Scope = append(p.Unary, []float64{0, 0}), append(p.Factors[0].Scope, i)
		price = append(price, 0, 2)
	}
	for _, kind := range []decompose.Kind{decompose.Factors, decompose.Trees} {
		if least := kind(p, []int{0})[0].Minimise(slices.Clone(price), make([]int, n)); least != 3 {
			t.Errorf("the minimum is %v; one node should pay 2 to escape the uniform cost", least)
		}
	}
}

func TestSplitChecksASuppliedKind(t *testing.T) {
	p := &mrf.Problem{Unary: [][]float64{{0}, {0}}, Factors: []mrf.Factor{{Scope: []int{0, 1}, Cost: []float64{1}}}}
	minimise := func([]float64, []int) float64 { return 0 }
	for want, slave := range map[string]decompose.Slave{
		"no minimiser":  {Terms: []int{0}, Nodes: []int{0, 1}},
		"lacks a node":  {Terms: []int{0}, Nodes: []int{0}, Minimise: minimise},
		"already taken": {Terms: []int{0, 0}, Nodes: []int{0, 1}, Minimise: minimise},
		"repeated":      {Terms: []int{0}, Nodes: []int{0, 1, 1}, Minimise: minimise},
	} {
		_, err := decompose.Split(t.Context(), p, func(*mrf.Problem, []int) []decompose.Slave { return []decompose.Slave{slave} })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestLargeSplitsStopWithTheirContext(t *testing.T) {
	p := mrftest.Image(400, 400, mrftest.DistanceTable(2, 1, 1), (*rand.Rand).Float64)
	ctx, cancel := context.WithCancel(t.Context())
	offered := 0
	_, err := decompose.Split(ctx, p, func(_ *mrf.Problem, terms []int) []decompose.Slave {
		offered += len(terms)
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || offered > len(p.Pairs)/3 {
		t.Errorf("%d terms were offered, and the error is %v", offered, err)
	}
	slaves, err := decompose.Split(t.Context(), p, decompose.Cycles)
	covered := 0
	for _, slave := range slaves {
		covered += len(slave.Terms)
	}
	if err != nil || covered != len(p.Pairs) {
		t.Errorf("the slaves have %d of %d terms, and the error is %v", covered, len(p.Pairs), err)
	}
}

// No call of a minimiser can be interrupted, so none may be long, and nor may the split itself.
func TestSlavesStaySmall(t *testing.T) {
	ring := func(nodes, labels int) *mrf.Problem {
		table := mrf.NewTable("", labels, labels, func(_, _ int) float64 { return 0 })
		p := &mrf.Problem{Unary: slices.Repeat([][]float64{make([]float64, labels)}, nodes)}
		for i := range nodes {
			p.Pairs = append(p.Pairs, mrf.Pair{I: i, J: (i + 1) % nodes, Cost: table.Times(1), Fixed: true})
		}
		return p
	}
	chain, triangle, clique := ring(200, 1000), ring(3, 1000), ring(90_000, 2)
	chain.Pairs = chain.Pairs[1:]
	clique.Factors = []mrf.Factor{{Potts: &mrf.Potts{Uniform: []float64{0, 0}, Mixed: 1}}}
	for i := range clique.Unary {
		clique.Factors[0].Scope = append(clique.Factors[0].Scope, len(clique.Unary)-1-i)
	}
	for p, mostTerms := range map[*mrf.Problem]int{chain: 100, triangle: 2, clique: 8} {
		slaves, err := decompose.Split(t.Context(), p, decompose.Cycles)
		if err != nil || slices.ContainsFunc(slaves, func(s decompose.Slave) bool { return len(s.Terms) > mostTerms }) {
			t.Errorf("with %d nodes a slave has over %d terms, or the error is %v", len(p.Unary), mostTerms, err)
		}
	}
}
