package star

import (
	"math"
	"slices"
	"testing"

	"mrfopt/internal/costs/soft"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// swept returns the multipliers and beliefs after a few stages of ascent, with or without vector instructions.
func swept(t *testing.T, m *Model, vectors bool) []float64 {
	defer func(before bool) { vectorised = before }(vectorised)
	vectorised = vectors
	d, width := NewDual(m, 1), m.Scale()
	d.ActivateAll(0)
	for stage := 0; stage < 3 && d.Bound(t.Context(), 0, nil) < inf; stage++ {
		d.Focus(t.Context(), 2*width)
		for range 2 {
			d.Sweep(t.Context(), Step{Kernel: soft.New(width), Stride: 1.5})
		}
		d.Unfocus()
		width /= 4
	}
	return slices.Concat(d.G, d.Phi, d.Belief)
}

func TestVectorSweepsEqualPortableOnes(t *testing.T) {
	if !vectorised {
		t.Skip("this processor runs only the portable code")
	}
	var problems []*mrf.Problem
	for seed := range uint64(1000) {
		problems = append(problems, mrftest.Random(seed, mrftest.Shape{Nodes: 7, Labels: 6, Optional: true, Fixed: seed%3 == 0, Ports: seed%2 == 1}))
	}
	for labels := 2; labels <= 13; labels++ {
		p, err := generate.Problem(generate.Spec{Family: generate.Quadratic, Nodes: 14, Labels: labels, MaxDegree: labels - 1, Seed: 1})
		if err != nil {
			t.Fatal(err)
		}
		problems = append(problems, p)
	}
	for _, p := range problems {
		m := compiled(t, p)
		if m.Offset == inf {
			continue
		}
		// Some builds fuse the portable code's multiplications with its additions, which changes the last digits.
		rounding := 1e-9 * p.Stakes().Magnitude
		want := swept(t, m.Model, false)
		for k, got := range swept(t, m.Model, true) {
			if !(got == want[k] || math.Abs(got-want[k]) <= rounding || min(got, want[k]) >= nearlyImpossible) {
				t.Fatalf("%s: value %d is %v with vectors, and %v without", p.ID, k, got, want[k])
			}
		}
	}
}
