package infer_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// withRows adds up to count random constraints: rivals, counts, and rows with any signs, at several scales.
func withRows(p *mrf.Problem, seed uint64, count int) *mrf.Problem {
	random := rand.New(rand.NewPCG(seed, 22))
	for range 1 + random.IntN(count) {
		var c mrf.Constraint
		kind, scale := random.IntN(4), 1.0
		if kind > 1 {
			scale = []float64{1, 1, 0.1, 1e-9, 1e12}[random.IntN(5)]
		}
		coefficient := func() float64 {
			if kind <= 1 {
				return 1
			}
			return scale * float64(random.IntN(8)-3)
		}
		for k := random.IntN(5); k > 0 && len(p.Unary) > 0; k-- {
			i := random.IntN(len(p.Unary))
			c.Labels = append(c.Labels, mrf.LabelTerm{Node: i, Label: random.IntN(len(p.Unary[i])), Coefficient: coefficient()})
		}
		for k := random.IntN(5); k > 0 && kind > 0 && len(p.Pairs) > 0; k-- {
			if e := random.IntN(len(p.Pairs)); !p.Pairs[e].Fixed {
				c.Edges = append(c.Edges, mrf.EdgeTerm{Pair: e, Coefficient: coefficient()})
			}
		}
		side := scale * float64(random.IntN(5)) / 2
		switch sides := random.IntN(5); {
		case kind == 0:
			c.Max = new(1.0)
		case sides < 2:
			c.Max = &side
		case sides < 4:
			c.Min = &side
		default:
			c.Min, c.Max = &side, new(side+scale*float64(random.IntN(2)))
		}
		p.Constraints = append(p.Constraints, c)
	}
	return p
}

func tinyConstrained(seed uint64) *mrf.Problem {
	shape := contractShapes[seed%uint64(len(contractShapes))]
	switch seed % 7 {
	case 0:
		return withRows(mrftest.Huge(seed, shape), seed, 2)
	case 1:
		return withRows(mrftest.Tracking(seed, 5), seed, 3)
	}
	return withRows(mrftest.Random(seed, shape), seed, 3)
}

func TestConstraintsEqualEnumeration(t *testing.T) {
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		backendtest.Require(t, highs.Backend{})
		proves := slices.Contains([]infer.Method{infer.Auto, infer.Exact, infer.MILP}, settings.Method)
		honours := proves || slices.Contains([]infer.Method{infer.LPW, infer.LPM, infer.LPStar, infer.LPLocal, infer.LPWBranch}, settings.Method)
		seeds, statuses := uint64(mrftest.Size(60, 120)), map[mrf.Status]int{}
		if proves {
			seeds = mrftest.Size[uint64](200, 700)
		}
		for seed := range seeds {
			p := tinyConstrained(seed)
			settings.Literal = seed%5 == 0 && slices.Contains([]infer.Method{infer.LPW, infer.LPM, infer.MILP}, settings.Method)
			result, err := infer.Solve(t.Context(), p, settings)
			if errors.Is(err, infer.ErrConstraints) == honours {
				t.Fatalf("%s: the error is %v", p.ID, err)
			}
			if refused(t, p, settings, err) {
				continue
			}
			statuses[result.Status]++
			if proves && seed%7 != 0 && !(settings.Method == infer.MILP && result.Gap < 1e-4) {
				mrftest.CheckProved(t, p, result, mrftest.Optimum(p))
			} else {
				mrftest.Check(t, p, result, mrftest.Optimum(p))
			}
		}
		if honours && (statuses[mrf.Optimal] == 0 || statuses[mrf.Infeasible] == 0) {
			t.Errorf("the statuses are %v", statuses)
		}
	})
}

