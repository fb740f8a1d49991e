package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"mrfopt/infer"

	"github.com/spf13/cobra"
)

// backendState is a line of `mrfopt backends --json`.
type backendState struct {
	Name    string   `json:"name"`
	Found   bool     `json:"found"`
	Version string   `json:"version,omitempty"`
	Path    string   `json:"path,omitempty"`
	Solves  []string `json:"solves"`
	// Error says why the backend is missing and how to install it.
	Error string `json:"error,omitempty"`
}

func backendsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "backends",
		Short: "Show which solvers were found, and how to install the rest",
		Long: `Show each backend: whether it was found, its version, the programs that it solves
and its library or program. For one that is missing, show how to install it.

MRFOPT_HIGHS_LIB, MRFOPT_SCIP_LIB and MRFOPT_LPSOLVE_LIB name a library file; when
one is set, nothing else is searched for that backend.`,
		Example: `  mrfopt backends
  MRFOPT_HIGHS_LIB=/opt/highs/lib/libhighs.so mrfopt backends --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return writeRows(cmd, asJSON, backendStates(), printBackends)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write a line of JSON for each backend")
	return cmd
}

func backendStates() (states []backendState) {
	for _, b := range infer.Backends() {
		info, err := b.Load()
		state := backendState{
			Name: b.Name(), Found: err == nil, Version: info.Version, Path: info.Path, Solves: strings.Split(b.Classes().String(), ", "),
		}
		if err != nil {
			state.Error = err.Error()
		}
		states = append(states, state)
	}
	return states
}

func printBackends(w io.Writer, states []backendState) error {
	s, advice := newSheetWriter(w), ""
	s.row(cells("BACKEND", "STATUS", "VERSION", "SOLVES", "LIBRARY"))
	for _, state := range states {
		status, library := "found", cmp.Or(state.Path, "built in")
		if !state.Found {
			status, library = "missing", "-"
			advice += fmt.Sprintf("\n%s: %s\n", state.Name, state.Error)
		}
		s.row(cells(state.Name, status, cmp.Or(state.Version, "-"), strings.Join(state.Solves, ", "), library))
	}
	fmt.Fprint(s, advice)
	return s.Flush()
}
