package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mrfopt/backend"
	"mrfopt/infer"
)

// solverFlags is the flags of infer.Options, which say how each problem is solved.
type solverFlags struct {
	cmd *cobra.Command
	// given has the name and the text of each, in order.
	given [][2]string
}

// optionFlag is one of them. It only notes its texts, which infer.ParseSettings reads.
type optionFlag struct {
	infer.Option
	all *solverFlags
}

func (o optionFlag) Type() string   { return cmp.Or(o.Value, "bool") }
func (o optionFlag) String() string { return o.Default }

func (o optionFlag) Set(text string) error {
	o.all.given = append(o.all.given, [2]string{o.Name, text})
	return nil
}

func flagOf(option string) string { return strings.ReplaceAll(option, "_", "-") }

// addSolverFlags adds all but the flags that ask for more than the optimum, which only a command that writes results has.
func addSolverFlags(cmd *cobra.Command) *solverFlags {
	return addOptionFlags(cmd, func(name string) bool { return !slices.Contains([]string{"marginals", "edge_marginals", "best"}, name) })
}

// addOptionFlags adds the wanted options, other than those whose place a flag of the command's own has taken.
func addOptionFlags(cmd *cobra.Command, wanted func(name string) bool) *solverFlags {
	f := &solverFlags{cmd: cmd}
	shorthands := map[string]string{"method": "m", "backend": "b", "time_limit": "t"}
	for _, option := range infer.Options() {
		name := flagOf(option.Name)
		if wanted(option.Name) && cmd.Flags().Lookup(name) == nil {
			help := cmp.Or(option.Help, "one of "+strings.Join(option.Choices, ", "))
			flag := cmd.Flags().VarPF(optionFlag{option, f}, name, shorthands[option.Name], help)
			if option.Value == "" {
				flag.NoOptDefVal = "true"
			}
		}
		if wanted(option.Name) && option.Choices != nil {
			completeWith(cmd, name, option.Choices)
		}
	}
	cmd.SetUsageTemplate(strings.Replace(cmd.UsageTemplate(), ".LocalFlags.FlagUsages", "groupedUsages .", 1))
	return f
}

// groupedUsages describes the flags of a command, with the options of single methods under the names of those.
func groupedUsages(cmd *cobra.Command) (text string) {
	groups := map[string]*pflag.FlagSet{}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		option, _ := flag.Value.(optionFlag)
		methods := strings.Join(names(option.Methods), ", ")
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

// parse returns what the flags ask for, followed by more options. A command that runs other methods besides --method
// names them. It then gets their options too, and must hand each method its own.
func (f *solverFlags) parse(more [][2]string, others ...infer.Method) (infer.Settings, error) {
	settings, err := infer.ParseSettings(slices.Concat(f.given, more), f.cmd.ErrOrStderr(), others...)
	if refused, ok := errors.AsType[*infer.OptionError](err); ok {
		err = errors.New("--" + flagOf(refused.Name) + " " + refused.Cause)
	}
	return settings, err
}

// settings is parse for the flags alone, with a usage error if they cannot work.
func (f *solverFlags) settings(others ...infer.Method) (infer.Settings, error) {
	settings, err := f.parse(nil, others...)
	if err == nil {
		err = settings.WithOptionsOf(settings.Method).Check()
	}
	if errors.Is(err, backend.ErrUnavailable) {
		return settings, err
	}
	return settings, usage(err)
}

// memoryLimit returns the value of --memory-limit, or 0 if the command has none or it is not given.
func memoryLimit(cmd *cobra.Command) int64 {
	flag := cmd.Flags().Lookup("memory-limit")
	if flag == nil {
		return 0
	}
	settings, _ := flag.Value.(optionFlag).all.parse(nil, infer.Methods()...) // The command reports any fault.
	return settings.MemoryLimit
}

// option returns the one of infer.Options that has the name.
func option(name string) infer.Option {
	all := infer.Options()
	return all[slices.IndexFunc(all, func(o infer.Option) bool { return o.Name == name })]
}

func names[Name ~string](values []Name) []string {
	words := make([]string, len(values))
	for k, value := range values {
		words[k] = string(value)
	}
	return words
}

// parseMethods reads a flag that lists methods. The list is not nil.
func parseMethods(texts []string) ([]infer.Method, error) {
	methods := []infer.Method{}
	for _, text := range texts {
		settings, err := infer.ParseSettings([][2]string{{"method", text}}, nil)
		if err != nil {
			return nil, errors.New("the " + err.Error())
		}
		methods = append(methods, settings.Method)
	}
	return methods, nil
}

// completeWith makes the shell offer words as the values of a flag that cmd has.
func completeWith(cmd *cobra.Command, flag string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