// These rows have sums nearer to their limits than a solver's tolerance, or coefficients that differ by more than it spans.
func TestDelicateRowsEqualEnumeration(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	sizes := [][]float64{{1, -1, 1e-6, 1e6, 1e9}, {1, 1e7, 1e7 + 1}, {1, 1 + 1e-7, 2 - 1e-7, 2 + 3e-6}, {1, 1, -1e12}}
	for seed := range mrftest.Size[uint64](300, 1000) {
		p, random := withRows(mrftest.Scaled(seed, contractShapes[seed%uint64(len(contractShapes))], 1), seed, 2), rand.New(rand.NewPCG(seed, 4))
		for k := range p.Constraints {
			c, choices, side := &p.Constraints[k], sizes[random.IntN(len(sizes))], 0.0
			draw := func() float64 {
				coefficient := choices[random.IntN(len(choices))]
				side += coefficient * float64(random.IntN(2))
				return coefficient
			}
			for t := range c.Labels {
				c.Labels[t].Coefficient = draw()
			}
			for t := range c.Edges {
				c.Edges[t].Coefficient = draw()
			}
			sides := [][2]*float64{{&side, nil}, {nil, &side}, {&side, &side}}[random.IntN(3)]
			c.Min, c.Max = sides[0], sides[1]
		}
		want := mrftest.Optimum(p)
		mrftest.CheckProved(t, p, solve(t, p, infer.Settings{}), want)
		mrftest.Check(t, p, solve(t, p, infer.Settings{Method: infer.LPStar}), want)
	}
}

func TestQuestionsAndStartsHonourConstraints(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for seed := range mrftest.Size[uint64](40, 300) {
		p := withRows(mrftest.Scaled(seed, contractShapes[seed%uint64(len(contractShapes))], 1), seed, 2)
		free := *p
		free.Constraints = nil
		start, _ := mrftest.Best(&free)
		settings := infer.Settings{Marginals: true, EdgeMarginals: true, Best: 3}
		if start.Labels != nil {
			settings.Initial = &start
		}
		result := solve(t, p, settings)
		mrftest.CheckProved(t, p, result, mrftest.Optimum(p))
		if result.Status == mrf.Infeasible {
			continue
		}
		equal := func(what string, got, want float64) {
			if got != want && !(math.Abs(got-want) < 1e-5) {
				t.Fatalf("%s: %s is %g, not %g", p.ID, what, got, want)
			}
		}
		for i, row := range mrftest.MinMarginals(p) {
			for a, want := range row {
				equal("a min-marginal", result.MinMarginals[i][a].Lower, want)
			}
		}
		for k, want := range mrftest.EdgeMarginals(p) {
			equal("the energy without an edge", result.EdgeMarginals[k].Without.Lower, want[0])
			equal("the energy with an edge", result.EdgeMarginals[k].With.Lower, want[1])
		}
		ranked := mrftest.Ranked(p)
		equal("the number of alternatives", float64(len(result.Alternatives)), float64(min(len(ranked), 3)-1))
		for k, alternative := range result.Alternatives {
			want, _ := p.Energy(ranked[k+1])
			equal("an alternative", alternative.Energy, want)
		}
	}
}

// chain returns frames of five detections, each with links to three of the next frame. A detection may divide.
func chain(seed uint64, frames int) *mrf.Problem {
	const width = 5
	random, inf, p := rand.New(rand.NewPCG(seed, 3)), math.Inf(1), &mrf.Problem{ID: fmt.Sprint("chain-", seed)}
	in := p.AddPort(mrf.Port{Name: "in", Cost: [][]float64{{0}, {6, 0}, {6, 0}}})
	out := p.AddPort(mrf.Port{Name: "out", Cost: [][]float64{{0}, {6, 0}, {inf, inf, 0}}})
	ones := mrf.NewTable("", 3, 3, func(_, _ int) float64 { return 1 })
	for i := range width * frames {
		p.Unary = append(p.Unary, []float64{0, -4 - random.Float64(), 1})
		for k := 0; k < 3 && i < width*(frames-1); k++ {
			j := (i/width+1)*width + (i+k)%width
			p.Pairs = append(p.Pairs, mrf.Pair{I: i, J: j, Ports: [2]mrf.PortID{out, in}, Cost: ones.Times(float64(2*k) + 3*random.Float64())})
		}
	}
	return p
}

