package arrayform

import (
	"fmt"
	"math"
	"slices"

	"mrfopt/mrf"
)

// This file decides whether a dense zero, which may be no pair or one that costs nothing, can change the optimum.

// matters reports whether the optimum can depend on a pair whose finite costs are all 0.
func (m *matrices) matters(pair *mrf.Pair) bool {
	from, to := pair.Ports[0], pair.Ports[1]
	switch {
	case pair.Fixed:
		return forbids(pair.Cost.Table)
	case pair.Required: // It counts toward the degree.
		return true
	case from == mrf.DefaultPort || to == mrf.DefaultPort:
		return false
	}
	return m.savings[from-1][pair.I]+m.savings[to-1][pair.J] > 0
}

// zeroWeightsAreNoPairs reports whether the zeros of weights can be passed over unread, as nothing makes one matter.
func (m *matrices) zeroWeightsAreNoPairs() bool {
	if !varies(m.weights) || m.sparse || m.ports != nil || m.required != nil || varies(m.fixed) {
		return false
	}
	return m.fixed == nil || !slices.ContainsFunc(m.shared, forbids) && !slices.Contains(m.own, math.Inf(1))
}

// degreeSavings returns, for each port and node, the most that one more edge saves there. It is −Inf if no edge fits.
func degreeSavings(p *mrf.Problem) [][]float64 {
	savings := make([][]float64, len(p.Ports))
	for k := range p.Ports {
		port := &p.Ports[k]
		for i, labels := range p.Unary {
			most, limit := math.Inf(-1), port.Limit(i)
			if !port.HasCosts() {
				limit = min(limit, 1)
			}
			for a := range labels {
				for degree := range min(limit, len(p.Unary)-1) {
					if more := port.At(i, a, degree+1); !math.IsInf(more, 1) {
						most = max(most, port.At(i, a, degree)-more)
					}
				}
			}
			savings[k] = append(savings[k], most)
		}
	}
	return savings
}

// isFilledWithInf reports whether inf is what the weights have where there is no link, so that their zeros are links:
// every zero lies opposite an inf, and not every inf opposite a zero, as in a triangular matrix.
func (m *matrices) isFilledWithInf() bool {
	if m.filledWithInf {
		return true
	}
	for i, j := range m.candidates {
		upper, lower := m.weights.At(i, j), m.weights.At(j, i)
		hasZero, hasInf := upper == 0 || lower == 0, math.IsInf(max(upper, lower), 1)
		if hasZero && !hasInf {
			return false
		}
		m.filledWithInf = m.filledWithInf || hasInf && !hasZero
	}
	return m.filledWithInf
}

func twoReadings(pair *mrf.Pair) error {
	kept := "a link that costs nothing"
	if pair.Fixed {
		kept = "a pair that keeps only the infinite costs of its table"
	}
	return fmt.Errorf("the zero at [%d, %d] could mean no pair, or %s, and the answer can depend on which; "+
		"list the candidates in pairs, or store only them in a sparse matrix of weights, as CSR or COO", pair.I, pair.J, kept)
}
