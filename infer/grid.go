package infer

import (
	"context"
	"math"
	"sync"
	"time"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/memory"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/mrf"
)

// SolveGrid is Solve for g.Problem. If the pairs are Potts costs on a few labels, Auto and Exact settle most pixels by graph
// cuts and list only the others, which takes far less time and memory.
func SolveGrid(ctx context.Context, g *mrf.Grid, settings Settings) (mrf.Result, error) {
	j := &gridJob{Settings: settings.withDefaults(), grid: g, began: time.Now()}
	j.stakes = sync.OnceValue(g.Stakes)
	result, err := j.solve(ctx)
	if err != nil {
		result = mrf.Result{
			Status: mrf.Failed, Stop: mrf.Errored, Error: err.Error(), Method: string(j.Method), Backend: "none",
			Energy: math.Inf(1), LowerBound: math.Inf(-1), Gap: math.Inf(1),
		}
	}
	result.ID, result.NumericID, result.Shape, result.Elapsed = g.ID, g.NumericID, g.Shape, time.Since(j.began)
	return result, err
}

// gridJob is one solve of a grid.
type gridJob struct {
	Settings
	grid   *mrf.Grid
	potts  *expansion.Potts
	stakes func() mrf.Stakes
	began  time.Time
}

func (j *gridJob) solve(ctx context.Context) (mrf.Result, error) {
	err := j.Check()
	if err == nil && !j.Validated {
		err = j.grid.Validate()
	}
	if err != nil {
		return mrf.Result{}, err
	}
	j.Validated = true
	if j.TimeLimit != NoTimeLimit {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, j.began.Add(j.TimeLimit))
		defer cancel()
	}
	if (j.Method == Auto || j.Method == Exact) && j.Initial == nil && !j.Marginals && !j.EdgeMarginals && j.Best == 0 {
		j.potts = expansion.NewPotts(j.grid)
	}
	if j.potts != nil {
		result, sound, err := j.solvePotts(ctx)
		if sound || err != nil {
			return result, err
		}
		if result.Labels != nil {
			j.Initial = &mrf.Solution{Labels: result.Labels}
		}
	}
	pixels, labels := j.grid.Counts()
	if err := memory.CheckListing(j.MemoryLimit, pixels, labels, pixels*len(j.grid.Directions)); err != nil {
		return mrf.Result{}, err
	}
	return Solve(ctx, j.grid.Problem(), j.Settings)
}

// solvePotts also reports whether its result is sound. It is not if a pixel has no label, or huge weights hide other costs.
// It then has at most the labels of an answer.
func (j *gridJob) solvePotts(ctx context.Context) (result mrf.Result, sound bool, err error) {
	if err := j.settle(ctx); err != nil {
		return result, false, err
	}
	labels := j.potts.Labelling(nil)
	energy := j.grid.Energy(labels)
	if math.IsInf(energy, 1) {
		return result, false, nil
	}
	excess := j.potts.Excess(labels)
	if !j.trustsCuts(energy, excess) {
		return mrf.Result{Labels: labels}, false, nil
	}
	shortfall, stop := excess, mrf.Converged
	if j.potts.Open() == 0 {
		shortfall = 0
	} else if ctx.Err() == nil {
		rest, err := j.solveRest(ctx, energy)
		if err != nil {
			return result, false, inTermsOf(j.MemoryLimit, err)
		}
		labels, stop = j.potts.Labelling(rest.Labels), rest.Stop
		energy, excess = j.grid.Energy(labels), j.potts.Excess(labels)
		if !j.trustsCuts(energy, excess) {
			return mrf.Result{Labels: labels}, false, nil
		}
		shortfall = min(rest.Energy-rest.LowerBound, excess)
	}
	result = mrf.Result{Labels: labels, Edges: [][2]int{}, Chosen: []int{}, Energy: energy, Method: string(Exact), Backend: "none"}
	result.LowerBound = below(energy, shortfall)
	if shortfall > 0 {
		result.Gap = shortfall / j.size(energy)
	}
	if stop == mrf.Interrupted && ctx.Err() == nil {
		stop = mrf.Converged
	}
	result.Status, result.Stop = j.verdict(ctx, &result, stop)
	if j.Progress != nil {
		j.Progress(Progress{time.Since(j.began), energy, result.LowerBound, result.Gap, func() mrf.Result { return result }})
	}
	return result, true, nil
}

