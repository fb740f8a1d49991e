package condition

import (
	"context"
	"slices"

	"mrfopt/mrf"
)

// dropUnpaid forbids the dominating positive costs of optional pairs with no ports. No optimal answer pays one, since
// leaving the edge out is cheaper, unless a constraint needs it.
func (c *Problem) dropUnpaid() {
	var all tables
	c.Problem = rewritten(c.Problem, func(t term) term {
		if t.optional() && t.pair.Ports[0] == mrf.DefaultPort && len(c.Constraints) == 0 {
			t, _ = all.of(t.costs).forbidAbove(t, 0, c.Stakes.Ceiling)
		}
		return t
	})
}

// harden forbids all that exceeds its term's least cost by a dominating amount, and reports whether that keeps the
// optimum. If no answer is left, or the costs turn out not to dominate, it tries again with only the far larger ones.
func (c *Problem) harden(ctx context.Context, find Finder) bool {
	const attempts = 3
	limit := c.Stakes.Ceiling
	for attempt := range attempts {
		h := newHardening(c.Problem, limit)
		if h.leastExcess == inf || attempt > 0 && ctx.Err() != nil { // A trivial answer takes no time to find.
			break
		}
		limit = tierRatio * h.leastExcess
		if slices.ContainsFunc(h.MaxDegree, func(room int) bool { return room < 0 }) {
			continue
		}
		hard := Problem{Problem: h.Problem, Stakes: c.Stakes, forced: h.forced}
		hard.shift()
		hard.Witness = find(ctx, hard.Problem)
		if hard.Witness == nil {
			continue
		}
		hard.Horizon = h.leastExcess - excess(hard.Problem, *hard.Witness)
		if hard.Horizon > 0 {
			*c = hard
			return true
		}
		if c.Witness == nil {
			restored := hard.Restore(*hard.Witness)
			c.Witness = &restored
		}
	}
	return false
}

// excess returns at least the amount by which an answer exceeds the sum of the terms' least costs.
func excess(p *mrf.Problem, answer mrf.Solution) float64 {
	energy, err := p.Energy(answer)
	if err != nil {
		return inf
	}
	stakes := p.Stakes()
	floor := stakes.Constant
	var all tables
	for _, pair := range p.Pairs {
		if !pair.Fixed && !pair.Required {
			least, _ := all.of(pair.Cost.Table.Cost).extent(pair.Cost.Weight)
			floor += min(least, 0)
		}
	}
	return energy - floor + Rounding*stakes.Magnitude
}

// hardening is a problem in which nothing may exceed its term's least cost by more than a limit.
// For an optional pair, leaving it out is one more choice, of cost 0.
type hardening struct {
	*mrf.Problem
	// forced lists the optional pairs with no ports that must now be chosen. They are fixed, and lower the degree limits.
	forced []int
	// Every answer that is now forbidden exceeded the sum of the terms' least costs by at least leastExcess.
	leastExcess float64
}

func newHardening(p *mrf.Problem, limit float64) *hardening {
	h := &hardening{leastExcess: inf}
	var all tables
	h.Problem = rewritten(p, func(t term) term {
		table := all.of(t.costs)
		least, _ := table.extent(t.weight)
		if t.optional() {
			least = min(least, 0)
			if -least > limit {
				t.pair.Required, h.leastExcess = true, min(h.leastExcess, -least)
			}
		}
		t, excess := table.forbidAbove(t, least, limit)
		h.leastExcess = min(h.leastExcess, excess)
		return t
	})
	h.fixForced(p)
	return h
}

// fixForced turns the newly required pairs with no ports into fixed ones, which every method takes.
func (h *hardening) fixForced(original *mrf.Problem) {
	for e := range h.Pairs {
		pair := &h.Pairs[e]
		if pair.Required && !original.Pairs[e].Required && pair.Ports[0] == mrf.DefaultPort && len(h.Constraints) == 0 {
			pair.Required, pair.Fixed = false, true
			h.forced = append(h.forced, e)
		}
	}
	if len(h.forced) == 0 {
		return
	}
	h.MaxDegree = make([]int, len(h.Unary))
	for i := range h.MaxDegree {
		h.MaxDegree[i] = original.Degree(i)
	}
	for _, e := range h.forced {
		h.MaxDegree[h.Pairs[e].I]--
		h.MaxDegree[h.Pairs[e].J]--
	}
}
