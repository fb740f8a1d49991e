package unknown

import (
	"context"
	"math"
	"time"

	"mrfopt/internal/soft"
	"mrfopt/internal/unknown/star"
)

// schedule is a run of block ascent in stages of falling smoothing.
type schedule struct {
	// firstWidth is a share of the model's contrast. Each stage multiplies the width by cooling.
	firstWidth, cooling, stride float64
	// focusWidths is the reach of the focus, in widths, beyond focusFloor.
	focusWidths    float64
	stages, sweeps int
	// roundEvery is the number of stages from one rounding to the next, counted from the end; 0 means never.
	roundEvery int
}

func (plan schedule) withoutRounding() schedule {
	plan.roundEvery = 0
	return plan
}

// heated returns the schedule with stages in front, so that its first width is wider by the factor. Multipliers travel
// further under wide smoothing.
func (plan schedule) heated(factor float64) schedule {
	plan.firstWidth *= factor
	plan.stages += int(math.Round(math.Log(factor) / -math.Log(plan.cooling)))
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
	s.measureCosts()
	s.width = s.contrast
	if s.prices != nil {
		s.dual.SetPrices(s.prices)
		return
	}
	wanted := s.firstColumns()
	if float64(len(s.model.Edges)) <= edgesPerColumn*float64(wanted) {
		s.dual.ActivateAll(0)
		return
	}
	s.inactive = star.NewShortlist(s.model)
	for active, before := 0, -1; active > before && active < wanted/2 && !ended(ctx); {
		s.gap.raise(s.price(ctx, 0))
		before, active = active, s.dual.ActiveEdges()
	}
}

// measureCosts sets the contrast. Where degree costs dwarf the others, as dear births do, the others still decide the
// answer, and so they set it.
func (s *subproblem) measureCosts() {
	s.contrast = s.model.Contrast()
	if !s.model.HasDegreeCosts() || s.model.Nodes() < coreNodes {
		return
	}
	if detail := s.model.Detail(); detail > 0 && s.contrast > dearRatio*detail {
		s.contrast, s.dearDegrees = detail, true
	}
}

func (s *subproblem) releaseDual() {
	if s.dual != nil {
		s.dual.Release()
		s.dual = nil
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
	for _, c := range s.inactive.Take(activationsPerPort * len(d.Ports)) {
		d.Activate(c.Edge)
	}
	return bound
}

// anneal raises the bound by block ascent, and rounds its beliefs to answers. Before a deadline it skips stages or stops
// in time to round, and then reports false.
func (s *subproblem) anneal(ctx context.Context, plan schedule) (complete bool) {
	d := s.dual
	s.width, s.likely = s.contrast*plan.firstWidth/plan.cooling, nil
	s.gap.raise(s.price(ctx, 0))
	early, cancel := s.keepingTimeToRound(ctx)
	defer cancel()
	stagesInTime := s.pace(early, plan)
	priced, rounded, last, skipped := true, false, false, false
	for left := plan.stages - 1; !last && s.gap.open() && !ended(ctx); left-- {
		end, before := s.begin(ascentEngine), d.Work
		s.width *= plan.cooling
		for ; left > stagesInTime(); left-- {
			s.width, skipped = s.width*plan.cooling, true
		}
		s.ascend(early, plan, priced)
		last = left == 0 || ended(early)
		rounding := plan.roundEvery > 0 && (last || left%plan.roundEvery == 0)
		if !ended(early) { // An interrupted focus is empty.
			s.doubt = d.FocusShare()
		}
		// While the focus is small, pricing everything would take longer than the sweeps.
		priced = rounding || last || s.inactive != nil || s.doubt > narrowShare
		if priced {
			s.gap.raise(s.price(ctx, s.width/2))
		}
		end(d.Work - before)
		if rounding && s.gap.open() && !ended(ctx) {
			s.round(ctx, soft.New(s.width), int32(left))
			rounded = true
		}
	}
	if plan.roundEvery > 0 && !rounded && s.gap.open() { // Out of time: the beliefs so far, with greedy edges.
		s.roundGreedily(ctx, d.Cheapest(d.Belief))
	}
	return !skipped && !ended(early)
}

// pace returns a function that tells how many more stages the time allows. A schedule that cools faster is much better
// than one that is cut off.
func (s *subproblem) pace(ctx context.Context, plan schedule) func() int {
	deadline, limited := ctx.Deadline()
	if !limited || s.model.Nodes() < coreNodes {
		return func() int { return plan.stages }
	}
	began := time.Now()
	allowed := max(deadline.Sub(began), time.Nanosecond).Seconds()
	if plan.roundEvery == 0 {
		allowed *= unroundedTimeShare
	}
	return func() int {
		shareLeft := max(1-time.Since(began).Seconds()/allowed, 0)
		return int(shareLeft * float64(plan.stages))
	}
}

// keepingTimeToRound returns a context that ends early enough to turn a dual point into an answer before ctx does.
func (s *subproblem) keepingTimeToRound(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Deadline()
	if !limited || s.model.Nodes() < coreNodes {
		return ctx, func() {}
	}
	kept := min(time.Duration(s.model.Nodes())*roundingTimePerNode, time.Until(deadline)/3)
	return context.WithDeadline(ctx, deadline.Add(-kept))
}

// ascend sweeps over what is in doubt at the present width. priced says that the dual has been priced since its last sweep.
func (s *subproblem) ascend(ctx context.Context, plan schedule, priced bool) {
	d, reach := s.dual, plan.focusWidths*s.width+focusFloor*s.contrast
	if priced {
		d.Focus(ctx, reach)
	} else {
		d.Narrow(ctx, reach)
	}
	for range plan.sweeps {
		d.Sweep(ctx, star.Step{Kernel: soft.New(s.width), Stride: plan.stride})
	}
	d.Unfocus()
}
