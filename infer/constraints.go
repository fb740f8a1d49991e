package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/backend"
	"mrfopt/internal/analysis/conflict"
	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/analysis/pricing"
	"mrfopt/internal/unknown/assignment"
	"mrfopt/mrf"
)

// ErrConstraints is wrapped by the refusal of a method that cannot honour a problem's constraints.
var ErrConstraints = errors.New("cannot honour constraints")

const (
	// A priced solve gets roundShare of the time that is left, for as long as the multipliers move.
	roundShare = 1.0 / 8
	// Pricing ends once patience rounds have closed less than leastProgress of the distance between the master and the bound.
	patience, leastProgress = 10, 0.1
	// From marginNodes nodes on, the MIP gets only the decisions that margins do not rule out.
	marginNodes = 200
)

// constrained is Auto or Exact on a problem with constraints. It solves without them, then prices those that are
// broken, and leaves any gap to the backend's MIP solver. The job's incumbent and floor hold what it has reached.
type constrained struct {
	*job
	master *pricing.Master
	// tightest is the priced solve of the greatest bound that had no huge costs, and constant what its energies must be raised by.
	tightest *job
	constant float64
}

func solveConstrained(ctx context.Context, j *job) (outcome, error) {
	s := &constrained{job: j}
	j.Method = Exact
	s.assign(ctx)
	err := s.price(ctx)
	found := outcome{bound: j.floor}
	if err == nil && !s.done(ctx) {
		found, err = s.branch(ctx)
	}
	if errors.Is(err, ErrTooLarge) && j.incumbent.start() != nil {
		found.stop, err = mrf.MemoryLimit, nil
	}
	if errors.Is(err, backend.ErrUnavailable) {
		err = fmt.Errorf("the constraints need a backend that solves LP and MIP: %w", cmp.Or(errors.Unwrap(err), err))
	}
	found.bound = max(found.bound, j.floor)
	return found, unlessStopped(ctx, err)
}

func (s *constrained) done(ctx context.Context) bool {
	return ctx.Err() != nil || math.IsInf(s.floor, 1) || s.closes(s.incumbent.energy)
}

// closes reports whether the bound is within the gap of an energy.
func (s *constrained) closes(energy float64) bool {
	return s.conditioned.Gap(energy, s.floor) <= max(s.Gap, mrf.Tolerance/2)
}

func (s *constrained) offer(answer mrf.Solution) {
	s.incumbent.offer(s.problem, answer)
	s.report(s.incumbent.energy, min(s.floor, s.incumbent.energy))
}

// assign tries the problem as an assignment, if all its rows are exclusions between links, on which that can branch.
func (s *constrained) assign(ctx context.Context) {
	other := func(c mrf.Constraint) bool { return !assignment.IsExclusion(c) }
	if slices.ContainsFunc(s.problem.Constraints, other) || s.fits(assignment.Bytes(s.problem)) != nil {
		return
	}
	defer s.log.Start("assignment").Stop(int64(len(s.problem.Pairs)))
	turn, cancel := withShareOfTime(ctx, roundShare)
	defer cancel()
	if assigned := assignment.Solve(turn, s.problem, assignment.Thorough); assigned != nil {
		s.floor = assigned.Bound
		s.offer(assigned.Solution)
	}
}

// relax solves a problem without constraints whose energies, with the constant, bound those of the job's.
func (s *constrained) relax(ctx context.Context, p *mrf.Problem, constant, share float64, start mrf.Solution) (*job, mrf.Result, error) {
	defer s.log.Start("priced solves").Stop(1)
	turn, cancel := withShareOfTime(ctx, share)
	defer cancel()
	inner := s.helper(p)
	inner.Gap, inner.initial.energy = s.Gap/2, math.Inf(1)
	inner.Backend, inner.BackendOptions, inner.BackendLog = s.Backend, s.BackendOptions, s.BackendLog
	inner.initial.offer(p, start)
	found, err := inner.runMethod(turn)
	s.used = cmp.Or(s.used, inner.used)
	bound := found.LowerBound + constant
	if found.Labels != nil && (s.tightest == nil || bound > s.tightest.bound+s.constant) && inner.problem == p {
		s.tightest, s.constant = inner, constant
	}
	s.floor = max(s.floor, bound)
	s.offer(inner.answer)
	return inner, found, err
}

