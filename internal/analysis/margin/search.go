package margin

import (
	"cmp"
	"context"
	"slices"

	"mrfopt/internal/base/parallel"
)

// No constant affects the validity of a bound. BenchmarkMinMarginals of the root package sets them.
const (
	// Slack below this share of the tolerance for each node makes no piece.
	negligibleShare = 0.1
	// A region takes in only its conflicts for plainRounds rounds, and from then on grows by at least the factor growth.
	plainRounds, growth = 4, 1.3
	// A glance adds up to glanceGrowth nodes to a piece, and work on no more nodes is not worth a second goroutine.
	// A brief effort adds up to briefGrowth, and a moderate one up to moderateGrowth.
	glanceGrowth, briefGrowth, moderateGrowth = 16, 64, 512
	// A larger piece has a job for every jobLabels of its labels. Larger jobs reuse more answers, but keep fewer workers busy.
	jobLabels = 60
	// Equal margins often belong to one answer that changes many nodes, so up to tiesPerAnswer of them count as one.
	tiesPerAnswer = 32
	// In a large model, the decisions after the labels of about leastSure answers come before all others.
	leastSure = 100
)

// Search narrows the bounds in a table.
type Search struct {
	model     Model
	table     *Table
	goal      Goal
	reference []int
	// ends has the two nodes of each decision after the labels.
	ends [][2]int32
	// excess has what AddExcess was told of each, or is nil.
	excess  []float64
	workers []worker

	pieceOf []*piece
	// slack is at least what the reference exceeds the sum of all pieces' optima by, once they are settled.
	slack float64
	// separate says that no link joins two pieces, so that regions have no border.
	separate bool
	// done marks the entries on which no more work is wanted.
	done []bool
	// ceiling is the margin up to which bounds are wanted.
	ceiling float64
}

// NewSearch returns a search in which each node is a piece. Separate or AddSlack must then describe the reference.
func NewSearch(m Model, t *Table, reference []int, ends [][2]int32, goal Goal) *Search {
	s := &Search{model: m, table: t, goal: goal, reference: reference, ends: ends, ceiling: inf, pieceOf: make([]*piece, len(reference))}
	pieces, nodes := make([]piece, len(reference)), make([]int32, len(reference))
	for i := range pieces {
		nodes[i] = int32(i)
		pieces[i].nodes, s.pieceOf[i] = nodes[i:i+1:i+1], &pieces[i]
	}
	if len(reference) <= glanceGrowth {
		goal.Workers = 1
	}
	for number := range max(goal.Workers, 1) {
		s.workers = append(s.workers, worker{Search: s, number: number})
	}
	return s
}

// Run narrows the bounds that the goal asks for, until they meet. It leaves alone an entry whose upper bound is not
// positive. After the least sure, all entries get a brief effort before any gets more. If ctx ends, it may return that
// error, and the bounds so far hold.
func (s *Search) Run(ctx context.Context) error {
	t := s.table
	s.done = make([]bool, len(t.Lower))
	for i, a := range s.reference {
		t.Upper[int(t.First[i])+a] = 0
	}
	for entry := range s.done {
		s.done[entry] = t.Upper[entry] <= 0 || t.Lower[entry] >= t.Upper[entry] || s.goal.SkipLabels && entry < t.Labels()
	}
	if err := s.settlePieces(ctx); err != nil {
		return err
	}
	s.boundByExcess()
	if s.goal.Least > 0 {
		return s.narrowLeast(ctx)
	}
	if err := s.narrowLeastSure(ctx); err != nil {
		return err
	}
	return s.narrow(ctx)
}

func (s *Search) greatestEffort() Effort {
	if s.goal.Least > 0 {
		return Moderate
	}
	return Full
}

// pass is one round of work on all open entries. A region may add up to mostGrowth nodes to its first piece.
type pass struct {
	effort     Effort
	mostGrowth int
}

// passes returns those that the goal allows. In a larger model the first is a glance, so that a time limit finds bounds
// on every margin.
func (s *Search) passes() []pass {
	nodes := len(s.pieceOf)
	passes := []pass{{Brief, min(briefGrowth, nodes/2)}, {Moderate, moderateGrowth}, {Full, nodes}}
	passes = passes[:s.greatestEffort()+1]
	if nodes > briefGrowth && !s.separate {
		return slices.Insert(passes, 0, pass{Brief, glanceGrowth})
	}
	return passes
}

// narrow works on the entries that are not done. Jobs share no entries, so the outcome does not depend on the workers.
func (s *Search) narrow(ctx context.Context) error {
	failures := make([]error, len(s.workers))
	for _, pass := range s.passes() {
		if !slices.Contains(s.done, false) {
			break
		}
		if pass.effort > Brief && len(s.pieceOf) <= 2*briefGrowth && !s.separate { // The brief effort has tried half of it.
			s.joinAll()
		}
		shares := s.shares()
		parallel.For(len(s.workers), len(shares), func(worker, k int) {
			if failures[worker] == nil {
				j := job{worker: &s.workers[worker], pass: pass, share: shares[k]}
				failures[worker] = j.run(ctx)
			}
		})
		if err := cmp.Or(failures...); err != nil {
			return err
		}
	}
	return nil
}

// share is the decisions of one job: the labels of a piece's nodes from place first up to last, and some others.
type share struct {
	piece       *piece
	first, last int
	others      []int
}

// shares divides the decisions among jobs. Under Goal.Least a piece stays whole, since each bound there bans a label in
// all later queries. Large pieces come last, so that they do not take all the time.
func (s *Search) shares() (all []share) {
	others := map[*piece][]int{}
	for k, ends := range s.ends {
		if !s.done[s.table.Labels()+k] {
			others[s.pieceOf[ends[0]]] = append(others[s.pieceOf[ends[0]]], k)
		}
	}
	for _, p := range s.pieces() {
		nodes, own, jobs := len(p.nodes), others[p], 1
		if nodes > glanceGrowth && s.goal.Least == 0 {
			jobs = min(max(s.table.labelsOf(p.nodes)/jobLabels, 1), nodes)
		}
		for k := range jobs {
			all = append(all, share{p, k * nodes / jobs, (k + 1) * nodes / jobs, own[k*len(own)/jobs : (k+1)*len(own)/jobs]})
		}
	}
	isLarge := func(s share) int { return min(len(s.piece.nodes)/briefGrowth, 1) }
	slices.SortStableFunc(all, func(x, y share) int { return isLarge(x) - isLarge(y) })
	return all
}
