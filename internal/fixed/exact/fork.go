package exact

import (
	"mrfopt/internal/parallel"
)

// workspace is the storage that a solver uses only within a step. There is one for each core.
type workspace struct {
	presolver presolver
	tables    tableStore
}

// use makes w the solver's workspace.
func (s *solver) use(w *workspace) {
	s.workspace = w
	w.presolver.meter, w.presolver.combiner.meter, w.presolver.rules = &s.meter, &s.meter, s.rules
	w.presolver.combiner.workers = s.options.Workers
}

// fork returns a solver for a search that runs beside others, through runForks. It has one core, and a share of the
// memory for tables. What it does depends on neither the number of cores nor the other forks, so results do not either.
func (s *solver) fork() *solver {
	child := &solver{
		options: s.options, meter: s.meter.Fork(), engines: s.engines, rules: s.rules, firstBucketWork: s.firstBucketWork,
		largestCost: s.largestCost, forked: true,
	}
	child.options.Workers = 1
	return child
}

// runForks calls job for each fork, on several cores. Job k may use only forks[k], and must not change what the other
// jobs read. Each may fill its share of the memory that the engines have left.
func (s *solver) runForks(forks []*solver, job func(k int)) {
	workers := max(1, min(s.options.Workers, forksAtOnce))
	if s.spares == nil {
		s.spares = make([]workspace, workers)
	}
	free := max(s.room(allEnginesMemory)-s.bytes, 0)
	taken := s.bytes + free - free/int64(max(1, min(len(forks), forksAtOnce)))
	parallel.For(workers, len(forks), func(worker, k int) {
		child := forks[k]
		child.tolerance, child.tightness, child.inTurn, child.bytes = s.tolerance, s.tightness, s.inTurn, taken
		child.use(&s.spares[worker])
		job(k)
	})
	for _, child := range forks {
		s.meter.Join(&child.meter)
		s.outOfMemory = s.outOfMemory || child.outOfMemory
	}
}

// turnRoom is room for memory that is held only within a turn, of which each fork that runs has its own.
func (s *solver) turnRoom(share float64) int64 {
	if s.forked {
		return s.room(share / forksAtOnce)
	}
	return s.room(share)
}
