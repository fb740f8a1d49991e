package cli

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"mrfopt/internal/exchange/files"
)

// toFile reports whether the value of --output names a file.
func toFile(path string) bool { return path != "" && path != standardStream }

// standardOutput returns standard output, on which an interrupted command does not block for ever.
func standardOutput(cmd *cobra.Command) io.Writer {
	return files.Writer(cmd.Context(), cmd.OutOrStdout())
}

// writeOutput gives write the file at path, or else standard output. An interrupted command replaces no earlier file.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if toFile(path) {
		return files.Write(cmd.Context(), path, write)
	}
	return files.Fill(cmd.Context(), standardOutput(cmd), write)
}

// writeRows writes a line of JSON for each row, or else their table.
func writeRows[Row any](cmd *cobra.Command, asJSON bool, rows []Row, table func(io.Writer, []Row) error) error {
	return writeOutput(cmd, "", func(w io.Writer) (err error) {
		if !asJSON {
			return table(w, rows)
		}
		for _, row := range rows {
			err = cmp.Or(err, json.NewEncoder(w).Encode(row))
		}
		return err
	})
}
