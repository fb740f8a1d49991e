package infer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/engine/tune"
)

// method is a row of the table of methods.
type method struct {
	name Method
	// needs is what a backend must solve for the method to run at all; uses, what it must solve if one is named.
	needs, uses backend.Class
	// floored says that a run that is cut short reports at least Stakes.Floor. That would misstate a method that gives no
	// bound, or whose bound is the value of a relaxation that can lie below the floor.
	floored bool
	// constrained says that it honours Problem.Constraints.
	constrained bool
	run         func(context.Context, *job) (outcome, error)
}

var methods = []method{
	{name: Auto, uses: backend.LP, floored: true, constrained: true, run: solveAuto},
	{name: Exact, uses: backend.LP, floored: true, constrained: true, run: solveExact},
	{name: Dual, floored: true, run: solveDual},
	{name: MILP, needs: backend.MIP, floored: true, constrained: true, run: solveMILP},
	{name: LPW, needs: backend.LP, constrained: true, run: solveLPW},
	{name: LPM, needs: backend.LP, floored: true, constrained: true, run: solveLPM},
	{name: LPStar, needs: backend.LP, floored: true, constrained: true, run: solveLPStar},
	{name: BP, run: onFixedGraph(Auto, solveBP)},
	{name: TRWS, floored: true, run: onFixedGraph(Dual, solveTRWS)},
	{name: Expansion, run: onFixedGraph(Dual, solveExpansion)},
	{name: DD, floored: true, run: onFixedGraph(Dual, solveDD)},
	{name: LPLocal, needs: backend.LP, floored: true, constrained: true, run: onFixedGraph(LPStar, solveLPLocal)},
	{name: LPWBranch, needs: backend.LP, constrained: true, run: solveLPWBranch},
	{name: QP, needs: backend.QP, run: solveQP},
	{name: CCCP, needs: backend.QP, run: solveCCCP},
	{name: Alternate, uses: backend.LP, run: solveAlternate},
}

// Methods lists every method.
func Methods() []Method {
	names := make([]Method, len(methods))
	for k, m := range methods {
		names[k] = m.name
	}
	return names
}

func find(name Method) (method, error) {
	for _, m := range methods {
		if m.name == name {
			return m, nil
		}
	}
	return method{}, fmt.Errorf("unknown method %q; the methods are %v", name, Methods())
}

// Check reports why the settings cannot work on any problem, if so. It loads the backend that the method needs.
func (s Settings) Check() error {
	s = s.withDefaults()
	m, err := find(s.Method)
	switch {
	case err != nil:
	case s.TimeLimit < 0:
		err = fmt.Errorf("the time limit %v is negative", s.TimeLimit)
	case !(s.Gap >= 0):
		err = fmt.Errorf("the gap is %g; it must be 0 or more", s.Gap)
	case s.Workers < 0 || s.MemoryLimit < 0:
		err = fmt.Errorf("%d workers and %d bytes of memory: neither may be negative", s.Workers, s.MemoryLimit)
	case s.Best < 0:
		err = fmt.Errorf("the number of best labellings, %d, is negative", s.Best)
	case s.Steps < 0:
		err = fmt.Errorf("the limit of %d steps is negative", s.Steps)
	case s.Start != "" && !slices.Contains(starts, s.Start):
		err = fmt.Errorf("unknown start %q; the starts are %v", s.Start, starts)
	default:
		err = cmp.Or(s.checkOptions(s.Method), tune.Check())
	}
	if err == nil && (m.needs != 0 || s.Backend != nil || s.tunesBackend()) {
		_, err = s.choose(m.needs | m.uses)
	}
	return err
}
