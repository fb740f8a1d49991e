package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/export"
	"mrfopt/formulation"
	"mrfopt/infer"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

type exportFlags struct {
	choice               choice
	kind, format, output string
	literal, normalise   bool
	solver               *solverFlags
}

func exportCommand() *cobra.Command {
	var f exportFlags
	kinds, fileFormats := names(formulation.Kinds()), names(export.Formats())
	cmd := &cobra.Command{
		Use:   "export [FILE|-]",
		Short: "Write a problem as an MPS or LP file for another solver",
		Long: `Write one formulation of one problem as free MPS or in CPLEX's LP format. The
optimum of milp is the problem's least energy, and that of the others a lower
bound. Costs on which other solvers would miss the optimum are refused.
Column mu_I_A is 1 if node I has label A, and z_I_J if I and J are joined.`,
		Example: `  mrfopt generate potts | mrfopt export -o potts.mps
  mrfopt export examples/frames.jsonl --id two-talkers --method qp --format lp`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.kind, "method", "m", string(formulation.MILP), "the formulation: "+strings.Join(kinds, ", "))
	flags.BoolVar(&f.literal, "literal", false, "write milp, lp-w or lp-m as the paper prints it")
	flags.BoolVar(&f.normalise, "normalise", false, "rescale the objective: the same best answers, but not their energy")
	flags.StringVar(&f.format, "format", "", "mps or lp (default the output's extension, or else mps)")
	f.choice.addFlags(cmd)
	f.solver = addOptionFlags(cmd, func(name string) bool { return name == "memory_limit" })
	flags.Lookup("memory-limit").Usage = "refuse a program that would take more to build"
	flags.StringVarP(&f.output, "output", "o", "", "write to this `file`; .gz compresses")
	addEvidenceFlag(cmd)
	completeWith(cmd, "method", kinds)
	completeWith(cmd, "format", fileFormats)
	return cmd
}

func (f *exportFlags) choices() (formulation.Kind, export.Format, error) {
	kind, err := formulation.KindOf(f.kind, f.literal)
	if errors.Is(err, formulation.ErrNotLiteral) {
		err = fmt.Errorf("--%w", err)
	}
	format := export.Format(strings.ToLower(f.format))
	if format == "" {
		format = export.MPS
		if files.Ext(f.output) == ".lp" {
			format = export.LP
		}
	}
	if !slices.Contains(export.Formats(), format) {
		err = fmt.Errorf("unknown format %q; the formats are %v", f.format, export.Formats())
	}
	return kind, format, err
}

func (f *exportFlags) run(cmd *cobra.Command, args []string) error {
	kind, format, err := f.choices()
	settings, badLimit := f.solver.parse(nil)
	if err := cmp.Or(err, badLimit); err != nil {
		return usage(err)
	}
	in, err := findInputs(cmd, args, f.output)
	if err != nil {
		return err
	}
	p, err := f.choice.find(cmd, in)
	if err != nil {
		return err
	}
	if err := formulation.CheckBuild(p, kind, cmp.Or(settings.MemoryLimit, infer.DefaultMemoryLimit)); err != nil {
		return err
	}
	program, columns, err := export.Prepare(cmd.Context(), p, kind, export.Options{Normalise: f.normalise, Find: f.goodAnswer})
	if errors.Is(err, export.ErrNotNormalised) {
		return fmt.Errorf("%w: use --normalise", err)
	}
	if err != nil {
		return err
	}
	return writeOutput(cmd, f.output, func(w io.Writer) error { return export.Write(w, program, columns, format) })
}

// goodAnswer returns an answer whose energy has about the size of the optimum, or else the best found soon, or nil.
func (f *exportFlags) goodAnswer(ctx context.Context, p *mrf.Problem) *mrf.Solution {
	const gap, patience = 0.5, 10 * time.Second
	result, err := infer.Solve(ctx, p, infer.Settings{Gap: gap, TimeLimit: patience, MemoryLimit: memoryLimit(f.solver.cmd)})
	if err != nil || result.Labels == nil {
		return nil
	}
	solution, err := p.SolutionOf(result)
	if err != nil {
		return nil
	}
	return &solution
}
