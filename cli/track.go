package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mrfopt/internal/exchange/files"
	"mrfopt/learn/data"
	"mrfopt/track"
)

type trackFlags struct {
	solver                                 *solverFlags
	columns                                track.Columns
	options                                track.Options
	output, ctc, mot, model, links, rivals string
	costs                                  map[string]string
	join, cut                              []int32
	doubts, jobs                           int
}

func trackCommand() *cobra.Command {
	var f trackFlags
	cmd := &cobra.Command{
		Use:   "track TABLE",
		Short: "Link a table of detections into tracks",
		Long: `Link detections into tracks, with costs that are estimated from the table. The
columns frame (or t), x, y, z, left, top, width, height and score are found by
name. The output is the table with the columns track, which is 0 for clutter, and
parent. Flags name a detection by its row, from 0 for the first below the header.`,
		Example: `  mrfopt track examples/detections.csv --divide -o tracks.csv
  mrfopt track examples/detections.csv --divide --cut 0,10 --doubts 5 -o tracks.csv`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.output, "output", "o", "", "write the table to this `file` (default standard output)")
	flags.StringVar(&f.ctc, "ctc", "", "write the Cell Tracking Challenge's res_track.txt to this `file`; a gap then starts a new track")
	flags.StringVar(&f.mot, "mot", "", "write the boxes in MOTChallenge's format to this `file`")
	flags.StringVar(&f.model, "model", "", "take the costs from this `file`, which train --graph tracks wrote")
	addPlaceFlags(flags, &f.columns)
	addTrackingFlags(flags, &f.columns, &f.options)
	flags.Float64Var(&f.options.MaxMove, "max-move", 0, "longest link, in the table's `unit` after --scale (default by the data)")
	flags.StringToStringVar(&f.costs, "costs", nil, "replace costs by a `list` such as start=5,divide:*=inf,divide:metaphase=0,'a>b=2'")
	flags.StringVar(&f.columns.Cost, "cost", "", "`column` of costs for keeping each detection")
	flags.StringVar(&f.links, "links", "", "`table` of the only candidate links, with the columns from, to and perhaps cost")
	flags.StringVar(&f.rivals, "rivals", "", "`table` with the columns set and row; at most one row of each set is kept")
	flags.Int32SliceVar(&f.join, "link", nil, "require the link of two `rows`, as in 3,17; repeatable")
	flags.Int32SliceVar(&f.cut, "cut", nil, "forbid the link of two `rows`; repeatable")
	flags.IntVar(&f.doubts, "doubts", 0, "list this `number` of the least sure links")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "cores to use (default all)")
	f.solver = addSolverFlags(cmd)
	return cmd
}

// addPlaceFlags adds the flags that track shares with draw. train has its own of the same names.
func addPlaceFlags(flags *pflag.FlagSet, c *track.Columns) {
	flags.StringVar(&c.Frame, "frame", "", "`column` of a detection's frame or time (default frame or t)")
	flags.StringSliceVar(&c.Position, "position", nil, "`columns` of its position (default x,y and z)")
	flags.StringSliceVar(&c.SizedBox, "sized-box", nil, "`columns` of its box (default left,top,width,height)")
	flags.StringSliceVar(&c.Box, "box", nil, "`columns` of its box as left,top,right,bottom")
}

// addTrackingFlags adds the flags that track shares with train.
func addTrackingFlags(flags *pflag.FlagSet, c *track.Columns, o *track.Options) {
	flags.Float64SliceVar(&c.Scale, "scale", nil, "`factors` that give the axes of tracks one unit, as in 1,1,5")
	flags.StringVar(&c.Score, "score", "", "`column` of the chance that a detection is real (default score, if there is one)")
	flags.StringVar(&c.State, "state", "", "`column` of a classifier's states, which are chosen anew along with the links")
	flags.StringSliceVar(&c.StateScores, "state-scores", nil, "as --state, with `columns` of each state's probability or logit")
	flags.BoolVar(&o.Divide, "divide", false, "let tracks divide")
	flags.BoolVar(&o.Merge, "merge", false, "let tracks merge")
	flags.IntVar(&o.MaxGap, "max-gap", 0, "most `frames` that a link spans; 1 allows no missed detection (default by the data)")
}

func readGrid(cmd *cobra.Command, path string, wanted []string, outputs ...string) (*data.Grid, error) {
	return readAs(cmd, path, outputs, func(r io.Reader, name string) (*data.Grid, error) { return data.ReadGrid(r, name, wanted) })
}

// numbersOf reads the values of a flag such as a=1,b=2.
func numbersOf(what string, texts map[string]string) (numbers map[string]float64, err error) {
	numbers = map[string]float64{}
	for name, text := range texts {
		if numbers[name], err = strconv.ParseFloat(text, 64); err != nil {
			return nil, usage(fmt.Errorf("the %s of %s is %q, not a number", what, name, text))
		}
	}
	return numbers, nil
}

