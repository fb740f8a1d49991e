package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/infer"
	"mrfopt/internal/exchange/files"
	"mrfopt/internal/exchange/modelfile"
	"mrfopt/learn/data"
	"mrfopt/learn/predictor"
	"mrfopt/track"
)

// dataFlags is the flags that train, predict and evaluate share.
type dataFlags struct {
	pairs, groups, subset string
	jobs                  int
	solver                *solverFlags
}

func (f *dataFlags) add(cmd *cobra.Command, subset string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.subset, "subset", subset, "if the data has splits, use this `split`, or all")
	flags.StringVar(&f.pairs, "pairs", "", "table of pairs and their features, as a `file` (default NAME.pairs.csv beside NAME.csv)")
	flags.StringVar(&f.groups, "groups", "", "`file` with the tracks of one group a line (default NAME.groups.txt beside NAME.csv)")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "cores to use (default all)")
	f.solver = addSolverFlags(cmd)
}

func (f *dataFlags) settings(others ...infer.Method) (infer.Settings, error) {
	settings, err := f.solver.settings(others...)
	settings.Workers = f.jobs
	if err == nil && f.jobs < 0 {
		err = usage(errors.New("--jobs may not be negative"))
	}
	return settings, err
}

// readCompanion reads a table's pairs or groups: from the file that is named or, if that is empty, from the first that
// has the table's name with one of the endings in place of its extension.
func readCompanion(cmd *cobra.Command, what, named, table string, endings, outputs []string, read func(io.Reader, string) error) error {
	if files.Compressed(table) {
		table = strings.TrimSuffix(table, filepath.Ext(table))
	}
	for _, ending := range endings {
		path := strings.TrimSuffix(table, filepath.Ext(table)) + ending
		if _, err := os.Stat(path); err == nil {
			named = cmp.Or(named, path)
		}
	}
	if named == "" {
		return nil
	}
	cmd.PrintErrf("mrfopt: using the %s in %s\n", what, named)
	return readInput(cmd, named, outputs, read)
}

// readInput gives read a file or standard input, unless one of the outputs would overwrite it.
func readInput(cmd *cobra.Command, path string, outputs []string, read func(io.Reader, string) error) error {
	in, err := findInputs(cmd, []string{path}, outputs...)
	if err != nil {
		return err
	}
	return in.list[0].use(in.ctx, func(r io.Reader) error { return read(r, in.list[0].name()) })
}

// readAs is readInput for a reader that returns what it has read.
func readAs[T any](cmd *cobra.Command, path string, outputs []string, read func(io.Reader, string) (T, error)) (value T, err error) {
	err = readInput(cmd, path, outputs, func(r io.Reader, name string) error {
		value, err = read(r, name)
		return err
	})
	return value, err
}

// load reads the files into the set, each with its pairs and groups, and returns their frames in the subset.
func (f *dataFlags) load(cmd *cobra.Command, set *data.Set, paths []string, outputs ...string) ([]*data.Frame, error) {
	if len(paths) > 1 && f.pairs+f.groups != "" {
		return nil, usage(errors.New("--pairs and --groups serve one table; beside each of several, put NAME.pairs.csv or NAME.groups.txt"))
	}
	first := len(set.Frames)
	for _, path := range paths {
		err := cmp.Or(readInput(cmd, path, outputs, set.Read), cmd.Context().Err())
		if err == nil && (f.pairs != "" || set.Format == data.Table) {
			endings := []string{".pairs.csv", ".pairs.csv.gz", ".pairs.tsv", ".pairs.tsv.gz"}
			err = readCompanion(cmd, "pairs", f.pairs, path, endings, outputs, set.ReadPairs)
		}
		if err == nil && (f.groups != "" || set.Format == data.Table && set.Columns.Track != "") {
			err = readCompanion(cmd, "groups", f.groups, path, []string{".groups.txt", ".groups.txt.gz"}, outputs, set.ReadGroups)
		}
		if err != nil {
			return nil, err
		}
	}
	frames, err := data.Select(set.Frames[first:], f.subset)
	if err != nil {
		return nil, fmt.Errorf("%w, with --subset", err)
	}
	if len(frames) < len(set.Frames)-first {
		noteOtherSplits(cmd, set.Frames[first:], frames[0].Split)
	}
	return frames, nil
}

// noteOtherSplits names the unusual splits that are left out, since one may be a slip of the keyboard.
func noteOtherSplits(cmd *cobra.Command, frames []*data.Frame, used string) {
	rows := map[string]int{}
	for _, f := range frames {
		if f.Split != used && f.Split != "train" && f.Split != "test" {
			rows[f.Split] += len(f.Nodes)
		}
	}
	if len(rows) > 0 {
		cmd.PrintErrln("mrfopt: leaving out", abridged(slices.Sorted(maps.Keys(rows)), func(split string) string {
			return fmt.Sprintf("split %q (%d rows)", split, rows[split])
		}))
	}
}

// application is a model and the frames that it is used on. A tracker comes with no frames.
type application struct {
	*predictor.Predictor
	tracker  *track.Model
	set      *data.Set
	frames   []*data.Frame
	settings infer.Settings
}

// open reads the model, which is the first argument, and the data.
func (f *dataFlags) open(cmd *cobra.Command, args []string, outputs ...string) (a application, err error) {
	a.settings, err = f.settings()
	if err != nil {
		return a, err
	}
	err = readInput(cmd, args[0], outputs, func(r io.Reader, name string) error {
		text, header, err := modelfile.Text(r)
		switch {
		case err != nil:
			err = fmt.Errorf("%s: %w", name, err)
		case header.Format == modelfile.Tracker.Format:
			a.tracker, err = track.ReadModel(bytes.NewReader(text), name)
		default:
			a.Predictor, err = predictor.Read(bytes.NewReader(text), name)
		}
		return err
	})
	if err != nil || a.tracker != nil {
		return a, err
	}
	a.set = a.NewSet()
	a.frames, err = f.load(cmd, a.set, args[1:], outputs...)
	return a, err
}

// answers runs inference on every frame, under a progress bar.
func (a application) answers(cmd *cobra.Command) ([]predictor.Answer, error) {
	line, began := newProgressLine(cmd.ErrOrStderr()), time.Now()
	defer line.clear()
	var count atomic.Int64
	stride := int64(len(a.frames)/200 + 1)
	return a.Predict(cmd.Context(), a.set, a.frames, a.settings, func() {
		if done := count.Add(1); done%stride == 0 {
			line.show(progressBar(float64(done), float64(len(a.frames)), float64(done)/time.Since(began).Seconds()))
		}
	})
}

// distinct refuses two outputs that are the same file.
func distinct(outputs ...string) error {
	for k, path := range outputs {
		if path != "" && slices.ContainsFunc(outputs[:k], func(other string) bool { return files.Same(other, path) }) {
			return usage(fmt.Errorf("%s is named for two outputs", path))
		}
	}
	return nil
}
