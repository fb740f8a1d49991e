// Package batch solves a stream of problems on all cores, in constant memory, and delivers the results in input order.
//
// Run feeds a Sink of the caller's. RunToFile writes a file of results, and can resume after a kill.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"mrfopt"
	"mrfopt/infer"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
)

// MaxJobs is the most that Options.Jobs may be.
const MaxJobs = 4096

// Options controls a batch. The zero value solves each problem with the default settings, on all cores.
type Options struct {
	// Settings applies to each problem. Its Workers and Progress are replaced: the cores are shared among the
	// problems in hand, so that a lone problem has them all. So is the default memory limit.
	// Its Log and Trace must be safe for concurrent use.
	Settings infer.Settings
	// Jobs is the number of cores to use; zero means all.
	Jobs int
	// FromPrevious starts each problem that has no initial answer from the labels of the answer before it, where it
	// has those, as in the frames of a video. The problems are then solved one at a time, each on all the cores.
	FromPrevious bool
	// Solve defaults to mrfopt.Solve.
	Solve func(context.Context, *mrf.Problem, infer.Settings) (mrf.Result, error)
	// Observe, if not nil, sees each outcome before the sink does.
	Observe func(*Outcome)
	// Finished, if not nil, sees each result as soon as it is found, with its position in the source. Calls may overlap.
	Finished func(position int, result *mrf.Result)
	// Progress, if not nil, is called about ten times a second, never at the same time as Observe or the sink.
	Progress func(Progress)

	takesGrids bool          // nothing needs a grid's pairs listed
	resumed    int           // items before the source's first
	previous   []int         // the labels of the last answer
	memory     *sync.RWMutex // locked for writing by a solve that needs all of it
}

// Progress is the state of a running batch.
type Progress struct {
	// Read and Done count the items taken from the source and those solved, without the Resumed ones that an earlier
	// run answered. Ended says that the source has no more.
	Read, Done, Resumed int
	Ended               bool
	// Current is the latest report of the earliest unsolved problem, or nil.
	Current *infer.Progress
}

// Outcome is what became of one item.
type Outcome struct {
	// Result has the status mrf.Failed if the item could not be read or solved, and Err is then the cause.
	Result mrf.Result
	Err    error
	// Labels holds the problem's label names, if it has any.
	Labels []string
	// Line is Result as a line of JSON.
	Line []byte
	// Read says that the item was a problem, so that Err, if any, comes from solving it and names no file.
	Read   bool
	digest uint64
	// fromSource says that Err was yielded by the source, in place of any number of items.
	fromSource bool
}

// Sink receives outcomes in input order. Calls do not overlap. An error ends the batch.
type Sink interface {
	Add(*Outcome) error
	// Flush is called within a tenth of a second of Add, and at once if the batch is waiting for input.
	Flush() error
}

// Tally counts results by their status.
type Tally map[mrf.Status]int

// Total returns the number of results.
func (t Tally) Total() (total int) {
	for _, count := range t {
		total += count
	}
	return total
}

// Summary describes a batch that has ended.
type Summary struct {
	Tally Tally
	// Resumed is the number of results in Tally that come from an earlier run.
	Resumed int
	// Complete says that every item has a result. Those in hand when the context ended have their best answer so far.
	Complete bool
	// SavedIn names the file in which RunToFile left the results: File.Path, File.Partial, or none.
	SavedIn string
}

// Run solves the items of source and passes their outcomes to sink. When ctx ends it starts no more items, delivers
// those in hand, and returns without waiting for a source that is blocked. An item that cannot be read or solved is
// an outcome, not an error of Run.
func Run(ctx context.Context, source Source, options Options, sink Sink) (Summary, error) {
	if err := options.Settings.Check(); err != nil {
		return Summary{}, err
	}
	if options.Jobs < 0 || options.Jobs > MaxJobs {
		return Summary{}, fmt.Errorf("the number of jobs is %d; it must be 0 to %d", options.Jobs, MaxJobs)
	}
	options.Jobs = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0))
	options.memory = new(sync.RWMutex)
	options.takesGrids = options.Solve == nil && !options.FromPrevious
	if options.Solve == nil {
		options.Solve = mrfopt.Solve
	}
	solving, cancel := context.WithCancel(ctx) // A failure of the sink ends it too.
	defer cancel()
	q := newQueue(&options, sink, cancel)
	context.AfterFunc(solving, q.close)
	go q.fill(ctx, source)
	var workers sync.WaitGroup
	atOnce := options.Jobs
	if options.FromPrevious {
		atOnce = 1
	}
	for range atOnce {
		workers.Go(func() {
			for j := q.nextJob(solving, nil); j != nil; j = q.nextJob(solving, j) {
				options.work(solving, j)
			}
		})
	}
	done := make(chan struct{})
	go func() { workers.Wait(); close(done) }()
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-ticks:
			q.tick()
		case <-done:
			return q.finish()
		}
	}
}

