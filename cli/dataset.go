package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/infer"
	"mrfopt/internal/files"
	"mrfopt/learn/data"
	"mrfopt/learn/predictor"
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

// companion returns the first file that has the table's name with one of the endings in place of its extension.
func companion(table string, endings ...string) string {
	if files.Compressed(table) {
		table = strings.TrimSuffix(table, filepath.Ext(table))
	}
	for _, ending := range endings {
		for _, packed := range []string{"", ".gz"} {
			path := strings.TrimSuffix(table, filepath.Ext(table)) + ending + packed
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

// readInput gives read a file or standard input, unless one of the outputs would overwrite it.
func readInput(cmd *cobra.Command, path string, outputs []string, read func(io.Reader, string) error) error {
	in, err := findInputs(cmd, []string{path}, outputs...)
	if err != nil {
		return err
	}
	return in.list[0].use(in.ctx, func(r io.Reader) error { return read(r, in.list[0].name()) })
}

// load reads the files into the set, each with its pairs and groups, and returns their frames in the subset.
func (f *dataFlags) load(cmd *cobra.Command, set *data.Set, paths []string, outputs ...string) ([]*data.Frame, error) {
	if len(paths) > 1 && f.pairs+f.groups != "" {
		return nil, usage(errors.New("--pairs and --groups serve one table; beside each of several, put NAME.pairs.csv or NAME.groups.txt"))
	}
	first := len(set.Frames)
	for _, path := range paths {
		if err := cmp.Or(readInput(cmd, path, outputs, set.Read), cmd.Context().Err()); err != nil {
			return nil, err
		}
		pairs, groups := f.pairs, f.groups
		if set.Format == data.Table {
			pairs = cmp.Or(pairs, companion(path, ".pairs.csv", ".pairs.tsv"))
		}
		if set.Format == data.Table && set.Columns.Track != "" {
			groups = cmp.Or(groups, companion(path, ".groups.txt"))
		}
		for _, part := range []struct {
			what, path string
			read       func(io.Reader, string) error
		}{{"pairs", pairs, set.ReadPairs}, {"groups", groups, set.ReadGroups}} {
			if part.path == "" {
				continue
			}
			if err := readInput(cmd, part.path, outputs, part.read); err != nil {
				return nil, err
			}
			cmd.PrintErrf("mrfopt: using the %s in %s\n", part.what, part.path)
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

// application is a model and the frames that it is used on.
type application struct {
	*predictor.Predictor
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
	err = readInput(cmd, args[0], outputs, func(r io.Reader, name string) (err error) {
		a.Predictor, err = predictor.Read(r, name)
		return err
	})
	if err != nil {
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
	var lock sync.Mutex
	done, shown := 0.0, began
	return a.Predict(cmd.Context(), a.set, a.frames, a.settings, func() {
		lock.Lock()
		defer lock.Unlock()
		done++
		if time.Since(shown) > time.Second/10 {
			shown = time.Now()
			line.show(progressBar(done, float64(len(a.frames)), done/time.Since(began).Seconds()))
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
