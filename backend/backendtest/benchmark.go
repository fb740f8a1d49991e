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
	for _, nodes := range sizes {
		b.Run(fmt.Sprint("Cold/nodes=", nodes), func(b *testing.B) { benchmarkPrice(b, solver, nodes, 4*nodes, 0) })
		b.Run(fmt.Sprint("Branch/nodes=", nodes), func(b *testing.B) { benchmarkBranch(b, solver, nodes) })
		b.Run(fmt.Sprint("Price/nodes=", nodes), func(b *testing.B) { benchmarkPrice(b, solver, nodes, 2*nodes, 5) })
	}
}

// benchmarkBranch forbids a label that is in use, allows the one forbidden before, and solves.
func benchmarkBranch(b *testing.B, solver backend.Backend, nodes int) {
	rng := seeded(1)
	session := open(b, solver, starLP(rng, nodes, 4*nodes))
	labels := []int32{0, 0}
	for s := solve(b, session); b.Loop(); s = solve(b, session) {
		for labels[0] = labels[1]; labels[1] == labels[0] || s.X[labels[1]] < 0.1; {
			labels[1] = int32(rng.IntN(nodes * starLabels))
		}
		must(b, session.SetBounds(labels, []float64{0, 0}, []float64{inf, 0}))
	}
}

// benchmarkPrice solves cold, and then after each round of new columns and their rows.
func benchmarkPrice(b *testing.B, solver backend.Backend, nodes, edges, rounds int) {
	for k := 0; b.Loop(); k++ {
		rng := seeded(k % 4)
		p := starLP(rng, nodes, edges)
		session, err := solver.Open(b.Context(), p)
		must(b, err)
		solve(b, session)
		for round, first := 0, len(p.Cost); round < rounds; round++ {
			columns, rows := starEdges(rng, nodes, first, 1+nodes>>round)
			first += columns.Len()
			must(b, session.AddColumns(columns))
			must(b, session.AddRows(rows))
			solve(b, session)
		}
		must(b, session.Close())
	}
}
