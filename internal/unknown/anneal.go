package unknown

import (
	"context"
	"math"

	"mrfopt/internal/costs/soft"
	"mrfopt/internal/unknown/star"
)

// schedule is a run of block ascent in stages of falling smoothing. Widths are shares of the scale of the costs.
type schedule struct {
	firstWidth, lastWidth, cooling float64
	// Each stage has so many sweeps, over-relaxed by the stride.
	sweeps int
	stride float64
	// roundEvery is the number of stages from one rounding to the next, counted from the end; 0 means never.
	roundEvery int
}

// tuned declares the schedule's parameters to package tune.
func (plan schedule) tuned(name string) schedule {
	plan.firstWidth, plan.lastWidth = tuned(name+".firstWidth", plan.firstWidth), tuned(name+".lastWidth", plan.lastWidth)
	plan.cooling, plan.sweeps = tuned(name+".cooling", plan.cooling), tuned(name+".sweeps", plan.sweeps)
	plan.stride = tuned(name+".stride", plan.stride)
	return plan
}

func unrounded(plan schedule) schedule {
	plan.roundEvery = 0
	return plan
}

// firstColumns is the most λ that the first LP has: about what an answer has, and as many again.
func (s *subproblem) firstColumns() int {
	columns := 0
	for _, port := range s.model.Ports {
		columns += int(port.Limit) + 1
	}
	return columns
}

// newDual starts block ascent afresh. In a dense model it activates only about the edges that a first LP would have.
func (s *subproblem) newDual(ctx context.Context) {
	s.dual, s.matched, s.inactive = star.NewDual(s.model, s.workers), star.Solution{}, nil
	s.scale = s.model.Scale()
	s.width = s.scale
	wanted := s.firstColumns()
	switch {
	case s.startsFromAssignment():
		s.dual.SetPrices(s.prices)
	case len(s.model.Edges) <= edgesPerColumn*wanted:
		s.dual.ActivateAll(0)
	default:
		s.inactive = star.NewShortlist(s.model)
		for active, before := 0, -1; active > before && active < wanted/2 && !ended(ctx); {
			s.gap.raise(s.price(ctx, 0))
			before, active = active, s.dual.ActiveEdges()
		}
	}
}

func (s *subproblem) releaseDual() {
	if s.dual != nil {
		s.dual.Release()
		s.dual = nil
	}
}

func (s *subproblem) releaseIfClosed() {
	if !s.gap.open() {
		s.releaseDual()
	}
}

// price returns the bound. For each label of each port, it activates the best inactive edge with a reduced cost below threshold.
func (s *subproblem) price(ctx context.Context, threshold float64) float64 {
	d := s.dual
	if s.inactive == nil {
		return d.Bound(ctx, 0, nil)
	}
	bound := d.Bound(ctx, threshold, func(c star.Column) {
		if !d.IsActive(c.Edge) {
			s.inactive.Offer(c)
		}
	})
	for _, c := range s.inactive.Take() {
		d.Activate(c.Edge)
	}
	return bound
}

// shortSchedule returns the annealing of the opening.
func (s *subproblem) shortSchedule() schedule {
	plan := shortSchedule
	switch {
	case s.isSmall(): // The search goes on with the ascent.
		return briefSchedule
	case s.inactive != nil: // Sweeps are cheap beside the pricing of all edges.
		plan.sweeps *= 2
	case s.isLarge():
		plan.roundEvery = 4 // about twice in all
	}
	return plan
}

// longSchedule returns the annealing that comes near the star LP's optimum. The wider the gap that the opening has left,
// the further the multipliers have to travel, and they travel further under wide smoothing.
func (s *subproblem) longSchedule() schedule {
	plan := longSchedule
	if s.startsFromAssignment() {
		plan.firstWidth = min(max(widthPerGap*s.gapPerNode(), plan.firstWidth), shortSchedule.firstWidth)
	}
	return plan
}

// anneal raises the bound by block ascent, and rounds its beliefs to answers.
func (s *subproblem) anneal(ctx context.Context, plan schedule) {
	s.width = s.scale * plan.firstWidth / plan.cooling
	s.gap.raise(s.price(ctx, 0))
	s.slabs = s.dual.Slabs(slabWork)
	priced := true
	for left := int(math.Round(math.Log(plan.lastWidth/plan.firstWidth) / math.Log(plan.cooling))); left >= 0; left-- {
		if !s.gap.open() || ended(ctx) {
			return
		}
		end := s.begin(ascentEngine)
		s.width *= plan.cooling
		s.ascend(ctx, plan, priced)
		rounding := plan.roundEvery > 0 && left%plan.roundEvery == 0
		// While the focus is small, pricing everything would take longer than the sweeps.
		priced = rounding || left == 0 || s.inactive != nil || s.ambiguous > 1-fewAmbiguous
		if priced {
			s.gap.raise(s.price(ctx, s.width/2))
		}
		end()
		if rounding && s.gap.open() && !ended(ctx) {
			s.round(ctx, int32(left))
		}
	}
}

// ascend sweeps over what is ambiguous at the present width. priced says that the dual has been priced since its last sweep.
func (s *subproblem) ascend(ctx context.Context, plan schedule, priced bool) {
	d := s.dual
	sweep := func() {
		for range plan.sweeps {
			d.Sweep(ctx, star.Step{Kernel: soft.New(s.width), Stride: plan.stride})
		}
		d.Unfocus()
		s.ambiguous += d.FocusShare()
	}
	s.ambiguous = 0
	for _, slab := range s.slabs {
		d.FocusOn(ctx, s.reach(), slab)
		sweep()
		d.Reassess(ctx)
	}
	switch {
	case s.slabs != nil:
		return
	case priced:
		d.Focus(ctx, s.reach())
	default:
		d.FocusOn(ctx, s.reach(), d.Reassess(ctx))
	}
	sweep()
}

// reach returns the margin below which a choice is ambiguous.
func (s *subproblem) reach() float64 { return 2*s.width + focusFloor*s.scale }
