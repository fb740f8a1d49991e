package backendtest

import (
	"fmt"
	"testing"

	"mrfopt/backend"
)

// Benchmark times the steps of branch and price on LPs like mrfopt's own, with each given number of nodes.
// Such an LP has 9 columns and 14 rows a node.
func Benchmark(b *testing.B, solver backend.Backend, sizes ...int) {
	Require(b, solver)
	for _, step := range []struct {
		name string
		run  func(*testing.B, backend.Backend, int)
	}{{"Cold", benchmarkCold}, {"Unchanged", benchmarkUnchanged}, {"Branch", benchmarkBranch}, {"Price", benchmarkPrice}} {
		for _, nodes := range sizes {
			b.Run(fmt.Sprintf("%s/nodes=%d", step.name, nodes), func(b *testing.B) {
				b.ReportAllocs()
				step.run(b, solver, nodes)
			})
		}
	}
}

// benchmarkCold opens, solves and closes.
func benchmarkCold(b *testing.B, solver backend.Backend, nodes int) {
	var programs [4]*backend.Program
	for seed := range programs {
		programs[seed] = starLP(seeded(seed), nodes, 4*nodes)
	}
	for k := 0; b.Loop(); k++ {
		_, err := optimum(b.Context(), solver, programs[k%len(programs)])
		must(b, err)
	}
}

// benchmarkUnchanged measures the overhead of a solve.
func benchmarkUnchanged(b *testing.B, solver backend.Backend, nodes int) {
	session := open(b, solver, starLP(seeded(1), nodes, 4*nodes))
	solve(b, session)
	for b.Loop() {
		if _, err := session.Solve(b.Context(), backend.Limits{}); err != nil {
			b.Fatal(err)
		}
	}
}

// benchmarkBranch forbids a label that is in use, allows the one forbidden before, and solves.
func benchmarkBranch(b *testing.B, solver backend.Backend, nodes int) {
	rng := seeded(1)
	session := open(b, solver, starLP(rng, nodes, 4*nodes))
	s := solve(b, session)
	labels, lower, upper := []int32{0, 0}, []float64{0, 0}, []float64{inf, 0}
	for b.Loop() {
		for labels[0] = labels[1]; labels[1] == labels[0] || s.X[labels[1]] < 0.1; {
			labels[1] = int32(rng.IntN(nodes * starLabels))
		}
		err := session.SetBounds(labels, lower, upper)
		if err == nil {
			s, err = session.Solve(b.Context(), backend.Limits{})
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

// benchmarkPrice solves cold, and then after each of five batches of columns and their rows.
func benchmarkPrice(b *testing.B, solver backend.Backend, nodes int) {
	for k := 0; b.Loop(); k++ {
		rng := seeded(k % 4)
		p := starLP(rng, nodes, 2*nodes)
		session, err := solver.Open(b.Context(), p)
		must(b, err)
		solve(b, session)
		for round, first := 0, len(p.Cost); round < 5; round++ {
			columns, rows := starEdges(rng, nodes, first, 1+nodes>>round)
			first += columns.Len()
			must(b, session.AddColumns(columns))
			must(b, session.AddRows(rows))
			solve(b, session)
		}
		must(b, session.Close())
	}
}
