package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mrfopt/backend"
	"mrfopt/bench"
	"mrfopt/infer"
)

// variant is a backend with options of its own, written as highs:solver=ipm:threads=2.
type variant struct {
	backend backend.Backend // nil for auto
	options optionMap
}

func parseVariant(text string) (v variant, err error) {
	name, options, tuned := strings.Cut(strings.TrimSpace(text), ":")
	v.backend, err = backendNamed(name)
	if err == nil && tuned && v.options.Set(options) != nil {
		err = fmt.Errorf("bad backend %q: write its options as in highs:solver=ipm:presolve=on", text)
	}
	return v, err
}

func (v variant) String() string {
	name := bench.AutoBackend
	if v.backend != nil {
		name = v.backend.Name()
	}
	if len(v.options) > 0 {
		name += ":" + v.options.String()
	}
	return name
}

// solvers returns each method on each backend, or once if it takes none. One that cannot work stays in, and shows as
// refused, but a wrong option is an error.
func (f *benchFlags) solvers(methods []infer.Method) (solvers []bench.Solver, err error) {
	common, err := f.commonSettings(methods)
	if err != nil {
		return nil, err
	}
	for _, method := range methods {
		for _, text := range f.backends {
			v, err := parseVariant(text)
			if err != nil {
				return nil, err
			}
			if ignoredBy("backend-option", method) {
				v = variant{}
			}
			if err := settingsOf(common, method, v).Check(); errors.Is(err, backend.ErrOption) {
				return nil, fmt.Errorf("%s on %v: %w", method, v, err)
			}
			solver := bench.Solver{Method: method, Backend: v.String()}
			if !slices.Contains(solvers, solver) {
				solvers = append(solvers, solver)
			}
		}
	}
	if len(solvers) == 0 {
		return nil, errors.New("name at least one method and one backend")
	}
	return solvers, nil
}

// commonSettings returns what the solver flags ask of all the methods.
func (f *benchFlags) commonSettings(methods []infer.Method) (infer.Settings, error) {
	for _, method := range methods {
		if !slices.Contains(infer.Methods(), method) {
			return infer.Settings{}, fmt.Errorf("unknown method %q; the methods are %v", method, infer.Methods())
		}
	}
	flags := *f.solver
	flags.values.Method = infer.Dual // It takes no options, so each is checked against the methods alone.
	return flags.settings(methods...)
}

// settingsOf returns the settings of one solver. The variant's options override those of --backend-option.
func settingsOf(common infer.Settings, method infer.Method, v variant) infer.Settings {
	options := optionMap{}
	maps.Copy(options, common.BackendOptions)
	maps.Copy(options, v.options)
	common.Method, common.Backend, common.BackendOptions = method, v.backend, options
	return common.WithOptionsOf(method)
}
