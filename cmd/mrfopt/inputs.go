package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/internal/files"
	"mrfopt/mrf"
)

// formats maps a file's extension, without ".gz", to its reader. Other files and standard input go to readAny.
// A reader gets the bytes as they are stored, and the file's path.
var formats = map[string]func(in *inputs, r io.Reader, path string) batch.Source{
	".json":  (*inputs).readJSON,
	".jsonl": (*inputs).readJSON,
	".npz":   (*inputs).readNPZ,
	".npy":   (*inputs).readNPZ, // for its message
	".uai":   (*inputs).readUAI,
	".lg":    (*inputs).readUAI,
}

func (*inputs) readJSON(r io.Reader, path string) batch.Source { return batch.JSON(r, path) }

// readAny reads a stream whose name does not tell its format, going by its first two bytes.
func (in *inputs) readAny(r io.Reader, path string) batch.Source {
	buffered := bufio.NewReader(r)
	first, _ := buffered.Peek(2) // The reader meets any error again.
	switch strings.ToUpper(string(first)) {
	case "MA", "BA": // MARKOV, BAYES
		return in.readUAI(buffered, path)
	case "PK": // a zip archive
		return in.readNPZ(buffered, path)
	}
	return batch.JSON(buffered, path)
}

// standardStream stands for standard input or output in place of a path.
const standardStream = "-"

// inputs is the files of problems that a command was given.
type inputs struct {
	paths []string
	infos []fs.FileInfo // nil for a standard input that is no file
	stdin io.Reader
	read  atomic.Int64 // bytes, over all files
	// batched is set by an input that is a batch, even if it holds only one problem.
	batched atomic.Bool
	// evidence is the value of --evidence, and note tells the user how an input was understood.
	evidence string
	note     func(...any)
}

// findInputs checks that the files exist, and opens none yet. No path means standard input.
func findInputs(cmd *cobra.Command, paths []string) (*inputs, error) {
	in := &inputs{paths: paths, stdin: cmd.InOrStdin(), note: cmd.PrintErrln}
	if flag := cmd.Flags().Lookup(evidenceFlag); flag != nil {
		in.evidence = flag.Value.String()
	}
	if len(paths) == 0 {
		if terminalWidth(in.stdin) > 0 {
			return nil, usage(errors.New("no input: name a file of problems, or pipe them in"))
		}
		in.paths = []string{standardStream}
	}
	in.infos = make([]fs.FileInfo, len(in.paths))
	for k, path := range in.paths {
		var err error
		if path != standardStream {
			in.infos[k], err = os.Stat(path)
		} else if file, ok := in.stdin.(*os.File); ok {
			in.infos[k], err = file.Stat()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, files.Cause(err))
		}
		if in.infos[k] != nil && in.infos[k].IsDir() {
			return nil, fmt.Errorf("%s is a folder; name the files in it", path)
		}
	}
	return in, nil
}

// protect refuses outputs that would overwrite an input, under whatever name.
func (in *inputs) protect(outputs ...string) error {
	for _, path := range outputs {
		output, err := os.Stat(path)
		if err != nil || !output.Mode().IsRegular() {
			continue
		}
		for _, input := range slices.Concat(in.infos, in.evidenceInfos()) {
			if os.SameFile(input, output) {
				return usage(fmt.Errorf("%s is an input; choose another output", path))
			}
		}
	}
	return nil
}

// size returns the total bytes of the inputs, or 0 if one is a stream of unknown length.
func (in *inputs) size() (total int64) {
	for _, info := range in.infos {
		if info == nil || !info.Mode().IsRegular() {
			return 0
		}
		total += info.Size()
	}
	return total
}

// problems is a batch.Source of every input in turn. An input that holds nothing is an error.
func (in *inputs) problems(yield func(batch.Item, error) bool) {
	for _, path := range in.paths {
		if !in.readOne(path, yield) {
			return
		}
	}
}

// decoded yields each problem, valid, or an error in its place.
func (in *inputs) decoded(yield func(*mrf.Problem, error) bool) {
	for item, err := range in.problems {
		var p *mrf.Problem
		if err == nil {
			p, err = item.Decode()
		}
		if err == nil {
			err = p.Validate()
		}
		if !yield(p, err) {
			return
		}
	}
}

func (in *inputs) readOne(path string, yield func(batch.Item, error) bool) bool {
	r := in.stdin
	if path == standardStream {
		path = "standard input"
	} else {
		file, err := os.Open(path)
		if err != nil {
			return yield(nil, fmt.Errorf("%s: %w", path, files.Cause(err)))
		}
		defer func() { _ = file.Close() }() // it was only read
		r = file
	}
	read, known := formats[files.Ext(path)]
	if !known {
		read = (*inputs).readAny
	}
	if files.Ext(path) == ".jsonl" {
		in.batched.Store(true)
	}
	empty := true
	for item, err := range read(in, files.Counting{Reader: r, Count: &in.read}, path) {
		if empty = false; !yield(item, err) {
			return false
		}
	}
	return !empty || yield(nil, fmt.Errorf("%s: there are no problems in it", path))
}
