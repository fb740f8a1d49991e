package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"mrfopt/cli/internal/synthetic"
)

func peopleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "people",
		Short: "Write a labelled table of people, to try train on",
		Long: `Write a CSV table of short clips in which small groups queue, talk, wait or walk.
Each person has a position, a pose and the probabilities of a weak classifier.`,
		Example: "  mrfopt generate people -o people.csv",
		Args:    cobra.NoArgs,
	}
	clips := cmd.Flags().Int("clips", 200, "number of clips, of 4 frames each; every fourth is for testing")
	seed := cmd.Flags().Uint64("seed", 1, "the same seed gives the same table")
	output := cmd.Flags().StringP("output", "o", "", "write to this `file`; .gz compresses")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *clips < 1 {
			return usage(errors.New("--clips must be at least 1"))
		}
		return writeOutput(cmd, *output, func(w io.Writer) error { return synthetic.People(cmd.Context(), w, *clips, *seed) })
	}
	return cmd
}
