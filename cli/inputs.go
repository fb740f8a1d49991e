package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// standardStream stands for standard input or output in place of a path.
const standardStream = "-"

// input is a file or standard input.
type input struct {
	path string
	info fs.FileInfo // nil for a standard input that is no file
	// opened is standard input, or the copy of a stream. If it is a regular file, its content begins at start.
	opened io.Reader
	start  int64
}

func (i *input) name() string {
	if i.path == standardStream {
		return "standard input"
	}
	return i.path
}

// isStream reports whether the input was given as a pipe or a terminal, which has no size and can be read only once.
func isStream(i input) bool { return i.info == nil || !i.info.Mode().IsRegular() }

// use gives read the input from its beginning.
func (i *input) use(ctx context.Context, read func(io.Reader) error) error {
	if i.opened == nil {
		return files.Read(ctx, i.path, read)
	}
	if file, ok := i.opened.(*os.File); ok {
		_, _ = file.Seek(i.start, io.SeekStart) // A pipe has no position.
	}
	return read(files.Reader(ctx, i.opened))
}

// inputs is the files of problems that a command was given.
type inputs struct {
	ctx  context.Context
	list []input
	read atomic.Int64 // bytes, over all files
	// batched is set by an input that is a batch, even if it holds only one problem.
	batched atomic.Bool
	// evidence is the value of --evidence, and note tells the user how an input was understood.
	evidence string
	note     func(...any)
	// memory is the value of --memory-limit, or 0.
	memory int64
}

// findInputs checks that the files exist, and opens none yet. No path means standard input.
// It protects them from the outputs.
func findInputs(cmd *cobra.Command, paths []string, outputs ...string) (*inputs, error) {
	in := &inputs{ctx: cmd.Context(), note: cmd.PrintErrln, memory: memoryLimit(cmd)}
	in.evidence, _ = cmd.Flags().GetString(evidenceFlag) // Not every command has the flag.
	if len(paths) == 0 {
		if terminalWidth(cmd.InOrStdin()) > 0 {
			return nil, usage(errors.New("no input: name a file of problems, or pipe them in"))
		}
		paths = []string{standardStream}
	}
	for _, path := range paths {
		found, err := findInput(path, cmd.InOrStdin())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", found.name(), files.Cause(err))
		}
		if found.info != nil && found.info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; name the files in it", found.name())
		}
		in.list = append(in.list, found)
	}
	prepareHeap(in.size())
	return in, in.protect(outputs...)
}

func findInput(path string, stdin io.Reader) (found input, err error) {
	found.path = path
	if path != standardStream {
		found.info, err = os.Stat(path)
		return found, err
	}
	found.opened = stdin
	if file, ok := stdin.(*os.File); ok {
		found.start, _ = file.Seek(0, io.SeekCurrent) // A pipe has no position.
		found.info, err = file.Stat()
	}
	return found, err
}

// protect refuses, before any work is done, outputs that cannot be written or that would overwrite an input.
func (in *inputs) protect(outputs ...string) error {
	for _, path := range outputs {
		if !toFile(path) {
			continue
		}
		output, err := os.Stat(path)
		isInput := func(i input) bool { return os.SameFile(i.info, output) }
		if err == nil && output.Mode().IsRegular() && slices.ContainsFunc(in.withEvidence(), isInput) {
			return usage(fmt.Errorf("%s is an input; choose another output", path))
		}
		if err := files.Writable(path); err != nil {
			return err
		}
	}
	return nil
}

// size returns the total bytes of the inputs, or 0 if one is a stream of unknown length.
func (in *inputs) size() (total int64) {
	for _, i := range in.list {
		if isStream(i) {
			return 0
		}
		total += i.info.Size()
	}
	return total
}

// problems is a batch.Source of every input in turn. An input that holds nothing is an error.
func (in *inputs) problems(yield func(batch.Item, error) bool) {
	wanted := true
	for _, i := range in.list {
		err := i.use(in.ctx, func(r io.Reader) error {
			empty := true
			for item, err := range in.items(r, i.name()) {
				empty, wanted = false, yield(item, err)
				if !wanted {
					break
				}
			}
			if empty {
				return fmt.Errorf("%s: there are no problems in it", i.name())
			}
			return nil
		})
		if !wanted || err != nil && !yield(batch.Item{}, err) {
			return
		}
	}
}

// decoded yields each problem, or an error in its place.
func (in *inputs) decoded(yield func(*mrf.Problem, error) bool) {
	for item, err := range in.problems {
		var p *mrf.Problem
		if err == nil {
			p, err = item.Decode()
		}
		if !yield(p, cmp.Or(in.ctx.Err(), err)) {
			return
		}
	}
}
