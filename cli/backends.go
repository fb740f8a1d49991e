package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"mrfopt"
	"mrfopt/backend"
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
		Short: "Show which solver libraries were found, and how to install the rest",
		Long: `Show each backend: whether it was found, its version, the programs that it solves
and its library file. For one that is missing, show how to install it.

MRFOPT_HIGHS_LIB and MRFOPT_LPSOLVE_LIB name a library file; when one is set,
nothing else is searched for that backend.`,
		Example: `  mrfopt backends
  MRFOPT_HIGHS_LIB=/opt/highs/lib/libhighs.so mrfopt backends --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return writeOutput(cmd, standardStream, func(w io.Writer) error { return listBackends(w, mrfopt.Backends(), asJSON) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write a line of JSON for each backend")
	return cmd
}

func stateOf(b backend.Backend) backendState {
	info, err := b.Load()
	state := backendState{
		Name: b.Name(), Found: err == nil, Version: info.Version, Path: info.Path, Solves: strings.Split(b.Classes().String(), ", "),
	}
	if err != nil {
		state.Error = err.Error()
	}
	return state
}

func listBackends(w io.Writer, backends []backend.Backend, asJSON bool) error {
	if !asJSON {
		return tabulateBackends(w, backends)
	}
	for _, b := range backends {
		if err := json.NewEncoder(w).Encode(stateOf(b)); err != nil {
			return err
		}
	}
	return nil
}

func tabulateBackends(w io.Writer, backends []backend.Backend) error {
	rows, advice := "BACKEND\tSTATUS\tVERSION\tSOLVES\tLIBRARY\n", ""
	for _, b := range backends {
		state := stateOf(b)
		status, library := "found", cmp.Or(state.Path, "built in")
		if !state.Found {
			status, library = "missing", "-"
			advice += fmt.Sprintf("\n%s: %s\n", state.Name, state.Error)
		}
		rows += fmt.Sprintf("%s\t%s\t%s\t%v\t%s\n", state.Name, status, cmp.Or(state.Version, "-"), b.Classes(), library)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, rows+advice)
	return cmp.Or(err, table.Flush())
}
