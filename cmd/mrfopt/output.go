package main

import (
	"bufio"
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"mrfopt/internal/files"
)

// toFile reports whether the value of --output names a file.
func toFile(path string) bool { return path != "" && path != standardStream }

// writeOutput gives write the file at path, which is replaced atomically, or else standard output.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if toFile(path) {
		return files.Write(path, write)
	}
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	return cmp.Or(write(out), out.Flush())
}
