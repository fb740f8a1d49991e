package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mrfopt/internal/exchange/files"
	"mrfopt/learn/data"
	"mrfopt/learn/features"
	"mrfopt/learn/predictor"
)

func trainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train DATA... -o MODEL",
		Short: "Learn the costs from labelled data",
		Long: `Learn a model by max-margin training. The data is a CSV or TSV table with a row
for each person or node, an SVM-HMM file, or JSON graphs. The graphs are:

  none      no pairs
  chain     each row and the next (the default for SVM-HMM)
  grid      cells at whole positions
  tree      a minimum spanning tree over distances
  full      every pair, or every listed pair (the default for JSON)
  latent    found by inference, without known edges
  observed  found by inference, and learned from known groups or edges
  tracks    links between frames, learned from --track for mrfopt track`,
		Example: `  mrfopt generate people -o people.csv
  mrfopt train people.csv --frame clip,frame --track person --position x,y \
    --pose pose --scores 'p_*' -o model.json
  mrfopt train words.txt.gz --graph chain -o model.json`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the model to this `file`; .gz compresses")
	f.addColumns(flags)
	f.addModel(flags)
	f.addTraining(flags)
	f.tracker.add(flags)
	flags.BoolVar(&f.compare, "compare", false, "also train the fixed graphs, and score them and each method on the test data")
	flags.StringSliceVar(&f.test, "test", nil, "for --compare: `files` of test data (default the split test)")
	flags.StringSliceVar(&f.methods, "methods", nil, "for --compare: these `methods` only")
	flags.BoolVar(&f.asJSON, "json", false, "for --compare and --folds: write a line of JSON for each row")
	flags.IntVar(&f.folds, "folds", 0, "cross-validate by sequence in this `number` of folds, and print the scores")
	flags.IntVar(&f.repeats, "repeats", 1, "for --folds: deal the folds this `number` of times")
	f.add(cmd, "train")
	cmd.MarkFlagsOneRequired("output", "compare", "folds")
	cmd.MarkFlagsMutuallyExclusive("folds", "test")
	cmd.MarkFlagsMutuallyExclusive("box", "sized-box", "position")
	cmd.MarkFlagsMutuallyExclusive("resume", "restart")
	completeWith(cmd, "graph", append(names(features.Graphs()), tracksGraph))
	return cmd
}

func (f *trainFlags) run(cmd *cobra.Command, paths []string) error {
	isTracker := strings.EqualFold(string(f.recipe.Options.Graph), tracksGraph)
	if err := f.checkGraph(cmd, isTracker); err != nil {
		return err
	}
	if isTracker {
		return f.trainTracker(cmd, paths)
	}
	if err := f.complete(); err != nil {
		return err
	}
	set := &data.Set{Columns: f.columns}
	frames, err := f.load(cmd, set, paths, f.output)
	if err != nil {
		return err
	}
	run := newTrainingRun(cmd, f)
	f.recipe.Drive, f.recipe.Begin = run.drive, run.line.show
	f.comparison.Set, f.comparison.Train, f.comparison.Recipe = set, frames, f.recipe
	f.comparison.Recipe.Settings.Inference = f.compared
	f.comparison.Test, err = f.testFrames(cmd, set, frames)
	if err != nil {
		return err
	}
	if f.folds > 0 {
		if err := f.validation().Check(); err != nil {
			return usage(err)
		}
	}
	if f.folds > 0 && f.output == "" {
		if err := f.crossValidate(run); err != nil {
			return run.stopped(err)
		}
		run.remove()
		return nil
	}
	write := func(model func(io.Writer) error) error { return writeOutput(cmd, f.output, model) }
	if f.hasModelFile() {
		// The claim keeps a second run away from the checkpoint too.
		output, err := files.Claim(cmd.Context(), f.output)
		if err != nil {
			return err
		}
		defer output.Release()
		write = func(model func(io.Writer) error) error { return output.Write(cmd.Context(), model) }
	}
	model, err := predictor.Fit(cmd.Context(), set, frames, f.recipe)
	run.line.clear()
	if err != nil {
		return run.stopped(err)
	}
	// The model is written last, so that Ctrl-C during the scoring leaves an earlier one in place.
	var scoringErr error
	if f.folds > 0 {
		scoringErr = f.crossValidate(run)
	} else if f.compare {
		scoringErr = f.runComparison(run, model)
	}
	err = cmd.Context().Err()
	if err == nil && f.output != "" {
		err = write(model.Write)
	}
	if err != nil {
		return run.stopped(err)
	}
	run.finish(model, len(frames))
	return scoringErr
}

// testFrames returns the frames on which --compare scores.
func (f *trainFlags) testFrames(cmd *cobra.Command, set *data.Set, train []*data.Frame) ([]*data.Frame, error) {
	switch {
	case !f.compare || f.folds > 0:
		return nil, nil
	case f.test != nil:
		return (&dataFlags{subset: "test"}).load(cmd, set, f.test, f.output)
	}
	test, err := data.Select(set.Frames, "test")
	if err != nil || slices.Contains(train, test[0]) {
		return nil, usage(errors.New("--compare needs data that is not trained on: a split named test, --test FILE or --folds"))
	}
	return test, nil
}

func (f *trainFlags) runComparison(run *trainingRun, model *predictor.Predictor) error {
	rows, err := f.comparison.Run(run.cmd.Context(), model)
	run.line.clear()
	if err != nil {
		return err
	}
	return writeRows(run.cmd, f.asJSON, rows, printComparison)
}
