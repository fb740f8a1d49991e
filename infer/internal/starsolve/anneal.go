package starsolve

import (
	"context"

	"mrfopt/internal/soft"
	"mrfopt/internal/star"
)

// schedule is a run of block ascent in stages of falling width, given as shares of the model's contrast.
type schedule struct {
	from, to, cooling float64
	sweeps            int
	// rounding is the number of stages from one rounding to the next, counted from the end; 0 means never.
	rounding int
}

var (
	quickSchedule = schedule{from: tunef("QF", 0.4), to: tunef("QT", 0.02), cooling: tunef("QC", 0.6), sweeps: tune("QS", 4), rounding: 100}
	slowSchedule  = schedule{from: tunef("SF", 0.1), to: tunef("ST", 0.002), cooling: tunef("SC", 0.7), sweeps: tune("SS", 20), rounding: 4}
)

func (s schedule) withoutRounding() schedule {
	s.rounding = 0
	return s
}

// anneal raises the bound by block ascent, activating the edges that the levels do not cover, and rounds to answers.
func (t *task) anneal(ctx context.Context, plan schedule) {
	d, contrast := t.dual, t.Contrast()
	stages := 1
	for share := plan.from; share > plan.to; share *= plan.cooling {
		stages++
	}
	if t.inactive != nil {
		t.raise(t.widen(0))
	}
	t.width = contrast * plan.from / plan.cooling
	for stages--; stages >= 0 && t.open(); stages-- {
		t.width *= plan.cooling
		step := star.Step{Kernel: soft.New(t.width), Stride: tunef("W", 1.5)}
		for range plan.sweeps {
			d.Sweep(ctx, step)
		}
		if ctx.Err() != nil {
			break
		}
		t.raise(t.widen(t.width * tunef("TH", 0.5)))
		if plan.rounding > 0 && stages%plan.rounding == 0 && t.open() {
			t.polish(ctx, d.Decimate(ctx, star.Step{Kernel: step.Kernel, Stride: 1}, tune("DS", 4), int32(stages)))
		}
		_, active := d.Live()
		t.logf("stage %d width %.4f active %d", stages, t.width/contrast, active)
	}
	if plan.rounding > 0 && t.matched == nil {
		t.tryLabels(ctx, d.Cheapest(d.Belief))
	}
}

// widen returns the bound, and activates in each slot the best inactive edge with a reduced cost below threshold.
func (t *task) widen(threshold float64) float64 {
	d := t.dual
	if t.inactive == nil {
		return d.Bound(0, nil)
	}
	bound := d.Bound(threshold, func(c star.Column) {
		if d.Slot[c.Edge] < 0 {
			t.inactive.Offer(c)
		}
	})
	for _, c := range t.inactive.Take(8 * t.Nodes()) {
		d.Activate(c.Edge)
	}
	return bound
}
