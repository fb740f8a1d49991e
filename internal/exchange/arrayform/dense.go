package arrayform

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// This file reads arrays that are indexed by two nodes. A pair is at [i, j], at [j, i], or the same at both.

// hasSparsePairs reports whether weights is a sparse matrix, whose stored entries are the candidates.
func (s *Set) hasSparsePairs() bool {
	weights := s.arrays["weights"]
	return weights.IsSparse() && ndarray.Len(weights.Shape) == s.nodes*s.nodes
}

// candidates yields, in order, the nodes i < j that may be a pair.
func (s *pairArrays) candidates(yield func(i, j int) bool) {
	n := s.nodes
	if !s.sparse {
		for i := range n {
			for j := i + 1; j < n; j++ {
				if !yield(i, j) {
					return
				}
			}
		}
		return
	}
	var upper []int
	for _, matrix := range []*ndarray.Array{s.weights, s.fixed, s.required} {
		if !varies(matrix) {
			continue
		}
		for i, j := range matrix.Occupied {
			if i != j {
				upper = append(upper, min(i, j)*n+max(i, j))
			}
		}
	}
	slices.Sort(upper)
	for _, position := range slices.Compact(upper) {
		if !yield(position/n, position%n) {
			return
		}
	}
}

// matrices reads all pairs.
type matrices struct {
	*pairArrays
	// symmetric says that there is one table, which equals its transpose.
	symmetric bool
	// savings is degreeSavings of the problem, and filledWithInf caches isFilledWithInf.
	savings       [][]float64
	filledWithInf bool
}

func (d *decoder) densePairs(arrays *pairArrays) error {
	const likelyPairs = 1 << 12
	d.p.Pairs = make([]mrf.Pair, 0, min(d.pairs, likelyPairs))
	m := matrices{pairArrays: arrays}
	m.symmetric = len(m.shared) == 1 && isTranspose(m.shared[0].Times(1), m.shared[0].Times(1))
	if m.tableIndex != nil {
		m.noTable = mrf.NewTable("", d.labels, d.labels, func(_, _ int) float64 { return 0 })
	}
	if m.ports != nil && (!m.sparse || m.weights.Padded) {
		if err := d.validate(); err != nil { // There are no pairs yet, and the ports must be fit to read.
			return err
		}
		m.savings = degreeSavings(d.p)
	}
	var above, below mrf.Table
	skipZeros := m.zeroWeightsAreNoPairs()
	for i, j := range m.candidates {
		if skipZeros && m.weights.At(i, j) == 0 && m.weights.At(j, i) == 0 {
			continue
		}
		var upper, lower mrf.Pair
		if err := cmp.Or(m.read(&upper, i, j, &above, i, j), m.read(&lower, j, i, &below, j, i)); err != nil {
			return err
		}
		pair, err := m.merge(&upper, &lower)
		if err != nil {
			return err
		}
		if pair == nil {
			continue
		}
		if m.own != nil && !pair.Cost.Forbidden() {
			pair.Cost.Table = new(*pair.Cost.Table)
		}
		detach(pair)
		d.p.Pairs = append(d.p.Pairs, *pair)
	}
	return nil
}

// claim is how firmly an entry says that there is a pair. The firmer of [i, j] and [j, i] stands for the pair.
type claim uint8

const (
	absent  claim = iota
	blank         // a dense zero, which is either no pair or one that costs nothing
	barred        // an infinite weight, which with ports rules out only its own direction
	implied       // no cost, but a flag or a stored weight marks it
	stated
)

func (m *matrices) claimOf(pair *mrf.Pair, directed bool) claim {
	table, marked := pair.Cost.Table, pair.Required && varies(m.required)
	stored := m.sparse && m.weights.Stores(pair.I, pair.J)
	padding := stored && m.weights.Padded && pair.Cost.Weight == 0 // It is as ambiguous as a dense zero.
	stored = stored && !padding
	noWeight := pair.Cost.Weight == 0 && varies(m.weights) && !stored
	switch {
	case pair.Cost.Forbidden() && directed && !marked:
		return barred
	case !noWeight && (m.own == nil && !varies(m.tableIndex) || !allZero(table)):
		return stated
	case marked || stored || pair.Fixed && varies(m.fixed) && forbids(table):
		return implied
	case noWeight && (m.sparse && !padding || m.weights.IsBool() || table == m.noTable):
		return absent
	}
	return blank
}

// merge returns the one of the entries at [i, j] and [j, i] that stands for the pair, or nil if there is no pair.
func (m *matrices) merge(upper, lower *mrf.Pair) (*mrf.Pair, error) {
	fixed, required := upper.Fixed || lower.Fixed, upper.Required || lower.Required
	directed := !fixed && upper.Ports != [2]mrf.PortID{lower.Ports[1], lower.Ports[0]}
	pair, other := upper, lower
	firm, weak := m.claimOf(upper, directed), m.claimOf(lower, directed)
	if weak > firm || weak == firm && directed && lower.Required && !upper.Required {
		pair, other, firm, weak = lower, upper, weak, firm
	}
	if directed && other.Required && !pair.Required {
		return nil, fmt.Errorf("required marks [%d, %d], but the costs are at [%[2]d, %[1]d], which attaches to the ports the other way", other.I, other.J)
	}
	pair.Fixed, pair.Required, other.Fixed, other.Required = fixed, required, fixed, required
	forbidden := pair.Cost.Forbidden() && (firm == barred || !fixed && (!required || !varies(m.required)))
	if firm == blank && m.matters(pair) {
		return nil, twoReadings(pair)
	}
	if weak == blank && (firm == blank || forbidden) && m.matters(other) {
		if firm == barred && m.isFilledWithInf() {
			return other, nil
		}
		return nil, twoReadings(other)
	}
	if firm <= blank {
		return nil, nil
	}
	if weak == firm && firm != barred && (m.own != nil || varies(m.weights) || varies(m.tableIndex)) {
		if err := m.checkAgreement(upper, lower, directed); err != nil {
			return nil, err
		}
	}
	if forbidden && !m.sparse {
		return nil, nil
	}
	return pair, nil
}

// checkAgreement refuses two entries that describe different pairs.
func (m *matrices) checkAgreement(upper, lower *mrf.Pair, directed bool) error {
	switch {
	case (!m.symmetric || upper.Cost != lower.Cost) && !isTranspose(upper.Cost, lower.Cost):
		return fmt.Errorf("the costs at [%d, %d] are not the transpose of those at [%[2]d, %[1]d]; "+
			"a pair has one cost, so make them agree or fill only one triangle", upper.I, upper.J)
	case directed:
		return fmt.Errorf("there are costs at both [%d, %d] and [%[2]d, %[1]d], which attach to the ports in opposite ways; "+
			"two nodes share one pair, so give only one of them", upper.I, upper.J)
	}
	return nil
}

func allZero(t *mrf.Table) bool {
	return !slices.ContainsFunc(t.Cost, func(cost float64) bool { return cost != 0 })
}

func forbids(t *mrf.Table) bool { return slices.Contains(t.Cost, math.Inf(1)) }

// isTranspose reports whether one cost is the transpose of the other, within a tolerance that covers the rounding of float32.
func isTranspose(upper, lower mrf.Weighted) bool {
	for a := range upper.Table.Rows {
		for b := range upper.Table.Cols {
			x, y := upper.At(a, b), lower.At(b, a)
			// A NaN in the upper cost passes, and validation names it.
			if x != y && !math.IsNaN(x) && !(math.Abs(x-y) <= mrf.Tolerance*min(math.Abs(x), math.Abs(y))) {
				return false
			}
		}
	}
	return true
}
