package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"mrfopt/internal/files"
	"mrfopt/mrf"
)

// ErrCannotResume means that the saved results belong to other inputs or settings, or are damaged.
var ErrCannotResume = errors.New("cannot resume")

// File says where RunToFile writes.
type File struct {
	// Path is the file of results, one line of JSON each, compressed if it ends in ".gz".
	Path string
	// Resume keeps the results that an unfinished run has saved, if there is one.
	Resume bool
	// Signature describes the settings and whatever else, besides the items solved so far, must not change between
	// a run and its resumption.
	Signature string
	// Convert, if not nil, turns the complete lines of JSON into what Path is to hold.
	Convert func(w io.Writer, lines io.Reader) error
}

// Partial returns the name of the file that holds the results until every item has one.
func (f File) Partial() string { return files.Target(f.Path) + ".partial" }

// Checkpoint returns the name of the file that says how much of Partial is final.
func (f File) Checkpoint() string { return f.Partial() + ".state" }

// RunToFile is Run with a file as the sink. Results collect in file.Partial, which replaces file.Path once the
// summary is Complete. If any item was not solved to its end, the partial file and its checkpoint stay for Resume,
// which solves again every item from the first that was interrupted.
func RunToFile(ctx context.Context, source Source, options Options, file File) (summary Summary, err error) {
	if files.Special(file.Path) {
		if file.Resume {
			return summary, fmt.Errorf("%w: %s is not a regular file", ErrCannotResume, file.Path)
		}
		err = files.Write(file.Path, func(w io.Writer) error {
			if file.Convert == nil {
				summary, err = Run(ctx, source, options, Lines(w))
				return err
			}
			var lines bytes.Buffer
			if summary, err = Run(ctx, source, options, Lines(&lines)); err != nil {
				return err
			}
			return file.Convert(w, &lines)
		})
		return summary, err
	}
	j, err := openJournal(file)
	if err != nil {
		return summary, err
	}
	defer j.close()
	earlier := j.state.clone()
	summary, err = Run(ctx, earlier.skip(source), options, j)
	if summary.Tally == nil {
		return summary, err
	}
	for status, count := range earlier.Tally {
		summary.Tally[status] += count
	}
	if summary.Resumed = earlier.Tally.Total(); summary.Complete {
		err = j.commit()
	}
	return summary, err
}

// journal is a sink that writes a partial file, and a checkpoint after each flush.
type journal struct {
	file        File
	partial     *os.File
	lines       Sink
	checkpoint  *checkpointFile
	state       checkpoint
	unsaved     bool
	interrupted bool // a result was cut short, so the checkpoint stays before it
}

func openJournal(file File) (*journal, error) {
	saved, err := openCheckpoint(file.Checkpoint())
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", file.Path, files.Cause(err))
	}
	j := &journal{file: file, checkpoint: saved, state: checkpoint{Signature: file.Signature, Tally: Tally{}}}
	if j.partial, err = os.OpenFile(file.Partial(), os.O_RDWR|os.O_CREATE, 0o666); err == nil {
		err = j.start()
	}
	if err != nil {
		j.close()
		return nil, err
	}
	j.lines = Lines(j.partial)
	return j, nil
}

// start leaves the partial file at the end of the results that are kept.
func (j *journal) start() error {
	info, err := j.partial.Stat()
	if err != nil {
		return err
	}
	if j.file.Resume && info.Size() > 0 {
		if err := j.restore(); err != nil {
			return fmt.Errorf("%w from %s: %w", ErrCannotResume, j.file.Partial(), err)
		}
	}
	if err := j.checkpoint.save(&j.state); err != nil {
		return err
	}
	return j.partial.Truncate(j.state.Bytes)
}

func (j *journal) restore() error {
	state, err := j.checkpoint.load()
	if err != nil {
		return err
	}
	if state.Signature != j.file.Signature {
		return fmt.Errorf("it was made with\n  %s\nand this run has\n  %s", state.Signature, j.file.Signature)
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, j.partial, state.Bytes); err != nil || sum.Sum32() != state.CRC {
		return errors.New("it has changed since it was written")
	}
	j.state = state
	return nil
}

func (j *journal) Add(o *Outcome) error {
	if j.interrupted = j.interrupted || o.Result.Stop == mrf.Interrupted || errors.Is(o.Err, context.Canceled); !j.interrupted {
		j.state.add(o)
		j.unsaved = true
	}
	return j.lines.Add(o)
}

func (j *journal) Flush() error {
	if err := j.lines.Flush(); err != nil || !j.unsaved {
		return err
	}
	j.unsaved = false
	return j.checkpoint.save(&j.state)
}

// commit puts the results in place.
func (j *journal) commit() error {
	if !j.interrupted && !files.Compressed(j.file.Path) && j.file.Convert == nil {
		return files.Replace(j.file.Path, j.partial)
	}
	err := files.Write(j.file.Path, func(w io.Writer) error {
		if _, err := j.partial.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if j.file.Convert != nil {
			return j.file.Convert(w, j.partial)
		}
		_, err := io.Copy(w, j.partial)
		return err
	})
	if err != nil || j.interrupted && j.state.Bytes > 0 {
		return err
	}
	return errors.Join(j.partial.Close(), os.Remove(j.file.Partial()))
}

// close releases the files, and removes them if they hold no results. What matters was written by Flush and commit,
// so errors here lose nothing.
func (j *journal) close() {
	_ = j.partial.Close()
	if info, err := os.Stat(j.file.Partial()); err != nil || info.Size() == 0 {
		_, _ = os.Remove(j.file.Partial()), os.Remove(j.file.Checkpoint())
	}
	j.checkpoint.close()
}