// work fills in the outcome of j.
func (o *Options) work(ctx context.Context, j *job) {
	out := &j.outcome
	if out.Err == nil {
		out.Err = o.solve(ctx, j)
	}
	if out.Err != nil {
		inf, r := math.Inf(1), &out.Result
		r.Status, r.Stop, r.Error = mrf.Failed, mrf.Errored, out.Err.Error()
		r.Energy, r.LowerBound, r.Gap = inf, -inf, inf
		r.Method, r.Backend = cmp.Or(r.Method, string(o.Settings.Method), string(infer.Auto)), cmp.Or(r.Backend, "none")
		if fault, ok := errors.AsType[*mrfjson.Error](out.Err); ok {
			r.ID, r.NumericID = fault.ID, fault.NumericID
		}
		if fault, ok := errors.AsType[*files.ProblemError](out.Err); ok {
			r.ID, r.NumericID = fault.ID, fault.NumericID
		}
	}
	if o.Finished != nil {
		o.Finished(j.position, &out.Result)
	}
	out.Line = mrfjson.AppendResult(make([]byte, 0, 256+8*len(out.Result.Labels)), &out.Result)
}

func (o *Options) solve(ctx context.Context, j *job) (err error) {
	defer func() { // a bug that one problem meets must not lose the rest of a long batch
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	item := j.item
	j.item = Item{}
	settings := o.Settings
	settings.Workers, settings.Progress = j.cores, nil
	if o.Progress != nil {
		settings.Progress = func(progress infer.Progress) { j.progress.Store(&progress) }
	}
	out := &j.outcome
	if !o.takesGrids {
		item.Grid = nil
	}
	g, err := item.AsGrid()
	if err != nil {
		return err
	}
	if g != nil {
		out.Read, out.Labels, settings.Validated = true, g.Labels, true
		out.Result, err = o.withShareOfMemory(settings, func(settings infer.Settings) (mrf.Result, error) { return infer.SolveGrid(ctx, g, settings) })
		return err
	}
	p, err := item.Decode()
	if err != nil {
		return err
	}
	out.Read = true
	defer func() { out.Result.ID, out.Result.NumericID, out.Labels = p.ID, p.NumericID, p.Labels }()
	initial, err := item.Start(p)
	if err != nil {
		return err
	}
	settings.Initial = cmp.Or(initial, settings.Initial)
	named := p
	if p.ID == "" && (settings.Log != nil || settings.Trace != nil) { // The lines of parallel solves start with their ids.
		named = new(*p)
		named.ID = fmt.Sprint("problem ", o.resumed+j.position+1)
	}
	solve := o.Solve
	if o.FromPrevious {
		solve, settings.Workers = o.solveFromPrevious, o.Jobs
	}
	out.Result, err = o.withShareOfMemory(settings, func(settings infer.Settings) (mrf.Result, error) { return solve(ctx, named, settings) })
	return err
}

// withShareOfMemory shares the default memory limit as the cores are. A problem that needs more waits until it has all.
func (o *Options) withShareOfMemory(settings infer.Settings, solve func(infer.Settings) (mrf.Result, error)) (mrf.Result, error) {
	if settings.MemoryLimit != 0 {
		return solve(settings)
	}
	shared := settings
	shared.MemoryLimit = infer.DefaultMemoryLimit / int64(o.Jobs) * int64(settings.Workers)
	result, err := func() (mrf.Result, error) {
		o.memory.RLock()
		defer o.memory.RUnlock()
		return solve(shared)
	}()
	if !errors.Is(err, infer.ErrTooLarge) || settings.Workers == o.Jobs {
		return result, err
	}
	o.memory.Lock()
	defer o.memory.Unlock()
	settings.Workers = o.Jobs
	return solve(settings)
}

// Lines returns a sink that writes each result to w as a line of JSON, and only whole lines.
func Lines(w io.Writer) Sink { return &lines{out: w} }

type lines struct {
	out     io.Writer
	pending []byte
}

func (l *lines) Add(o *Outcome) error {
	const flushAt = 64 << 10
	l.pending = append(l.pending, o.Line...)
	if len(l.pending) >= flushAt {
		return l.Flush()
	}
	return nil
}

func (l *lines) Flush() error {
	if len(l.pending) == 0 {
		return nil
	}
	_, err := l.out.Write(l.pending)
	l.pending = l.pending[:0]
	return err
}
