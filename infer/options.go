package infer

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/dustin/go-humanize/english"

	"mrfopt/backend"
	"mrfopt/infer/decompose"
)

// Option is a field of Settings that users set by name. Its row in Options is all that the command, the Python
// package's worker, Check and Signature know of it.
type Option struct {
	// Name is Python's keyword. The command's flag has hyphens for its underscores.
	Name string
	// Value says in a word what the option takes, and is empty for a switch. Default is what a zero field stands for.
	Value, Default, Help string
	// Choices, if not nil, lists the values.
	Choices []string
	// Methods, if not nil, lists those that take the option. The others refuse it.
	Methods []Method
	// field returns a pointer, whose type says how a text is read.
	field func(*Settings) any
}

// Options lists every option.
func Options() []Option { return slices.Clone(options) }

var options = []Option{{
	Name: "method", field: func(s *Settings) any { return &s.Method },
	Value: "name", Default: string(Auto), Choices: words(Methods()),
}, {
	Name: "backend", field: func(s *Settings) any { return &s.Backend },
	Value: "name", Default: string(Auto), Choices: backendNames(),
}, {
	Name: "backend_option", field: func(s *Settings) any { return &s.BackendOptions }, Methods: backendUsers(),
	Value: "NAME=VALUE", Help: "set an option of the backend's own; repeatable",
}, {
	Name: "backend_log", field: func(s *Settings) any { return &s.BackendLog }, Methods: backendUsers(),
	Help: "write the backend's own log to standard error",
}, {
	Name: "time_limit", field: func(s *Settings) any { return &s.TimeLimit },
	Value: "duration", Default: DefaultTimeLimit.String(), Help: "for each problem: 90s, 5m, plain seconds, or none",
}, {
	Name: "gap", field: func(s *Settings) any { return &s.Gap },
	Value: "fraction", Default: "0", Help: "stop at this relative gap: 0.01 or 1%",
}, {
	Name: "memory_limit", field: func(s *Settings) any { return &s.MemoryLimit },
	Value: "size", Help: "most memory, as estimated, for one problem and its solve: 500MB, 8GiB (default 80% of what the process may use)",
}, {
	Name: "marginals", field: func(s *Settings) any { return &s.Marginals }, Methods: []Method{Auto, Exact},
	Help: "add min_marginals: the least energy with each label at each node",
}, {
	Name: "edge_marginals", field: func(s *Settings) any { return &s.EdgeMarginals }, Methods: []Method{Auto, Exact},
	Help: "add edge_marginals: the least energy without and with each optional pair",
}, {
	Name: "best", field: func(s *Settings) any { return &s.Best }, Methods: []Method{Auto, Exact},
	Value: "K", Help: "find the K best labellings, and add all but the first as alternatives",
}, {
	Name: "literal", field: func(s *Settings) any { return &s.Literal }, Methods: []Method{MILP, LPW, LPM, LPWBranch},
	Help: "build the program as the paper prints it, not in compact form",
}, {
	Name: "slaves", field: func(s *Settings) any { return &s.Slaves }, Methods: []Method{DD},
	Value: "kind", Default: "trees", Choices: decompose.Names(),
}, {
	Name: "steps", field: func(s *Settings) any { return &s.Steps }, Methods: []Method{LPWBranch, CCCP},
	Value: "int", Default: fmt.Sprint(DefaultSteps), Help: "most steps, or nodes of the search",
}, {
	Name: "start", field: func(s *Settings) any { return &s.Start }, Methods: []Method{CCCP},
	Value: "point", Default: string(StartQP), Choices: words(starts),
}, {
	Name: "start_seed", field: func(s *Settings) any { return &s.Seed }, Methods: []Method{CCCP},
	Value: "int", Help: "seed of the start random (default 1)",
}, {
	Name: "trace", field: func(s *Settings) any { return &s.Trace }, Methods: []Method{CCCP},
	Help: "write the objective at each step to standard error",
}}

func words[Word ~string](values []Word) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

func backendNames() []string {
	names := []string{string(Auto)}
	for _, b := range Backends() {
		names = append(names, b.Name())
	}
	return names
}

func backendUsers() (names []Method) {
	for _, m := range methods {
		if m.needs|m.uses != 0 {
			names = append(names, m.name)
		}
	}
	return names
}

// OptionError is the refusal of an option. A program that spells Name in another way can put that before Cause.
type OptionError struct{ Name, Cause string }

func (e *OptionError) Error() string { return e.Name + " " + e.Cause }

// in returns the option's field, or the zero Value if that is not set.
func (o *Option) in(s *Settings) reflect.Value {
	field := reflect.ValueOf(o.field(s)).Elem()
	if field.IsZero() || (field.Kind() == reflect.Slice || field.Kind() == reflect.Map) && field.Len() == 0 {
		return reflect.Value{}
	}
	return field
}

func (o *Option) suits(methods ...Method) bool {
	return o.Methods == nil || slices.ContainsFunc(methods, func(m Method) bool { return slices.Contains(o.Methods, m) })
}

func (o *Option) refusal() error {
	return &OptionError{o.Name, "needs the method " + english.WordSeries(words(o.Methods), "or")}
}

// WithOptionsOf returns the settings without the options that none of the methods takes. It serves a caller that
// runs several methods from one set of settings.
func (s Settings) WithOptionsOf(methods ...Method) Settings {
	for k := range options {
		if field := options[k].in(&s); field.IsValid() && !options[k].suits(methods...) {
			field.SetZero()
		}
	}
	return s
}

// checkOptions refuses an option that would have no effect under any of the methods.
func (s Settings) checkOptions(methods ...Method) error {
	for k := range options {
		if o := &options[k]; !o.suits(methods...) && o.in(&s).IsValid() {
			return o.refusal()
		}
	}
	if s.Seed != 0 && s.Start != StartRandom {
		return &OptionError{"start_seed", fmt.Sprintf("needs the start %s, not %s", StartRandom, cmp.Or(s.Start, StartQP))}
	}
	return nil
}

// Signature lists the settings on which a result depends, each as its name and value. It is the same in every process,
// so stored work can be compared with the run that would continue it.
func (s Settings) Signature() []string {
	signature := []string{"initial answer none"}
	if s.Initial != nil {
		signature[0] = fmt.Sprintf("initial answer %016x", xxhash.Sum64String(fmt.Sprint(*s.Initial)))
	}
	for _, o := range options {
		text := cmp.Or(o.Default, "unset")
		if field := o.in(&s); field.IsValid() {
			text = textOf(field.Interface())
		}
		switch o.field(&s).(type) {
		case *io.Writer, *func(Step): // Logs change no result.
		default:
			signature = append(signature, strings.ReplaceAll(o.Name, "_", " ")+" "+text)
		}
	}
	return signature
}

func textOf(value any) string {
	switch value := value.(type) {
	case backend.Backend:
		return value.Name()
	case []decompose.Kind:
		var kinds []string
		for _, kind := range value {
			function := path.Base(runtime.FuncForPC(reflect.ValueOf(kind).Pointer()).Name())
			kinds = append(kinds, strings.ToLower(strings.TrimPrefix(function, "decompose.")))
		}
		return strings.Join(kinds, " and ")
	}
	return strings.TrimPrefix(fmt.Sprint(value), "map")
}
