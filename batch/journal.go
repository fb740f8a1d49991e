package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// journal is a sink that writes a partial file, and a checkpoint after each flush. It changes no file until it has
// a result to write, so a run that is refused leaves an earlier one whole.
type journal struct {
	ctx    context.Context
	file   File
	output *files.Output
	state  checkpoint

	partial, checkpoint *os.File
	lines               Sink // nil until the files are open

	restored bool // there is an unfinished run to continue
	unsaved  bool // state is ahead of the checkpoint's file
	cutShort bool // a result was interrupted, so state stays before it
}

// restore takes over the state of an unfinished run, if there is one.
func (j *journal) restore() error {
	info, err := os.Stat(j.file.Partial())
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	saved, err := j.load()
	if err != nil {
		return fmt.Errorf("%w from %s: %w", ErrCannotResume, j.file.Partial(), err)
	}
	saved.Inputs = j.state.Inputs // A stream may have another tail than the files that it stands in for.
	j.state, j.restored = saved, true
	return nil
}

// load returns the saved checkpoint, if it matches both this run and the partial file.
func (j *journal) load() (checkpoint, error) {
	text, _ := os.ReadFile(j.file.Checkpoint()) // What cannot be read does not parse.
	saved, ok := parseCheckpoint(text)
	if !ok {
		return saved, fmt.Errorf("%s is missing, damaged or from another version", j.file.Checkpoint())
	}
	if err := j.state.mismatch(&saved); err != nil {
		return saved, err
	}
	sum := crc32.NewIEEE()
	err := files.Read(context.WithoutCancel(j.ctx), j.file.Partial(), func(r io.Reader) error { return files.CopyTo(sum)(io.LimitReader(r, saved.Bytes)) })
	if err != nil || sum.Sum32() != saved.CRC {
		return saved, errors.New("it has changed since it was written")
	}
	return saved, nil
}

// open opens the files if they are not open, with the partial one cut to its final results.
func (j *journal) open() (err error) {
	if j.lines != nil {
		return nil
	}
	j.partial, err = j.output.Create(j.file.Partial(), os.O_APPEND)
	if err != nil {
		return err
	}
	j.checkpoint, err = j.output.Create(j.file.Checkpoint(), 0)
	if err != nil {
		return err
	}
	j.lines = Lines(j.partial)
	return cmp.Or(j.partial.Truncate(j.state.Bytes), j.save())
}

// save overwrites the checkpoint in one short write, which a kill cannot split.
func (j *journal) save() error {
	text, err := json.Marshal(j.state)
	if err == nil {
		_, err = j.checkpoint.WriteAt(append(text, '\n'), 0)
	}
	j.unsaved = false
	return err
}

func (j *journal) Add(o *Outcome) error {
	if o.fromSource && j.file.Part && j.ctx.Err() == nil {
		j.state.Inputs, j.unsaved = "", true // The mended input will have another hash, but the same first items.
		return cmp.Or(j.Flush(), fmt.Errorf("%s is unfinished, since its input could not be read to the end", j.file.Path))
	}
	if err := j.open(); err != nil {
		return err
	}
	switch {
	case j.cutShort:
	case o.Result.Stop == mrf.Interrupted:
		j.cutShort, j.state.Next = true, o.digest
	case o.Err != nil && j.ctx.Err() != nil: // Ctrl-C may have stopped the program that writes the input in mid-line.
		j.cutShort = true
	default:
		j.state.add(o)
	}
	j.unsaved = true
	return j.lines.Add(o)
}

func (j *journal) Flush() error {
	if j.lines == nil {
		return nil
	}
	if err := j.lines.Flush(); err != nil || !j.unsaved {
		return err
	}
	return j.save()
}

// conclude puts the results where they belong, and returns the name of that file, or "" if they are not worth keeping.
func (j *journal) conclude(summary Summary) (savedIn string, err error) {
	total := summary.Tally.Total()
	worthless := total == summary.Tally[mrf.Failed] && (total > 0 || !j.file.MayBeEmpty || !summary.Complete)
	interrupted := j.ctx.Err() != nil || j.cutShort
	switch {
	case worthless && interrupted:
		return "", j.discard()
	case worthless && j.output.Occupied():
		return "", cmp.Or(j.discard(), fmt.Errorf("no problem was solved, so %s %w", j.file.Path, files.ErrKept))
	case interrupted && (!summary.Complete || j.output.Occupied()):
		return j.file.Partial(), nil
	}
	if err := j.open(); err != nil {
		return "", err
	}
	if interrupted {
		// With no earlier output, the best answers so far take its place. Final ones also stay for the next run.
		err = j.output.Write(j.ctx, j.copyResults)
		if err == nil && j.state.Bytes == 0 {
			err = j.discard()
		}
		return j.file.Path, err
	}
	err = j.commit()
	if errors.Is(err, context.Canceled) {
		return j.file.Partial(), nil
	}
	return j.file.Path, err
}

// commit turns the partial file into the output of a finished run.
func (j *journal) commit() (err error) {
	if files.Compressed(j.file.Path) || j.file.Convert != nil {
		err = j.output.Write(j.ctx, j.copyResults)
		if err != nil {
			return fmt.Errorf("%w; the results are in %s", err, j.file.Partial())
		}
		err = os.Remove(j.file.Partial())
	} else {
		err = j.output.Replace(j.ctx, j.partial)
	}
	if err != nil {
		return err
	}
	return j.markFinished()
}

func (j *journal) copyResults(w io.Writer) error {
	read := files.CopyTo(w)
	if j.file.Convert != nil {
		read = func(lines io.Reader) error { return j.file.Convert(w, lines) }
	}
	return read(io.NewSectionReader(j.partial, 0, math.MaxInt64))
}

// discard removes the files, if this run has written them.
func (j *journal) discard() error {
	if j.lines == nil {
		return nil
	}
	return cmp.Or(os.Remove(j.file.Partial()), os.Remove(j.file.Checkpoint()))
}

// close releases the files. What matters was written by Flush and commit, so errors here lose nothing.
func (j *journal) close() { _, _ = j.partial.Close(), j.checkpoint.Close() }
