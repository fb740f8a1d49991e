package infer_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/backend/program"
	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// onlyConflict returns p with nothing forbidden but what the conflict's nodes, the terms among them and its rows forbid.
func onlyConflict(p *mrf.Problem, nodes, rows []int) *mrf.Problem {
	has := func(i int) bool { return slices.Contains(nodes, i) }
	q, n := &mrf.Problem{}, len(p.Unary)
	for id := range len(p.Ports) + 1 {
		given := p.Port(mrf.PortID(id))
		port := mrf.Port{Name: given.Name, MaxDegree: slices.Repeat([]int{n}, n)}
		for i := range n {
			costs := mrf.NewTable("", len(p.Unary[i]), n, func(a, d int) float64 { return map[bool]float64{true: given.At(i, a, d)}[has(i)] })
			port.NodeCost = append(port.NodeCost, mrf.DegreeCosts{Degrees: n, Cost: costs.Cost})
			if has(i) {
				port.MaxDegree[i] = min(given.Limit(i), n)
			}
		}
		if id == 0 {
			q.MaxDegree = port.MaxDegree
		} else {
			q.AddPort(port)
		}
	}
	for i, costs := range p.Unary {
		q.Unary = append(q.Unary, map[bool][]float64{true: costs, false: make([]float64, len(costs))}[has(i)])
	}
	for _, pair := range p.Pairs {
		if !has(pair.I) || !has(pair.J) {
			pair.Required = false
			if !pair.Cost.Forbidden() || !has(pair.I) && !has(pair.J) {
				pair.Cost = mrf.NewTable("", len(p.Unary[pair.I]), len(p.Unary[pair.J]), func(_, _ int) float64 { return 0 }).Times(1)
			}
		}
		q.Pairs = append(q.Pairs, pair)
	}
	q.Factors = slices.DeleteFunc(slices.Clone(p.Factors), func(f mrf.Factor) bool {
		return slices.ContainsFunc(f.Scope, func(i int) bool { return !has(i) })
	})
	for _, k := range rows {
		q.Constraints = append(q.Constraints, p.Constraints[k])
	}
	return q
}

func TestAConflictIsInfeasibleAndMinimal(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	conflicts := 0
	for seed := range mrftest.Size[uint64](200, 1000) {
		p := withRows(mrftest.Random(seed, mrftest.Shape{Nodes: 4, Labels: 3, Optional: true, Fixed: true, Factors: true, Ports: seed%2 == 0}), seed, 2)
		result := solve(t, p, infer.Settings{})
		c := result.Conflict
		if (c != nil) != (result.Status == mrf.Infeasible) {
			t.Fatalf("%s: the status is %s, and the conflict %v", p.ID, result.Status, c)
		}
		if c == nil {
			continue
		}
		conflicts++
		infeasible := func(nodes, rows []int) bool { return math.IsInf(mrftest.Optimum(onlyConflict(p, nodes, rows)), 1) }
		if !infeasible(c.Nodes, c.Constraints) || strings.HasSuffix(c.Reason, ": .") {
			t.Fatalf("%s: %+v is no conflict", p.ID, c)
		}
		for k := range c.Nodes {
			if infeasible(slices.Delete(slices.Clone(c.Nodes), k, k+1), c.Constraints) {
				t.Fatalf("%s: %+v does not need node %d", p.ID, c, c.Nodes[k])
			}
		}
		for k := range c.Constraints {
			if infeasible(c.Nodes, slices.Delete(slices.Clone(c.Constraints), k, k+1)) {
				t.Fatalf("%s: %+v does not need row %d", p.ID, c, c.Constraints[k])
			}
		}
	}
	if conflicts < 20 {
		t.Errorf("only %d problems were infeasible", conflicts)
	}
}

func TestAConflictInALongMovieIsSmall(t *testing.T) {
	p := chain(1, 200)
	p.Labels = []string{"clutter", "cell", "dividing"}
	for _, mother := range []int{500, 501} {
		p.Unary[mother] = []float64{math.Inf(1), math.Inf(1), 0}
		p.Pairs[3*mother+2].Cost = p.Pairs[0].Cost.Table.Times(math.Inf(1))
	}
	c := solve(t, p, infer.Settings{}).Conflict
	const mother = `must have the label "dividing" and needs 2 edges at port out, where it has 2 candidates`
	if c == nil || !slices.Equal(c.Nodes, []int{500, 501, 506}) || !strings.Contains(c.Reason, mother) || !strings.Contains(c.Reason, "at most 1 edge at port in") {
		t.Errorf("the conflict is %+v", c)
	}
}

func TestAConflictOfShortRowsNeedsNoMIPOfTheWholeMovie(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	p := chain(1, 200)
	for _, mother := range []int{500, 501} {
		p.Constraints = append(p.Constraints, mrf.Constraint{Labels: []mrf.LabelTerm{{Node: mother, Label: 2, Coefficient: 1}}, Min: new(1.0)})
		p.Pairs[3*mother+2].Cost = p.Pairs[0].Cost.Table.Times(math.Inf(1))
	}
	result := solve(t, p, infer.Settings{})
	c := result.Conflict
	const mother = "needs 2 edges at port out under the label 2, where it has 2 candidates"
	if c == nil || !slices.Equal(c.Nodes, []int{500, 501, 506}) || !strings.Contains(c.Reason, mother) || result.Program.Columns > 0 {
		t.Errorf("the conflict is %+v, after a program of the size %+v", c, result.Program)
	}
}

func TestConflictsAreFoundWithTheBackendsOptions(t *testing.T) {
	backendtest.Require(t, program.Cbc)
	p := &mrf.Problem{Unary: [][]float64{{0, 1}, {0, 1}, {0, 1}}}
	for i := range p.Unary {
		p.Constraints = append(p.Constraints, mrf.Constraint{Labels: []mrf.LabelTerm{{Node: i, Label: 1, Coefficient: 1}}, Min: new(float64(i))})
	}
	options := map[string]string{"command": "cbc {model} -solve -solution {solution}"}
	found := solve(t, p, infer.Settings{Method: infer.MILP, Backend: program.Backend{}, BackendOptions: options}).Conflict
	if found == nil || len(found.Nodes) > 0 || !slices.Equal(found.Constraints, []int{2}) {
		t.Errorf("the conflict is %+v", found)
	}
}
