package decompose_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"mrfopt/infer"
	"mrfopt/infer/decompose"
	"mrfopt/mrf"
)

// A factor that forbids all mixed labellings needs only to compare the uniform ones.
func ExamplePerFactor() {
	allEqual := decompose.PerFactor(func(f *mrf.Factor) decompose.Minimiser {
		if f.Potts == nil || !math.IsInf(f.Potts.Mixed, 1) {
			return nil
		}
		return func(price []float64, labels []int) float64 {
			least, best := math.Inf(1), 0
			for a, total := range f.Potts.Uniform {
				for k := range labels {
					total += price[k*len(f.Potts.Uniform)+a]
				}
				if total < least {
					least, best = total, a
				}
			}
			for k := range labels {
				labels[k] = best
			}
			return least
		}
	})
	equal := &mrf.Potts{Uniform: []float64{0, 0}, Mixed: math.Inf(1)}
	p := &mrf.Problem{
		Unary:   [][]float64{{0, 1}, {0, 1}, {0, 1}, {4, 0}},
		Factors: []mrf.Factor{{Scope: []int{0, 1, 2}, Potts: equal}, {Scope: []int{1, 2, 3}, Potts: equal}},
	}
	result, err := infer.Solve(context.Background(), p, infer.Settings{Method: infer.DD, Slaves: []decompose.Kind{allEqual}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Labels, result.Energy)
	// Output: optimal [1 1 1 1] 3
}
