package formulation

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func build(t *testing.T, p *mrf.Problem, kind Kind) *Form {
	t.Helper()
	form, err := Build(t.Context(), p, kind)
	if err != nil {
		t.Fatal(err)
	}
	return form
}

func problem(t *testing.T, family generate.Family, nodes, labels int) *mrf.Problem {
	t.Helper()
	p, err := generate.Problem(generate.Spec{Family: family, Nodes: nodes, Labels: labels, MaxDegree: 2, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// matrixQ returns Q of (14).
func matrixQ(form *Form) *mat.SymDense {
	hessian := &form.Program.Hessian
	q := mat.NewSymDense(hessian.Len(), nil)
	for j := range hessian.Len() {
		index, value := hessian.Vector(j)
		for e, i := range index {
			q.SetSym(int(i), j, value[e]/2)
		}
	}
	return q
}

// Proposition 2. With s = 1 on z and −sign θ on μ_ij, any feasible d has 0 ≤ s'(Θ̂ + diag d)s ≤ s'Θ̂s + ‖d‖₁.
// So s'Θ̂s = −‖d*‖₁ proves that no diagonal has a smaller norm.
func TestDiagonalIsTheLeastThatMakesQSemidefinite(t *testing.T) {
	for _, family := range generate.Families() {
		form := build(t, problem(t, family, 4, 3), QP)
		q := matrixQ(form)
		var eigen mat.EigenSym
		if !eigen.Factorize(q, false) || floats.Min(eigen.Values(nil)) < -1e-12 {
			t.Errorf("%s: Q has the eigenvalues %v", family, eigen.Values(nil))
		}
		signs := mat.NewVecDense(len(form.diagonal), nil)
		for column, d := range form.diagonal {
			q.SetSym(column, column, q.At(column, column)-d) // leaving Θ̂
			for _, z := range form.Edges() {
				signs.SetVec(int(z), 1)
				if int(z) < column && q.At(column, int(z)) != 0 {
					signs.SetVec(column, -math.Copysign(1, q.At(column, int(z))))
				}
			}
		}
		norm := floats.Norm(form.diagonal, 1)
		if least := -mat.Inner(signs, q, signs); norm == 0 || math.Abs(least-norm) > 1e-12*norm {
			t.Errorf("%s: d* has the norm %v, and the least possible is %v", family, norm, least)
		}
	}
}

// The objective of (9) is the expected energy, and a step's objective touches it from above, which is why CCCP descends.
func TestStepMajorisesTheNonconvexObjective(t *testing.T) {
	p, rng := problem(t, generate.Random, 5, 3), rand.New(rand.NewPCG(1, 2))
	form := build(t, p, QP)
	for range 100 {
		x, other := form.RandomPoint(rng), form.RandomPoint(rng)
		var energy float64
		for i, costs := range p.Unary {
			energy += floats.Dot(costs, x[3*i:][:3])
		}
		for e, z := range form.Edges() {
			energy += x[z] * p.Pairs[e].Cost.Weight * floats.Dot(p.Pairs[e].Cost.Table.Cost, x[z+1:][:9])
		}
		if form.Program.Violation(x) > 1e-12 || math.Abs(form.Nonconvex(x)-energy) > 1e-12 {
			t.Fatalf("a point %g outside O has the objective %v, want %v", form.Program.Violation(x), form.Nonconvex(x), energy)
		}
		step := form.Program.Clone()
		form.StepCosts(step.Cost, x)
		excess := step.Objective(other) - step.Objective(x) - (form.Nonconvex(other) - energy)
		for column, d := range form.diagonal {
			excess -= d * (other[column] - x[column]) * (other[column] - x[column])
		}
		if math.Abs(excess) > 1e-11 {
			t.Fatalf("the step exceeds the objective by Σ d*(y − x)² + %v", excess)
		}
	}
}

func TestVariablesAgreeWithTable1(t *testing.T) {
	for _, size := range [][2]int{{4, 5}, {20, 5}, {7, 3}} {
		n, c := size[0], size[1]
		linear := n*(n-1)*(2*c*c+1)/2 + n*c
		for kind, want := range map[Kind]int{
			LPWLiteral: linear, LPMLiteral: linear,
			QP: n*(n-1)*(c*c+1)/2 + n*c, // without those that the table calls removable
		} {
			if got := len(build(t, problem(t, generate.Potts, n, c), kind).Program.Cost); got != want {
				t.Errorf("%s at n = %d and c = %d has %d variables, want %d", kind, n, c, got, want)
			}
		}
	}
}

func TestEstimateCoversTheProgram(t *testing.T) {
	for seed := range uint64(1000) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 4, Optional: true, Fixed: true, Factors: true, Ports: seed%2 == 1})
		for _, kind := range Kinds() {
			if HasPorts(p) && !builders[kind].takesPorts {
				continue
			}
			size := builders[kind].estimate(p)
			got := build(t, p, kind).Program
			if len(got.Cost) > size.Columns || got.Rows.Len() > size.Rows || len(got.Rows.Index)+len(got.Hessian.Index) > size.Nonzeros {
				t.Fatalf("%s: %s is %d × %d with %d entries; the estimate is %v", p.ID, kind, got.Rows.Len(), len(got.Cost), len(got.Rows.Index), size)
			}
		}
	}
}

