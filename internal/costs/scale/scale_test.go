package scale

import (
	"math"
	"testing"
)

func TestUnit(t *testing.T) {
	for name, c := range map[string]struct {
		costs []float64
		want  Unit
	}{
		"no costs":                  {[]float64{0, math.Inf(1)}, 1},
		"the median":                {[]float64{-3, 5, 40}, 4},
		"tiny costs":                {[]float64{0x1p-40, -0x1.8p-40}, 0x1p-40},
		"mostly stand-ins for +Inf": {[]float64{1, 1e12, 1e12, 1e12}, 1},
		"one huge reward":           {[]float64{1, 1, 1, -spread * 0x1p30}, 0x1p30},
	} {
		if got := Of(c.costs); got != c.want {
			t.Errorf("%s: unit %v, want %v", name, got, c.want)
		}
	}
}
