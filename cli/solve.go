package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

type solveFlags struct {
	solver          *solverFlags
	jobs            int
	output, receipt string
	solution        solutionFile
	json, verbose   bool
	resume, restart bool
	shard           shard
	initial         initialFile
	fromPrevious    bool
}

func solveCommand() *cobra.Command {
	var f solveFlags
	cmd := &cobra.Command{
		Use:   "solve [FILE|-]...",
		Short: "Find the best labels and graph of each problem",
		Long: `Find the best labels and graph of each problem in the files, or on standard input.

A file holds JSON problems: one a line, one after another, or in an array. NAME.uai
and NAME.LG hold a UAI model, whose evidence is in NAME.uai.evid. NAME.npz holds
NumPy arrays, such as unary, pairwise and max_degree. gzip is unpacked.

With --json or -o each problem gives one line of JSON, in input order.
A bad problem gives an error, and the others are still solved. The time limit and
Ctrl-C return the best answer so far, with its bound. With -o, the same command
continues an unfinished run.

The smallest problem with a pair:
  {"max_degree": 1, "unary": [[0, 1], [1, 0]],
   "pairs": [{"i": 0, "j": 1, "cost": [[-2, 0], [0, -1]]}]}`,
		Example: `  mrfopt solve examples/frames.jsonl
  mrfopt solve large.json.gz --gap 1% --time-limit 30s --json
  mrfopt solve frames.npz -o results.npz
  mrfopt solve frames.jsonl --marginals --best 3 --json
  mrfopt solve frames.jsonl --initial results.jsonl --time-limit 1s
  mrfopt solve model.uai --solution model.uai.MPE
  mrfopt solve frames.jsonl --method lp-m --backend lpsolve
  mrfopt solve frames.jsonl --shard 2/8 -o part-2.jsonl`,
		RunE: f.run,
	}
	f.solver = addOptionFlags(cmd, func(string) bool { return true })
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "cores to use (default all)")
	flags.StringVarP(&f.output, "output", "o", "", "write the results to this `file`, as JSON lines or .npz; .gz compresses")
	flags.BoolVar(&f.json, "json", false, "write the results to standard output, as JSON lines")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log each solve to standard error, with a table of what each engine achieved")
	flags.BoolVar(&f.resume, "resume", false, "solve nothing if -o already holds the results of these inputs and settings")
	flags.BoolVar(&f.restart, "restart", false, "discard an unfinished run with the same -o, which is otherwise continued")
	cmd.MarkFlagsMutuallyExclusive("resume", "restart")
	flags.Var(&f.shard, "shard", "solve only problems I, I+N, I+2N, ..., where I is 1 to N")
	flags.StringVar(&f.receipt, "receipt", "", "as --resume, and once -o is finished, write the batch's hash and the count of results to this `file`")
	flags.StringVar(&f.solution.path, "solution", "", "also write the labels of a lone problem to this `file`, as a UAI solution")
	flags.StringVar(&f.initial.path, "initial", "", "start from the answers in this `file` of results; no result is worse than its start")
	flags.BoolVar(&f.fromPrevious, "initial-previous", false, "start each problem from the labels of the one before, where they fit")
	addEvidenceFlag(cmd)
	return cmd
}

func (f *solveFlags) run(cmd *cobra.Command, paths []string) error {
	if f.jobs < 0 || f.jobs > batch.MaxJobs {
		return usage(fmt.Errorf("--jobs must be 1 to %d, or 0 for all cores", batch.MaxJobs))
	}
	if (f.resume || f.restart || f.receipt != "") && (!toFile(f.output) || files.Special(f.output)) {
		return usage(errors.New("--receipt, --resume or --restart needs -o with a regular file"))
	}
	if err := checkNPZName(f.output); err != nil {
		return err
	}
	line := newProgressLine(cmd.ErrOrStderr())
	cmd.SetErr(line) // Every message now erases the line first.
	settings, err := f.solver.settings()
	if err != nil {
		return err
	}
	if f.verbose {
		settings.Log = line
	}
	in, err := findInputs(cmd, paths)
	if err != nil {
		return err
	}
	if err := f.solution.check(in, f.output); err != nil {
		return err
	}
	if err := f.initial.find(cmd, in, f.output, f.solution.path); err != nil {
		return err
	}
	report := newReport(cmd, in, line)
	settings.Validated = true // by the readers
	options := batch.Options{Settings: settings, Jobs: f.jobs, FromPrevious: f.fromPrevious, Observe: func(o *batch.Outcome) {
		report.observe(o)
		f.solution.labels = o.Result.Labels
	}}
	if line.visible() {
		options.Progress = report.progress
	}
	summary, err := f.solve(cmd, in, options, report)
	f.initial.note(cmd)
	if err == nil {
		err = f.solution.write(cmd, summary)
	}
	if err != nil {
		return err
	}
	switch {
	case cmd.Context().Err() != nil:
		return exitError{exitInterrupted, f.interruption(summary)}
	case summary.Tally[mrf.Failed] > 0:
		return exitError{code: exitFailed}
	case summary.Tally[mrf.Unknown] > 0:
		return exitError{code: exitNoAnswer}
	}
	return nil
}

// solve runs the batch into the output that the flags choose.
func (f *solveFlags) solve(cmd *cobra.Command, in *inputs, options batch.Options, report *report) (batch.Summary, error) {
	defer report.line.clear()
	ctx, source := cmd.Context(), f.shard.of(f.initial.startEach(in))
	switch {
	case toFile(f.output):
		summary, err := f.solveToFile(in, source, options)
		if err == nil {
			cmd.PrintErrln(report.totals(summary))
		}
		return summary, err
	case f.json || f.output == standardStream:
		return batch.Run(ctx, source, options, batch.Lines(standardOutput(cmd)))
	}
	table := &resultTable{out: standardOutput(cmd)}
	summary, err := batch.Run(ctx, source, options, table)
	report.line.clear()
	return summary, cmp.Or(err, table.close(report.totals(summary)))
}

// interruption says what became of the results.
func (f *solveFlags) interruption(summary batch.Summary) error {
	switch {
	case summary.Tally.Total() == summary.Tally[mrf.Failed]:
		return errors.New("interrupted before any answer")
	case summary.SavedIn != "" && summary.SavedIn != f.output:
		return fmt.Errorf("interrupted; the results so far are in %s, and the same command continues from them", summary.SavedIn)
	}
	return errors.New("interrupted; the answers are the best found so far")
}

// shard is a flag that takes I/N. Its index counts from 0.
type shard struct{ index, count int }

// of returns this shard's part of source.
func (s *shard) of(source batch.Source) batch.Source {
	return batch.Shard(source, s.index, max(1, s.count))
}

func (*shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index+1, s.count)
}

func (s *shard) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	i, badIndex := strconv.Atoi(first)
	n, badCount := strconv.Atoi(second)
	if badIndex != nil || badCount != nil || i < 1 || i > n {
		return errors.New("expected I/N with I from 1 to N, such as 1/8")
	}
	*s = shard{i - 1, n}
	return nil
}
