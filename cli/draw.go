package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mrfopt/infer"
	"mrfopt/internal/exchange/chart"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/picture"
	"mrfopt/track"
)

type drawFlags struct {
	solver                           *solverFlags
	output, format, progress, result string
	choice                           choice
	columns                          track.Columns
}

var drawFormats = append(chart.Formats(), "dot", "gv")

func drawCommand() *cobra.Command {
	f := drawFlags{choice: choice{orFirst: true}}
	cmd := &cobra.Command{
		Use:   "draw [FILE|-]",
		Short: "Draw an answer, or the energy and bound over time",
		Long: `Solve one problem and draw its answer: nodes coloured by label, at their boxes or
positions if the problem has them, with the chosen edges and the fixed pairs.
Edges between two different ports are arrows, coloured by track. The labels of a
grid are drawn as an image. A .csv or .tsv table that mrfopt track wrote is drawn
as its tracks and their lineage trees.

The name of the output chooses the format: .svg, .png, .pdf, or .dot for Graphviz.
Of a file with several problems the first is drawn, unless --id or --index says which.`,
		Example: `  mrfopt draw examples/frames.jsonl --id bus-stop -o bus-stop.svg
  mrfopt draw frames.jsonl --index 7 --result results.jsonl -o frame.png
  mrfopt draw image.npz --result labels.npz -o labels.png
  mrfopt generate crowd --nodes 200 | mrfopt draw --progress progress.png`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.output, "output", "o", "", "write the answer's picture to this `file` (default standard output)")
	flags.StringVar(&f.format, "format", "", "svg, png, pdf or dot (default by the output's name, or svg)")
	flags.StringVar(&f.progress, "progress", "", "plot the energy and bound over time in this `file`")
	flags.StringVar(&f.result, "result", "", "take the answer from this `file` of results, and solve nothing")
	f.choice.addFlags(cmd)
	addPlaceFlags(flags, &f.columns)
	cmd.MarkFlagsMutuallyExclusive("result", "progress")
	completeWith(cmd, "format", drawFormats)
	f.solver = addSolverFlags(cmd)
	addEvidenceFlag(cmd)
	return cmd
}

func formatOf(path string) string { return strings.TrimPrefix(files.Ext(path), ".") }

// check settles the format, and refuses flags that cannot work.
func (f *drawFlags) check(cmd *cobra.Command) error {
	f.format = cmp.Or(strings.ToLower(f.format), formatOf(f.output), "svg")
	switch {
	case f.result != "" && f.solver.given != nil:
		return fmt.Errorf("--%s has no effect with --result, which solves nothing", flagOf(f.solver.given[0][0]))
	case !slices.Contains(drawFormats, f.format):
		return fmt.Errorf("unknown format %q; the formats are svg, png, pdf and dot", f.format)
	case f.progress != "" && !slices.Contains(chart.Formats(), formatOf(f.progress)):
		return errors.New("the name after --progress must end in .svg, .png or .pdf")
	case f.progress != "" && files.Same(f.progress, f.output):
		return errors.New("--progress and -o name the same file")
	case f.result != "" && files.Same(f.result, f.output):
		return errors.New("--result and -o name the same file")
	case f.output == "" && f.progress == "" && !f.dot() && terminalWidth(cmd.OutOrStdout()) > 0:
		return errors.New("name the picture's file, as in -o answer.svg")
	}
	return nil
}

func (f *drawFlags) dot() bool { return f.format == "dot" || f.format == "gv" }

func (f *drawFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.check(cmd); err != nil {
		return usage(err)
	}
	if len(paths) == 1 && slices.Contains([]string{"csv", "tsv"}, formatOf(paths[0])) {
		return f.drawTracks(cmd, paths[0])
	}
	settings, err := f.solver.settings()
	if err != nil {
		return err
	}
	in, err := findInputs(cmd, paths, f.output, f.progress)
	if err != nil {
		return err
	}
	p, err := f.choice.find(cmd, in)
	if err != nil {
		return err
	}
	var result mrf.Result
	if f.result != "" {
		result, err = f.stored(cmd, in, p)
	} else {
		result, err = f.solve(cmd, p, settings)
	}
	if err == nil && (f.output != "" || f.progress == "") {
		err = writePicture(cmd, f.output, func(w io.Writer) error { return f.write(w, p, &result) })
	}
	if err != nil && result.Status == mrf.Unknown && cmd.Context().Err() == nil {
		err = exitError{exitNoAnswer, err}
	}
	return cmp.Or(err, cmd.Context().Err())
}

// stored returns p's result in the file that --result names.
func (f *drawFlags) stored(cmd *cobra.Command, in *inputs, p *mrf.Problem) (mrf.Result, error) {
	found, err := findInputs(cmd, []string{f.result})
	if err != nil {
		return mrf.Result{}, err
	}
	file := resultFile{input: found.list[0]}
	if err := file.load(in, p); err != nil {
		return mrf.Result{}, err
	}
	result := file.match(int(f.choice.index), p.ID)
	if result == nil {
		return mrf.Result{}, fmt.Errorf("%s has no result with the id %q", f.result, p.ID)
	}
	return *result, nil
}

// solve solves p, and plots its progress if that is asked for.
func (f *drawFlags) solve(cmd *cobra.Command, p *mrf.Problem, settings infer.Settings) (mrf.Result, error) {
	var reports []infer.Progress
	if f.progress != "" {
		settings.Progress = func(report infer.Progress) {
			report.Answer = nil // It would keep every answer in memory.
			reports = append(reports, report)
		}
	}
	result, err := infer.Solve(cmd.Context(), p, settings)
	if err != nil || f.progress == "" {
		return result, err
	}
	return result, writePicture(cmd, f.progress, func(w io.Writer) error {
		return picture.Progress(reports, &result).Write(w, formatOf(f.progress))
	})
}

// writePicture is writeOutput for a drawing, which may take long before it writes anything. Ctrl-C abandons it, unless
// it is to show the answer of an interrupted solve.
func writePicture(cmd *cobra.Command, path string, draw func(io.Writer) error) error {
	return writeOutput(cmd, path, func(w io.Writer) error {
		if cmd.Context().Err() != nil {
			return draw(w)
		}
		var drawing bytes.Buffer
		if _, err := files.Await(cmd.Context(), func() (struct{}, error) { return struct{}{}, draw(&drawing) }); err != nil {
			return err
		}
		return files.CopyTo(w)(&drawing)
	})
}

func (f *drawFlags) write(w io.Writer, p *mrf.Problem, result *mrf.Result) error {
	if f.dot() {
		return picture.WriteDOT(w, p, result)
	}
	figure, err := picture.Solution(p, result)
	if err != nil {
		return err
	}
	return figure.Write(w, f.format)
}
