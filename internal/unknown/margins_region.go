package unknown

import (
	"context"
	"errors"
	"math"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/unknown/star"
)

// marginRegion is a region on which decisions are imposed.
type marginRegion struct {
	*margins
	splicer *star.Splicer
	part    *star.Part
	// value is the reference's energy in the part, and cost what Splice finds for it.
	value, cost float64
	// dual serves all queries on the part, and saved is its first state. It is nil until a search needs it.
	dual     *star.Dual
	saved    *star.Snapshot
	inactive *star.Shortlist
}

// Open implements margin.Model.
func (m *margins) Open(_ context.Context, worker int, nodes []int32) margin.Region {
	if m.splicers[worker] == nil {
		m.splicers[worker] = m.reference.NewSplicer()
	}
	r := &marginRegion{margins: m, splicer: m.splicers[worker]}
	r.part = r.splicer.Extract(nodes, nil)
	reference, value := r.splicer.Own(r.part)
	r.value = value
	if m.reference.Priced() {
		r.cost, _ = r.splicer.Splice(r.part, reference, nil)
	}
	return r
}

// hasBorder reports whether the region may have multipliers from outside.
func (r *marginRegion) hasBorder() bool {
	return r.reference.Priced() && r.part.Nodes() < r.compiled.Nodes()
}

// imposition is a region under a query's decision. Its model is the part, less the labels that are banned.
type imposition struct {
	*subproblem
	region *marginRegion
	query  *margin.Query
	// Under a decision on a pair, the part is not the region's own.
	decision *star.PairDecision
	part     *star.Part
	// found describes the answer of energy described.
	found     margin.Outcome
	described float64
}

// Solve implements margin.Region.
func (r *marginRegion) Solve(ctx context.Context, query *margin.Query) (margin.Outcome, error) {
	s := imposition{region: r, query: query, part: r.part, found: margin.Outcome{Upper: inf}, described: inf}
	if query.Other != margin.None {
		s.decision = &r.decisions[query.Other]
		s.part = r.splicer.Extract(r.part.NodeOf, s.decision)
	}
	model := s.part.Without(query.Banned)
	if model.Offset == inf {
		return margin.Outcome{Lower: inf, Upper: inf, Finished: true}, nil
	}
	s.subproblem = newSubproblem(model, r.shared, model.Match(ctx, query.Start, nil), -inf)
	s.gap.setGoal(func(float64) float64 { return query.Tolerance })
	s.gap.ceiling = min(s.gap.ceiling, query.Cutoff+r.value-model.Offset)
	s.memory, s.needsProof, s.gap.stepKnown = r.MemoryLimit/int64(len(r.splicers)), r.Prove, r.hasBorder()
	err := s.solve(ctx)
	finished := !s.promising()
	s.found.Lower, s.found.Finished = s.rise(s.gap.lower), finished
	return s.found, err
}

// rise returns how far an energy of the model lies above the reference's.
func (s *imposition) rise(energy float64) float64 { return s.model.Offset + energy - s.region.value }

// promising describes the incumbent in the outcome, and reports whether more work on this region can close the margin.
// It cannot once the incumbent profits from a disagreement with the nodes outside.
func (s *imposition) promising() bool {
	r, best := s.region, s.gap.best
	if best.Energy < s.described {
		s.described, s.found.Labels, s.found.Upper = best.Energy, best.Labels, s.rise(best.Energy)
		if r.reference.Priced() {
			cost, conflicts := r.splicer.Splice(s.part, best, s.decision)
			s.found.Upper, s.found.Conflicts = cost-r.cost, conflicts
		}
	}
	profits := len(s.found.Conflicts) > 0 && s.rise(best.Energy) < min(s.found.Upper, s.query.Cutoff)-s.query.Tolerance
	return s.gap.open() && !profits
}

// solve spends the query's effort: a short search and a few nodes of the LP's tree, or else the whole plan.
func (s *imposition) solve(ctx context.Context) error {
	if s.model.IsMatching() || s.model.LabelsAreFixed() {
		s.solveByMatching(ctx)
		return nil
	}
	if !s.promising() {
		return nil
	}
	effort, bordered := s.query.Effort, s.region.hasBorder()
	s.inheritDual()
	if effort == margin.Brief && !bordered {
		s.scale *= imposedScale
		s.search(ctx, max(int(briefQueryWork/max(s.sweeps(1), 1)), 1))
		return nil
	}
	if s.model.Nodes() > smallNodes || !bordered {
		s.anneal(ctx, shortSchedule)
	} else {
		s.scale *= imposedScale
		s.searchWhile(ctx, func(solved int) bool { return solved*s.model.Nodes() < briefNodes*firstRegion/2 && s.promising() })
		s.scale /= imposedScale
	}
	if effort == margin.Full && s.promising() {
		return s.fork(s.dual.Clone()).prove(ctx, math.MaxInt64) // It releases its dual, and the region still needs this one.
	}
	nodes := briefNodes
	if effort == margin.Brief {
		nodes /= 10
	}
	var err error
	for solved, more := 0, true; more && s.promising() && solved < nodes; solved++ {
		more, err = s.searchByLP(ctx, 1)
	}
	return errors.Join(err, s.closeLPSearch())
}

// inheritDual starts from the multipliers of the whole model. All queries on the region's own part reuse one dual.
func (s *imposition) inheritDual() {
	r, whole := s.region, s.region.whole
	s.scale, s.width = whole.scale, whole.width
	if s.part != r.part {
		s.dual = whole.dual.Inherit(&star.Part{Model: s.model, EdgeOf: s.part.EdgeOf, TermOf: s.part.TermOf}, 1)
		return
	}
	if r.dual == nil && r.part.Model == whole.model {
		r.dual = whole.dual.Clone()
		if whole.inactive != nil {
			r.inactive = star.NewShortlist(whole.model)
		}
	} else if r.dual == nil {
		r.dual = whole.dual.Inherit(r.part, 1)
	}
	if r.saved == nil {
		r.saved = new(star.Snapshot)
		r.dual.Save(r.saved)
	}
	r.dual.Restore(r.saved)
	r.dual.Rebase(s.model)
	s.dual, s.inactive = r.dual, r.inactive
}
