package infer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/base/heap"
	"mrfopt/mrf"
)

const (
	// A subspace in which at most fewChoices nodes have a choice keeps the bounds of its parent, and starts from no answer.
	fewChoices = 16
	// keyRounding is the relative error in a sum of two differences of energies.
	keyRounding = 0x1p-50
)

// ranking finds the best labellings by Lawler's partition (1972). Once the best labelling x of a subspace has been taken,
// the rest falls into a child for each node: there, that node differs from x and all nodes that precede it agree with x.
//
// Each child is a restricted problem. Margins bound it, so that it is solved only when it may hold the next labelling.
// Nodes of greater margin precede, so few nodes have a choice in the children that are solved. Nodes of equal margin
// often change together, so among them the child that is tried first leaves the others free.
// All energies here are differences from that of the job's answer.
type ranking struct {
	*job
	queue heap.Min[*subspace]
	taken []*subspace
	// tie is half the tolerance. Among energies so close, a solved subspace goes first.
	tie float64
	// exact is cleared by any solve that ends without a proof.
	exact bool
}

// subspace is a child of a split, or the whole problem.
type subspace struct {
	ranking *ranking
	parent  *split
	child   int
	// key orders the queue. It is a lower bound on the energy, and about the energy once the subspace is solved.
	key    float64
	solved bool
	// last is the job of the latest of its tries. If that found an answer, result and energy describe it.
	last   *job
	tries  int
	result mrf.Result
	energy float64
}

// split is the children of a subspace whose best labelling has been taken.
type split struct {
	unary  [][]float64
	labels []int
	// agreeing has for the node of each child its costs with only its own label allowed.
	agreeing [][]float64
	// bounds is nil, or has a lower bound on the energy with each label. Its upper bounds only say what to try first.
	bounds *margin.Table
	// children stand in rising order of their bounds.
	children []child
}

// child is a node that differs from a split's labelling, with a lower bound on the energy. Of its other labels, label
// has the least upper bound.
type child struct {
	node, label  int
	bound, upper float64
}

// Before orders the queue. Where keys are too huge to tell two answers apart, their exact difference does.
func (s *subspace) Before(other *subspace) bool {
	r, rounding := s.ranking, keyRounding*math.Abs(s.key)
	if s.solved && other.solved && rounding > r.tie && math.Abs(s.key-other.key) <= rounding {
		return r.original.Difference(s.last.answer, other.last.answer) < 0
	}
	return s.key < other.key
}

// newRanking returns the ranking that knows only the job's result.
func (j *job) newRanking(result *mrf.Result) *ranking {
	r := &ranking{job: j, tie: mrf.Tolerance / 2 * j.conditioned.Size(j.best.energy), exact: result.Status == mrf.Optimal}
	r.queue.Add(&subspace{ranking: r, solved: true, last: j, result: *result})
	return r
}

// complete reports whether enough labellings have been taken, or all.
func (r *ranking) complete() bool { return len(r.queue) == 0 || len(r.taken) == r.Best }

