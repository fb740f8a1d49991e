package export

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/costs/condition"
	"mrfopt/mrf"
)

// Solvers have absolute tolerances of up to 1e-5 and relative ones of 1e-7 or more, and take 1e20 for infinity.
const (
	// leastStake is the least that the costs at an average node may change the energy by.
	leastStake = 1e-2
	// largestCost bounds every number in the objective.
	largestCost = 1e12
	// largestOverStakes bounds them too, relative to all that the ordinary costs can change the energy by.
	largestOverStakes = 1000
	// normalStake is the stake at an average node once an objective is normalised, to within a factor of 2.
	normalStake = 64
	// Costs of penaltySize or more may be penalties, and a share of them below lostShare is lost in the tolerances.
	penaltySize, lostShare = 1e4, 1e-6
)

var (
	// ErrRange is wrapped by the refusal of costs on which other solvers' tolerances would give a wrong optimum.
	ErrRange = errors.New("other solvers would not find the right optimum")
	// ErrNotNormalised is wrapped too if Options.Normalise would help.
	ErrNotNormalised = errors.New("a normalised objective has the same optimal answers")
)

// Options controls Prepare.
type Options struct {
	// Normalise lets the objective differ from the energy. It loses its constant, is scaled, and has its dominating
	// costs shrunk, all of which keeps the optimal answers.
	Normalise bool
	// Find, if not nil, returns a good answer to a problem, or nil. Huge costs that an answer avoids can become
	// constraints, and its energy shows whether tiny costs matter.
	Find func(context.Context, *mrf.Problem) *mrf.Solution
}

// Prepare returns a formulation of a valid problem whose costs other solvers can handle, with its names.
func Prepare(ctx context.Context, p *mrf.Problem, kind formulation.Kind, options Options) (*backend.Program, formulation.Names, error) {
	if options.Find == nil {
		options.Find = func(context.Context, *mrf.Problem) *mrf.Solution { return nil }
	}
	if !options.Normalise {
		form, err := formulation.Build(ctx, p, kind)
		if err != nil {
			return nil, formulation.Names{}, err
		}
		stakes := p.Stakes()
		if checkRange(form.Program, stakes, len(p.Unary)) == nil && checkTinyCosts(ctx, p, stakes, options.Find) == nil {
			return form.Program, form.Names(), nil
		}
	}
	return prepareConditioned(ctx, p, kind, options)
}

// prepareConditioned is Prepare for a problem whose huge costs have to be rewritten, or whose objective is normalised.
func prepareConditioned(ctx context.Context, p *mrf.Problem, kind formulation.Kind, options Options) (*backend.Program, formulation.Names, error) {
	conditioned := condition.New(p)
	if conditioned.HasHugeCosts() {
		conditioned.Rewrite(ctx, options.Find)
	}
	form, err := formulation.Build(ctx, conditioned.Problem, kind)
	if err != nil {
		return nil, formulation.Names{}, err
	}
	program, stakes := form.Program, conditioned.Problem.Stakes()
	if err := checkTinyCosts(ctx, conditioned.Problem, stakes, options.Find); err != nil {
		return nil, formulation.Names{}, err
	}
	names := form.Names()
	names.Columns = append(names.Columns, addForcedEdges(program, p, conditioned.Problem)...)
	normal, normalStakes := normalised(program, stakes, len(p.Unary))
	if err := checkRange(normal, normalStakes, len(p.Unary)); err != nil || options.Normalise {
		return normal, names, err
	}
	offset, isShift := conditioned.Offset()
	program.Offset += offset
	err = checkRange(program, stakes, len(p.Unary))
	if !isShift {
		err = fmt.Errorf("%w: the best answers may pay costs that drown the others", ErrRange)
	}
	if err != nil {
		return nil, formulation.Names{}, fmt.Errorf("%w; %w", err, ErrNotNormalised)
	}
	return program, names, nil
}

// addForcedEdges adds a column z, held at 1, for each optional pair that conditioning has fixed, and returns their names.
func addForcedEdges(program *backend.Program, original, conditioned *mrf.Problem) (names []string) {
	var columns backend.Columns
	for e, pair := range original.Pairs {
		if !pair.Fixed && conditioned.Pairs[e].Fixed {
			columns.AddVariable(0, 1, 1)
			columns.Finish()
			names = append(names, formulation.EdgeName(pair.I, pair.J))
		}
	}
	program.AddColumns(&columns)
	return names
}

// normalised returns the program with no constant, and with its objective and the stakes scaled by a power of two.
// It shares the rows and the bounds with the original.
func normalised(program *backend.Program, stakes mrf.Stakes, nodes int) (*backend.Program, mrf.Stakes) {
	normal := *program
	normal.Offset, normal.Cost, normal.Hessian.Value = 0, slices.Clone(program.Cost), slices.Clone(program.Hessian.Value)
	if stakes.Total > 0 {
		factor := math.Ldexp(normalStake, -max(math.Ilogb(stakes.Total/float64(nodes)), -1000))
		floats.Scale(factor, normal.Cost)
		floats.Scale(factor, normal.Hessian.Value)
		stakes.Total *= factor
	}
	return &normal, stakes
}

// checkRange refuses the program of a problem with the given stakes if solvers' tolerances would hide what matters.
func checkRange(program *backend.Program, stakes mrf.Stakes, nodes int) error {
	largest := max(math.Abs(program.Offset), floats.Norm(program.Cost, math.Inf(1)), floats.Norm(program.Hessian.Value, math.Inf(1)))
	switch {
	case largest > largestCost:
		return fmt.Errorf("%w: the objective holds %.3g, and the limit is %g", ErrRange, largest, largestCost)
	case stakes.Total == 0:
		return nil
	case largest > largestOverStakes*stakes.Total:
		return fmt.Errorf("%w: the objective holds a number %.3g times as large as all else that is at stake", ErrRange, largest/stakes.Total)
	case stakes.Total < leastStake*float64(nodes):
		return fmt.Errorf("%w: the costs differ by only about %.3g at a node", ErrRange, stakes.Total/float64(nodes))
	}
	return nil
}

// checkTinyCosts refuses a problem whose tiny costs decide the optimum. The stakes take such costs for noise where
// most costs are huge, which is wrong if the best answers avoid the huge ones, or pay only those that cancel.
func checkTinyCosts(ctx context.Context, p *mrf.Problem, stakes mrf.Stakes, find condition.Finder) error {
	stake := stakes.Total / float64(max(len(p.Unary), 1))
	if stakes.Total < penaltySize || stakes.Smallest >= lostShare*stake {
		return nil
	}
	answer := find(ctx, p)
	if answer == nil {
		return ctx.Err()
	}
	energy, err := p.Energy(*answer)
	if err == nil && math.Abs(energy) < lostShare*stake {
		err = fmt.Errorf("%w: costs as small as %.3g decide it, beside others of about %.3g; write inf for those that forbid",
			ErrRange, stakes.Smallest, stake)
	}
	return err
}
