package unknown

import (
	"context"

	"mrfopt/internal/base/parallel"
	"mrfopt/internal/unknown/star"
)

// regionPass is large neighbourhood search. It covers the model with regions of the given size, and searches each with the
// rest of the incumbent held still.
func (s *subproblem) regionPass(ctx context.Context, size int) {
	s.dual.ReleaseFocus()
	end := s.begin(regionEngine)
	start, nodes := s.gap.best, s.model.Nodes()
	seeds := shuffled(nodes, s.regionPasses)
	s.regionPasses++
	work := star.NewPatchwork(s.dual, start)
	batch := min(regionBatch, nodes/(8*size)+1) // few enough that they seldom overlap
	covered, answers := make([]bool, nodes), make([]star.Solution, batch)
	energy := start.Energy
	for len(seeds) > 0 && energy-s.gap.tolerance > s.gap.lower && !ended(ctx) {
		var regions []star.Region
		for ; len(seeds) > 0 && len(regions) < batch; seeds = seeds[1:] {
			if covered[seeds[0]] {
				continue
			}
			region := work.Extract(seeds[0], size)
			for _, i := range region.NodeOf[:region.Free] {
				covered[i] = true
			}
			if start.Energy < inf || region.Start.Energy == inf { // With no answer yet, only repairs matter.
				regions = append(regions, region)
			}
		}
		parallel.For(s.workers, len(regions), func(_, k int) { answers[k] = s.solveRegion(ctx, regions[k]) })
		for k, region := range regions {
			if answers[k].Energy < region.Start.Energy && work.Patch(region, answers[k]) && energy < inf {
				energy -= region.Start.Energy - answers[k].Energy
			}
		}
	}
	s.offer(work.Solution())
	end()
	if !ended(ctx) {
		defer s.begin(roundingEngine)()
		s.polish(ctx, s.gap.best.Labels, nil)
	}
}

// shuffled returns 0 to n − 1 in an order that depends on seed.
func shuffled(n, seed int) []int32 {
	order := make([]int32, n)
	for k := range int32(n) {
		other := star.Hash(k, int32(seed)) % uint32(k+1)
		order[k], order[other] = order[other], k
	}
	return order
}

func isFinite(bound float64) bool { return -inf < bound && bound < inf }

func (s *subproblem) solveRegion(ctx context.Context, region star.Region) star.Solution {
	if region.Offset == inf {
		return region.Start
	}
	own := s.child(region.Part, s.dual, region.Start, s.gap.tolerance)
	own.dual.Work.Add(regionWork * int64(region.Free) / 2) // for its extraction
	own.search(ctx, briefNodes)
	own.releaseDual()
	return own.gap.best
}