// complete turns the flags, and the files that they name, into options.
func (f *trackFlags) complete(cmd *cobra.Command, outputs []string) (err error) {
	o := &f.options
	if o.Solver, err = (&dataFlags{jobs: f.jobs, solver: f.solver}).settings(); err != nil {
		return err
	}
	if len(f.join)%2+len(f.cut)%2 > 0 {
		return usage(errors.New("--link and --cut take two rows each, as in --link 3,17"))
	}
	if o.Costs, err = numbersOf("cost", f.costs); err != nil {
		return err
	}
	if f.model != "" {
		if o.Model, err = readAs(cmd, f.model, outputs, track.ReadModel); err != nil {
			return err
		}
		f.columns = f.columns.Over(o.Model.Columns)
	}
	var grid *data.Grid
	if f.links != "" {
		if grid, err = readGrid(cmd, f.links, []string{"from", "to", "cost"}, outputs...); err == nil {
			o.Links, err = track.ReadLinks(grid)
		}
	}
	if f.rivals != "" && err == nil {
		if grid, err = readGrid(cmd, f.rivals, []string{"set", "row"}, outputs...); err == nil {
			o.Rivals, err = track.ReadRivals(grid)
		}
	}
	return err
}

func (f *trackFlags) run(cmd *cobra.Command, args []string) error {
	outputs := []string{f.output, f.ctc, f.mot}
	if err := cmp.Or(distinct(outputs...), f.complete(cmd, outputs)); err != nil {
		return err
	}
	grid, err := readGrid(cmd, args[0], f.columns.Wanted(), outputs...)
	if err != nil {
		return err
	}
	d, err := f.columns.Read(grid)
	if err != nil {
		return err
	}
	tracks, err := track.Run(cmd.Context(), d, f.options)
	if err == nil && len(f.join)+len(f.cut) > 0 {
		tracks, err = f.correct(cmd, tracks)
	}
	if err == nil && f.doubts > 0 {
		err = f.printDoubts(cmd, d, tracks)
	}
	if err == nil {
		err = f.write(cmd, grid, d, tracks)
	}
	if err == nil {
		printTracks(cmd.ErrOrStderr(), tracks)
	}
	return err
}

func (f *trackFlags) correct(cmd *cobra.Command, before *track.Tracks) (*track.Tracks, error) {
	links := func(rows []int32) []track.Link {
		return lo.Map(lo.Chunk(rows, 2), func(two []int32, _ int) track.Link { return track.Link{From: two[0], To: two[1]} })
	}
	after, err := before.Correct(cmd.Context(), links(f.join), links(f.cut), f.options.Solver)
	if err == nil {
		added, removed := after.Changes(before)
		cmd.PrintErrf("the corrections add the links %v and remove %v\n", added, removed)
	}
	return after, err
}

func (f *trackFlags) printDoubts(cmd *cobra.Command, d *track.Detections, tracks *track.Tracks) error {
	doubts, unsettled, err := tracks.Doubts(cmd.Context(), f.doubts, f.options.Solver)
	if err != nil {
		return err
	}
	s := newSheetWriter(cmd.ErrOrStderr())
	s.row(cells("link", "frame", "margin", "rival"))
	for _, doubt := range doubts {
		rival := "none"
		if doubt.Rival != nil {
			rival = doubt.Rival.String()
		}
		s.row(cells(doubt.Link.String(), costText(d.Frame[doubt.Link.From]), fmt.Sprintf("%.3g", doubt.Margin), rival))
	}
	if unsettled > 0 {
		fmt.Fprintf(s, "the margins of %d more links are only bounds, and they are not ranked; raise --time-limit\n", unsettled)
	}
	return s.Flush()
}

// write writes the other formats first, since they may refuse the tracks.
func (f *trackFlags) write(cmd *cobra.Command, grid *data.Grid, d *track.Detections, tracks *track.Tracks) (err error) {
	l, text := tracks.Lineage, ""
	if f.ctc != "" {
		l, text, err = tracks.Unbroken()
	}
	if f.mot != "" && err == nil {
		err = writeOutput(cmd, f.mot, func(w io.Writer) error { return tracks.WriteMOT(w, d) })
	}
	if f.ctc != "" && err == nil {
		err = writeOutput(cmd, f.ctc, func(w io.Writer) error { return files.CopyTo(w)(strings.NewReader(text)) })
	}
	if err != nil {
		return err
	}
	var added []data.Column
	for k, column := range l.Columns() {
		added = append(added, data.Column{Name: track.LineageColumns[k], Cell: func(row int) string { return strconv.Itoa(column[row]) }})
	}
	if tracks.State != nil {
		added = append(added, data.Column{Name: "track_state", Cell: func(row int) string { return tracks.State[row] }})
	}
	return writeOutput(cmd, f.output, func(w io.Writer) error { return grid.Write(w, files.Ext(f.output), added) })
}

// printTracks says what was found, and what was chosen from the data. Of the states' costs it shows those of dividing.
func printTracks(w io.Writer, t *track.Tracks) {
	e, costs := t.Estimates, []string(nil)
	fmt.Fprintf(w, "%s; the last of %d passes is %s, energy %s, gap %s\n", t, e.Passes, t.Result.Status, costText(t.Result.Energy), gapText(t.Result.Gap))
	if e.Move != nil {
		fmt.Fprintf(w, "  usual move %.3g in a step of %g; links span up to %d steps\n", e.Move, e.Step, e.MaxGap)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Costs)) {
		if !strings.ContainsAny(name, ">:") || strings.HasPrefix(name, "divide:") {
			costs = append(costs, fmt.Sprintf("%s %.3g", printable(name), e.Costs[name]))
		}
	}
	fmt.Fprintln(w, "  usual costs:", strings.Join(costs, ", "))
}
