package scale

import (
	"math"
	"slices"
	"testing"
)

func TestStep(t *testing.T) {
	for name, c := range map[string]struct {
		costs []float64
		want  float64
	}{
		"only zeros":      {[]float64{0, 0}, 0},
		"whole numbers":   {[]float64{-12, 0, 18, 30}, 6},
		"decimals":        {[]float64{0.3, 123.45, -0.07}, 0.01},
		"logarithms":      {[]float64{math.Log(8), math.Log(32)}, math.Ln2},
		"no common step":  {[]float64{1, math.Sqrt2, math.Pi}, 0},
		"a step too fine": {[]float64{1, 1e8}, 0},
	} {
		step, relativeError := Step(slices.Values(c.costs))
		if math.Abs(step-c.want) > 1e-14*c.want || relativeError > 1e-14 {
			t.Errorf("%s: the step is %v with an error of %v, want %v", name, step, relativeError, c.want)
		}
	}
	if _, relativeError := Step(slices.Values([]float64{1, 2 + 2e-11})); relativeError < 0.9e-11 {
		t.Errorf("a cost that is off by 1e-11 of itself has the error %v", relativeError)
	}
}
