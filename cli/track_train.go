package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mrfopt/internal/exchange/files"
	"mrfopt/learn/data"
	"mrfopt/learn/metrics"
	"mrfopt/picture"
	"mrfopt/track"
)

// tracksGraph is the graph with which train learns a tracker.
const tracksGraph = "tracks"

// trackerFlags is the flags of train that only a tracker has.
type trackerFlags struct {
	set     *pflag.FlagSet
	columns track.Columns
	truth   track.TruthColumns
	options track.Options
}

func (f *trackerFlags) add(flags *pflag.FlagSet) {
	f.set = &pflag.FlagSet{}
	f.set.StringVar(&f.truth.Parent, "parent", "", "`column` of the track from which each true track divided")
	addTrackingFlags(f.set, &f.columns, &f.options)
	flags.AddFlagSet(f.set)
}

// checkGraph refuses the flags of a tracker on other graphs, and those of other graphs on a tracker.
func (f *trainFlags) checkGraph(cmd *cobra.Command, isTracker bool) (err error) {
	shared := []string{
		"output", "graph", "frame", "position", "box", "sized-box", "features", "track", "edge-loss", "regulariser", "strength", "epochs",
		"batch", "seed", "folds", "json", "jobs",
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		own := f.tracker.set.Lookup(flag.Name) != nil
		_, ofSolver := flag.Value.(optionFlag)
		if own != isTracker && !ofSolver && !slices.Contains(shared, flag.Name) {
			err = fmt.Errorf("--%s %s --graph tracks", flag.Name, lo.Ternary(own, "needs", "has no use with"))
		}
	})
	if isTracker && (f.columns.Track == "" || len(f.columns.Frame) > 1 || f.strength == "auto") {
		err = errors.New("--graph tracks needs --track, a table for each video with one column of frames, and a number for --strength")
	}
	return usage(err)
}

func (f *trainFlags) trainTracker(cmd *cobra.Command, paths []string) error {
	t, c := &f.tracker, f.columns
	t.columns.Frame, t.columns.Position, t.columns.Box, t.columns.SizedBox = cmp.Or(c.Frame...), c.Position, c.Box, f.sizedBox
	t.columns.Features, t.truth.Track = c.Features, c.Track
	f.columns, f.recipe.Options.Graph = data.Columns{}, "" // The checks of other graphs do not apply.
	if err := f.complete(); err != nil {
		return err
	}
	settings := f.recipe.Settings
	t.options.Solver = settings.Inference
	examples, err := readExamples(cmd, paths, t.columns, t.truth, f.output)
	if err == nil && f.hasModelFile() {
		err = files.Writable(f.output)
	}
	if err == nil && f.output != "" {
		var model *track.Model
		if model, err = track.Train(cmd.Context(), examples, t.options, settings); err == nil {
			model.Columns, model.Truth = t.columns, t.truth
			err = writeOutput(cmd, f.output, model.Write)
		}
	}
	if err != nil || f.folds == 0 {
		return err
	}
	counts, err := track.CrossValidate(cmd.Context(), examples, f.folds, t.options, settings)
	if err != nil {
		return err
	}
	return printCounts(cmd, counts, f.asJSON)
}

func readExamples(cmd *cobra.Command, paths []string, columns track.Columns, truth track.TruthColumns, outputs ...string) ([]track.Example, error) {
	return lo.MapErr(paths, func(path string, _ int) (track.Example, error) {
		grid, err := readGrid(cmd, path, append(columns.Wanted(), truth.Track), outputs...)
		if err != nil {
			return track.Example{}, err
		}
		return truth.Read(grid, columns)
	})
}

// evaluateTracker scores the tracker on some tables.
func (a application) evaluateTracker(cmd *cobra.Command, paths []string, asJSON bool) error {
	examples, err := readExamples(cmd, paths, a.tracker.Columns, a.tracker.Truth)
	var counts track.Counts
	if err == nil {
		err = track.Evaluate(cmd.Context(), examples, track.Options{Model: a.tracker, Solver: a.settings}, &counts)
	}
	if err != nil {
		return err
	}
	return printCounts(cmd, counts, asJSON)
}

func printCounts(cmd *cobra.Command, c track.Counts, asJSON bool) error {
	scores := map[string]metrics.Scores{"identity": c.Identity.Scores(), "link": c.Link.Scores()}
	if c.Division.True+c.Division.Predicted > 0 {
		scores["division"] = c.Division.Scores()
	}
	return writeRows(cmd, asJSON, []map[string]metrics.Scores{scores}, func(w io.Writer, _ []map[string]metrics.Scores) error {
		s := newSheetWriter(w)
		s.row(cells(""), scoreHeads)
		for _, name := range []string{"identity", "link", "division"}[:len(scores)] {
			s.row(cells(name), scoreCells(scores[name]))
		}
		return s.Flush()
	})
}

// drawTracks draws a table that track wrote.
func (f *drawFlags) drawTracks(cmd *cobra.Command, path string) error {
	if f.dot() || f.result+f.progress != "" {
		return usage(errors.New("a table of tracks is drawn as svg, png or pdf, with no --result or --progress"))
	}
	grid, err := readGrid(cmd, path, append(f.columns.Wanted(), "track"), f.output)
	if err != nil {
		return err
	}
	d, placesErr := f.columns.Read(grid)
	l, err := track.ReadLineage(grid, "track", lo.TakeWhile(track.LineageColumns[1:], grid.Has)...)
	if err := cmp.Or(placesErr, err); err != nil {
		return err
	}
	figure, err := picture.Lineage(d, l)
	if err != nil {
		return err
	}
	return writePicture(cmd, f.output, func(w io.Writer) error { return figure.Write(w, f.format) })
}
