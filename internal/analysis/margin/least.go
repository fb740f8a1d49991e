package margin

import (
	"cmp"
	"context"
	"slices"
)

// narrowLeast narrows only the margins of about the Goal.Least best answers, and works on the others just until their
// lower bounds reach the greatest of those. It takes growing batches, the least lower bounds first, since each batch
// lowers that ceiling.
func (s *Search) narrowLeast(ctx context.Context) error {
	t := s.table
	var wanted []int
	for entry, done := range s.done {
		if !done {
			wanted = append(wanted, entry)
		}
	}
	untried := slices.Clone(wanted)
	for size := s.goal.Least; ; size *= 2 {
		s.ceiling = s.ceilingOf(wanted)
		untried = slices.DeleteFunc(untried, func(entry int) bool { return t.Lower[entry] >= s.ceiling-s.goal.Tolerance })
		if len(untried) == 0 {
			return nil
		}
		slices.SortStableFunc(untried, func(x, y int) int { return cmp.Compare(t.Lower[x], t.Lower[y]) })
		batch := untried[:min(size, len(untried))]
		untried = untried[len(batch):]
		for entry := range s.done {
			s.done[entry] = true
		}
		for _, entry := range batch {
			s.done[entry] = false
		}
		if err := s.narrow(ctx); err != nil {
			return err
		}
	}
}

// narrowLeastSure settles the decisions after the labels that have the least margins. Those are the ones that users check,
// and a time limit may leave no room for more. Those in large pieces wait, since each takes a solve of its whole piece.
func (s *Search) narrowLeastSure(ctx context.Context) error {
	if s.separate || len(s.excess) <= tiesPerAnswer*leastSure {
		return nil
	}
	first := *s // It shares the table and the pieces.
	first.goal.Least, first.done, first.workers = leastSure, slices.Clone(s.done), nil
	for entry := range s.table.Labels() {
		first.done[entry] = true
	}
	for k, ends := range s.ends {
		if max(len(s.pieceOf[ends[0]].nodes), len(s.pieceOf[ends[1]].nodes)) > briefGrowth {
			first.done[s.table.Labels()+k] = true
		}
	}
	for number := range s.workers {
		first.workers = append(first.workers, worker{Search: &first, number: number})
	}
	return first.narrowLeast(ctx)
}

// ceilingOf estimates from the entries' upper bounds the margin of the Goal.Least-th best answer. It may be +Inf.
func (s *Search) ceilingOf(entries []int) float64 {
	var uppers []float64
	for _, entry := range entries {
		if upper := s.table.Upper[entry]; upper <= s.ceiling && upper < inf {
			uppers = append(uppers, upper)
		}
	}
	slices.Sort(uppers)
	answers, first := 0, 0
	for k, upper := range uppers {
		if k == 0 || upper > uppers[first]+s.goal.Tolerance || k-first == tiesPerAnswer {
			answers, first = answers+1, k
		}
		if answers == s.goal.Least {
			return upper
		}
	}
	return s.ceiling
}