// Larger problems reach the moves, the margins and the branching on exclusions. The method milp has none of those.
func TestConstraintsOnLargerProblemsEqualTheMILP(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for seed := range mrftest.Size[uint64](2, 3) {
		p := chain(seed, []int{40, 8, 41}[seed%3])
		random, free := rand.New(rand.NewPCG(seed, 1)), solve(t, p, infer.Settings{})
		for range 5 {
			k := random.IntN(len(free.Chosen) - 1)
			other := []int{free.Chosen[k+1], free.Chosen[(k+50)%len(free.Chosen)]}[random.IntN(2)]
			edges := []mrf.EdgeTerm{{Pair: free.Chosen[k], Coefficient: 1}, {Pair: other, Coefficient: 1}, {Pair: random.IntN(len(p.Pairs)), Coefficient: 1}}
			p.Constraints = append(p.Constraints, mrf.Constraint{Edges: edges, Max: new(1.0)})
		}
		if seed%3 > 0 {
			budget := mrf.Constraint{}
			for i := range p.Unary {
				budget.Labels = append(budget.Labels, mrf.LabelTerm{Node: i, Label: 1, Coefficient: 1 + 3*random.Float64()})
			}
			spent, _ := budget.Sum(free.Labels, nil)
			budget.Max = new(0.8 * spent)
			p.Constraints = append(p.Constraints, budget)
		}
		reference := solve(t, p, infer.Settings{Method: infer.MILP})
		if reference.Status != mrf.Optimal {
			t.Fatalf("%s: %+v", p.ID, reference)
		}
		result := solve(t, p, infer.Settings{})
		mrftest.CheckProved(t, p, result, reference.Energy)
		if seed == 0 && result.Backend != "none" {
			t.Errorf("exclusions alone needed the backend %s", result.Backend)
		}
	}
}

func TestExclusionsBetweenLinksEqualEnumeration(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for seed := range mrftest.Size[uint64](100, 200) {
		p, random := mrftest.Tracking(seed, 5), rand.New(rand.NewPCG(seed, 2))
		for range min(len(p.Pairs), 6) {
			if e, f := random.IntN(len(p.Pairs)), random.IntN(len(p.Pairs)); !p.Pairs[e].Fixed && !p.Pairs[f].Fixed {
				p.Constraints = append(p.Constraints, mrf.Constraint{Edges: []mrf.EdgeTerm{{Pair: e, Coefficient: 1}, {Pair: f, Coefficient: 1}}, Max: new(1.0)})
			}
		}
		mrftest.CheckProved(t, p, solve(t, p, infer.Settings{}), mrftest.Optimum(p))
	}
}

func TestHelpingSolvesUseTheNamedBackend(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	other := altered{Backend: highs.Backend{}, program: func(*backend.Program) { t.Error("a candidate got a program") }}
	for seed := range uint64(20) {
		p := withRows(mrftest.Scaled(seed, contractShapes[0], 1), seed, 2)
		solve(t, p, infer.Settings{Backend: highs.Backend{}, Candidates: []backend.Backend{other}, Best: 3})
	}
}

func TestRivalsStayRowsIfTheirFactorsWouldNotFit(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	const sets, size = 20, 64
	p := &mrf.Problem{Unary: slices.Repeat([][]float64{{0, 1}}, sets*size), Constraints: make([]mrf.Constraint, sets)}
	for i := range p.Unary {
		c := &p.Constraints[i/size]
		c.Labels, c.Max = append(c.Labels, mrf.LabelTerm{Node: i, Label: 1, Coefficient: 1}), new(1.0)
	}
	mrftest.CheckProved(t, p, solve(t, p, infer.Settings{MemoryLimit: 4 << 20}), 0)
}
