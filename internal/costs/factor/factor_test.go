package factor_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/soft"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

// randomCosts draws small whole numbers, which add exactly and often tie, and some +Inf.
func randomCosts(random *rand.Rand, count int) []float64 {
	costs := make([]float64, count)
	for k := range costs {
		costs[k] = float64(random.IntN(9) - 4)
		if random.IntN(8) == 0 {
			costs[k] = inf
		}
	}
	return costs
}

func randomPotts(random *rand.Rand, nodes, labels int) *factor.Term {
	potts := &mrf.Potts{Uniform: randomCosts(random, labels), Mixed: randomCosts(random, 1)[0]}
	return &factor.Term{Scope: random.Perm(nodes), Sizes: slices.Repeat([]int{labels}, nodes), Potts: potts}
}

// randomTerm returns a term whose scope is a permutation of the first few nodes.
func randomTerm(random *rand.Rand) *factor.Term {
	nodes := 1 + random.IntN(4)
	if random.IntN(3) == 0 {
		return randomPotts(random, nodes, 1+random.IntN(3))
	}
	term := &factor.Term{Scope: random.Perm(nodes), Weight: float64(random.IntN(3))}
	for range nodes {
		term.Sizes = append(term.Sizes, 1+random.IntN(4))
	}
	term.Table = randomCosts(random, int(term.Labellings()))
	return term
}

// enumerateMarginal is the definition of Term.Marginal.
func enumerateMarginal(term *factor.Term, k int, price []float64) []float64 {
	nodes := &mrf.Problem{Unary: make([][]float64, len(term.Scope))}
	for l, i := range term.Scope {
		nodes.Unary[i] = price[term.Offset(l):][:term.Sizes[l]]
	}
	marginal := slices.Repeat([]float64{inf}, term.Sizes[k])
	for labels := range mrftest.Labellings(nodes) {
		cost := term.At(labels)
		for l, i := range term.Scope {
			if l != k {
				cost += nodes.Unary[i][labels[i]]
			}
		}
		a := labels[term.Scope[k]]
		marginal[a] = min(marginal[a], cost)
	}
	return marginal
}

func TestMarginalEqualsEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		term := randomTerm(random)
		price, k := randomCosts(random, term.Offset(len(term.Scope))), random.IntN(len(term.Scope))
		want, got := enumerateMarginal(term, k, price), make([]float64, term.Sizes[k])
		term.Marginal(k, price, soft.Kernel{}, got)
		if !slices.Equal(got, want) {
			t.Fatalf("%+v at %d under %v: got %v, want %v", term, k, price, got, want)
		}
		term.Marginal(k, price, soft.New(0.01), got)
		for a := range got {
			if got[a] > want[a] || got[a] < want[a]-0.05 {
				t.Fatalf("%+v at %d under %v: the smoothed marginal is %v, and the plain one %v", term, k, price, got, want)
			}
		}
	}
}

func TestPottsSweepFollowsChangingPrices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		nodes, labels := 1+random.IntN(12), 1+random.IntN(3)
		term, price := randomPotts(random, nodes, labels), randomCosts(random, nodes*labels)
		sweep, all := factor.NewPottsSweep(term), make([]float64, len(price))
		sweep.Marginals(price, all)
		got, want := make([]float64, labels), make([]float64, labels)
		for k := range nodes {
			term.Marginal(k, price, soft.Kernel{}, want)
			if !slices.Equal(all[k*labels:][:labels], want) {
				t.Fatalf("%+v under %v: the marginals are %v, but that at %d is %v", term.Potts, price, all, k, want)
			}
		}
		for range 40 {
			k := random.IntN(nodes)
			sweep.Marginal(k, got)
			term.Marginal(k, price, soft.Kernel{}, want)
			if !slices.Equal(got, want) {
				t.Fatalf("%+v at %d under %v: got %v, want %v", term.Potts, k, price, got, want)
			}
			copy(price[k*labels:], randomCosts(random, labels))
		}
	}
}

func TestPottsSweepTakesAHugeClique(t *testing.T) {
	const nodes = 300_000 // a quadratic method would take hours
	term := randomPotts(rand.New(rand.NewPCG(1, 3)), nodes, 2)
	term.Potts = &mrf.Potts{Uniform: []float64{5, 0}, Mixed: 1}
	price, all := slices.Repeat([]float64{0, 2}, nodes), make([]float64, 2*nodes)
	factor.NewPottsSweep(term).Marginals(price, all)
	// With label 0 another node pays 2 to escape the uniform cost. With label 1 the labelling is mixed for free.
	if !slices.Equal(all, slices.Repeat([]float64{3, 1}, nodes)) {
		t.Errorf("the marginals start with %v", all[:4])
	}
}

func TestMinimiseAndConditionalEqualEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	for range 5000 {
		term := randomTerm(random)
		price, want := randomCosts(random, term.Offset(len(term.Scope))), inf
		for a, cost := range enumerateMarginal(term, 0, price) {
			want = min(want, cost+price[a])
		}
		byPosition, labels := make([]int, len(term.Scope)), make([]int, len(term.Scope))
		got, paid := term.Minimise(price, byPosition), 0.0
		for k, a := range byPosition {
			labels[term.Scope[k]] = a
			paid += price[term.Offset(k)+a]
		}
		if got != want || term.At(labels)+paid != want {
			t.Fatalf("%+v under %v: got %v at %v, want %v", term, price, got, byPosition, want)
		}
		table := term.Expanded()
		if table.Weight == 0 {
			continue
		}
		i, costs := term.Scope[0], make([]float64, term.Sizes[0])
		table.AddConditional(i, labels, costs)
		for a, cost := range costs {
			labels[i] = a
			if cost != term.At(labels) {
				t.Fatalf("%+v at %v: the conditional costs are %v", term, labels, costs)
			}
		}
	}
}

func TestTermsAndLinksCoverTheFixedCosts(t *testing.T) {
	for seed := range uint64(300) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: true, Factors: true})
		terms, labels, got, positions := factor.Terms(p), make([]int, len(p.Unary)), 0.0, 0
		for _, term := range terms {
			got, positions = got+term.At(labels), positions+len(term.Scope)
		}
		links := factor.NewLinks(len(p.Unary), terms)
		for i, costs := range p.Unary {
			got, positions = got+costs[0], positions-len(links.At(i))
			if slices.ContainsFunc(links.At(i), func(l factor.Link) bool { return terms[l.Term].Scope[l.Position] != i }) {
				t.Fatalf("%s: node %d has the links %v", p.ID, i, links.At(i))
			}
		}
		want, _ := p.Energy(mrf.Solution{Labels: labels})
		if positions != 0 || got != want && !(math.Abs(got-want) <= 1e-13*p.Stakes().Magnitude) {
			t.Fatalf("%s: the terms sum to %v, not %v, and %d positions have no link", p.ID, got, want, positions)
		}
	}
}
