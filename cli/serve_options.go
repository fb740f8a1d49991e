package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mrfopt/infer"
	"mrfopt/internal/ndarray"
)

// callOptions is the keywords of a Python call that are no arrays. They are flags of solve, with _ in place of -.
type callOptions struct {
	solver                *solverFlags
	settings              infer.Settings
	jobs                  int
	verbose, fromPrevious bool
	evidence              string
}

func newCallOptions(cmd *cobra.Command) *callOptions {
	o := &callOptions{solver: newSolverFlags(cmd)}
	o.solver.addQuestions()
	o.solver.set.BoolVar(&o.fromPrevious, fromPreviousFlag, false, "")
	o.solver.set.IntVar(&o.jobs, "jobs", 0, "")
	o.solver.set.BoolVar(&o.verbose, "verbose", false, "")
	o.solver.set.StringVar(&o.evidence, evidenceFlag, "", "")
	return o
}

func flagOf(keyword string) string { return strings.ReplaceAll(keyword, "_", "-") }

func keywordOf(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

// flagName matches a flag in a message, which a Python user knows as a keyword.
var flagName = regexp.MustCompile(`--[a-z][a-z-]*`)

func (o *callOptions) keywords() (names []string) {
	o.solver.set.VisitAll(func(flag *pflag.Flag) { names = append(names, keywordOf(flag.Name)) })
	return names
}

// set takes the text of each keyword, and settles what follows from them.
func (o *callOptions) set(given [][2]string) (err error) {
	for _, option := range given {
		flag := o.solver.set.Lookup(flagOf(option[0]))
		if err := flag.Value.Set(option[1]); err != nil {
			return fmt.Errorf("%s: %.40q is not valid: %w", option[0], option[1], err)
		}
		flag.Changed = true
	}
	if o.jobs < 0 || o.jobs > maxJobs {
		return fmt.Errorf("jobs must be 1 to %d, or 0 for all cores", maxJobs)
	}
	o.settings, err = o.solver.settings()
	if err != nil {
		return errors.New(flagName.ReplaceAllStringFunc(err.Error(), func(flag string) string { return keywordOf(flag[len("--"):]) }))
	}
	if o.verbose {
		o.settings.Log = o.solver.cmd.ErrOrStderr()
	}
	return nil
}

// optionParser keeps the latest options, since a loop passes the same ones each time.
type optionParser struct {
	given  [][2]string
	latest *callOptions
}

// parse returns the options among the keywords of a call, and the other keywords.
func (p *optionParser) parse(cmd *cobra.Command, keywords []ndarray.Array) (options *callOptions, arrays []ndarray.Array, err error) {
	if p.latest == nil {
		p.latest = newCallOptions(cmd)
		if err := p.latest.set(nil); err != nil {
			return nil, nil, err
		}
	}
	var given [][2]string
	for _, a := range keywords {
		switch {
		case p.latest.solver.set.Lookup(flagOf(a.Name)) == nil:
			arrays = append(arrays, a)
		case len(a.Shape) > 0:
			return nil, nil, fmt.Errorf("%s: it is an option, and takes one value", a.Name)
		default:
			given = append(given, [2]string{a.Name, a.Text()})
		}
	}
	if !slices.Equal(given, p.given) {
		options := newCallOptions(cmd)
		if err := options.set(given); err != nil {
			return nil, nil, err
		}
		p.given, p.latest = given, options
	}
	return p.latest, arrays, nil
}
