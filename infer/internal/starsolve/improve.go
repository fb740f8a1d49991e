package starsolve

import (
	"context"

	"mrfopt/internal/parallel"
	"mrfopt/internal/star"
)

const (
	// regionBatch is how many regions are solved side by side. It is fixed so that results do not depend on the workers.
	regionBatch = 32
	// firstRegion and lastRegion are the numbers of free nodes in the first and the last passes.
	firstRegion, lastRegion = 16, 100
)

// improve makes passes over ever larger regions, while they close a fair share of the gap.
func (t *task) improve(ctx context.Context) {
	for size, idle := tune("L0", firstRegion), 0; size < min(tune("L1", lastRegion), t.Nodes()) && idle < 2; size += size / 3 {
		if !t.open() || t.best.Energy == inf || ctx.Err() != nil {
			return
		}
		before := t.best.Energy
		t.patch(ctx, size)
		t.logf("lns %d", size)
		if idle++; before-t.best.Energy > tunef("LG", 0.005)*(before-t.bound) {
			idle = 0
		}
	}
}

// patch covers the task with regions and searches each for a better answer with the rest held still.
func (t *task) patch(ctx context.Context, size int) {
	work := star.NewPatchwork(t.core(ctx), t.best)
	covered := make([]bool, t.Nodes())
	var regions []star.Region
	var answers [regionBatch]star.Solution
	for _, seed := range scattered(t.Nodes(), size) {
		if ctx.Err() != nil {
			break
		}
		if seed >= 0 && !covered[seed] {
			region := work.Cut(seed, size)
			for _, i := range region.Origin[:max(1, int(float64(region.Free)*tunef("LC", 1)))] {
				covered[i] = true
			}
			regions = append(regions, region)
		}
		if len(regions) > t.Nodes()/(8*size) || len(regions) == regionBatch || seed < 0 {
			parallel.For(t.workers, len(regions), func(_, k int) { answers[k] = t.solveRegion(ctx, regions[k]) })
			for k, region := range regions {
				if answers[k].Energy < region.Start.Energy {
					work.Patch(region, answers[k])
				}
			}
			regions = regions[:0]
		}
	}
	t.offer(work.Solution())
	if ctx.Err() == nil {
		t.polish(ctx, t.best.Labels)
	}
}

// scattered returns 0 to n − 1 in an order that depends on seed, and then −1.
func scattered(n, seed int) []int32 {
	order := make([]int32, n, n+1)
	for k := range int32(n) {
		other := star.Hash(k, int32(seed)) % uint32(k+1)
		order[k], order[other] = order[other], k
	}
	return append(order, -1)
}

// core returns a copy of the dual without the labels and edges that its bound makes unlikely.
func (t *task) core(ctx context.Context) *star.Dual {
	d, unlikely := t.dual.Clone(), tunef("LU", 0.3)*t.Contrast()
	if d.Bound(0, nil) == inf {
		return d
	}
	for i := int32(0); int(i) < d.Nodes() && ctx.Err() == nil; i++ {
		bounds := d.LabelExcess(i)
		best, _ := star.Lead(bounds)
		for a, bound := range bounds {
			if bound > bounds[best]+unlikely*tunef("LL", 2) {
				d.Of(d.Cost, i)[a] = inf
			}
		}
	}
	for e, slot := range d.Slot {
		if slot >= 0 && ctx.Err() == nil && d.EdgeExcess(int32(e), unlikely) >= unlikely {
			d.State[e] = star.Off
		}
	}
	return d
}

func (t *task) solveRegion(ctx context.Context, region star.Region) star.Solution {
	sub := newTask(region.Part, &Options{MemoryLimit: t.MemoryLimit}, region.Start, -inf)
	sub.newDual()
	sub.search(ctx, steps(tune("LB", 10)))
	return sub.best
}
