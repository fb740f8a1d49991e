package cli

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// initialFile is the results that --initial names, which the problems start from.
type initialFile struct {
	resultFile
	// digest is a hash of its answers.
	digest uint64
	// unmatched counts the problems that found no answer in it.
	unmatched atomic.Int64
}

// find checks that the file exists, and that neither the inputs nor an output are the same.
func (f *initialFile) find(cmd *cobra.Command, in *inputs, outputs ...string) (err error) {
	if f.path == "" {
		return nil
	}
	if f.path == standardStream && slices.ContainsFunc(in.list, func(i input) bool { return i.path == standardStream }) {
		return usage(errors.New("the problems and --initial cannot both be standard input"))
	}
	if slices.ContainsFunc(outputs, func(output string) bool { return toFile(output) && files.Same(f.path, output) }) {
		return usage(fmt.Errorf("%s is an input; choose another output", f.path))
	}
	f.input, err = findInput(f.path, cmd.InOrStdin())
	if err != nil {
		return fmt.Errorf("%s: %w", f.name(), files.Cause(err))
	}
	return nil
}

// startEach returns the problems of in, each with its initial answer. If the file cannot be read, that ends them.
func (f *initialFile) startEach(in *inputs) batch.Source {
	if f.path == "" {
		return in.problems
	}
	return func(yield func(batch.Item, error) bool) {
		position := -1
		for item, err := range in.problems {
			position++
			if err == nil && f.results == nil {
				if err := f.loadFor(in, item); err != nil {
					yield(batch.Item{}, err)
					return
				}
			}
			item.Initial, item.Digest = f.answerAt(position), item.Digest^f.digest
			if !yield(item, err) {
				return
			}
		}
	}
}

// loadFor reads the results, given the first problem of in.
func (f *initialFile) loadFor(in *inputs, first batch.Item) error {
	p, err := first.Decode()
	if err != nil {
		p = new(mrf.Problem) // The batch reports that error.
	}
	if err := f.load(in, p); err != nil {
		return err
	}
	sum := xxhash.New()
	for _, r := range f.results {
		fmt.Fprintln(sum, r.ID, r.Labels, r.Edges)
	}
	f.digest = sum.Sum64()
	return nil
}

// note says how many problems were solved without an initial answer.
func (f *initialFile) note(cmd *cobra.Command) {
	count := int(f.unmatched.Load())
	if count > 0 {
		cmd.PrintErrf("mrfopt: %s has no answer for %s, solved without one\n", f.name(), english.Plural(count, "problem", ""))
	}
}

// answerAt returns the batch.Item.Initial of the problem at a position.
func (f *initialFile) answerAt(position int) func(*mrf.Problem) (*mrf.Result, error) {
	return func(p *mrf.Problem) (*mrf.Result, error) {
		result := f.match(position, p.ID)
		if result == nil || result.Labels == nil {
			f.unmatched.Add(1)
			return nil, nil
		}
		return result, nil
	}
}
