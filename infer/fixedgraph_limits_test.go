package infer_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// The clock is a count of the looks at the context, so each run continues the one before.
func TestMoreTimeIsNeverWorseOnAFixedGraph(t *testing.T) {
	t.Parallel()
	uniform := func(most float64) func(*rand.Rand) float64 {
		return func(r *rand.Rand) float64 { return most * r.Float64() }
	}
	offset := mrftest.Image(50, 50, mrftest.DistanceTable(16, 1, 4), uniform(2))
	for _, costs := range offset.Unary { // so that a poor answer has a small relative gap
		for a := range costs {
			costs[a] += 10
		}
	}
	for _, c := range []struct {
		problem        *mrf.Problem
		methods        []infer.Method
		from, to, step int
	}{
		{mrftest.Image(30, 30, mrftest.DistanceTable(8, 1, 1), uniform(3)), []infer.Method{infer.TRWS, infer.Expansion, infer.BP, infer.DD}, 0, 12, 1},
		{offset, []infer.Method{infer.Auto}, 0, 120, 8},
		// These are stopped within graph cuts and pieces.
		{mrftest.Image(50, 46, mrftest.DistanceTable(16, 1, 1), uniform(1)), []infer.Method{infer.Auto}, 330, 380, 3},
		{mrftest.Image(70, 70, mrftest.DistanceTable(3, 1, 1), (*rand.Rand).NormFloat64), []infer.Method{infer.Auto}, 261, 310, 3},
	} {
		for _, method := range c.methods {
			last := math.Inf(1)
			for looks := c.from; looks < c.to; looks += c.step {
				ctx := &mrftest.Countdown{Context: t.Context(), Left: looks}
				result, err := infer.Solve(ctx, c.problem, infer.Settings{Method: method, Workers: 1, TimeLimit: infer.NoTimeLimit})
				if err != nil || result.Energy > last {
					t.Errorf("%s, %s: the energy is %v after %d looks, and was %v; error %v", c.problem.ID, method, result.Energy, looks, last, err)
				}
				last = result.Energy
			}
		}
	}
}
