package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mrfopt/bench"
	"mrfopt/internal/files"
)

// benchReport has what writes each file of a study, by the file's name.
type benchReport map[string]func(io.Writer) error

func (f *benchFlags) report(study *bench.Study) benchReport {
	report := benchReport{}
	table := func(name string, build func() *bench.Table) {
		report[name+".csv"] = func(w io.Writer) error { return build().WriteCSV(w) }
	}
	figure := func(name string, build func() bench.Figure) {
		report[name+"."+f.plotFormat] = func(w io.Writer) error { return build().Write(w, f.plotFormat) }
	}
	table("runs", study.Runs)
	table("summary", study.Summary)
	figure("scaling", study.Scaling)
	figure("profile", study.Profile)
	if f.isPaper() {
		table("largest", study.Largest)
		table("t-tests", study.TTests)
		figure("figure2", study.Figure2)
		figure("figure3", study.Figure3)
		report["table1.csv"] = func(w io.Writer) error {
			sizes, err := f.suite.Table1(context.Background()) // An interrupted study is saved too.
			if err != nil {
				return err
			}
			return sizes.WriteCSV(w)
		}
	}
	return report
}

func (r benchReport) paths(folder string) (paths []string) {
	for name := range r {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

func (r benchReport) save(ctx context.Context, folder string) (err error) {
	for name, write := range r {
		err = errors.Join(err, files.Write(ctx, filepath.Join(folder, name), write))
	}
	return err
}

func (f *benchFlags) print(cmd *cobra.Command, study *bench.Study) error {
	return writeOutput(cmd, standardStream, func(w io.Writer) (err error) {
		if f.asCSV {
			return study.Runs().WriteCSV(w)
		}
		unproved := 0
		for _, trial := range study.Trials {
			if !trial.Proved {
				unproved++
			}
		}
		fmt.Fprintf(w, "Problems: %d.", len(study.Trials))
		if compared := len(study.Compared().Trials); compared < len(study.Trials) {
			fmt.Fprintf(w, " From energy to rows, the columns cover only the %d that all these solvers answered.", compared)
		}
		if unproved > 0 {
			fmt.Fprintf(w, " On %d no optimum was proved, and the excess is over the best energy found.", unproved)
		}
		if slices.ContainsFunc(study.Trials, hasIdleRun) {
			fmt.Fprint(w, " A run whose backend was not needed is idle, and its time is left out.")
		}
		fmt.Fprintln(w)
		tables := []*bench.Table{study.Summary(), study.Failures()}
		if f.isPaper() {
			tables = append(tables, study.TTests())
		}
		for _, table := range tables {
			if len(table.Rows) > 0 {
				fmt.Fprintln(w)
				err = errors.Join(err, table.WriteText(w))
			}
		}
		return err
	})
}

func hasIdleRun(trial bench.Trial) bool {
	return slices.ContainsFunc(trial.Runs, func(run bench.Run) bool { return run.Idle })
}
