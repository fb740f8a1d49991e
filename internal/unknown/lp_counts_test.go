package unknown

import (
	"errors"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/internal/unknown/master"
	"mrfopt/mrf/generate"
)

// Far labels attract in this family, so the LP gives half of the nodes to each, which an odd number cannot do.
func TestCountsCloseTheGapOfAnOddNumberOfNodes(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	byCounts := 0
	for seed := range uint64(12) {
		p := generated(t, generate.Spec{Family: generate.Quadratic, Nodes: 17, Labels: 5, MaxDegree: 2, Seed: seed + 1})
		got := closeBy(t, p, func(s *subproblem) error {
			s.shared.backend = func() backend.Backend { return highs.Backend{} }
			more, atRoot := s.searchByLP(t.Context(), 1)
			if more && len(s.lpSearch.explorers[0].stack[0].countRows) > 0 {
				byCounts++
			}
			_, below := s.searchByLP(t.Context(), 300)
			return errors.Join(atRoot, below, s.closeLPSearch())
		})
		requireEqual(t, p, got, closeBy(t, p, bySearch(t)))
	}
	if byCounts < 3 {
		t.Errorf("only %d of the roots were split by a count", byCounts)
	}
}

// Bans can leave fewer nodes with a label than a count demands. The LP must then still give multipliers that show it.
func TestACountThatCannotBeMetIsSettledAtOnce(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	p := generated(t, generate.Spec{Family: generate.Quadratic, Nodes: 17, Labels: 5, MaxDegree: 2, Seed: 1})
	s := prepared(t, p, options(p)).components[0].subproblem
	s.shared.backend = func() backend.Backend { return highs.Backend{} }
	tree, err := s.startLPSearch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	explorer, node := tree.lps[0], tree.queue.Take().child()
	node.countRows = []*master.Cut{explorer.lp.CountRows(0, s.model.Nodes()-1)[1]} // Every node has label 0,
	node.banned = []int32{0}                                                       // and the first one cannot.
	children, err := explorer.expand(t.Context(), node)
	if err = errors.Join(err, explorer.lp.Close()); err != nil || len(children) > 0 {
		t.Errorf("error %v, and %d children", err, len(children))
	}
}
