package infer

import (
	"context"
	"math"
	"slices"
	"time"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/analysis/pricing"
	"mrfopt/internal/costs/condition"
	"mrfopt/internal/costs/scale"
	"mrfopt/mrf"
)

const (
	// The search that checks the backend gets checkTime, and checkTimePerNonzero for each entry of the program.
	// A MIP solver needs at least 20 times as long for each entry.
	checkTime           = 50 * time.Millisecond
	checkTimePerNonzero = 500 * time.Nanosecond
)

// incumbent is a solution with its energy, which is +Inf if the solution is missing or invalid.
type incumbent struct {
	solution mrf.Solution
	energy   float64
}

func (j *job) score(solution mrf.Solution) incumbent {
	energy, err := j.problem.Energy(solution)
	if err != nil {
		energy = math.Inf(1)
	}
	return incumbent{solution, energy}
}

// solveMILP hands the whole problem to the backend's MIP solver. No duals certify a MIP's bound, so a short search of
// our own checks it. The answer is the backend's, unless it has none or the search shows its claim to be false.
func solveMILP(ctx context.Context, j *job) (outcome, error) {
	kind := formulation.MILP
	if j.Literal {
		kind = formulation.MILPLiteral
	}
	form, err := j.build(ctx, kind)
	if err != nil {
		return outcome{}, err
	}
	check := j.quickSearch(ctx, len(form.Program.Rows.Index))
	if j.shown == nil {
		j.show(check.solution)
	}
	found := outcome{bound: math.Inf(-1), program: sizeOf(form.Program)}
	answer := incumbent{energy: math.Inf(1)}
	var cuts []mrf.Constraint
	for gaps := []float64{max(j.Gap-mrf.Tolerance, 0), 0, 0}; len(gaps) > 0; { // The rest of the gap covers the backend's tolerances.
		gap, known := gaps[0], min(answer.energy, check.energy)
		solution, err := j.solveMIP(ctx, form.Program, gap, known)
		if err != nil {
			return outcome{}, err
		}
		found.bound, found.stop = max(found.bound, solution.Bound), stopOf(solution)
		point := form.Round(solution.X)
		answer.offer(j.problem, form.Decode(ctx, solution.X))
		if len(j.problem.Constraints) > 0 {
			answer.offer(j.problem, point)
		}
		// An "optimum" can leave a gap: the backend's relative gap is not Problem.Gap, and a better answer may allow
		// huge costs to be lowered further. Either way, solving again helps.
		reached := j.conditioned.Gap(answer.energy, found.bound) <= max(j.Gap, mrf.Tolerance)
		if reached || solution.Stop != backend.Optimal {
			break
		}
		if covers := pricing.Covers(j.problem, point); covers != nil { // The backend meets rows only to its tolerance.
			cuts = append(cuts, covers...)
			tighter, err := j.build(ctx, kind, cuts...)
			if err != nil { // Time or memory has run out.
				break
			}
			form = tighter
			continue
		}
		if gap == 0 && answer.energy >= known {
			break
		}
		gaps = gaps[1:]
	}

	claimed := found.bound
	found.bound = j.unrefuted(claimed, min(answer.energy, check.energy))
	proved := j.conditioned.Gap(answer.energy, claimed) <= mrf.Tolerance
	if check.energy < answer.energy && (proved || found.bound < claimed || math.IsInf(answer.energy, 1)) {
		answer = check
	}
	found.solution = answer.solution
	return found, nil
}

// solveMIP solves the program of a problem that has an answer of the known energy, which may be +Inf.
func (j *job) solveMIP(ctx context.Context, p *backend.Program, gap, known float64) (backend.Solution, error) {
	solver, err := j.backend(backend.MIP)
	if err != nil {
		return backend.Solution{}, err
	}
	limits := backend.Limits{Gap: gap, Memory: j.MemoryLimit}
	if j.watched() {
		limits.Progress = func(objective, bound float64) { j.report(objective, j.unrefuted(bound, known)) }
	}
	return backend.Solve(ctx, solver, withLoweredCosts(p, known), limits)
}

// quickSearch returns the best answer that the default method finds in a short time, with no backend.
func (j *job) quickSearch(ctx context.Context, nonzeros int) incumbent {
	if len(j.problem.Constraints) > 0 { // They would need a backend.
		return j.incumbent
	}
	budget := checkTime + time.Duration(nonzeros)*checkTimePerNonzero
	ctx, cancel := context.WithTimeout(ctx, min(budget, j.sideTime()))
	defer cancel()
	settings := Settings{Candidates: []backend.Backend{}, Workers: j.Workers, MemoryLimit: j.MemoryLimit}
	inner := &job{Settings: settings.withDefaults(), problem: j.problem, conditioned: j.conditioned, incumbent: j.incumbent, floor: j.floor, began: j.began}
	found, _ := solveAuto(ctx, inner)
	return j.score(found.solution) // A search that failed has no solution, and refutes nothing.
}

// unrefuted returns the backend's bound, or −Inf if a solution of the given energy shows it to be false.
func (j *job) unrefuted(bound, energy float64) float64 {
	if bound > energy && j.conditioned.Gap(bound, energy) > condition.Rounding {
		return math.Inf(-1)
	}
	return min(bound, energy)
}

// withLoweredCosts returns the program with its huge costs lowered, so that they do not drown the others in the
// backend's tolerances. That keeps bounds valid. If a solution of finite energy is known it keeps the optimum too:
// columns are 0 or 1, so a point that pays a lowered cost still costs more than that solution.
func withLoweredCosts(p *backend.Program, energy float64) *backend.Program {
	unit := scale.Of(p.Cost)
	ceiling := unit.Up(unit.Down(math.Inf(1)))
	if !math.IsInf(energy, 1) {
		least := p.Offset
		for column, cost := range p.Cost {
			least += min(cost*min(p.Upper[column], 1), 0)
		}
		ceiling = 2*math.Abs(energy-least) + condition.Rounding*math.Abs(energy) + float64(unit)
	}
	lowered := *p
	lowered.Cost = slices.Clone(p.Cost)
	for column, cost := range p.Cost {
		lowered.Cost[column] = min(cost, ceiling)
	}
	return &lowered
}
