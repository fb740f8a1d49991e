package factor

import (
	"math"

	"mrfopt/backend"
)

// NodeProgram returns the start of every formulation: a column μ_i(a) at first[i] + a with the cost unary there,
// held at 0 if that is +Inf, and as row i the constraint Σ_a μ_i(a) = 1.
func NodeProgram(first []int32, unary []float64) *backend.Program {
	program := new(backend.Program)
	for i := range len(first) - 1 {
		for _, cost := range unary[first[i]:first[i+1]] {
			program.Rows.Put(AddColumn(program, cost, math.Inf(1)), 1)
		}
		program.Rows.Add(1, 1)
	}
	return program
}

// AddColumn adds a column between 0 and upper, or held at 0 if its cost is +Inf.
func AddColumn(program *backend.Program, cost, upper float64) int32 {
	if math.IsInf(cost, 1) {
		cost, upper = 0, 0
	}
	return program.AddVariable(cost, 0, upper)
}