// price alternates between the priced problem and the master, until the multipliers settle.
func (s *constrained) price(ctx context.Context) error {
	priced, constant, share := new(*s.problem), 0.0, roundShare
	priced.Constraints = nil
	var start mrf.Solution
	var plan pricing.Plan
	reference, distance, idle := 0.0, math.Inf(1), 0
	for idle < patience && !s.done(ctx) {
		inner, found, err := s.relax(ctx, priced, constant, share, start)
		if err != nil || s.done(ctx) {
			return err
		}
		moved := found.Labels != nil && (s.master == nil || s.master.Add(inner.answer) || plan.Raised)
		if found.Stop == mrf.TimeLimit { // The MIP would be no easier.
			start = inner.answer
			if !moved || s.incumbent.start() != nil && !slices.ContainsFunc(plan.Multipliers, func(x float64) bool { return x != 0 }) {
				share, moved = min(4*share, 1), true
			}
		}
		if !moved {
			break
		}
		if found.Labels == nil {
			continue
		}
		if s.master == nil {
			s.master, reference = pricing.NewMaster(s.problem, inner.answer, cmp.Or(s.conditioned.Stakes.Total, 1)), found.Energy
		}
		plan, err = s.solveMaster(ctx, backend.LP)
		if err == nil && !plan.Short && s.incumbent.start() == nil && found.Stop == mrf.TimeLimit {
			_, err = s.solveMaster(ctx, backend.MIP)
		}
		if err != nil || s.done(ctx) {
			return err
		}
		if plan.Multipliers == nil || !plan.Short && s.closes(reference+plan.Rise) {
			break
		}
		idle++
		if left := reference + plan.Rise - s.floor; plan.Raised || found.Stop == mrf.TimeLimit || left < (1-leastProgress)*distance {
			distance, idle = left, 0
		}
		priced, constant = s.master.Priced(plan.Multipliers)
	}
	if s.master == nil || s.done(ctx) {
		return nil
	}
	_, err := s.solveMaster(ctx, backend.MIP)
	return err
}

func (s *constrained) solveMaster(ctx context.Context, class backend.Class) (pricing.Plan, error) {
	defer s.log.Start("master").Stop(1)
	solver, err := s.backend(class)
	if err != nil {
		return pricing.Plan{}, err
	}
	turn, cancel := withShareOfTime(ctx, roundShare)
	defer cancel()
	plan, err := s.master.Solve(turn, solver, class == backend.MIP)
	s.offer(plan.Answer)
	return plan, unlessStopped(turn, err)
}

// branch hands the backend the problem, less what cannot improve on the incumbent.
func (s *constrained) branch(ctx context.Context) (outcome, error) {
	if s.incumbent.start() == nil && conflict.LiesNearRows(s.problem, s.provesInfeasible(ctx)) {
		return outcome{bound: math.Inf(1)}, nil
	}
	s.show(s.incumbent.solution)
	inner, splice := *s.job, func(answer mrf.Solution) mrf.Solution { return answer }
	if len(s.problem.Unary) >= marginNodes && s.incumbent.start() != nil && s.tightest != nil {
		q, open, err := s.promising(ctx)
		if err != nil {
			return outcome{bound: s.floor}, err
		}
		open[0] = true // It will carry what the rest of the incumbent costs.
		x := newNeighbourhood(q, s.incumbent.solution, open, withNeighbours(q, open))
		start := x.restrict(s.incumbent.solution)
		if energy, err := x.Energy(start); err == nil && !math.IsInf(energy, 1) { // The rows' new ranges are rounded.
			floats.AddConst(s.incumbent.energy-energy, x.Unary[0])
			inner.problem, inner.incumbent.solution, splice = &x.Problem, start, x.splice
		}
	}
	defer s.log.Start("MIP").Stop(int64(len(inner.problem.Unary)))
	found, err := solveMILP(ctx, &inner)
	s.used = cmp.Or(inner.used, s.used)
	if err != nil {
		return outcome{bound: s.floor}, err
	}
	found.solution = splice(found.solution)
	return found, nil
}

// promising returns the problem without the decisions whose margins in the priced problem exceed the gap, and marks the
// nodes that still have a choice.
func (s *constrained) promising(ctx context.Context) (_ *mrf.Problem, open []bool, _ error) {
	defer s.log.Start("margins").Stop(1)
	priced, q := s.tightest, *s.problem
	var pairs []int
	for e, pair := range q.Pairs {
		if !pair.Fixed && !pair.Required {
			pairs = append(pairs, e)
		}
	}
	turn, cancel := withShareOfTime(ctx, roundShare)
	defer cancel()
	goal := priced.marginGoal()
	room := s.incumbent.energy - (priced.best.energy + s.constant) + mrf.Tolerance*s.conditioned.Size(s.incumbent.energy)
	goal.Tolerance = max(goal.Tolerance, room)
	table, err := priced.margins(turn, pairs, goal)
	if table == nil {
		table = margin.NewTable(margin.FirstEntries(q.Unary), len(pairs))
	}
	q.Unary, q.Pairs, open = slices.Clone(q.Unary), slices.Clone(q.Pairs), make([]bool, len(q.Unary))
	for i, label := range s.incumbent.solution.Labels {
		q.Unary[i] = slices.Clone(q.Unary[i])
		for a := range q.Unary[i] {
			switch {
			case a == label:
			case table.Lower[int(table.First[i])+a] > room:
				q.Unary[i][a] = math.Inf(1)
			default:
				open[i] = true
			}
		}
	}
	chosen, kept := q.Chosen(priced.answer), q.Chosen(s.incumbent.solution)
	for k, e := range pairs {
		switch pair := &q.Pairs[e]; {
		case table.Lower[table.Labels()+k] <= room || chosen[e] != kept[e]:
			open[pair.I], open[pair.J] = true, true
		case chosen[e]:
			pair.Required = true
		default:
			pair.Cost = pair.Cost.Table.Times(math.Inf(1))
		}
	}
	return &q, open, err
}
