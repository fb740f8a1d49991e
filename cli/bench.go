package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mrfopt/bench"
	"mrfopt/infer"
	"mrfopt/internal/exchange/chart"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

const paperSuite = "paper"

type benchFlags struct {
	solver                    *solverFlags
	methods, backends, suites []string
	suite                     bench.Suite
	repeats, cores            int
	quick, cpuTime, asCSV     bool
	worker                    bool
	folder, plotFormat        string
}

func benchCommand() *cobra.Command {
	f := benchFlags{suite: bench.PaperSuite()}
	cmd := &cobra.Command{
		Use:   "bench [FILE|-]...",
		Short: "Compare methods and backends on your problems or generated ones",
		Long: `Run every method on every backend on every problem, each in a process of its own,
and report energy, excess over the optimum, bound, time, memory, program size and
failures. The ratio is the geometric mean of a solver's time over the first's.
A false proof is flagged as refuted, and a backend that was not needed as idle.

--suite paper redoes the synthetic study of Wang et al. (ICCV 2019).`,
		Example: `  mrfopt bench examples/frames.jsonl --method exact,milp --backend highs,lpsolve
  mrfopt bench --suite potts,crowd --nodes 20,50 --method exact,dual,lp-m -o report
  mrfopt bench --suite crowd -m lp-m -b highs:solver=simplex,highs:solver=ipm
  mrfopt bench --suite paper --quick -o study`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	// These take the place of the solver flags of the same names.
	flags.StringSliceVarP(&f.methods, "method", "m", nil, "any of "+strings.Join(names(infer.Methods()), ", ")+" (default by the kind of problem)")
	flags.StringSliceVarP(&f.backends, "backend", "b", []string{bench.AutoBackend}, "any of "+strings.Join(option("backend").Choices, ", ")+", or with options: highs:solver=ipm")
	suites := append([]string{paperSuite}, names(generate.AllFamilies())...)
	flags.StringSliceVar(&f.suites, "suite", nil, "generate the problems: "+strings.Join(suites, ", "))
	flags.IntSliceVarP(&f.suite.Nodes, "nodes", "n", nil, "sizes of the suite (default 10,20; for paper, 4 to 20)")
	flags.IntVar(&f.suite.Count, "count", 0, "problems of each family and size (default 5; for paper, 20)")
	flags.IntVarP(&f.suite.Labels, "labels", "c", f.suite.Labels, "labels at each node of the suite")
	flags.IntVarP(&f.suite.MaxDegree, "max-degree", "d", f.suite.MaxDegree, "degree limit of the suite")
	flags.Uint64Var(&f.suite.Seed, "first-seed", f.suite.Seed, "seed of the first problem of each family and size")
	flags.BoolVar(&f.quick, "quick", false, "make the suite 3 problems at each of 4, 8, 12 and 16 nodes")
	flags.IntVar(&f.repeats, "repeats", 1, "solve each problem this often, and take the median time")
	flags.IntVarP(&f.cores, "jobs", "j", 1, "cores for each run; runs never overlap")
	flags.BoolVar(&f.cpuTime, "cpu-time", false, "summarise and plot processor time, for a busy machine")
	flags.BoolVar(&f.asCSV, "csv", false, "write every run as CSV to standard output, in place of the summary")
	flags.StringVarP(&f.folder, "output", "o", "", "write report.html, the tables as CSV, and the plots into this `folder`")
	flags.StringVar(&f.plotFormat, "plot-format", "svg", "one of "+strings.Join(chart.Formats(), ", "))
	flags.BoolVar(&f.worker, "worker", false, "measure the problem on standard input, for another mrfopt bench")
	f.solver = addSolverFlags(cmd)
	addEvidenceFlag(cmd)
	cobra.CheckErr(errors.Join(flags.MarkHidden("worker"), flags.MarkHidden("trace"), flags.MarkHidden("backend-log")))
	completeWith(cmd, "suite", suites)
	return cmd
}

func (f *benchFlags) isPaper() bool { return slices.Contains(f.suites, paperSuite) }

// completeSuite fills in the suite's defaults, and checks it.
func (f *benchFlags) completeSuite() error {
	defaults := bench.Suite{Nodes: []int{10, 20}, Count: 5}
	if f.isPaper() {
		defaults = bench.PaperSuite()
	}
	if f.quick {
		defaults.Nodes, defaults.Count = []int{4, 8, 12, 16}, 3
	}
	f.suite.Count = cmp.Or(f.suite.Count, defaults.Count)
	if len(f.suite.Nodes) == 0 {
		f.suite.Nodes = defaults.Nodes
	}
	f.suite.Families = defaults.Families
	for _, name := range f.suites {
		family := generate.Family(name)
		if name != paperSuite && !slices.Contains(f.suite.Families, family) {
			f.suite.Families = append(f.suite.Families, family)
		}
	}
	one := f.suite
	one.Count = 1
	for spec := range one.Specs {
		if err := spec.Check(); err != nil {
			return err
		}
	}
	return nil
}

func (f *benchFlags) check(cmd *cobra.Command, paths []string) error {
	for k, name := range f.suites {
		f.suites[k] = strings.ToLower(strings.TrimSpace(name))
	}
	switch {
	case f.repeats < 1 || f.cores < 1 || f.suite.Count < 0:
		return errors.New("--repeats, --jobs and --count must be at least 1")
	case !slices.Contains(chart.Formats(), f.plotFormat):
		return fmt.Errorf("unknown plot format %q; the formats are %v", f.plotFormat, chart.Formats())
	case f.worker && (len(f.methods) != 1 || len(f.backends) != 1):
		return errors.New("--worker takes one method and one backend")
	case len(f.suites) > 0 && len(paths) > 0:
		return errors.New("give files or --suite, not both")
	case len(f.suites) > 0 && cmd.Flags().Changed(evidenceFlag):
		return errors.New("--evidence is for UAI files, and not for --suite")
	case len(f.suites) == 0 && slices.ContainsFunc(strings.Fields("nodes count labels max-degree first-seed quick"), cmd.Flags().Changed):
		return errors.New("the flags that shape generated problems need --suite")
	case cmd.Flags().Changed("trace") || cmd.Flags().Changed("backend-log"):
		return errors.New("bench shows no --trace or --backend-log; use solve")
	}
	return f.completeSuite()
}

func (f *benchFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.check(cmd, paths); err != nil {
		return usage(err)
	}
	var methods []infer.Method // nil if the problems are to decide
	var err error
	if cmd.Flags().Changed("method") {
		methods, err = parseMethods(f.methods)
	} else if f.isPaper() {
		methods = bench.PaperMethods()
	}
	if err != nil {
		return usage(err)
	}
	if f.worker {
		return f.serve(cmd, methods[0])
	}
	study := &bench.Study{CPUTime: f.cpuTime}
	if methods != nil { // A wrong flag shows before any input is read.
		study.Solvers, err = f.solvers(methods)
	}
	if err != nil {
		return usage(err)
	}
	in := new(inputs)
	if len(f.suites) == 0 {
		in, err = findInputs(cmd, paths)
	}
	if err != nil {
		return err
	}
	problems := f.problems(in)
	if methods == nil {
		all := slices.Collect(problems)
		problems = slices.Values(all)
		study.Solvers, err = f.solvers(defaultMethods(all))
	}
	if err != nil {
		return usage(err)
	}
	study.Runner, err = f.runner()
	if err != nil {
		return err
	}
	report := f.report(study)
	if f.folder == "" {
		report = nil
	}
	for name := range report {
		if err := cmp.Or(os.MkdirAll(f.folder, 0o777), in.protect(filepath.Join(f.folder, name))); err != nil {
			return err
		}
	}
	err = f.measure(cmd, study, problems)
	if len(study.Trials) == 0 {
		return err
	}
	for name, write := range report {
		err = cmp.Or(files.Write(cmd.Context(), filepath.Join(f.folder, name), write), err)
	}
	return errors.Join(err, f.print(cmd, study))
}

// benchProblem is a problem, with the family that it was generated from, if any. It is of no use if err is set.
type benchProblem struct {
	*mrf.Problem
	family generate.Family
	err    error
}

// problems yields the suite's problems, or those of the inputs.
func (f *benchFlags) problems(in *inputs) iter.Seq[benchProblem] {
	return func(yield func(benchProblem) bool) {
		for spec := range f.suite.Specs {
			p, err := generate.Problem(spec)
			if !yield(benchProblem{p, spec.Family, err}) {
				return
			}
		}
		for p, err := range in.decoded {
			if !yield(benchProblem{p, "", err}) {
				return
			}
		}
	}
}

func defaultMethods(problems []benchProblem) []infer.Method {
	var read []*mrf.Problem
	for _, p := range problems {
		if p.err == nil {
			read = append(read, p.Problem)
		}
	}
	return bench.DefaultMethods(read)
}

// measure fills the study. It goes on past problems that cannot be read, and returns the first such error.
func (f *benchFlags) measure(cmd *cobra.Command, study *bench.Study, problems iter.Seq[benchProblem]) (unread error) {
	progress, total := newProgressLine(cmd.ErrOrStderr()), len(f.suite.Families)*len(f.suite.Nodes)*f.suite.Count
	defer progress.clear()
	for p := range problems {
		if p.err != nil {
			unread = cmp.Or(unread, p.err)
			continue
		}
		position := len(study.Trials) + 1
		p.ID = cmp.Or(p.ID, fmt.Sprint("problem ", position))
		if total > 0 {
			progress.show(progressBar(float64(position-1), float64(total), 0) + "  " + p.ID)
		} else {
			progress.show(fmt.Sprintf("%d: %s", position, chart.Text(p.ID)))
		}
		if err := study.Add(cmd.Context(), p.Problem, string(p.family)); err != nil {
			return err
		}
	}
	return unread
}
