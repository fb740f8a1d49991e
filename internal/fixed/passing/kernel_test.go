package passing

import (
	"math"
	"math/rand/v2"
	"testing"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// kernelOf returns the kernel of a shared table, after checking its min-marginals against the plain ones.
func kernelOf(t *testing.T, random *rand.Rand, table *mrf.Table, weight float64) Kernel {
	t.Helper()
	term := Term{Term: factor.Term{Scope: []int{0, 1}, Sizes: []int{table.Rows, table.Cols}, Table: table.Cost, Weight: weight}, Shared: true}
	term.Kernel = kernelFor(&term)
	for k, size := range term.Sizes {
		price, want, got := make([]float64, term.Offset(2)), make([]float64, size), make([]float64, size)
		for a := range price {
			price[a] = []float64{inf, 0, random.Float64(), 5 * random.NormFloat64()}[random.IntN(4)]
		}
		term.MinMarginal(k, price, got)
		(&Term{Term: term.Term}).MinMarginal(k, price, want)
		for a := range want {
			if got[a] != want[a] && !(math.Abs(got[a]-want[a]) < 1e-9) {
				t.Fatalf("%T × %v at %d: got %v, want %v", term.Kernel, weight, k, got, want)
			}
		}
	}
	return term.Kernel
}

func TestTruncatedLinearKernel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		size, base, slope := 4+random.IntN(70), float64(random.IntN(2)), random.NormFloat64()
		limit, weight := []float64{1, 2.5, 3, inf}[random.IntN(4)], []float64{-2, -1, 1, 2}[random.IntN(4)]
		if base != 0 {
			slope = float64(random.IntN(3) - 1)
		}
		table := mrf.NewTable("", size, size, func(a, b int) float64 { return base + slope*min(math.Abs(float64(a-b)), limit) })
		if _, ok := kernelOf(t, random, table, weight).(*truncatedLinear); !ok {
			t.Fatalf("%v is not recognised", table.Cost[:size])
		}
		table.Cost[random.IntN(size*size)] += 1e-9
		if _, ok := kernelOf(t, random, table, weight).(*truncatedLinear); ok {
			t.Fatal("a table that is nearly truncated linear was taken for one")
		}
	}
}

func TestTruncatedQuadraticKernel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for range 1000 {
		size, base, slope := 6+random.IntN(70), float64(random.IntN(2)), random.NormFloat64()
		limit := []float64{17, 30.5, 1000, inf}[random.IntN(4)]
		table := mrf.NewTable("", size, size, func(a, b int) float64 { return base + slope*min(float64((a-b)*(a-b)), limit) })
		if _, ok := kernelOf(t, random, table, slope*random.Float64()).(*truncatedQuadratic); !ok && base == 0 {
			t.Fatalf("%v is not recognised", table.Cost[:size])
		}
		kernelOf(t, random, table, -slope)
	}
}

func TestSparseKernel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	quadratic := mrf.NewTable("", 9, 11, func(a, b int) float64 { return min(3, float64((a-b)*(a-b))) })
	equal := mrf.NewTable("", 6, 6, func(a, b int) float64 { return []float64{0, inf}[min(a^b, 1)] })
	for range 50 {
		for _, table := range []*mrf.Table{quadratic, equal} {
			if _, ok := kernelOf(t, random, table, 0.5).(*sparse); !ok {
				t.Fatalf("%v is not recognised", table.Cost)
			}
		}
		if kernelOf(t, random, quadratic, -1) != nil {
			t.Fatal("a negative weight got a kernel that needs a positive one")
		}
	}
}
