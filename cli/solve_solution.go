package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf/mrfjson"
	"mrfopt/mrf/uai"
)

// solutionFile is the UAI solution that --solution asks for.
type solutionFile struct {
	path   string
	labels []int
}

func (s *solutionFile) check(in *inputs, output string) error {
	switch {
	case s.path == "":
		return nil
	case len(in.list) > 1:
		return usage(errors.New("--solution takes one problem; name one file"))
	case s.path == output || files.Same(s.path, output):
		return usage(errors.New("--solution and -o name the same file"))
	}
	return in.protect(s.path)
}

func (s *solutionFile) write(cmd *cobra.Command, summary batch.Summary) error {
	switch {
	case s.path == "":
		return nil
	case summary.Tally.Total() > 1:
		return fmt.Errorf("%s is not written: it holds one solution, and there are %d problems", s.path, summary.Tally.Total())
	case summary.Resumed > 0:
		err := files.Read(cmd.Context(), summary.SavedIn, func(r io.Reader) error {
			result, err := mrfjson.NewResultReader(r, summary.SavedIn).Next()
			s.labels = result.Labels
			return err
		})
		if err != nil {
			return fmt.Errorf("%s is not written: %w", s.path, err)
		}
	}
	if s.labels == nil {
		cmd.PrintErrf("mrfopt: %s is not written: there is no answer\n", s.path)
		return nil
	}
	return writeOutput(cmd, s.path, func(w io.Writer) error { return uai.WriteSolution(w, s.labels) })
}
