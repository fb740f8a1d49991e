package unknown

import (
	"context"
	"slices"

	"mrfopt/internal/engine"
	"mrfopt/internal/unknown/master"
)

// This file makes the rows of plan.go from the algorithms. Work is counted as star.Dual counts it.

// once returns the engine of a single turn.
func once(run func(context.Context)) engine.Engine {
	return func(ctx context.Context, _ int64) (engine.Report, error) {
		run(ctx)
		return engine.Retired, nil
	}
}

// metered fills in the work of an engine's turns. Its first turn cannot be cut short, and may be long. So the engine first
// only claims that turn's estimated work, and the others go ahead if they are cheaper for their shares.
func (s *subproblem) metered(estimate int64, priority float64, turn engine.Engine) engine.Engine {
	return func(ctx context.Context, budget int64) (engine.Report, error) {
		if claimed := estimate; claimed > 0 {
			estimate = 0
			return engine.Report{Work: claimed / 2, Bound: -inf, Priority: priority}, nil
		}
		before := s.work()
		report, err := turn(ctx, budget)
		report.Work += s.work() - before
		return report, err
	}
}

// prover returns the engine of a search. Its step does a little work, and returns its bound and whether it has more to do.
func (s *subproblem) prover(estimate int64, step func(ctx context.Context) (bound float64, more bool, err error)) engine.Engine {
	s.provers++
	return s.metered(estimate, 1, func(ctx context.Context, budget int64) (engine.Report, error) {
		for until := s.work() + budget; ; {
			bound, more, err := step(ctx)
			if !more || err != nil {
				s.provers--
				return engine.Retired, err
			}
			if s.work() >= until {
				return engine.Report{Bound: s.gap.lifted(bound), Priority: 1}, nil // A lead within a step of the costs is none.
			}
		}
	})
}

// improver returns the engine of a heuristic. Its priority grows with the gap, and falls with each pass in a row that
// closes little of that. After a few such passes it retires, unless a search goes on that a better answer would help.
func (s *subproblem) improver(estimate int64, pass func(context.Context)) engine.Engine {
	idle := 0
	priority := func() float64 { return min(s.gapPerNode()/usualGap, float64(effortGrowth)) / float64(1+idle*idle) }
	return s.metered(estimate, priority(), func(ctx context.Context, _ int64) (engine.Report, error) {
		before := s.gap.best
		pass(ctx)
		idle++
		if s.gap.best.Violations < before.Violations || s.gap.hasGainedSince(before.Energy) {
			idle = 0
		}
		if idle >= patience && s.provers == 0 {
			return engine.Retired, nil
		}
		return engine.Report{Work: shortestTurn, Bound: -inf, Priority: priority()}, nil
	})
}

// sweeps returns the work of so many full sweeps of ascent.
func (s *subproblem) sweeps(count int) int64 { return int64(count) * int64(s.dual.FullSweepWork()) }

func newMatching(s *subproblem) engine.Engine {
	if !s.model.IsMatching() && !s.model.LabelsAreFixed() {
		return nil
	}
	return once(s.solveByMatching)
}

func newGreedy(s *subproblem) engine.Engine {
	if !s.isLarge() || s.startsFromAssignment() {
		return nil
	}
	return once(s.answerGreedily)
}

func newAscent(s *subproblem) engine.Engine {
	if s.model.Nodes() <= tinyNodes { // The sweeps of its search do as well.
		return once(func(ctx context.Context) {
			s.newDual(ctx)
			s.search(ctx, briefNodes)
			s.releaseDual() // It has bans.
		})
	}
	return once(func(ctx context.Context) {
		if s.dual == nil {
			s.newDual(ctx)
		}
		s.anneal(ctx, s.shortSchedule())
	})
}

func newRounding(s *subproblem) engine.Engine {
	if s.dual == nil || s.isSmall() {
		return nil
	}
	return once(s.roundAgain)
}

func newSweepSearch(s *subproblem) engine.Engine {
	if !s.isSmall() {
		return nil
	}
	search, before := s.newSweepTree(s.dual.Clone()), s.work()
	return s.prover(0, func(ctx context.Context) (float64, bool, error) {
		more, err := search.solveNodes(ctx, 1)
		hopeless := s.work()-before > hopelessWork && !s.mustSearch() && s.shared.lpSolver() == nil
		return search.leastBound(), more && !hopeless, err
	})
}

// longAnnealing returns the engine that runs the long schedule once.
func (s *subproblem) longAnnealing() engine.Engine {
	plan := s.longSchedule()
	return s.metered(s.sweeps(passSweeps), 1, once(func(ctx context.Context) {
		s.anneal(ctx, plan)
		s.annealed = s.gap.open() // Otherwise it has stopped early, and a narrower goal may need the rest.
	}))
}

func newLongAscent(s *subproblem) engine.Engine {
	if s.isSmall() || s.hasCore() || s.annealed || s.shared.lpSolver() != nil {
		return nil
	}
	return s.longAnnealing()
}

