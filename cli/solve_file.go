package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"mrfopt/batch"
	"mrfopt/internal/exchange/files"
)

// solveToFile runs the batch into the file that -o names, continuing an earlier run if there is one.
func (f *solveFlags) solveToFile(in *inputs, source batch.Source, options batch.Options) (batch.Summary, error) {
	file := batch.File{
		Path: f.output, Restart: f.restart, Resume: f.resume || f.receipt != "", Part: f.receipt != "",
		Signature: fmt.Sprintf("shard %d/%d", f.shard.index+1, max(1, f.shard.count)), MayBeEmpty: f.shard.count > 1,
	}
	if files.Ext(file.Path) == ".npz" {
		file.Convert = func(w io.Writer, lines io.Reader) error {
			return resultsToNPZ(w, lines, in.batched.Load() || f.shard.count > 0)
		}
	}
	if !files.Special(file.Path) {
		if err := in.protect(file.Path, file.Partial(), file.Checkpoint(), f.receipt); err != nil {
			return batch.Summary{}, err
		}
		file.Inputs = in.hash()
	}
	if file.Part && (file.Inputs == "" || !toFile(f.receipt) || f.receipt == f.output || files.Same(f.receipt, f.output)) {
		return batch.Summary{}, usage(errors.New("--receipt needs a file of its own, and inputs that are readable files"))
	}
	// Evidence from a pipe can be read only once, and the labels for --solution are not read back from an archive.
	evidence := in.withEvidence()[len(in.list):]
	if !slices.ContainsFunc(evidence, isStream) && (f.solution.path == "" || file.Convert == nil) {
		file.Preview = func() (batch.Source, error) {
			err := in.copyStreams(filepath.Dir(file.Partial()))
			preview := &inputs{ctx: in.ctx, list: in.list, evidence: in.evidence, note: func(...any) {}}
			return f.shard.of(f.initial.startEach(preview)), err
		}
	}
	summary, err := batch.RunToFile(in.ctx, source, options, file)
	if errors.Is(err, batch.ErrCannotResume) {
		err = fmt.Errorf("%w\nTo discard that run and start again, add --restart", err)
	}
	if err == nil && file.Part && summary.Complete && in.ctx.Err() == nil {
		err = files.Write(in.ctx, f.receipt, func(w io.Writer) error {
			hash := xxhash.Sum64String(fmt.Sprint(file.Inputs, options.Settings.Signature(), f.fromPrevious))
			_, err := fmt.Fprintf(w, "%016x %d\n", hash, summary.Tally.Total())
			return err
		})
	}
	return summary, err
}

// hash returns a hash of the inputs and their evidence, or "" if one cannot be read in advance.
func (in *inputs) hash() string {
	all := in.withEvidence()
	if slices.ContainsFunc(all, isStream) {
		return ""
	}
	sum := xxhash.New()
	for _, i := range all {
		if i.use(in.ctx, files.CopyTo(sum)) != nil {
			return "" // The run meets the error again, and reports it.
		}
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}

// copyStreams replaces each stream by a copy that can be read twice. The copies have no name, and so vanish with the process.
func (in *inputs) copyStreams(folder string) error {
	for k := range in.list {
		stream := &in.list[k]
		if !isStream(*stream) {
			continue
		}
		file, err := os.CreateTemp(folder, "")
		if err == nil {
			err = cmp.Or(os.Remove(file.Name()), stream.use(in.ctx, files.CopyTo(file)))
		}
		if err != nil {
			return fmt.Errorf("cannot copy %s to compare it with the finished run: %w", stream.name(), files.Cause(err))
		}
		stream.opened, stream.start = file, 0
	}
	return nil
}
