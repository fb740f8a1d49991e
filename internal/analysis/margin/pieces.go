package margin

import (
	"cmp"
	"context"
	"slices"

	"mrfopt/internal/base/parallel"
)

// piece is a set of nodes that no region divides.
type piece struct {
	nodes []int32
	// slack is at least what the reference exceeds the piece's optimum by.
	slack float64
	// paid is what the reference exceeds the least costs of its nodes and links by.
	paid float64
	// pending says that it must be solved, with the given effort. rounds counts how often it has grown.
	pending bool
	effort  Effort
	rounds  int
}

// Separate makes a piece of each connected component. Goal.Gap is then the slack.
func (s *Search) Separate(components [][]int32) {
	for _, nodes := range components {
		for _, i := range nodes[1:] {
			s.join(nodes[0], i)
		}
	}
	s.slack, s.separate = s.goal.Gap, true
}

// joinAll makes one piece of all nodes.
func (s *Search) joinAll() {
	for i := range int32(len(s.pieceOf)) {
		s.join(0, i)
	}
	s.slack, s.separate = s.goal.Gap, true
}

// AddSlack records that the reference costs more than the least cost at a node, or at a link between several.
func (s *Search) AddSlack(nodes []int32, slack float64) {
	if slack <= negligibleShare*s.goal.Tolerance/float64(len(s.pieceOf)) {
		s.slack += max(slack, 0)
		return
	}
	for _, i := range nodes[1:] {
		s.join(nodes[0], i)
	}
	p := s.pieceOf[nodes[0]]
	p.slack, p.paid, p.pending = p.slack+slack, p.paid+slack, true
}

// AddExcess records that a decision after the labels costs at least this much above the least costs at its two nodes.
func (s *Search) AddExcess(other int, excess float64) {
	if s.excess == nil {
		s.excess = slices.Repeat([]float64{-inf}, len(s.ends))
	}
	s.excess[other] = excess
}

// boundByExcess bounds margins with no region. Only the pieces of a decision's nodes can win back what it costs there.
func (s *Search) boundByExcess() {
	lower := s.table.Lower[s.table.Labels():]
	for k, excess := range s.excess {
		first, second := s.pieceOf[s.ends[k][0]], s.pieceOf[s.ends[k][1]]
		paid := first.paid
		if second != first {
			paid += second.paid
		}
		lower[k] = max(lower[k], excess-paid-s.slack)
	}
}

// join merges the pieces of two nodes.
func (s *Search) join(i, j int32) {
	large, small := s.pieceOf[i], s.pieceOf[j]
	if large == small {
		return
	}
	if len(large.nodes) < len(small.nodes) {
		large, small = small, large
	}
	for _, k := range small.nodes {
		s.pieceOf[k] = large
	}
	large.nodes = append(large.nodes, small.nodes...)
	large.slack, large.rounds = large.slack+small.slack, max(large.rounds, small.rounds)
	large.paid += small.paid
	large.pending, large.effort = large.slack > 0, Brief
}

// pieces lists the pieces, in the order of their first nodes.
func (s *Search) pieces() (all []*piece) {
	for i, p := range s.pieceOf {
		if p.nodes[0] == int32(i) {
			all = append(all, p)
		}
	}
	return all
}

// settlePieces solves the pending pieces, and grows those in which something beats the reference, until none is left.
func (s *Search) settlePieces(ctx context.Context) error {
	for {
		pieces := s.pieces()
		if slices.ContainsFunc(pieces, func(p *piece) bool { return p.pending && 2*len(p.nodes) > len(s.pieceOf) }) {
			s.joinAll() // The solve that found the reference has settled that piece.
			return nil
		}
		pending := slices.DeleteFunc(pieces, func(p *piece) bool { return !p.pending })
		if len(pending) == 0 {
			break
		}
		grown, failures := make([][]int32, len(pending)), make([]error, len(pending))
		parallel.For(len(s.workers), len(pending), func(worker, k int) {
			grown[k], failures[k] = s.workers[worker].settle(ctx, pending[k])
		})
		if err := cmp.Or(failures...); err != nil {
			return err
		}
		for _, nodes := range grown {
			for _, i := range nodes {
				s.join(nodes[0], i)
			}
		}
	}
	pieceSlack := 0.0
	for _, p := range s.pieces() {
		pieceSlack += p.slack
	}
	s.slack += pieceSlack
	return nil
}

// settle solves a piece once. It returns the nodes to which it must grow, if any.
func (w *worker) settle(ctx context.Context, p *piece) ([]int32, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	area := newArea(p.nodes)
	query := w.query(area, None, p.effort)
	query.Piece, query.Cutoff = true, 0
	found, err := w.open(ctx, area).Solve(ctx, query)
	if err != nil {
		return nil, err
	}
	p.slack, p.pending = min(p.slack, max(-found.Lower, 0)), false
	switch {
	case p.slack <= query.Tolerance:
	case len(found.Conflicts) > 0:
		p.rounds++
		return w.grown(area, found.Conflicts, p.rounds).nodes, nil
	case !found.Finished && p.effort < w.greatestEffort():
		p.effort, p.pending = p.effort+1, true
	}
	return nil, nil
}
