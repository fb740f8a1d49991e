package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/bench"
	"mrfopt/infer"
	"mrfopt/mrf"
)

// runner starts this program again for each run, with the solver flags that were given.
func (f *benchFlags) runner() (bench.Runner, error) {
	self, err := os.Executable()
	args := []string{"bench", "--worker", fmt.Sprint("--repeats=", f.repeats), fmt.Sprint("--jobs=", f.cores)}
	const startUp = time.Minute // reading the largest problem
	patience := infer.NoTimeLimit
	total := 2 * float64(f.repeats) * float64(f.solver.values.TimeLimit)
	if total < float64(patience/2) {
		patience = startUp + time.Duration(total)
	}
	return bench.Isolated(func(ctx context.Context, solver bench.Solver) *exec.Cmd {
		chosen := []string{"--method=" + string(solver.Method), "--backend=" + solver.Backend}
		return exec.CommandContext(ctx, self, slices.Concat(args, f.solver.givenFor(solver.Method), chosen)...)
	}, patience), err
}

// serve is the process of one run.
func (f *benchFlags) serve(cmd *cobra.Command, method infer.Method) error {
	common, err := f.commonSettings([]infer.Method{method})
	if err != nil {
		return err
	}
	v, err := parseVariant(f.backends[0])
	if err != nil {
		return err
	}
	common.Workers = f.cores
	return bench.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), func(p *mrf.Problem) bench.Measurement {
		return bench.Measure(cmd.Context(), p, settingsOf(common, method, v), f.repeats)
	})
}
