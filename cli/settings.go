package cli

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mrfopt/backend"
	"mrfopt/infer"
	"mrfopt/infer/decompose"
)

const autoBackend = "auto"

// solverFlags is the flags that say how each problem is solved.
type solverFlags struct {
	cmd               *cobra.Command
	set               *pflag.FlagSet
	values            infer.Settings
	backend, slaves   string
	trace, backendLog bool
}

// newSolverFlags returns flags that log to the standard error of cmd, but are not yet among its own.
func newSolverFlags(cmd *cobra.Command) *solverFlags {
	f := &solverFlags{
		cmd: cmd, set: pflag.NewFlagSet("solver", pflag.ContinueOnError),
		values: infer.Settings{TimeLimit: infer.DefaultTimeLimit},
	}
	methods, backends, starts := names(infer.Methods()), backendNames(), names(infer.Starts())
	f.set.StringVarP((*string)(&f.values.Method), "method", "m", string(infer.Auto), "one of "+strings.Join(methods, ", "))
	f.set.StringVarP(&f.backend, "backend", "b", autoBackend, "one of "+strings.Join(backends, ", "))
	f.set.Var((*optionMap)(&f.values.BackendOptions), "backend-option", "set an option of the backend's own; repeatable")
	f.set.BoolVar(&f.backendLog, "backend-log", false, "write the backend's own log to standard error")
	f.set.VarP((*timeLimit)(&f.values.TimeLimit), "time-limit", "t", "for each problem: 90s, 5m, plain seconds, or none")
	f.set.Var((*fraction)(&f.values.Gap), "gap", "stop at this relative gap: 0.01 or 1%")
	f.set.Var((*byteSize)(&f.values.MemoryLimit), "memory-limit", "most memory, as estimated, for one problem and its solve: 500MB, 8GiB (default 80% of what the process may use)")
	// The options of single methods stay zero unless they are given.
	f.set.StringVar(&f.slaves, "slaves", "", "one of "+strings.Join(decompose.Names(), ", ")+" (default trees)")
	f.set.BoolVar(&f.values.Literal, "literal", false, "build the program as the paper prints it, not in compact form")
	f.set.IntVar(&f.values.Steps, "steps", 0, fmt.Sprintf("most steps, or nodes of the search (default %d)", infer.DefaultSteps))
	f.set.StringVar((*string)(&f.values.Start), "start", "", "one of "+strings.Join(starts, ", ")+" (default qp)")
	f.set.Uint64Var(&f.values.Seed, "start-seed", 0, "seed of --start random (default 1)")
	f.set.BoolVar(&f.trace, "trace", false, "write the objective at each step to standard error")
	return f
}

// addQuestions adds the flags that ask for more than the optimum, which only a command that writes results has.
func (f *solverFlags) addQuestions() {
	f.set.BoolVar(&f.values.Marginals, "marginals", false, "add min_marginals: the least energy with each label at each node")
	f.set.BoolVar(&f.values.EdgeMarginals, "edge-marginals", false, "add edge_marginals: the least energy without and with each optional pair")
	f.set.IntVar(&f.values.Best, "best", 0, "find the `K` best labellings, and add all but the first as alternatives")
}

func addSolverFlags(cmd *cobra.Command) *solverFlags {
	f := newSolverFlags(cmd)
	cmd.Flags().AddFlagSet(f.set)
	cmd.SetUsageTemplate(strings.Replace(cmd.UsageTemplate(), ".LocalFlags.FlagUsages", "groupedUsages .", 1))
	for flag, words := range map[string][]string{
		"slaves": decompose.Names(), "method": names(infer.Methods()), "backend": backendNames(), "start": names(infer.Starts()),
	} {
		completeWith(cmd, flag, words)
	}
	return f
}

// groupedUsages describes the flags of a command, with the options of single methods under the names of those.
func groupedUsages(cmd *cobra.Command) (text string) {
	groups := map[string]*pflag.FlagSet{}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		methods := strings.Join(names(infer.MethodsTaking(flag.Name)), ", ")
		if groups[methods] == nil {
			groups[methods] = &pflag.FlagSet{}
		}
		groups[methods].AddFlag(flag)
	})
	for _, methods := range slices.Sorted(maps.Keys(groups)) {
		if methods != "" {
			text += "\nFlags of --method " + methods + ":\n"
		}
		text += groups[methods].FlagUsages()
	}
	return text
}

// ignoredBy reports whether a flag is an option that none of the methods takes.
func ignoredBy(flag string, methods ...infer.Method) bool {
	takers := infer.MethodsTaking(flag)
	return takers != nil && !slices.ContainsFunc(takers, func(m infer.Method) bool { return slices.Contains(methods, m) })
}

// settings returns what the flags ask for, or a usage error if it cannot work. A command that runs other methods
// besides --method names them. It then gets their options too, and must hand each method its own.
func (f *solverFlags) settings(others ...infer.Method) (settings infer.Settings, err error) {
	settings = f.values
	settings.Method = infer.Method(strings.ToLower(string(settings.Method)))
	if settings.Start == infer.StartRandom && !f.set.Changed("start-seed") {
		settings.Seed = 1
	}
	if f.trace {
		out := log.New(f.cmd.ErrOrStderr(), "", 0) // It keeps the lines of parallel solves whole.
		settings.Trace = func(s infer.Step) { out.Printf("%q step %d objective %.10g", s.ID, s.Index, s.Objective) }
	}
	if f.backendLog {
		settings.BackendLog = f.cmd.ErrOrStderr()
	}
	settings.Backend, err = backendNamed(f.backend)
	if err == nil && f.slaves != "" {
		settings.Slaves, err = decompose.Named(strings.ToLower(f.slaves))
	}
	if err == nil {
		err = settings.WithOptionsOf(settings.Method).Check()
	}
	f.set.VisitAll(func(flag *pflag.Flag) {
		if err == nil && flag.Changed && flag.Value.String() != "false" && ignoredBy(flag.Name, append(others, settings.Method)...) {
			err = fmt.Errorf("--%s needs --method %s", flag.Name, english.WordSeries(names(infer.MethodsTaking(flag.Name)), "or"))
		}
	})
	if err == nil { // These values may be for one of the others.
		err = infer.Settings{Method: infer.CCCP, Steps: settings.Steps, Start: settings.Start, Seed: settings.Seed}.Check()
	}
	if errors.Is(err, backend.ErrUnavailable) {
		return settings, err
	}
	return settings, usage(err)
}

// givenFor returns the flags that were given, as arguments, without the options that the method does not take.
func (f *solverFlags) givenFor(method infer.Method) (args []string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !ignoredBy(flag.Name, method) {
			args = append(args, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return args
}

func backendNames() []string {
	all := []string{autoBackend}
	for _, b := range infer.Backends() {
		all = append(all, b.Name())
	}
	return all
}

// backendNamed returns the built-in backend of that name, or nil for "auto".
func backendNamed(name string) (found backend.Backend, err error) {
	for _, b := range infer.Backends() {
		if strings.EqualFold(strings.ReplaceAll(name, "_", ""), b.Name()) {
			return b, nil
		}
	}
	if !strings.EqualFold(name, autoBackend) {
		err = fmt.Errorf("unknown backend %q; the backends are %s", name, strings.Join(backendNames(), ", "))
	}
	return found, err
}

func names[Name ~string](values []Name) []string {
	words := make([]string, len(values))
	for k, value := range values {
		words[k] = string(value)
	}
	return words
}

// completeWith makes the shell offer words as the values of a flag that cmd has.
func completeWith(cmd *cobra.Command, flag string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