// extend takes labellings until the ranking is complete or ctx ends. A later call goes on from there.
func (r *ranking) extend(ctx context.Context) error {
	defer r.log.Start("alternatives").Stop(int64(r.Best - len(r.taken)))
	for !r.complete() && (r.queue[0].solved || ctx.Err() == nil) {
		var err error
		if s := r.queue.Take(); s.solved {
			err = r.take(ctx, s)
		} else {
			err = r.try(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// turn returns a context with a share of the time for each labelling that is missing, doubled for each earlier try.
func (r *ranking) turn(ctx context.Context, tries int) (context.Context, context.CancelFunc) {
	const mostShares = 16 // Most solves end long before their limit.
	return withShareOfTime(ctx, math.Ldexp(1/float64(min(r.Best-len(r.taken), mostShares)+1), tries))
}

// try works on a subspace, and puts it back unless it is empty. The first try also admits its next sibling.
func (r *ranking) try(ctx context.Context, s *subspace) error {
	if s.tries == 0 && s.child+1 < len(s.parent.children) {
		r.admit(s.parent, s.child+1)
	}
	turn, cancel := r.turn(ctx, s.tries)
	defer cancel()
	inner := r.helper(s.parent.restrict(r.original, s.child))
	inner.Gap, inner.Initial = r.Gap, s.start()
	found, err := inner.optimum(turn)
	if err != nil || found.Status == mrf.Infeasible {
		return err
	}
	s.last, s.result, s.tries = inner, found, s.tries+1
	s.solved = found.Stop != mrf.TimeLimit && found.Stop != mrf.Interrupted
	r.exact = r.exact && (found.Status == mrf.Optimal || !s.solved)
	if found.Labels == nil && s.solved {
		return nil
	}
	if found.Labels != nil {
		s.energy = r.original.Difference(inner.answer, r.answer)
		s.key = max(s.key, roundedDown(s.energy, -inner.conditioned.Shortfall(inner.best.energy, inner.bound)))
	}
	if s.solved {
		s.key = s.energy - r.tie
	}
	r.queue.Add(s)
	return nil
}

// roundedDown returns at most x + y, where both may have been rounded.
func roundedDown(x, y float64) float64 {
	if math.IsInf(y, 0) {
		return y
	}
	return x + y - keyRounding*(math.Abs(x)+math.Abs(y))
}

// start returns the answer of the last try, or else the parent's labelling with one label changed, or nil.
func (s *subspace) start() *mrf.Solution {
	if s.result.Labels != nil {
		return &s.last.answer
	}
	if len(s.parent.children) <= fewChoices {
		return nil
	}
	changed, labels := s.parent.children[s.child], slices.Clone(s.parent.labels)
	labels[changed.node] = changed.label
	return &mrf.Solution{Labels: labels}
}

// restrict returns p within one of the children.
func (t *split) restrict(p *mrf.Problem, child int) *mrf.Problem {
	q := *p
	q.Unary = slices.Clone(t.unary)
	i, bound := t.children[child].node, t.children[child].bound
	for k, other := range t.children {
		if other.bound > bound || other.bound == bound && k < child {
			q.Unary[other.node] = t.agreeing[other.node]
		}
	}
	q.Unary[i] = slices.Clone(t.unary[i])
	q.Unary[i][t.labels[i]] = math.Inf(1)
	return &q
}

func (r *ranking) admit(parent *split, child int) {
	r.queue.Add(&subspace{ranking: r, parent: parent, child: child, key: parent.children[child].bound})
}

// take accepts the best labelling of a solved subspace, and splits the rest.
func (r *ranking) take(ctx context.Context, s *subspace) error {
	r.taken = append(r.taken, s)
	if len(r.taken) == r.Best {
		return nil
	}
	t := &split{unary: s.last.original.Unary, labels: s.result.Labels}
	if s.parent != nil {
		t.bounds = s.parent.bounds
	}
	t.listChildren(s.energy)
	if s.result.Status == mrf.Optimal && (s.parent == nil || len(t.children) > fewChoices) {
		if err := r.bound(ctx, s, t); err != nil {
			return err
		}
		t.listChildren(s.energy)
	}
	if len(t.children) > 0 {
		t.sortChildren(r.tie / 2)
		r.admit(t, 0)
	}
	return nil
}

// bound gives a split new bounds, from the least margins of its subspace.
func (r *ranking) bound(ctx context.Context, s *subspace, t *split) error {
	turn, cancel := withShareOfTime(ctx, 0.5) // Weak bounds would cost a solve for each node.
	defer cancel()
	inner, goal := s.last, s.last.marginGoal()
	goal.Least = r.Best - len(r.taken)
	table, err := inner.margins(turn, nil, goal)
	if table == nil || err != nil {
		return err
	}
	c, energy := inner.conditioned, inner.best.energy
	horizon := c.Horizon - c.Shortfall(energy, inner.bound)
	for entry, lower := range table.Lower {
		table.Lower[entry] = roundedDown(s.energy, min(c.Shortfall(energy+lower, energy), horizon))
		if t.bounds != nil {
			table.Lower[entry] = max(table.Lower[entry], t.bounds.Lower[entry])
		}
	}
	t.bounds = table
	return nil
}

// listChildren lists the nodes that may take another label. No labelling of the subspace is below the given energy.
func (t *split) listChildren(energy float64) {
	t.children = t.children[:0]
	for i, costs := range t.unary {
		best := child{node: i, label: -1, bound: math.Inf(1)}
		for a, cost := range costs {
			if a == t.labels[i] || math.IsInf(cost, 1) {
				continue
			}
			bound, upper := roundedDown(energy, 0), math.Inf(1)
			if t.bounds != nil {
				entry := int(t.bounds.First[i]) + a
				bound, upper = max(bound, t.bounds.Lower[entry]), t.bounds.Upper[entry]
			}
			best.bound = min(best.bound, bound)
			if best.label < 0 || upper < best.upper || upper == best.upper && cost < costs[best.label] {
				best.label, best.upper = a, upper
			}
		}
		if !math.IsInf(best.bound, 1) {
			t.children = append(t.children, best)
		}
	}
}

// sortChildren prepares the children for their tries. Bounds within tie of a lesser one become equal to it.
func (t *split) sortChildren(tie float64) {
	byPromise := func(x, y child) int { return cmp.Or(cmp.Compare(x.bound, y.bound), cmp.Compare(x.upper, y.upper)) }
	slices.SortStableFunc(t.children, byPromise)
	t.agreeing = make([][]float64, len(t.unary))
	for k, c := range t.children {
		t.agreeing[c.node] = onlyLabel(t.unary[c.node], t.labels[c.node])
		if k > 0 && c.bound <= t.children[k-1].bound+tie {
			t.children[k].bound = t.children[k-1].bound
		}
	}
	slices.SortStableFunc(t.children, byPromise)
}

// fill writes the labellings into the result. If time has run out, the best that were found make up the number.
// It replaces the answer if that was not the best of them.
func (r *ranking) fill(result *mrf.Result) {
	all := r.taken
	if len(all) < r.Best {
		all = append(all, slices.DeleteFunc(r.queue, func(s *subspace) bool { return s.result.Labels == nil })...)
	}
	slices.SortStableFunc(all, func(x, y *subspace) int { return cmp.Compare(x.result.Energy, y.result.Energy) })
	result.Alternatives, result.AlternativesExact = []mrf.Alternative{}, r.exact && r.complete()
	for _, s := range all[1:min(len(all), r.Best)] {
		result.Alternatives = append(result.Alternatives, mrf.Alternative{Labels: s.result.Labels, Edges: s.result.Edges, Energy: s.result.Energy})
	}
	if best := all[0]; best.parent != nil {
		r.original.SetAnswer(result, best.last.answer)
		result.Energy = best.result.Energy
		result.LowerBound = min(result.LowerBound, result.Energy)
		result.Gap = min(result.Gap, r.original.Gap(result.Energy, result.LowerBound))
	}
}
