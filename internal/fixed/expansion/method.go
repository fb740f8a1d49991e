package expansion

import (
	"cmp"
	"slices"

	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed"
	"mrfopt/mrf"
)

// Name is that of the engine in the log.
const Name = "expansion"

// Run is the method expansion. It starts from the record's incumbent or fixed.Guess, and cycles through all labels until
// no move gains.
//
// If the problem IsExact, one cycle proves the optimum. By submodularity, the best labelling that the move to label 0
// reaches has an optimum above it, which the move to label 1 finds. But a cycle that gets rid of a huge or forbidden cost
// has lost the small ones to rounding, so another must follow.
func Run(p *mrf.Problem, record *fixed.Record, meter *work.Meter, workers int) mrf.Stop {
	const mostProvingGain = 1e4 // times the size of the energy that is left; more leaves too much rounding for a proof
	defer record.Account(Name, &meter.Spent)()
	labels := fixed.Guess(p)
	record.Offer(Name, labels)
	if meter.Ended() {
		return mrf.Converged
	}
	if record.Labels != nil {
		copy(labels, record.Labels)
	}
	descent, exact := NewSearch(p, meter, workers).Descend(labels), IsExact(p)
	for range fixed.MostSweeps {
		before := record.Energy
		descent.cycle()
		record.Offer(Name, labels)
		switch {
		case meter.Stopped:
			return mrf.Converged
		case exact && record.Labels != nil:
			if before-record.Energy <= mostProvingGain*record.Size() {
				record.Raise(Name, record.Energy)
				return mrf.Converged
			}
			clear(descent.settled)
		case descent.Converged():
			return mrf.Converged
		}
	}
	return mrf.IterationLimit
}

// IsExact reports whether the problem is binary and submodular, so that graph cuts find its optimum.
func IsExact(p *mrf.Problem) bool {
	if slices.ContainsFunc(p.Unary, func(costs []float64) bool { return len(costs) > 2 }) {
		return false
	}
	_, repelling := countAttractions(p)
	return repelling == 0
}

// Suits reports whether most terms favour equal labels and few do the opposite, as in an image. Moves then gain much.
func Suits(p *mrf.Problem) bool {
	const mostRepellingShare = 0.1
	attracting, repelling := countAttractions(p)
	terms := len(p.Pairs) + len(p.Factors)
	return 2*attracting >= terms && float64(repelling) <= mostRepellingShare*float64(terms)
}

// countAttractions counts the terms whose attraction is positive, and those whose attraction is negative.
func countAttractions(p *mrf.Problem) (attracting, repelling int) {
	count := func(attraction int) {
		attracting += max(attraction, 0)
		repelling += max(-attraction, 0)
	}
	for e := range p.Pairs {
		cost := p.Pairs[e].Cost
		count(tableAttraction(cost.Table.Cost, cost.Table.Rows, cost.Table.Cols, cost.Weight))
	}
	for f := range p.Factors {
		count(factorAttraction(p, &p.Factors[f]))
	}
	return attracting, repelling
}

// tableAttraction is 1, 0 or −1 as a table is submodular, modular or supermodular in the first and the last label that both
// of its nodes have.
func tableAttraction(costs []float64, rows, columns int, weight float64) int {
	at := func(a, b int) float64 { return mrf.Weigh(weight, costs[a*columns+b]) }
	last := min(rows, columns) - 1
	return cmp.Compare(at(0, last)+at(last, 0), at(0, 0)+at(last, last))
}

// factorAttraction is tableAttraction for a factor. A table on more than two nodes that have a choice counts as repelling.
func factorAttraction(p *mrf.Problem, f *mrf.Factor) int {
	choosing, columns := 0, 1
	for _, i := range f.Scope {
		if len(p.Unary[i]) > 1 {
			choosing, columns = choosing+1, len(p.Unary[i])
		}
	}
	switch {
	case choosing < 2:
		return 0
	case f.Potts != nil:
		return cmp.Compare(f.Potts.Mixed, slices.Max(f.Potts.Uniform))
	case choosing == 2:
		return tableAttraction(f.Cost, len(f.Cost)/columns, columns, 1)
	}
	return -1
}
