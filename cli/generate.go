package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

type generateFlags struct {
	spec   generate.Spec
	count  int
	output string
}

func generateCommand() *cobra.Command {
	var f generateFlags
	families := names(generate.AllFamilies())
	cmd := &cobra.Command{
		Use:   "generate [FAMILY]",
		Short: "Write seeded random problems",
		Long: `Write seeded random problems, one a line. The families are:

  linear     one table |a - b|, with weights uniform in (-eta, eta)
  quadratic  one table (a - b)^2, with the same weights
  potts      one table, 1 where the labels are equal, with the same weights
  random     a table of uniform costs for each pair
  ties       small whole costs, so that many answers are equally good
  crowd      nodes on a plane, whose near pairs are rewarded for agreeing
  tracks     detections of moving objects and clutter, to classify and link
  cells      rival detections of cells that divide, to choose and link`,
		Example: `  mrfopt generate potts --nodes 20 --count 100 -o potts.jsonl
  mrfopt generate crowd --nodes 100000 --pairs 400000 -o crowd.json.gz
  mrfopt generate cells --nodes 5000 --frames 25 | mrfopt solve`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: families,
		RunE:      f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar((*string)(&f.spec.Family), "family", string(generate.Potts), "the family, if it is not given as an argument")
	flags.IntVarP(&f.spec.Nodes, "nodes", "n", 20, "number of nodes")
	flags.IntVarP(&f.spec.Labels, "labels", "c", 5, "number of labels at each node")
	flags.IntVarP(&f.spec.MaxDegree, "max-degree", "d", 2, "most edges at a node")
	flags.IntVar(&f.spec.Pairs, "pairs", 0, "number of candidate pairs (default all; for crowd, those within distance 2.5)")
	flags.IntVar(&f.spec.Frames, "frames", 0, "for tracks and cells, the number of frames (default the root of half the nodes, up to 100)")
	flags.Float64Var(&f.spec.Eta, "eta", 1, "strength of the pair costs")
	flags.Uint64Var(&f.spec.Seed, "seed", 1, "seed of the first problem; the others count up from it")
	flags.IntVar(&f.count, "count", 1, "number of problems")
	flags.StringVarP(&f.output, "output", "o", "", "write to this `file`, as JSON lines or .npz; .gz compresses")
	completeWith(cmd, "family", families)
	cmd.AddCommand(peopleCommand())
	return cmd
}

func (f *generateFlags) run(cmd *cobra.Command, args []string) error {
	spec := f.spec
	switch {
	case len(args) > 0 && cmd.Flags().Changed("family"):
		return usage(errors.New("give the family once, as an argument or with --family"))
	case f.count < 1:
		return usage(errors.New("--count must be at least 1"))
	case spec.Eta == 0:
		return usage(errors.New("--eta must be above 0"))
	case len(args) > 0:
		spec.Family = generate.Family(args[0])
	}
	spec.Family = generate.Family(strings.ToLower(string(spec.Family)))
	if spec.Family.HasPorts() && cmd.Flags().Changed("max-degree") {
		return usage(fmt.Errorf("--max-degree does not apply to %s, whose degrees its ports set", spec.Family))
	}
	if spec.Family == generate.Cells && cmd.Flags().Changed("labels") && spec.Labels != 3 {
		return usage(errors.New("cells has 3 labels: clutter, cell and dividing"))
	}
	if err := spec.Check(); err != nil {
		return usage(err)
	}
	writer, known := problemWriters[files.Ext(f.output)]
	if !known {
		writer = problemWriters[".jsonl"]
	}
	if writer.lone && f.count > 1 {
		return usage(fmt.Errorf("%s can hold one problem; for --count, write a .jsonl file", f.output))
	}
	if err := checkNPZName(f.output); err != nil {
		return err
	}
	return writeOutput(cmd, f.output, func(w io.Writer) error {
		for range f.count {
			p, err := files.Await(cmd.Context(), func() (*mrf.Problem, error) { return generate.Problem(spec) })
			if err != nil {
				return err
			}
			if err := writer.write(w, p); err != nil {
				return err
			}
			spec.Seed++
		}
		return nil
	})
}
