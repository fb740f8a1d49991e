package unknown

import (
	"context"

	"mrfopt/internal/base/parallel"
	"mrfopt/internal/unknown/star"
)

// mutate is large neighbourhood search for graphs in which a region has most of its edges on its border. A mutation fixes
// a random half of the labels to the incumbent's, and searches the other labels and all edges (Rothberg 2007).
func (s *subproblem) mutate(ctx context.Context) {
	if s.gap.best.Energy == inf {
		return
	}
	defer s.begin(mutationEngine)()
	var answers [2]star.Solution // They start from one incumbent, so more would be wasted.
	parallel.For(s.workers, len(answers), func(_, k int) { answers[k] = s.solveMutation(ctx, s.mutations+k) })
	s.mutations += len(answers)
	for _, answer := range answers {
		s.offer(answer)
	}
}

// mutationNodes limits the search of a mutation. In a large model, branching changes little.
func (s *subproblem) mutationNodes() int {
	return min(briefNodes*coreNodes/s.model.Nodes()+1, briefNodes)
}

// solveMutation returns a solution that is at least as good as the incumbent.
func (s *subproblem) solveMutation(ctx context.Context, seed int) star.Solution {
	own := s.fork(s.dual.Clone())
	own.gap, own.workers, own.memory = new(s.gap.private()), 1, s.memory/2
	nodes := s.model.Nodes()
	for _, i := range shuffled(nodes, seed)[:nodes/2] {
		own.dual.Fix(i, s.gap.best.Labels[i])
	}
	own.search(ctx, s.mutationNodes())
	own.releaseDual()
	return own.gap.best
}
