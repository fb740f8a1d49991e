package exact

import (
	"sync"

	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/packed"
	"mrfopt/internal/work"
)

// solveSubmodular proves the optimum of a binary submodular problem by graph cuts, unless they find only forbidden labellings.
//
// A cut has nothing to show until it ends, and takes one core. So on a large model the other cores run the method trws
// meanwhile, if it fits. Its results count only if the solve is stopped, so that the outcome does not depend on which was faster.
func (r *root) solveSubmodular(large bool) {
	s := r.solver
	cuts := fixed.NewRecord(r.problem, fixed.Goal{Start: r.best.incumbent, Size: r.sizeOf, Log: s.options.Log})
	sweepMeter, stopSweeps := s.meter.Cancellable()
	cut := func() {
		expansion.Run(r.problem, cuts, &s.meter, 1)
		stopSweeps()
	}
	swept := noBounds
	if large && s.options.Workers > 1 && packed.TRWSBytes(r.problem) <= s.options.MemoryLimit {
		var cutting sync.WaitGroup
		cutting.Go(cut)
		swept = r.sweepBeside(&sweepMeter)
		cutting.Wait()
	} else {
		cut()
	}
	r.guessed = true
	r.accept(&bounds{incumbent: cuts.Labels, upper: cuts.Energy, lower: cuts.Bound}, 0)
	if !cuts.Done() && s.meter.Ended() {
		r.accept(&swept, 0)
	}
	r.report(r.best.upper, r.best.lower)
}

// sweepBeside runs the method trws on all cores but one, and reports its progress.
func (r *root) sweepBeside(meter *work.Meter) bounds {
	options, rounding := &r.solver.options, multiplierError*r.problem.Stakes().Magnitude
	report := func(energy, bound float64) { r.report(energy, bound-rounding) }
	record := fixed.NewRecord(r.problem, fixed.Goal{Size: r.sizeOf, Log: options.Log, Report: report, Found: options.Found})
	packed.TRWS(r.problem, record, meter, options.Workers-1)
	return bounds{incumbent: record.Labels, upper: record.Energy, lower: record.Bound - rounding}
}
