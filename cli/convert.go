package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
	"mrfopt/mrf/npz"
	"mrfopt/mrf/uai"
)

// problemWriter writes problems in one format.
type problemWriter struct {
	write func(io.Writer, *mrf.Problem) error
	lone  bool // a file holds one problem
}

// problemWriters maps a file's extension, without ".gz", to its writer.
var problemWriters = map[string]problemWriter{
	".json":  {write: mrfjson.Write},
	".jsonl": {write: mrfjson.Write},
	".npz":   {npz.Write, true},
	".uai":   {func(w io.Writer, p *mrf.Problem) error { return uai.Write(w, p, uai.Linear) }, true},
	".lg":    {func(w io.Writer, p *mrf.Problem) error { return uai.Write(w, p, uai.Logarithmic) }, true},
}

func convertCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "convert [FILE|-]...",
		Short: "Write problems in another format",
		Long: `Write problems in the format that the name of the output implies: .json, .jsonl,
.npz, .uai, or .LG for UAI with logarithms. Standard output gets JSON.

Every labelling keeps its energy. Evidence becomes forbidden labels. A UAI file
holds one problem, with only fixed pairs and no ports or constraints; .LG holds
costs of any size. An .npz file holds one problem.`,
		Example: `  mrfopt convert model.uai -o model.json
  mrfopt convert grid.json -o grid.LG.gz`,
		RunE: func(cmd *cobra.Command, paths []string) error { return convert(cmd, paths, output) },
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`; .gz compresses")
	addEvidenceFlag(cmd)
	return cmd
}

func convert(cmd *cobra.Command, paths []string, output string) error {
	writer, known := problemWriters[cmp.Or(files.Ext(output), ".json")]
	if !known {
		return usage(fmt.Errorf("%s: the name must end in .npz, or in .json, .jsonl, .uai or .LG with or without .gz", output))
	}
	if err := checkNPZName(output); err != nil {
		return err
	}
	in, err := findInputs(cmd, paths, output)
	if err != nil {
		return err
	}
	return writeOutput(cmd, output, func(w io.Writer) error {
		written := false
		for p, err := range in.decoded {
			if err != nil {
				return err
			}
			if written && writer.lone {
				return fmt.Errorf("%s can hold one problem, and the input has several", output)
			}
			if err := writer.write(w, p); err != nil {
				return fmt.Errorf("cannot write %s: %w", cmp.Or(output, "the problem"), err)
			}
			written = true
		}
		return nil
	})
}
