package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"mrfopt/bench"
	"mrfopt/infer"
)

// report returns what writes each file of a study, by the file's name.
func (f *benchFlags) report(study *bench.Study) map[string]func(io.Writer) error {
	report := map[string]func(io.Writer) error{"report.html": func(w io.Writer) error { return study.WriteHTML(w, f.facts(study)...) }}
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

func (f *benchFlags) print(cmd *cobra.Command, study *bench.Study) error {
	return writeOutput(cmd, standardStream, func(w io.Writer) (err error) {
		if f.asCSV {
			return study.Runs().WriteCSV(w)
		}
		fmt.Fprintln(w, study.Notes())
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

// facts returns the versions and the settings of a study.
func (f *benchFlags) facts(study *bench.Study) [][2]string {
	cmd := f.solver.cmd
	facts := [][2]string{{"mrfopt", cmd.Root().Version + ", built with " + runtime.Version()}}
	for _, b := range infer.Backends() {
		used := func(t bench.Trial) bool {
			return slices.ContainsFunc(t.Runs, func(r bench.Run) bool { return r.Backend == b.Name() })
		}
		if slices.ContainsFunc(study.Trials, used) {
			info, _ := b.Load() // That of program is in its command.
			facts = append(facts, [2]string{b.Name(), cmp.Or(info.Version, "unknown")})
		}
	}
	settings, _ := f.solver.parse(nil, infer.Methods()...) // The study has run with them.
	limits := fmt.Sprintf("time limit %v, gap %g, cores for each run %d, repeats %d",
		cmp.Or(settings.TimeLimit, infer.DefaultTimeLimit), settings.Gap, f.cores, f.repeats)
	limits = strings.Replace(limits, infer.NoTimeLimit.String(), "none", 1)
	return append(facts, [2]string{"settings", limits}, [2]string{"command", "mrfopt " + shellquote.Join(os.Args[1:]...)})
}
