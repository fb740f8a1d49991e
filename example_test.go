package mrfopt_test

import (
	"context"
	"fmt"
	"log"

	"mrfopt"
	"mrfopt/infer"
	"mrfopt/mrf"
)

// Three people each walk (label 0) or talk (label 1), and each interacts with at most one other.
// The second looks more like a walker, but stands close to a talker.
func ExampleSolve() {
	agree := &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{
		-0.5, 0.5,
		0.5, -1,
	}}
	problem := &mrf.Problem{
		Unary:     [][]float64{{0.9, 0.2}, {0.4, 0.6}, {0.2, 1.5}},
		MaxDegree: []int{1},
		Pairs: []mrf.Pair{
			{I: 0, J: 1, Cost: agree.Times(0.9)},
			{I: 1, J: 2, Cost: agree.Times(0.4)},
		},
	}
	result, err := mrfopt.Solve(context.Background(), problem, infer.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: labels %v, edges %v, energy %.1f\n", result.Status, result.Labels, result.Edges, result.Energy)
	// Output: optimal: labels [1 1 0], edges [[0 1]], energy 0.1
}
