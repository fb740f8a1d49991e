package cli

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"mrfopt/internal/exchange/files"
	"mrfopt/learn/predictor"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
)

type predictFlags struct {
	dataFlags
	output, problems   string
	asJSON, confidence bool
}

func predictCommand() *cobra.Command {
	var f predictFlags
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA...",
		Short: "Predict labels and graphs with a trained model",
		Long: `Predict the labels and the graph of each frame. The data has the form and the
columns that the model was trained on, and needs no labels.

The output is CSV with a row for each input row, or JSON with a line for each frame.`,
		Example: `  mrfopt predict model.json people.csv -o predicted.csv
  mrfopt predict model.json people.csv --json --problems frames.jsonl`,
		Args: cobra.MinimumNArgs(2),
		RunE: f.run,
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write to this `file`: .csv, .tsv or .jsonl; .gz compresses")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "write a line of JSON for each frame")
	cmd.Flags().BoolVar(&f.confidence, "confidence", false, "give each row a confidence from 0 to 1")
	cmd.Flags().StringVar(&f.problems, "problems", "", "also write each frame's problem to this `file`, for solve")
	f.add(cmd, "all")
	return cmd
}

func (f *predictFlags) run(cmd *cobra.Command, args []string) error {
	if err := distinct(cmp.Or(f.output, standardStream), f.problems); err != nil {
		return err
	}
	a, err := f.open(cmd, args, f.output, f.problems)
	if err != nil {
		return err
	}
	if a.tracker != nil {
		return usage(errors.New("the model is a tracker's; give it to mrfopt track as --model"))
	}
	a.settings.Marginals = f.confidence
	if f.confidence && a.settings.Check() != nil {
		return usage(errors.New("--confidence needs method auto or exact"))
	}
	answers, err := a.answers(cmd)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		ext := files.Ext(f.output)
		switch {
		case f.asJSON || ext == ".json" || ext == ".jsonl":
			return predictor.WriteJSON(w, answers)
		case ext == ".tsv":
			return a.WriteTable(w, answers, '\t')
		}
		return a.WriteTable(w, answers, ',')
	}
	if f.problems == "" {
		return writeOutput(cmd, f.output, write)
	}
	// One write is inside the other, so neither file is replaced until both are complete.
	return writeOutput(cmd, f.problems, func(w io.Writer) error {
		err := a.Problems(a.set, a.frames, func(p *mrf.Problem) error { return cmp.Or(cmd.Context().Err(), mrfjson.Write(w, p)) })
		if err != nil {
			return err
		}
		return writeOutput(cmd, f.output, write)
	})
}
