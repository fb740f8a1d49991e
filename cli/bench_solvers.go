package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/backend"
	"mrfopt/bench"
	"mrfopt/infer"
	"mrfopt/mrf"
)

// settingsOf returns the settings of a method on a variant: a backend with options of its own, written as
// highs:solver=ipm:threads=2. They override those of --backend-option.
func (f *benchFlags) settingsOf(method infer.Method, variant string) (infer.Settings, error) {
	name, options, _ := strings.Cut(variant, ":")
	settings, err := f.solver.parse([][2]string{{"method", string(method)}, {"backend", name}, {"backend_option", options}}, infer.Methods()...)
	if err != nil && options != "" {
		err = fmt.Errorf("bad backend %q; write one as in highs:solver=ipm:presolve=on: %w", variant, err)
	}
	settings.Workers = f.cores
	return settings.WithOptionsOf(method), err
}

// solvers returns each method on each backend, or once if it takes none. One that cannot work stays in, and shows as
// refused, but a wrong option is an error.
func (f *benchFlags) solvers(methods []infer.Method) (solvers []bench.Solver, err error) {
	if len(methods) == 0 || len(f.backends) == 0 {
		return nil, errors.New("name at least one method and one backend")
	}
	if _, err := f.solver.parse([][2]string{{"method", string(methods[0])}}, methods...); err != nil {
		return nil, err
	}
	for _, method := range methods {
		for _, variant := range f.backends {
			settings, err := f.settingsOf(method, variant)
			if err != nil {
				return nil, err
			}
			solver := bench.Solver{Method: method, Backend: bench.AutoBackend}
			if slices.Contains(option("backend_option").Methods, method) {
				solver.Backend = variantName(settings, variant)
			}
			if err := settings.Check(); errors.Is(err, backend.ErrOption) {
				return nil, fmt.Errorf("%s on %s: %w", method, solver.Backend, err)
			}
			if !slices.Contains(solvers, solver) {
				solvers = append(solvers, solver)
			}
		}
	}
	return solvers, nil
}

// variantName spells a variant with its backend's own name, and its options in order.
func variantName(settings infer.Settings, variant string) string {
	words := []string{bench.AutoBackend}
	if settings.Backend != nil {
		words[0] = settings.Backend.Name()
	}
	for _, name := range slices.Sorted(maps.Keys(settings.BackendOptions)) {
		if strings.Contains(variant, name) { // The rest are those of --backend-option.
			words = append(words, name+"="+settings.BackendOptions[name])
		}
	}
	return strings.Join(words, ":")
}

// runner starts this program again for each run, with the solver flags that were given.
func (f *benchFlags) runner() (bench.Runner, error) {
	self, err := os.Executable()
	args := []string{"bench", "--worker", fmt.Sprint("--repeats=", f.repeats), fmt.Sprint("--jobs=", f.cores)}
	for _, option := range f.solver.given {
		args = append(args, "--"+flagOf(option[0])+"="+option[1])
	}
	const startUp = time.Minute // reading the largest problem
	patience := infer.NoTimeLimit
	settings, _ := f.solver.parse(nil, infer.Methods()...) // solvers has checked them.
	total := 2 * float64(f.repeats) * float64(cmp.Or(settings.TimeLimit, infer.DefaultTimeLimit))
	if total < float64(patience/2) {
		patience = startUp + time.Duration(total)
	}
	return bench.Isolated(func(ctx context.Context, solver bench.Solver) *exec.Cmd {
		return exec.CommandContext(ctx, self, append(slices.Clip(args), "--method="+string(solver.Method), "--backend="+solver.Backend)...)
	}, patience), err
}

// serve is the process of one run.
func (f *benchFlags) serve(cmd *cobra.Command, method infer.Method) error {
	settings, err := f.settingsOf(method, f.backends[0])
	if err != nil {
		return err
	}
	return bench.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), func(p *mrf.Problem) bench.Measurement {
		return bench.Measure(cmd.Context(), p, settings, f.repeats)
	})
}
