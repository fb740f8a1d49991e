package formulation

import (
	"context"
	"math"

	"mrfopt/backend"
	"mrfopt/internal/factor"
	"mrfopt/internal/star"
	"mrfopt/mrf"
)

// pairBlock is the columns of one optional pair: z, and μ_ij(a,b) at joint + a·Cols + b.
type pairBlock struct {
	*mrf.Pair
	z, joint int32
}

// polytope returns the paper's set O with the node costs: marginals that agree, and Σ_j z_ij ≤ h_i.
// It calls extend after each pair's columns and rows, and stops early if ctx ends.
func polytope(ctx context.Context, p *mrf.Problem, model *star.Model, extend func(*backend.Program, pairBlock)) *backend.Program {
	program := factor.NodeProgram(model.First, model.Unary)
	for column := range program.Upper {
		program.Upper[column] = min(program.Upper[column], 1)
	}
	for t := range model.Terms {
		model.Terms[t].Linearise(program, model.First)
	}
	incident := make([][]int32, len(p.Unary))
	for e := 0; e < len(p.Pairs) && ctx.Err() == nil; e++ {
		if pair := &p.Pairs[e]; !pair.Fixed {
			block := addPair(program, model, pair)
			incident[pair.I], incident[pair.J] = append(incident[pair.I], block.z), append(incident[pair.J], block.z)
			extend(program, block)
		}
	}
	for i, columns := range incident {
		for _, z := range columns {
			program.Rows.Put(z, 1)
		}
		program.Rows.Add(math.Inf(-1), float64(min(p.Degree(i), len(p.Unary))))
	}
	return program
}

func addPair(program *backend.Program, model *star.Model, pair *mrf.Pair) pairBlock {
	z := program.AddVariable(0, 0, 1)
	block, table := pairBlock{pair, z, z + 1}, pair.Cost.Table
	for range table.Cost {
		program.AddVariable(0, 0, 1)
	}
	marginal := func(node, label, start, step, count int) {
		program.Rows.Put(model.First[node]+int32(label), -1)
		for k := range count {
			program.Rows.Put(block.joint+int32(start+k*step), 1)
		}
		program.Rows.Add(0, 0)
	}
	for a := range table.Rows {
		marginal(pair.I, a, a*table.Cols, 1, table.Cols)
	}
	for b := range table.Cols {
		marginal(pair.J, b, b, table.Cols, table.Rows)
	}
	return block
}

func polytopeSize(rows, cols int) mrf.Size {
	return mrf.Size{Columns: 1 + rows*cols, Rows: rows + cols, Nonzeros: 2 + rows + cols + 2*rows*cols}
}

// printed returns the builder of a relaxation over O in which λ_ij(a,b), at lambda + a·Cols + b, stands for the
// product z_ij μ_ij(a,b) and is at most μ_ij(a,b). link adds the relaxation's other rows.
func printed(link func(rows *backend.Rows, block pairBlock, lambda int32), whole bool) func(
	context.Context, *mrf.Problem, *star.Model) *backend.Program {
	return func(ctx context.Context, p *mrf.Problem, model *star.Model) *backend.Program {
		var integer []int32
		for slot := range model.Unary {
			integer = append(integer, int32(slot))
		}
		program := polytope(ctx, p, model, func(program *backend.Program, block pairBlock) {
			lambda := int32(len(program.Cost))
			for k, cost := range block.Cost.Table.Cost {
				column := factor.AddColumn(program, mrf.Weigh(block.Cost.Weight, cost), 1)
				atMost(&program.Rows, column, block.joint+int32(k))
			}
			link(&program.Rows, block, lambda)
			integer = append(integer, block.z)
		})
		if whole {
			program.Integer = integer
		}
		return program
	}
}

func atMost(rows *backend.Rows, smaller, larger int32) {
	rows.Put(smaller, 1)
	rows.Put(larger, -1)
	rows.Add(math.Inf(-1), 0)
}

// boundedProducts adds z + μ_ij − 1 ≤ λ ≤ z, which gives LP-W.
func boundedProducts(rows *backend.Rows, block pairBlock, lambda int32) {
	for k := range int32(len(block.Cost.Table.Cost)) {
		atMost(rows, lambda+k, block.z)
		rows.Put(block.z, 1)
		rows.Put(block.joint+k, 1)
		rows.Put(lambda+k, -1)
		rows.Add(math.Inf(-1), 1)
	}
}

func boundedProductsSize(rows, cols, _ int) mrf.Size {
	return add(polytopeSize(rows, cols), mrf.Size{Columns: rows * cols, Rows: 3 * rows * cols, Nonzeros: 7 * rows * cols})
}

// marginalProducts adds Σ λ = z, which gives LP-M.
func marginalProducts(rows *backend.Rows, block pairBlock, lambda int32) {
	rows.Put(block.z, -1)
	for k := range int32(len(block.Cost.Table.Cost)) {
		rows.Put(lambda+k, 1)
	}
	rows.Add(0, 0)
}

func marginalProductsSize(rows, cols, _ int) mrf.Size {
	return add(polytopeSize(rows, cols), mrf.Size{Columns: rows * cols, Rows: rows*cols + 1, Nonzeros: 3*rows*cols + 1})
}