// trustsCuts reports whether the rounding of the cuts is too small to matter to an answer with this energy and excess.
func (j *gridJob) trustsCuts(energy, excess float64) bool {
	const roundingShare, forgivenShare = 0x1p-49, mrf.Tolerance / 100 // of the weights, and of what the answer pays
	const ordinaryWeight = 1e3                                        // for each pixel
	size := min(excess, math.Abs(energy))
	// A huge weight that is paid excuses no error in the ordinary costs. Only the stakes tell those, and they take time.
	if pixels, _ := j.grid.Counts(); j.potts.TotalWeight > ordinaryWeight*float64(pixels) {
		size = min(size, j.size(energy))
	}
	return excess == 0 || roundingShare*j.potts.TotalWeight <= forgivenShare*size
}

// settle runs the graph cuts.
func (j *gridJob) settle(ctx context.Context) error {
	held, meter, log := memory.OfGrid(j.grid), work.NewMeter(ctx), engine.NewLog(j.Log, j.grid.ID)
	fits := func() error {
		_, err := memory.Take(j.MemoryLimit, held+j.potts.CutBytes(j.potts.Open()), "method "+string(j.Method))
		return err
	}
	if held > j.MemoryLimit {
		return fits()
	}
	run := log.Start("persistency")
	defer func() {
		run.Stop(meter.Spent)
		log.Close()
	}()
	j.potts.SettleBlocks(&meter, j.Workers)
	if _, labels := j.grid.Counts(); meter.Stopped || labels > 2 && j.Gap > 0 { // Sweeps reach a gap sooner than more cuts do.
		return nil
	}
	if err := fits(); err != nil {
		return err
	}
	j.potts.SettleAll(&meter)
	return nil
}

// size returns what the gap of an answer is relative to.
func (j *gridJob) size(energy float64) float64 {
	return j.stakes().Size(energy, energy-j.stakes().Constant)
}

// solveRest solves the problem of the open pixels, whose cheapest labels give the grid the stated energy. It stops by the
// gap of the whole grid, of which the rest is only a part.
func (j *gridJob) solveRest(ctx context.Context, energy float64) (mrf.Result, error) {
	open, directions := j.potts.Open(), len(j.grid.Directions)
	_, labels := j.grid.Counts()
	settings := j.Settings
	settings.MemoryLimit = max(j.MemoryLimit-memory.OfGrid(j.grid), 1)
	if err := memory.CheckListing(settings.MemoryLimit, open, labels, open*directions); err != nil {
		return mrf.Result{}, err
	}
	j.stakes() // Its memory is free again before the rest takes any.
	rest, cheapest := j.potts.Rest()
	settings.Initial, settings.Gap = &mrf.Solution{Labels: cheapest}, 0
	part, err := rest.Energy(*settings.Initial)
	if err != nil {
		return mrf.Result{}, err
	}
	ctx, reached := context.WithCancel(ctx)
	defer reached()
	settings.Progress = func(of Progress) {
		whole := of
		whole.Elapsed, whole.Energy, whole.LowerBound = time.Since(j.began), of.Energy+energy-part, of.LowerBound+energy-part
		whole.Gap = (of.Energy - of.LowerBound) / j.size(whole.Energy)
		whole.Answer = func() mrf.Result {
			answer := of.Answer()
			answer.NumericID, answer.Shape, answer.Labels = j.grid.NumericID, j.grid.Shape, j.potts.Labelling(answer.Labels)
			answer.Energy = j.grid.Energy(answer.Labels)
			return answer
		}
		if whole.Gap <= max(j.Gap, mrf.Tolerance)*(1-mrf.Tolerance) { // The final sums round in another way.
			reached()
		}
		if j.Progress != nil {
			j.Progress(whole)
		}
	}
	return Solve(ctx, rest, settings)
}
