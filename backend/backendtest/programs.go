package backendtest

import (
	"math/rand/v2"

	"mrfopt/backend"
)

// column is a cost, a lower bound and an upper bound.
type column [3]float64

// row is a lower side, dense entries, and an upper side.
type row []float64

func program(columns []column, rows ...row) *backend.Program {
	p := &backend.Program{}
	for _, c := range columns {
		p.AddVariable(c[0], c[1], c[2])
	}
	for _, r := range rows {
		for j, value := range r[1 : len(r)-1] {
			if value != 0 {
				p.Rows.Put(int32(j), value)
			}
		}
		p.Rows.Add(r[0], r[len(r)-1])
	}
	return p
}

func integer(p *backend.Program, columns ...int32) *backend.Program {
	p.Integer = columns
	return p
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// between returns a whole number in [low, high].
func between(rng *rand.Rand, low, high int) float64 { return float64(low + rng.IntN(high-low+1)) }

// randomProgram returns a bounded program of the class, and a whole point that is feasible in it.
func randomProgram(rng *rand.Rand, class backend.Class, columns, rows int) (*backend.Program, []float64) {
	p, point := &backend.Program{Offset: rng.NormFloat64()}, make([]float64, columns)
	for j := range point {
		point[j] = between(rng, -1, 2)
		p.AddVariable(rng.NormFloat64(), point[j]-between(rng, 0, 2), point[j]+between(rng, 0, 1))
		if class == backend.MIP {
			p.Integer = append(p.Integer, int32(j))
		}
		if class == backend.QP { // Diagonal dominance makes it strictly convex.
			p.Hessian.Put(int32(j), 2+rng.Float64())
			if j+1 < columns {
				p.Hessian.Put(int32(j+1), rng.Float64()-0.5)
			}
			p.Hessian.Finish()
		}
	}
	p.Rows = *randomRows(rng, point, rows)
	return p, point
}

// randomRows returns rows of every kind, some of them empty, that point satisfies. Their entries are in no order.
func randomRows(rng *rand.Rand, point []float64, count int) *backend.Rows {
	rows := &backend.Rows{}
	for range count {
		var activity float64
		for _, j := range rng.Perm(len(point))[:rng.IntN(min(len(point), 6)+1)] {
			value := between(rng, -3, 3)
			rows.Put(int32(j), value)
			activity += value * point[j]
		}
		below, above := activity-between(rng, 0, 4)/2, activity+between(rng, 0, 4)/2
		sides := [][2]float64{{below, inf}, {-inf, above}, {-inf, above}, {below, above}, {activity, activity}, {-inf, inf}}
		side := sides[rng.IntN(len(sides))]
		rows.Add(side[0], side[1])
	}
	return rows
}

// smallProgram returns a small program of a class that b solves.
func smallProgram(b backend.Backend, seed int) *backend.Program {
	class := backend.LP << (seed % 3)
	if !b.Classes().Has(class) {
		return smallProgram(b, seed+1)
	}
	p, _ := randomProgram(seeded(seed), class, 6, 3)
	return p
}

// knapsacks returns a MIP in which points are easy to find and the optimum is very hard to prove.
func knapsacks(columns, rows int) *backend.Program {
	rng, p := seeded(columns), &backend.Program{}
	for range columns {
		p.Integer = append(p.Integer, p.AddVariable(-50*rng.Float64(), 0, 1))
	}
	for range rows {
		for _, j := range p.Integer {
			weight := between(rng, 1, 100)
			p.Rows.Put(j, weight)
			p.Cost[j] -= weight / float64(rows)
		}
		p.Rows.Add(-inf, 20*float64(columns))
	}
	return p
}

// starLabels is the number of labels in starLP.
const starLabels = 5

// starLP returns an LP shaped like mrfopt's own: nodes choose a label each, and at most two edges. Its first columns
// are the labels', node by node, and its first rows are the degree limits of those.
func starLP(rng *rand.Rand, nodes, edges int) *backend.Program {
	p := &backend.Program{}
	for range nodes * starLabels {
		p.Rows.Put(p.AddVariable(rng.Float64(), 0, inf), -2)
		p.Rows.Add(-inf, 0)
	}
	for i := range nodes {
		for a := range starLabels {
			p.Rows.Put(int32(i*starLabels+a), 1)
		}
		p.Rows.Add(1, 1)
	}
	columns, rows := starEdges(rng, nodes, len(p.Cost), edges)
	p.AddColumns(columns)
	p.AddRows(rows)
	return p
}

// starEdges returns more edges for a starLP that has the given number of columns, and the rows that tie them to labels.
func starEdges(rng *rand.Rand, nodes, first, count int) (*backend.Columns, *backend.Rows) {
	columns, rows := &backend.Columns{}, &backend.Rows{}
	for range count {
		edge := int32(first) + columns.AddVariable(-1-rng.Float64(), 0, inf)
		i := rng.IntN(nodes)
		for _, node := range []int{i, (i + 1 + rng.IntN(nodes-1)) % nodes} {
			label := int32(node*starLabels + rng.IntN(starLabels))
			columns.Put(label, 1)
			rows.Put(edge, 1)
			rows.Put(label, -1)
			rows.Add(-inf, 0)
		}
		columns.Finish()
	}
	return columns, rows
}
