// Command library shows a program that builds a problem and solves it.
package main

import (
	"context"
	"fmt"
	"log"

	"mrfopt"
	"mrfopt/infer"
	"mrfopt/mrf"
)

func main() {
	agree := &mrf.Table{Rows: 2, Cols: 2, Cost: []float64{-0.5, 0.5, 0.5, -1}}
	problem := &mrf.Problem{
		Unary:     [][]float64{{0.9, 0.2}, {0.4, 0.6}, {0.2, 0.8}},
		MaxDegree: []int{1},
		Pairs:     []mrf.Pair{{I: 0, J: 1, Cost: agree.Times(0.9)}, {I: 1, J: 2, Cost: agree.Times(0.4)}},
	}
	result, err := mrfopt.Solve(context.Background(), problem, infer.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Labels, result.Edges)
}