func TestCountEqualsTheProgram(t *testing.T) {
	for seed := range uint64(500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 6, Labels: 4, Optional: true, Ports: true})
		for _, kind := range []Kind{Star, MILP} {
			got := build(t, p, kind).Program
			want := mrf.Size{Columns: len(got.Cost), Rows: got.Rows.Len(), Nonzeros: len(got.Rows.Index)}
			if size := countStars(p, kind, 1); size != want {
				t.Fatalf("%s: %s is %v, and the count %v", p.ID, kind, want, size)
			}
		}
	}
}

// Two labellings of a path share μ almost evenly. Whichever way each node leans, the answer must be one of the two.
func TestNearTiesAreRoundedTogether(t *testing.T) {
	const nodes = 6
	p := &mrf.Problem{MaxDegree: []int{2}}
	differ := mrf.NewTable("", 2, 2, func(a, b int) float64 { return -math.Abs(float64(a - b)) })
	for i := range nodes {
		p.Unary = append(p.Unary, []float64{0, 0.01})
		if i > 0 { // The path visits the nodes out of order: 0, 5, 4, 3, 2, 1.
			p.Pairs = append(p.Pairs, mrf.Pair{I: 5 * (i - 1) % nodes, J: 5 * i % nodes, Cost: differ.Times(1)})
		}
	}
	for _, kind := range []Kind{QP, LPW, LPM} {
		form, rng := build(t, p, kind), rand.New(rand.NewPCG(1, 2))
		for range 50 {
			x := make([]float64, len(form.Program.Cost))
			for column := range x {
				x[column] = 0.5 + 0.01*rng.NormFloat64()
			}
			if got := form.Decode(t.Context(), x); !slices.Equal(got.Labels, []int{0, 1, 0, 1, 0, 1}) || len(got.Pairs) != nodes-1 {
				t.Fatalf("%s gave %v", kind, got)
			}
		}
	}
}

func TestRivalsTakeOneRow(t *testing.T) {
	rivals := mrf.NewTable("", 3, 3, func(a, b int) float64 { return []float64{0, math.Inf(1)}[min(a, b, 1)] })
	p := &mrf.Problem{Unary: [][]float64{{0, -1, -2}, {0, -2, -1}}, Pairs: []mrf.Pair{{I: 0, J: 1, Fixed: true, Cost: rivals.Times(1)}}}
	program := build(t, p, MILP).Program
	if len(program.Cost) != 6 || program.Rows.Len() != 3 {
		t.Fatalf("%d columns and %d rows", len(program.Cost), program.Rows.Len())
	}
	for labels := range mrftest.Labellings(p) {
		x := make([]float64, 6)
		x[labels[0]], x[3+labels[1]] = 1, 1
		if allowed := min(labels[0], labels[1]) == 0; allowed != (program.Violation(x) == 0) {
			t.Errorf("the labels %v break a row by %v", labels, program.Violation(x))
		}
	}
}
