package learn_test

import (
	"context"
	"fmt"
	"log"

	"mrfopt/infer"
	"mrfopt/learn"
)

// A chain learns that neighbours agree, and so labels a node that has no evidence of its own.
func ExampleTrain() {
	chain := func(label int, evidence ...float64) (s learn.Sample) {
		for i, x := range evidence {
			s.Nodes = append(s.Nodes, learn.Node{Features: learn.Vector{Value: []float64{x}}, Label: label})
			if i > 0 {
				s.Pairs = append(s.Pairs, learn.Pair{I: i - 1, J: i, Features: learn.Vector{Value: []float64{1}}})
			}
		}
		return s
	}
	samples := []learn.Sample{chain(0, -1, 0, -1), chain(1, 1, 1, 0), chain(0, 0, -1), chain(1, 0, 1)}
	model, err := learn.Train(context.Background(), learn.Shape{Labels: 2, NodeFeatures: 1, PairFeatures: 1}, samples, learn.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.Predict(context.Background(), new(chain(learn.Ignored, 0, 2, 0)), infer.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(prediction.Labels)
	// Output: [1 1 1]
}
