package infer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mrfopt/formulation"
	"mrfopt/infer/decompose"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/exact"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/packed"
	"mrfopt/internal/fixed/passing"
	"mrfopt/internal/fixed/proximal"
	"mrfopt/mrf"
)

// The methods for fixed graphs.
const (
	BP        Method = "bp"        // belief propagation: exact on forests, and without a bound elsewhere
	TRWS      Method = "trws"      // sequential tree-reweighted message passing
	Expansion Method = "expansion" // move-making by graph cuts: exact on binary submodular problems, and without a bound elsewhere
	DD        Method = "dd"        // dual decomposition into Settings.Slaves
	LPLocal   Method = "lp-local"  // the LP over the local polytope
)

// ErrOptionalPairs is wrapped by a fixed-graph method's refusal of a problem whose graph is unknown.
var ErrOptionalPairs = errors.New("needs a fixed graph")

// onFixedGraph returns run, behind a refusal of optional pairs that suggests another method.
func onFixedGraph(instead Method, run func(context.Context, *job) (outcome, error)) func(context.Context, *job) (outcome, error) {
	return func(ctx context.Context, j *job) (outcome, error) {
		if e := slices.IndexFunc(j.problem.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed }); e >= 0 {
			return outcome{}, fmt.Errorf("method %s %w, but pairs[%d] is optional; use method %s", j.Method, ErrOptionalPairs, e, instead)
		}
		if len(j.problem.Ports) > 0 {
			return outcome{}, fmt.Errorf("method %s %w, but the problem has ports; use method %s", j.Method, ErrOptionalPairs, instead)
		}
		return run(ctx, j)
	}
}

// hasFixedGraph reports whether the exact solver for fixed graphs takes the problem.
func (j *job) hasFixedGraph() bool { return len(j.problem.Ports) == 0 && exact.Accepts(j.problem) }

// fixedGoal returns the gap rule and the listeners of a fixed-graph solver.
func (j *job) fixedGoal() fixed.Goal {
	goal := fixed.Goal{Start: j.incumbent.solution.Labels, Gap: j.conditioned.Aim(j.Gap), Size: j.conditioned.Size, Log: j.log}
	if j.watched() {
		goal.Report = j.report
	}
	if j.Progress != nil {
		goal.Found = func(labels []int) { j.show(mrf.Solution{Labels: slices.Clone(labels)}) }
	}
	return goal
}

// solveFixed solves a problem with no optional pair, which needs no backend.
func (j *job) solveFixed(ctx context.Context) (outcome, error) {
	found := exact.Solve(ctx, j.problem, exact.Options{Goal: j.fixedGoal(), MemoryLimit: j.MemoryLimit, Workers: j.Workers})
	j.work = found.Work
	return outcome{solution: mrf.Solution{Labels: found.Labels}, bound: found.Bound, stop: found.Stop}, found.Refusal
}

// fromRecord returns an iterative method's outcome. The guess is its answer under the shortest limit, so no longer one may
// end above that.
func (j *job) fromRecord(record *fixed.Record, stop mrf.Stop) outcome {
	if !record.Done() {
		record.Offer("guess", fixed.Guess(j.problem))
	}
	return outcome{solution: mrf.Solution{Labels: record.Labels}, bound: record.Bound, stop: stop}
}

func solveLPLocal(ctx context.Context, j *job) (outcome, error) {
	return j.solveOnce(ctx, formulation.Star)
}

func solveTRWS(ctx context.Context, j *job) (outcome, error) {
	if err := j.fits(packed.TRWSBytes(j.problem)); err != nil {
		return outcome{}, err
	}
	record, meter := fixed.NewRecord(j.problem, j.fixedGoal()), work.NewMeter(ctx)
	stop := packed.TRWS(j.problem, record, &meter, j.Workers)
	return j.fromRecord(record, stop), nil
}

func solveExpansion(ctx context.Context, j *job) (outcome, error) {
	if err := j.fits(expansion.Bytes(j.problem)); err != nil {
		return outcome{}, err
	}
	record, meter := fixed.NewRecord(j.problem, j.fixedGoal()), work.NewMeter(ctx)
	stop := expansion.Run(j.problem, record, &meter, j.Workers)
	return j.fromRecord(record, stop), nil
}

func solveBP(ctx context.Context, j *job) (outcome, error) {
	if err := j.fits(passing.Bytes(j.problem)); err != nil {
		return outcome{}, err
	}
	record, meter, stop := fixed.NewRecord(j.problem, j.fixedGoal()), work.NewMeter(ctx), mrf.Converged
	if factor.IsForest(j.problem) {
		passing.DualOf(j.problem, &meter).SolveForest(record)
	} else {
		stop = passing.DualOf(j.problem, &meter).LoopyBP(record)
	}
	return j.fromRecord(record, stop), nil
}

// solveDD takes its bound from the slaves alone. A few sweeps of TRW-S supply the first labelling.
func solveDD(ctx context.Context, j *job) (outcome, error) {
	const firstSweeps = 10
	if err := j.fits(2 * passing.Bytes(j.problem)); err != nil { // The slaves take about as much as the dual.
		return outcome{}, err
	}
	slaves, err := decompose.Split(ctx, j.problem, j.Slaves...)
	if err != nil {
		return outcome{}, err
	}
	parts := make([]proximal.Slave, len(slaves))
	for k, slave := range slaves {
		parts[k] = proximal.Slave{Nodes: slave.Nodes, Minimise: slave.Minimise}
	}
	meter := work.NewMeter(ctx)
	dual, record := passing.DualOf(j.problem, &meter), fixed.NewRecord(j.problem, j.fixedGoal())
	first := fixed.NewRecord(j.problem, fixed.Goal{Size: j.conditioned.Size, Log: j.log})
	first.TRWS(dual, &meter, firstSweeps)
	if first.Labels != nil {
		dual.Improve(first.Labels)
		record.Offer("trws", first.Labels)
	}
	stop := proximal.Ascend(ctx, j.problem, parts, record, dual.Improve)
	return j.fromRecord(record, stop), nil
}
