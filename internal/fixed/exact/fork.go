package exact

import (
	"mrfopt/internal/base/pages"
	"mrfopt/internal/base/parallel"
)

// forksAtOnce limits the cores of one solve. Each fork gets that fraction of the memory for tables.
const forksAtOnce = 8

// workspace is the storage that a solver uses only within a step. There is one for each core.
type workspace struct {
	presolver presolver
	tables    []float64
}

// tableSpace returns a function that hands out the given number of entries, with any content, until the next call.
func (w *workspace) tableSpace(entries float64) (take func(n int) []float64) {
	if int(entries) > len(w.tables) {
		w.tables = nil // so that the collector may free them first
		w.tables = pages.Make[float64](int(entries))
	}
	free := w.tables
	return func(n int) (table []float64) {
		table, free = free[:n:n], free[n:]
		return table
	}
}

// use makes w the solver's workspace.
func (s *solver) use(w *workspace) {
	s.workspace = w
	w.presolver.meter, w.presolver.combiner.meter, w.presolver.rules = &s.meter, &s.meter, s.rules
	w.presolver.combiner.workers = s.options.Workers
}

// fork returns a solver for a search that runs beside others, through runForks. It has one core. What it does depends on
// neither the number of cores nor the other forks, so results do not either.
func (s *solver) fork() *solver {
	child := &solver{options: s.options, meter: s.meter.Fork(), settings: s.settings, largestCost: s.largestCost, forked: true}
	child.options.Workers = 1
	return child
}

// runForks calls job for each fork, on several cores. Job k may use only forks[k], and must not change what the other
// jobs read. A fork that runs out of memory stops the solver, unless its job forgives that.
func (s *solver) runForks(forks []*solver, job func(k int)) {
	workers := max(1, min(s.options.Workers, forksAtOnce))
	if s.spares == nil {
		s.spares = make([]workspace, workers)
	}
	parallel.For(workers, len(forks), func(worker, k int) {
		child := forks[k]
		child.tolerance, child.inTurn = s.tolerance, s.inTurn
		child.use(&s.spares[worker])
		job(k)
	})
	for _, child := range forks {
		s.meter.Join(&child.meter)
		s.outOfMemory = s.outOfMemory || child.outOfMemory
	}
}

// forgiveMemory lets a solver go on if it has stopped for want of memory, and reports whether it had.
func (s *solver) forgiveMemory() (had bool) {
	had = s.outOfMemory
	s.outOfMemory, s.meter.Stopped = false, s.meter.Stopped && !had
	return had
}

// turnRoom is room for memory that is held only within a turn, of which each fork that runs has its own.
func (s *solver) turnRoom() int64 {
	if s.forked {
		return s.room() / forksAtOnce
	}
	return s.room()
}
