package mrf_test

import (
	"math"
	"testing"

	"mrfopt/mrf"
)

func TestGap(t *testing.T) {
	inf := math.Inf(1)
	p := &mrf.Problem{Unary: [][]float64{{0, 0.5}, {-4, inf}}}
	for _, c := range [][3]float64{{-4, -5, 0.25}, {4, 3, 0.25}, {4, 4, 0}, {0, -1, 2}, {0.25, 0, 0.5}, {inf, 0, inf}, {0, -inf, inf}} {
		if got := p.Gap(c[0], c[1]); got != c[2] {
			t.Errorf("Gap(%v, %v) = %v, want %v", c[0], c[1], got, c[2])
		}
	}
}
