package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/cli/internal/worker"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve",
		Short:  "Answer the Python package's requests on standard input, until that ends",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			server := worker.Server{Backends: func() any { return backendStates() }}
			server.Open = func(path, evidence string, memory int64) (batch.Source, error) {
				in, err := findInputs(cmd, []string{path})
				if err != nil {
					return nil, err
				}
				in.evidence, in.memory = evidence, memory
				return in.problems, nil
			}
			err := server.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
			if errors.Is(err, context.Canceled) {
				return exitError{code: exitInterrupted}
			}
			return err
		},
	}
}