func newCore(s *subproblem) engine.Engine {
	if !s.hasCore() {
		return nil
	}
	s.inCore = true
	annealing := s.longAnnealing()
	var rounds engine.Engine
	return func(ctx context.Context, budget int64) (engine.Report, error) {
		if !s.annealed && s.ambiguous > fewAmbiguous {
			report, err := annealing(ctx, budget)
			report.Priority = 1 // The pieces follow.
			return report, err
		}
		if rounds == nil {
			rounds = s.coreRounds()
		}
		return rounds(ctx, budget)
	}
}

// coreRounds returns the engine that solves the pieces. Its first turn is like an LP of the ambiguous nodes.
func (s *subproblem) coreRounds() engine.Engine {
	c := &core{subproblem: s, tileNodes: firstTileNodes}
	return s.prover(int64(s.ambiguous*float64(master.EstimateWork(s.model))), func(ctx context.Context) (_ float64, more bool, err error) {
		s.inCore, err = c.solveRound(ctx)
		return -inf, s.inCore, err
	})
}

// afterCore makes an engine pass its turns while the core is at work.
func (s *subproblem) afterCore(turn engine.Engine) engine.Engine {
	return func(ctx context.Context, budget int64) (engine.Report, error) {
		if s.inCore {
			return engine.Report{Work: budget, Bound: -inf, Priority: 1}, nil
		}
		return turn(ctx, budget)
	}
}

// newLPSearch waits until the others have had half the work of its root LP, in which they often finish.
func newLPSearch(s *subproblem) engine.Engine {
	return s.afterCore(s.prover(master.EstimateWork(s.model)/2, func(ctx context.Context) (float64, bool, error) {
		more, err := s.searchByLP(ctx, 1)
		if !more {
			return -inf, false, err
		}
		return s.lpSearch.leastBound(), true, err
	}))
}

// newPropagation starts each run afresh, with twice the sweeps.
func newPropagation(s *subproblem) engine.Engine {
	if !s.startsFromAssignment() || !s.hasCore() || len(s.model.Terms) > 0 {
		return nil
	}
	sweeps := firstSweeps
	return s.improver(0, func(ctx context.Context) {
		defer s.begin(propagationEngine)()
		labels := s.dual.Propagate(ctx, sweeps, reinforcement)
		if !ended(ctx) {
			s.relink(ctx, s.model.Match(ctx, labels, nil))
		}
		sweeps *= 2
	})
}

func newRelinking(s *subproblem) engine.Engine {
	if !s.startsFromAssignment() {
		return nil
	}
	return s.improver(0, func(ctx context.Context) { s.relink(ctx, s.gap.best) })
}

func newRegions(s *subproblem) engine.Engine {
	lacksAnswer := s.gap.best.Energy == inf
	lacksRelinking := s.hasCore() && !s.startsFromAssignment()
	lacksProver := !s.isDense() && !s.isSmall() && s.shared.lpSolver() == nil
	wanted := lacksAnswer || lacksRelinking || lacksProver
	if !wanted || s.model.Nodes() <= firstRegion || s.model.HasLargeTerm() {
		return nil
	}
	size := firstRegion
	return s.improver(regionWork*int64(s.model.Nodes()), func(ctx context.Context) {
		s.regionPass(ctx, size)
		size = min(size+size/3, smallNodes, s.model.Nodes()-1)
	})
}

func newMutations(s *subproblem) engine.Engine {
	if s.startsFromAssignment() {
		return nil
	}
	return s.afterCore(s.improver(s.sweeps(2*s.mutationNodes()*nodeSchedule.sweeps), s.mutate))
}

// solveByMatching solves a model in which the edges decide the labels, or no node has a choice of label.
func (s *subproblem) solveByMatching(ctx context.Context) {
	defer s.begin(matchingEngine)()
	if s.model.IsMatching() {
		solution, bound := s.model.SolveMatching(ctx)
		s.gap.offer(solution)
		s.gap.raise(bound)
	} else {
		s.gap.offer(s.model.Match(ctx, s.model.Cheapest(s.model.Unary), nil))
	}
	if !ended(ctx) {
		s.gap.close()
	}
}

// answerGreedily finds an answer with no help from the multipliers.
func (s *subproblem) answerGreedily(ctx context.Context) {
	s.newDual(ctx)
	defer s.begin(greedyEngine)()
	s.offer(s.model.Greedy(s.gap.best.Labels))
	movable := s.model.IsPlain() // Terms and degree costs make local search slow, so there it only repairs.
	s.offer(s.dual.ImproveLocally(ctx, s.gap.best, slices.Repeat([]bool{movable}, s.model.Nodes())))
}

// isLarge reports whether the ascent takes long enough for a time limit to strike.
func (s *subproblem) isLarge() bool { return len(s.model.Unary) >= largeLabels }
