package batch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"

	"mrfopt/internal/exchange/files"
)

// ErrCannotResume means that the saved results belong to other inputs or settings, or are damaged.
var ErrCannotResume = errors.New("cannot resume")

// File says where RunToFile writes, and what becomes of earlier runs.
type File struct {
	// Path is the file of results, one line of JSON each, compressed if it ends in ".gz".
	Path string
	// Restart discards the results of an unfinished run. Otherwise it is continued, or refused if it does not match.
	Restart bool
	// Resume also keeps a finished run at Path, if Preview shows that it had the same items and settings.
	Resume bool
	// Part says that the output will be joined with others, and so must hold the whole of one batch. An error of the
	// source, which may hide items, then leaves the run unfinished, and Resume refuses a finished run of another batch.
	Part bool
	// Preview returns the items of the run's source, and leaves that unread.
	Preview func() (Source, error)
	// Inputs, if not empty, is a hash of the whole input. Without it, runs are compared by the items that have results.
	Inputs string
	// Signature describes whatever else, besides the settings and the items, must be the same in a continued run.
	Signature string
	// MayBeEmpty says that a source with no items, such as a shard of a short batch, is no mistake.
	MayBeEmpty bool
	// Convert, if not nil, turns the complete lines of JSON into what Path is to hold.
	Convert func(w io.Writer, lines io.Reader) error
}

// Partial returns the name of the file that holds the results until every item has one.
func (f File) Partial() string { return files.Target(f.Path) + ".partial" }

// Checkpoint returns the name of the file that says how much of Partial is final.
func (f File) Checkpoint() string { return f.Partial() + ".state" }

// RunToFile is Run with a file as the sink. Results collect in file.Partial, which becomes file.Path once the summary
// is Complete. An earlier file there is replaced only if ctx has not ended and some result is not an error.
// After a kill or the end of ctx, the next run solves again every item from the first that was cut short.
func RunToFile(ctx context.Context, source Source, options Options, file File) (Summary, error) {
	output, err := files.Claim(ctx, file.Path)
	if err != nil {
		return Summary{}, err
	}
	defer output.Release()
	if files.Special(file.Path) {
		return runToStream(ctx, source, options, file, output)
	}
	j := &journal{ctx: ctx, file: file, output: output, state: newCheckpoint(options, file)}
	defer j.close()
	if !file.Restart {
		if err := j.restore(); err != nil {
			return Summary{}, err
		}
	}
	if file.Resume && !file.Restart && file.Preview != nil && !j.restored {
		tally, err := j.finishedRun()
		if err != nil || tally != nil {
			return Summary{Tally: tally, Resumed: tally.Total(), Complete: err == nil, SavedIn: file.Path}, err
		}
	}
	earlier := maps.Clone(j.state.Tally)
	options.resumed = earlier.Total()
	summary, err := Run(ctx, j.state.skip(source, file.Partial()), options, j)
	if summary.Tally == nil {
		return summary, err
	}
	summary.Resumed = options.resumed
	for status, count := range earlier {
		summary.Tally[status] += count
	}
	if err == nil {
		summary.SavedIn, err = j.conclude(summary)
	}
	return summary, err
}

// runToStream writes to a pipe or a device, which keeps nothing to continue from.
func runToStream(ctx context.Context, source Source, options Options, file File, output *files.Output) (summary Summary, err error) {
	err = output.Write(context.WithoutCancel(ctx), func(w io.Writer) error {
		if file.Convert == nil {
			summary, err = Run(ctx, source, options, Lines(w))
			return err
		}
		var lines bytes.Buffer
		summary, err = Run(ctx, source, options, Lines(&lines))
		if err != nil {
			return err
		}
		return file.Convert(w, &lines)
	})
	return summary, err
}
