package formulation

import (
	"context"
	"math"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// polytope sets f.Program to the paper's set O with the node costs: marginals that agree, and Σ_j z_ij ≤ h_i.
// add gives the optional pair e its block, or leaves it out. It stops early if ctx ends.
func (f *Form) polytope(ctx context.Context, add func(e int)) {
	f.addNodes(ctx, func(term *factor.Term) { term.Linearise(f.Program, f.first) })
	p, program := f.problem, f.Program
	for column := range f.first[len(p.Unary)] {
		program.Upper[column] = min(program.Upper[column], 1)
	}
	for e := 0; e < len(p.Pairs) && ctx.Err() == nil; e++ {
		if !p.Pairs[e].Fixed {
			add(e)
		}
	}
	incident := make([][]int32, len(p.Unary))
	for _, block := range f.blocks {
		incident[block.I], incident[block.J] = append(incident[block.I], block.z), append(incident[block.J], block.z)
	}
	for i, columns := range incident {
		for _, z := range columns {
			program.Rows.Put(z, 1)
		}
		program.Rows.Add(math.Inf(-1), float64(min(p.Degree(i), len(p.Unary))))
		f.nameRow("max_degree", i)
	}
}

// addEdge adds the column z of a pair.
func (f *Form) addEdge(e int) pairBlock {
	z := f.Program.AddVariable(0, 0, 1)
	f.blocks = append(f.blocks, pairBlock{Pair: &f.problem.Pairs[e], index: e, z: z, joint: z + 1})
	f.nameColumn("z", f.problem.Pairs[e].I, f.problem.Pairs[e].J)
	return f.blocks[len(f.blocks)-1]
}

// addPair adds z, μ_ij and the rows that tie μ_ij to μ_i and μ_j. Unless printed is set, it leaves out what the rest
// implies: the last of those rows, and μ_ij ≤ 1.
func (f *Form) addPair(e int, printed bool) pairBlock {
	program, block := f.Program, f.addEdge(e)
	table := block.Cost.Table
	upper, cols := math.Inf(1), table.Cols-1
	if printed {
		upper, cols = 1, table.Cols
	}
	for k := range table.Cost {
		program.AddVariable(0, 0, upper)
		f.nameColumn("joint", block.I, block.J, k/table.Cols, k%table.Cols)
	}
	marginal := func(node, label, start, step, count int) {
		program.Rows.Put(f.first[node]+int32(label), -1)
		for k := range count {
			program.Rows.Put(block.joint+int32(start+k*step), 1)
		}
		program.Rows.Add(0, 0)
		f.nameRow("marginal", block.I, block.J, node, label)
	}
	for a := range table.Rows {
		marginal(block.I, a, a*table.Cols, 1, table.Cols)
	}
	for b := range cols {
		marginal(block.J, b, b, table.Cols, table.Rows)
	}
	return block
}

func polytopeSize(t tableShape) mrf.Size {
	return mrf.Size{Columns: 1 + t.entries(), Rows: t.rows + t.cols, Nonzeros: 2 + t.rows + t.cols + 2*t.entries()}
}

// product is the column λ_ij(a,b), which stands for z_ij μ_ij(a,b), at the given entry of the pair's table.
type product struct {
	pairBlock
	entry  int
	column int32
}

// indices returns i, j, a and b.
func (p product) indices() []int {
	return []int{p.I, p.J, p.entry / p.Cost.Table.Cols, p.entry % p.Cost.Table.Cols}
}

func (f *Form) addProduct(block pairBlock, entry int, cost float64) product {
	lambda := product{block, entry, factor.AddColumn(f.Program, cost, 1)}
	f.nameColumn("lambda", lambda.indices()...)
	return lambda
}

// under adds λ ≤ x, where x is the pair's z or the product's μ_ij.
func (f *Form) under(word string, lambda product, x int32) {
	f.Program.Rows.Put(lambda.column, 1)
	f.Program.Rows.Put(x, -1)
	f.Program.Rows.Add(math.Inf(-1), 0)
	f.nameRow(word, lambda.indices()...)
}

func (f *Form) underEdge(lambda product) { f.under("under_z", lambda, lambda.z) }

func (f *Form) underJoint(lambda product) {
	f.under("under_joint", lambda, lambda.joint+int32(lambda.entry))
}

// overProduct adds z + μ_ij − 1 ≤ λ.
func (f *Form) overProduct(lambda product) {
	f.Program.Rows.Put(lambda.z, 1)
	f.Program.Rows.Put(lambda.joint+int32(lambda.entry), 1)
	f.Program.Rows.Put(lambda.column, -1)
	f.Program.Rows.Add(math.Inf(-1), 1)
	f.nameRow("over_product", lambda.indices()...)
}

// sumToEdge adds Σ λ = z, for the λ from first up to end.
func (f *Form) sumToEdge(block pairBlock, first, end int32) {
	f.Program.Rows.Put(block.z, -1)
	for lambda := first; lambda < end; lambda++ {
		f.Program.Rows.Put(lambda, 1)
	}
	f.Program.Rows.Add(0, 0)
	f.nameRow("sum_to_z", block.I, block.J)
}
