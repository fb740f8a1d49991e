package exactsum

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestHugeTermsThatCancelLeaveTheSmallOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		small := random.NormFloat64()
		terms := []float64{small}
		for range 8 {
			huge := random.NormFloat64() * math.Pow(10, 100*random.Float64())
			terms = append(terms, huge, -huge)
		}
		random.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
		var sum Sum
		for _, term := range terms {
			sum.Add(term)
		}
		if sum.Value() != small {
			t.Fatalf("%v sums to %v, not %v", terms, sum.Value(), small)
		}
		sum.Add(math.Inf(1))
		sum.Add(1)
		if !math.IsInf(sum.Value(), 1) {
			t.Fatalf("with +Inf the sum is %v", sum.Value())
		}
	}
}
