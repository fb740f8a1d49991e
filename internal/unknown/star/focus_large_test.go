package star

import (
	"testing"

	"mrfopt/internal/costs/soft"
	"mrfopt/mrf/generate"
)

func TestTheFocusOfLargeTablesStaysLinearInTheLabels(t *testing.T) {
	const labels = 200
	p, err := generate.Problem(generate.Spec{Family: generate.Linear, Nodes: 6, Labels: labels, MaxDegree: 2, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	m := compiled(t, p)
	d, width := NewDual(m.Model, 1), m.Scale()/4
	d.ActivateAll(0)
	first := d.Bound(t.Context(), 0, nil)
	bound := first
	for range 6 {
		d.Focus(t.Context(), 4*width)
		if columns := len(d.focus.columns); columns > 32*labels*len(m.Edges) {
			t.Fatalf("%d columns in focus, for %d edges", columns, len(m.Edges))
		}
		for range 4 {
			d.Sweep(t.Context(), Step{Kernel: soft.New(width), Stride: 1})
		}
		d.Unfocus()
		bound, width = d.Bound(t.Context(), 0, nil), width/2
	}
	if bound <= first {
		t.Errorf("the ascent took the bound from %v to %v", first, bound)
	}
}
